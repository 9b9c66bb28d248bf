//! `deposit` and `redeem`: the whole cycle in one call, which is safe to repeat at any point.
//!
//! The journal gives a call one ticket, and under it records the transaction that opened the zap,
//! with the zap's nonce. A repeat finishes that zap and no other. The chain says which step is next.

mod args;
mod complete;
mod open;
mod order;
mod reply;

pub use args::{DepositArgs, RedeemArgs, ZapArgs, ZapOptions};
use complete::{complete, conclude};
use fuin_sdk::dtf::{BasketView, Dtf, Next, ZapView};
use fuin_session::{Code, Draft, Error, Receipt, Result, Session, Ticket};
use order::{Opening, Order, Request};
pub use reply::Zapped;

use crate::{amounts, crank::Run, owner::Owner, trusted_basket};

pub fn deposit(session: &Session, args: DepositArgs) -> Result<Zapped> {
    let basket = trusted_basket(session, &args.vault)?;
    let usdc = amounts::usdc(&basket, "usdcAmount", &args.usdc_amount)?;
    drive(session, &basket, Order::Deposit { usdc }, &args.options)
}

pub fn redeem(session: &Session, args: RedeemArgs) -> Result<Zapped> {
    let basket = trusted_basket(session, &args.vault)?;
    let all = args.shares.as_str().eq_ignore_ascii_case("all");
    let shares = (!all).then(|| amounts::shares(&basket, "shares", &args.shares));
    let order = Order::Redeem { shares: shares.transpose()?, in_kind: args.in_kind };
    drive(session, &basket, order, &args.options)
}

/// Finishes the caller's open zap, and never opens one.
pub fn finish(session: &Session, args: ZapArgs) -> Result<Zapped> {
    let (session, basket, owner, zap) = args.find(session)?;
    let ticket = opening_ticket(&session, &owner, &args, &zap);
    let reply = Zapped { resumed: true, ..Zapped::about(&basket, &zap) };
    let crank = owner.crank(&session);
    let outcome = complete(&crank, &basket, &zap, reply, None, |plan| session.as_agent(plan));
    match ticket {
        Some(ticket) => end(ticket, false, outcome),
        None => outcome,
    }
}

/// The ticket of the keyless call that opened `zap` and then failed. Whoever reports the zap's end
/// answers that call too, or the next like it would be taken for its retry.
pub(crate) fn opening_ticket<'a>(
    session: &'a Session,
    owner: &Owner,
    args: &ZapArgs,
    zap: &ZapView,
) -> Option<Ticket<'a>> {
    Request::behind(zap, args.intent.as_deref()).find_map(|request| {
        let ticket = session.earlier_ticket(request.call(), owner.intent()).ok()??;
        let opened = session.earlier::<Opening>(ticket.step("open")).ok()??;
        opened.details.made(zap).then_some(ticket)
    })
}

fn drive(
    session: &Session,
    basket: &BasketView,
    order: Order,
    options: &ZapOptions,
) -> Result<Zapped> {
    let (acting, key) = (&options.acting, options.acting.idempotency_key.as_deref());
    let session = &session.acting_as(acting.sub_agent.as_deref())?;
    let owner = Owner::acting(session, acting.intent.as_deref(), options.own_wallet)?;
    let request = Request::new(basket.address, owner.address(), acting.intent.as_deref(), order);
    let call = request.call().key(key);
    let ticket = session.ticket(call.clone(), owner.intent())?;

    let earlier = match session.earlier(ticket.step("open"))? {
        // Format 1 of the journal kept the opening under the call itself.
        None if ticket.is_repeat() => match session.earlier(call) {
            Err(error) if error.code == Code::IdempotencyKeyReused => None,
            found => found?,
        },
        found => found,
    };
    let opened =
        match earlier.map_or_else(|| open(session, &ticket, basket, &owner, order, options), Ok) {
            Ok(opened) => opened,
            Err(error) => {
                if matches!(session.earlier::<Opening>(ticket.step("open")), Ok(None)) {
                    ticket.release()?;
                }
                return Err(error);
            }
        };
    let Opening { amount, charged, .. } = opened.details;
    let charged = charged.and_then(|value| owner.show_charge(value));
    let blank = Zapped { charged, ..Zapped::new(basket, owner.address(), order.mode(), amount) };
    let outcome = see_through(session, &ticket, basket, &owner, blank, opened, options.open_only);
    end(ticket, key.is_some(), outcome)
}

fn open(
    session: &Session,
    ticket: &Ticket,
    basket: &BasketView,
    owner: &Owner,
    order: Order,
    options: &ZapOptions,
) -> Result<Receipt<Opening>> {
    let rival = || Ok::<_, Error>(session.client()?.zap(&basket.address, &owner.address())?);
    match rival()? {
        Some(zap) if zap.state.stopped => owner.crank(session).clear(basket, &zap)?,
        // It can only be cancelled, so this fails with what it returned, and opens nothing.
        Some(zap) if zap.next(basket)? == Next::Cancel => {
            let reply = Zapped::about(basket, &zap);
            complete(&owner.crank(session), basket, &zap, reply, None, |plan| {
                session.as_agent(plan)
            })?;
        }
        Some(zap) => return Err(in_progress(basket, &zap)),
        None => {}
    }
    let opened = session.once(ticket.step("open"), || {
        session.progress(0, None, "Opening the escrow");
        let (plan, opening) = open::plan(session, basket, owner, order, options, Dtf::nonce())?;
        let draft = Draft::new(plan, opening);
        Ok(match owner.intent() {
            Some(intent) => draft.under(intent),
            None => draft,
        })
    });
    opened.map_err(|error| match rival() {
        // Another call took the address in the meantime.
        Ok(Some(zap)) if error.code == Code::ProgramFailed => in_progress(basket, &zap),
        _ => error,
    })
}

fn see_through(
    session: &Session,
    ticket: &Ticket,
    basket: &BasketView,
    owner: &Owner,
    blank: Zapped,
    opened: Receipt<Opening>,
    open_only: bool,
) -> Result<Zapped> {
    let (since, opening) = (Some(signature(&opened)?), opened.details);
    let closed = session.earlier::<Opening>(ticket.step("close"))?;
    let zap = session.client()?.zap(&basket.address, &owner.address())?;
    let Some(zap) = zap.filter(|zap| opening.made(zap)) else {
        let run = Run { closing: closed.as_ref().map(signature).transpose()?, ..Run::default() };
        return conclude(session, basket, blank.after(opened), since, &run);
    };
    if open_only {
        return Ok(blank.after(opened));
    }
    let reply = Zapped { resumed: opened.duplicate, signature: Some(opened.signature), ..blank };
    complete(&owner.crank(session), basket, &zap, reply, since, |plan| {
        signature(&session.once(ticket.step("close"), || Ok((plan.clone(), opening)))?)
    })
}

/// Any other failure leaves the ticket for the next identical call, since the money is in escrow.
fn end(ticket: Ticket, is_keyed: bool, outcome: Result<Zapped>) -> Result<Zapped> {
    match &outcome {
        Ok(_) => ticket.finish(),
        Err(error) if error.code == Code::ZapCancelled && !is_keyed => ticket.release()?,
        Err(_) => {}
    }
    outcome
}

fn in_progress(basket: &BasketView, open: &ZapView) -> Error {
    let message = format!(
        "{} by {} is still open in this basket, and an owner has one escrow at a time. Nothing was \
         sent. Finish or cancel that one, and call again.",
        Zapped::about(basket, open).what(),
        open.state.owner
    );
    Error::new(Code::ZapInProgress, message)
}

fn signature(receipt: &Receipt<Opening>) -> Result<fuin_sdk::Signature> {
    receipt.signature.parse().map_err(Error::internal)
}
