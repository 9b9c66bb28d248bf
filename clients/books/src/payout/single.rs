//! One transfer, with whichever of a memo, a reference and a Solana Pay URL it has.

use fuin_core::{
    recipient::Recipient,
    transfer::{self, Order, SendArgs, Sent, SolArgs, SplArgs},
};
use fuin_session::{Acting, Error, Quantity, Receipt, Result, Session, text::given};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Claims, check, rounds, solana_pay};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Noted<T> {
    #[serde(flatten)]
    pub transfer: T,
    /// Public text for the recipient.
    pub memo: Option<String>,
    /// An invoice number, which is paid only once.
    pub reference: Option<String>,
}

/// The amount may be empty if the destination is a URL that has one.
pub fn send(session: &Session, args: Noted<SendArgs>) -> Result<Receipt<Sent>> {
    let SendArgs { amount, destination, acting } = &args.transfer;
    args.pay(session, destination, given(Some(amount)).map(Quantity::named).transpose()?, acting)
}

pub fn sol(session: &Session, args: Noted<SolArgs>) -> Result<Receipt<Sent>> {
    args.pay(
        session,
        &args.transfer.destination,
        Some(args.transfer.quantity()?),
        &args.transfer.acting,
    )
}

pub fn spl(session: &Session, args: Noted<SplArgs>) -> Result<Receipt<Sent>> {
    args.pay(
        session,
        &args.transfer.destination,
        Some(args.transfer.quantity()?),
        &args.transfer.acting,
    )
}

impl<T> Noted<T> {
    fn pay(
        &self,
        session: &Session,
        destination: &str,
        mut quantity: Option<Quantity>,
        acting: &Acting,
    ) -> Result<Receipt<Sent>> {
        let mut order = match solana_pay::order(destination, &mut quantity)? {
            Some(order) => order,
            None => {
                let quantity =
                    quantity.ok_or_else(|| Error::invalid("Give an amount, such as 5USDC."))?;
                Order::to(Recipient::read(session, destination)?, quantity)
            }
        };
        if let Some(memo) = given(self.memo.as_deref()) {
            if order.note.memo().is_some_and(|asked| asked != memo) {
                return Err(Error::invalid("The Solana Pay URL has a memo of its own."));
            }
            order.note = order.note.with_memo(memo)?;
        }
        order.note = order.note.with_reference(self.reference.as_deref().unwrap_or_default())?;
        match order.note.reference() {
            Some(_) => pay_once(session, order, acting),
            None => transfer::pay(session, &order, acting),
        }
    }
}

/// The reference decides whether this is a repeat. The ticket only holds the idempotency key to it.
fn pay_once(session: &Session, order: Order, acting: &Acting) -> Result<Receipt<Sent>> {
    let (session, call) = acting.begin(session, "referenced transfer", &order.identity()?)?;
    let context = session.intent(acting.intent.as_deref())?;
    let ticket = session.ticket(call, Some(context.intent().address))?;
    let claims = Claims::take_turn(&session, &context.vault, false)?;
    let context = session.client()?.context(context.intent().address)?;
    let mut payments = check::resolve(&session, &context, vec![(None, order)], ticket.id())?;
    let paid = rounds::pay(&session, context.clone(), &claims, &mut payments, |_, _| Ok(true));
    match paid {
        Err(error) if !claims.has_any(&payments)? => return ticket.release().and(Err(error)),
        paid => paid?,
    }
    ticket.finish();

    let payment = &payments[0];
    let action = payment.action();
    let charged = context.value(action).ok().filter(|_| !payment.was_paid).map(|spend| spend.value);
    let details = Sent::new(&context, &payment.order, payment.tokens, charged);
    let note = payment.was_paid.then(|| {
        "Duplicate: the vault has paid this recipient for this reference, and nothing more was sent. \
         Another payment needs another reference."
            .into()
    });
    let signature = payment.signature.map(|it| it.to_string()).unwrap_or_default();
    Ok(Receipt { signature, duplicate: payment.was_paid, note, details })
}
