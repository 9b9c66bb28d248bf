//! An agent pays a recipient from the vault.

use std::fmt;

use fuin_sdk::{Client, IntentContext, Limit, Pubkey, Spending, TokenAmount};
use fuin_session::{Acting, Decimal, Draft, Number, Quantity, Receipt, Result, Session};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{recipient::Recipient, unit::Unit};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct SendArgs {
    /// With its unit, such as "20 USDC" or "1.5 SOL".
    pub amount: String,
    /// The recipient's wallet address.
    pub destination: String,
    #[serde(flatten)]
    pub acting: Acting,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct SolArgs {
    /// The recipient's wallet address.
    pub destination: String,
    /// In SOL, such as "0.25".
    pub amount_sol: Decimal,
    #[serde(flatten)]
    pub acting: Acting,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct SplArgs {
    /// A listed token's symbol, such as USDC, or its mint.
    pub mint: String,
    /// The recipient's wallet address, or a token account for this mint.
    pub destination: String,
    /// Such as "1.5 USDC"; a bare number is base units. Give this or amount_ui.
    pub amount: Option<Decimal>,
    /// In whole tokens, such as "1.5". Give this or amount.
    pub amount_ui: Option<Decimal>,
    #[serde(flatten)]
    pub acting: Acting,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Sent {
    pub asset: String,
    pub mint: String,
    /// What left the vault, in whole tokens.
    pub amount: String,
    /// The same in base units.
    pub base_units: String,
    /// What the recipient got, after any transfer fee.
    pub net: String,
    pub destination: String,
    pub vault: String,
    pub intent: String,
    /// What the budget counts in: USD, or a token.
    pub unit: String,
    /// What the budget was charged, at the prices read when it was signed.
    pub charged: Number,
    /// What that left of the budget, not counting other spends made at the same moment.
    pub remaining: Option<Number>,
}

type Build = fn(&Client, &IntentContext, TokenAmount, Pubkey) -> fuin_sdk::Result<Spending>;

pub fn send(session: &Session, args: SendArgs) -> Result<Receipt<Sent>> {
    pay(session, Quantity::named(&args.amount)?, &args.destination, &args.acting, Client::transfer)
}

pub fn sol(session: &Session, args: SolArgs) -> Result<Receipt<Sent>> {
    let quantity = Quantity::whole(&args.amount_sol, &["SOL"])?;
    pay(session, quantity, &args.destination, &args.acting, Client::transfer)
}

pub fn spl(session: &Session, args: SplArgs) -> Result<Receipt<Sent>> {
    pay_tokens(session, args, Client::transfer)
}

/// The same payment as a plain token transfer, which `verify_authorizes` releases.
pub fn verified_spl(session: &Session, args: SplArgs) -> Result<Receipt<Sent>> {
    pay_tokens(session, args, Client::verified_transfer)
}

fn pay_tokens(session: &Session, args: SplArgs, build: Build) -> Result<Receipt<Sent>> {
    let quantity =
        Quantity::either(("amount", args.amount.as_ref()), args.amount_ui.as_ref(), &args.mint)?;
    pay(session, quantity, &args.destination, &args.acting, build)
}

fn pay(
    session: &Session,
    quantity: Quantity,
    destination: &str,
    acting: &Acting,
    build: Build,
) -> Result<Receipt<Sent>> {
    let recipient = Recipient::read(session, destination)?;
    let to = recipient.address;
    let (session, call) = acting.begin(session, "transfer", &(quantity.spelling()?, to))?;
    let receipt = session.once(call, || {
        let context = session.intent_to_pay(acting.intent.as_deref(), to)?;
        let tokens = quantity.of(&context.vault)?;
        recipient.check_for(&session, &context)?;
        let Spending { plan, sent, net, value } = build(&session.client()?, &context, tokens, to)?;
        let (unit, charged) = (Unit::of(&context.vault, context.intent()), value.unwrap_or(0));
        let left = Limit::new(context.remaining()).less(charged).bound();
        let details = Sent {
            asset: sent.token.symbol(),
            mint: sent.token.mint.to_string(),
            amount: sent.number(),
            base_units: sent.units.to_string(),
            net: net.number(),
            destination: to.to_string(),
            vault: context.vault.address.to_string(),
            intent: context.intent().address.to_string(),
            unit: unit.name(),
            charged: unit.money(charged).number(),
            remaining: left.map(|left| unit.money(left).number()),
        };
        Ok(Draft::new(plan, details).under(context.intent().address))
    })?;
    recipient.remember(&session);
    Ok(receipt)
}

impl fmt::Display for Sent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { amount, asset, destination, net, unit, .. } = self;
        write!(f, "Sent {amount} {asset} to {destination}")?;
        if net != amount {
            write!(f, ", of which {net} arrived after the token's fee")?;
        }
        match &self.remaining {
            Some(left) => write!(f, ". {} of the budget is left.", left.with_unit(unit)),
            None => write!(f, "."),
        }
    }
}
