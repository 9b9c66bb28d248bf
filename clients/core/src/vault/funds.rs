//! Money into and out of a vault, signed by its guardian.

use schemars::JsonSchema;
use serde::Deserialize;

use fuin_session::{
    Call, Change, Code, Done, Error, Operator, Result, amounts::after_all, text::given,
};

use crate::recipient::Recipient;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct DepositArgs {
    /// With its token, such as "100 USDC".
    pub amount: String,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct WithdrawArgs {
    /// With its token, such as "100 USDC" or "all USDC".
    pub amount: String,
    /// By default the guardian's own wallet.
    pub to: Option<String>,
}

/// From the guardian's wallet. Anyone else funds a vault with a plain transfer to its address.
pub fn deposit(operator: &Operator, args: DepositArgs) -> Result<Done> {
    deposit_keeping(operator, args, 0)
}

/// As [`deposit`], but refuses one of SOL that would leave the wallet fewer `lamports` for fees.
pub fn deposit_keeping(operator: &Operator, args: DepositArgs, lamports: u64) -> Result<Done> {
    operator.require_named_program()?;
    let (client, tokens, vault) =
        (operator.client()?, operator.tokens(&args.amount)?, operator.vault()?);
    if tokens.units == 0 {
        return Err(Error::new(Code::ZeroAmount, "The amount is zero."));
    }
    let (guardian, subject) = (vault.state.guardian, (vault.address, tokens.token.mint));
    let call = Call::new("deposit", &(subject, tokens.units)).about(&subject).direction(&"in");
    operator.once_as_guardian(call, || {
        operator.require_trusted_program(guardian)?;
        let held = client.balance(&guardian, tokens.token)?;
        if held.units < tokens.units {
            let message = format!("The guardian's wallet {guardian} holds only {held}.");
            return Err(Error::new(Code::InsufficientFunds, message));
        }
        if tokens.token.is_sol() && held.units - tokens.units < lamports {
            let [kept, most] =
                [lamports, held.units.saturating_sub(lamports)].map(|it| tokens.token.units(it));
            let message = format!(
                "That would leave your wallet too little to pay for a freeze or a withdrawal. Keep \
                 {kept} for fees, and deposit at most {most}."
            );
            return Err(Error::new(Code::InsufficientFunds, message));
        }
        let action = format!("deposit {tokens} into vault {}", vault.address);
        Ok(Change::new(action, vault.address, client.deposit(guardian, vault.address, tokens)))
    })
}

/// Any token, listed or not, frozen or not.
pub fn withdraw(operator: &Operator, args: WithdrawArgs) -> Result<Done> {
    let (client, vault) = (operator.client()?, operator.vault()?);
    let all = after_all(&args.amount).filter(|asset| !asset.is_empty());
    let tokens = match all.map(|asset| operator.token(asset)).transpose()? {
        Some(sol) if sol.is_sol() => vault.balance(sol),
        Some(token) => client.balance(&vault.address, token)?,
        None => operator.tokens(&args.amount)?,
    };
    let named = given(args.to.as_deref()).map(|to| Recipient::read(operator, to)).transpose()?;
    let to = named.map_or(vault.state.guardian, |named| named.address);

    let (subject, units) =
        ((vault.address, tokens.token.mint), all.is_none().then_some(tokens.units));
    let call = Call::new("withdraw", &(subject, units, to)).about(&subject).direction(&"out");
    // Once more has come in, "all" means that too.
    let stands = |_| Ok(all.is_none() || tokens.units == 0);
    let withdrawal = || {
        named.map(|named| named.check(operator, &vault)).transpose()?;
        let (action, plan) =
            (format!("withdraw {tokens} to {to}"), client.withdraw(&vault, tokens, to)?);
        Ok((Change::new(action, vault.address, plan), ()))
    };
    let (done, ()) = operator.once_as_guardian_while(call, stands, withdrawal)?;
    if let Some(paid) = named.filter(|_| done.signature.is_some()) {
        paid.remember(operator);
    }
    Ok(done)
}
