//! An agent pays a recipient from the vault.

use std::fmt;

use fuin_sdk::{Client, IntentContext, Limit, Pubkey, Spending, TokenAmount, memo::Note};
use fuin_session::{Acting, Decimal, Draft, Number, Quantity, Receipt, Result, Session};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{recipient::Recipient, unit::Unit};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct SendArgs {
    /// With its unit, such as "20 USDC" or "1.5 SOL".
    pub amount: String,
    /// The recipient's wallet address, contact name or Solana Pay URL.
    pub destination: String,
    #[serde(flatten)]
    pub acting: Acting,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct SolArgs {
    /// The recipient's wallet address, contact name or Solana Pay URL.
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memo: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
}

type Build = fn(&Client, &IntentContext, TokenAmount, Pubkey) -> fuin_sdk::Result<Spending>;

/// A transfer as it was asked for.
#[derive(Debug)]
pub struct Order {
    pub recipient: Recipient,
    pub quantity: Quantity,
    pub note: Note,
}

/// A payment of tokens as a plain transfer, which `verify_authorizes` releases.
pub fn verified_spl(session: &Session, args: SplArgs) -> Result<Receipt<Sent>> {
    let quantity = args.quantity()?;
    let order = Order::to(Recipient::read(session, &args.destination)?, quantity);
    pay_by(session, &order, &args.acting, Client::verified_transfer)
}

/// Whether a reference has been paid is for the books to say, so an order with one goes through them.
pub fn pay(session: &Session, order: &Order, acting: &Acting) -> Result<Receipt<Sent>> {
    pay_by(session, order, acting, Client::transfer)
}

fn pay_by(
    session: &Session,
    order: &Order,
    acting: &Acting,
    build: Build,
) -> Result<Receipt<Sent>> {
    let (session, call) = acting.begin(session, "transfer", &order.identity()?)?;
    let (to, mut drafted) = (order.recipient.address, None);
    let receipt = session.once(call, || {
        let context = session.intent_to_pay(acting.intent.as_deref(), to)?;
        let tokens = order.quantity.of(&context.vault)?;
        order.recipient.check_for(&session, &context)?;
        let Spending { plan, value, .. } = build(&session.client()?, &context, tokens, to)?;
        let draft = Draft::new(order.note.attach(plan), Sent::new(&context, order, tokens, value));
        Ok(draft.spending(tokens).under(drafted.insert(context).intent().address))
    })?;
    match &drafted {
        Some(context) => note_paid(&session, context, &receipt.signature, &[order.recipient]),
        None => order.recipient.remember(&session),
    }
    Ok(receipt)
}

/// Notes what the chain will not know of a transaction's transfers: names, and prices.
pub fn note_paid(session: &Session, context: &IntentContext, signature: &str, paid: &[Recipient]) {
    paid.iter().for_each(|recipient| recipient.remember(session));
    let payees: Vec<_> = paid.iter().map(|recipient| recipient.address).collect();
    // A tree that counts in dollars has its charge on chain.
    let unvalued = context.vault.unit_token(context.intent().state.unit);
    let price = unvalued.and_then(|token| Some((token.mint, context.vault.price(token)?)));
    session.note_spend(signature, price.as_slice(), &payees);
}

impl SolArgs {
    pub fn quantity(&self) -> Result<Quantity> {
        Quantity::whole(&self.amount_sol, &["SOL"])
    }
}

impl SplArgs {
    pub fn quantity(&self) -> Result<Quantity> {
        Quantity::either(("amount", self.amount.as_ref()), self.amount_ui.as_ref(), &self.mint)
    }
}

impl Order {
    pub fn to(recipient: Recipient, quantity: Quantity) -> Self {
        Self { recipient, quantity, note: Note::default() }
    }

    /// What makes two orders the same one.
    pub fn identity(&self) -> Result<Value> {
        let (amount, to, note) = (self.quantity.spelling()?, self.recipient.address, &self.note);
        Ok(match *note == Note::default() {
            true => json!([amount, to]),
            false => json!([amount, to, note.memo(), note.reference(), note.keys()]),
        })
    }
}

impl Sent {
    /// `context` is from before the transfer.
    pub fn new(
        context: &IntentContext,
        order: &Order,
        sent: TokenAmount,
        charged: Option<u64>,
    ) -> Self {
        let (unit, charged) = (Unit::of(&context.vault, context.intent()), charged.unwrap_or(0));
        let left = Limit::new(context.remaining()).less(charged).bound();
        Self {
            asset: sent.token.symbol(),
            mint: sent.token.mint.to_string(),
            amount: sent.number(),
            base_units: sent.units.to_string(),
            net: context.vault.after_fee(sent).number(),
            destination: order.recipient.address.to_string(),
            vault: context.vault.address.to_string(),
            intent: context.intent().address.to_string(),
            unit: unit.name(),
            charged: unit.money(charged).number(),
            remaining: left.map(|left| unit.money(left).number()),
            memo: order.note.memo().map(Into::into),
            reference: order.note.reference().map(Into::into),
        }
    }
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
