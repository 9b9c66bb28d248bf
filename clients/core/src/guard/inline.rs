//! A policy that comes with the question, for money that is in no vault.

use fuin_sdk::Pubkey;
use fuin_session::Quantity;
use fuin_x402::evm::Address;
use schemars::JsonSchema;
use serde::Deserialize;

use super::verdict::*;
use fuin_session::{Code, Decimal, Error, Result, text::quoted};

const DECIMALS: u8 = 9;
const MAX_RECIPIENTS: usize = 1_000;

/// Amounts are in the same unit as the spend. A limit that is left out does not apply.
#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct InlinePolicy {
    pub max_per_transaction: Option<Decimal>,
    pub remaining_daily_budget: Option<Decimal>,
    pub require_human_above: Option<Decimal>,
    /// Blocks once context.repeatCount has reached it.
    pub max_repeats: Option<u32>,
    /// Solana or EVM addresses.
    pub allowed_recipients: Option<Vec<String>>,
    /// True by default when allowedRecipients is given.
    pub block_unknown_recipients: Option<bool>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Context {
    /// How many times this same spend has been made already.
    #[serde(default)]
    pub repeat_count: u32,
}

#[derive(PartialEq)]
enum Recipient {
    Solana(Pubkey),
    Evm(Address),
}

impl InlinePolicy {
    pub(super) fn findings(
        &self,
        recipient: &str,
        amount: &Decimal,
        asset: &str,
        context: &Context,
    ) -> Result<Vec<Finding>> {
        let units = units("amount", amount, asset)?;
        if units == 0 {
            return Err(Error::new(Code::InvalidAmount, "The amount is zero."));
        }
        let over = |code, name, limit: &Option<Decimal>| -> Result<Option<Finding>> {
            let Some(limit) = limit else { return Ok(None) };
            let finding =
                || Finding::new(code, format!("{amount} is over {name}, which is {limit}."));
            Ok((units > self::units(name, limit, asset)?).then(finding))
        };
        let repeats = self.max_repeats.filter(|most| context.repeat_count >= *most).map(|most| {
            let made = context.repeat_count;
            Finding::new(
                "REPEAT_LIMIT",
                format!("It was made {made} times, and maxRepeats is {most}."),
            )
        });
        let findings = [
            over(PER_TRANSACTION_LIMIT, "maxPerTransaction", &self.max_per_transaction)?,
            over(DAILY_BUDGET, "remainingDailyBudget", &self.remaining_daily_budget)?,
            self.judge_recipient(recipient)?,
            repeats,
            over(HUMAN_THRESHOLD, "requireHumanAbove", &self.require_human_above)?,
        ];
        Ok(findings.into_iter().flatten().collect())
    }

    fn judge_recipient(&self, recipient: &str) -> Result<Option<Finding>> {
        let listed = self.allowed_recipients.as_deref();
        if listed.is_some_and(|listed| listed.len() > MAX_RECIPIENTS) {
            return Err(Error::invalid(format!("allowedRecipients holds over {MAX_RECIPIENTS}.")));
        }
        let allowed = listed.unwrap_or_default().iter().map(|text| address(text));
        let known = allowed.collect::<Result<Vec<_>>>()?.contains(&address(recipient)?);
        let blocked = !known && self.block_unknown_recipients.unwrap_or(listed.is_some());
        let message = || format!("{} is not in allowedRecipients.", recipient.trim());
        Ok(blocked.then(|| Finding::new(UNKNOWN_RECIPIENT, message())))
    }
}

fn units(name: &str, amount: &Decimal, asset: &str) -> Result<u64> {
    let units = Quantity::whole(amount, &[asset]).and_then(|quantity| quantity.scaled(DECIMALS));
    units.map_err(|cause| Error::new(Code::InvalidAmount, format!("{name}: {cause}")))
}

/// Letter case is only a checksum in an EVM address, but part of a Solana one.
fn address(text: &str) -> Result<Recipient> {
    let (solana, evm) = (text.trim().parse(), text.trim().parse());
    solana.map(Recipient::Solana).or(evm.map(Recipient::Evm)).map_err(|_| {
        Error::new(
            Code::InvalidAddress,
            format!("{} is not a Solana or EVM address.", quoted(text)),
        )
    })
}
