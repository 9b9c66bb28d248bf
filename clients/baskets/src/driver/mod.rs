//! `deposit` and `redeem`: the whole cycle in one call, which is safe to repeat at any point.
//!
//! While a zap is open, the chain says what to do: finish it, and open no other. Before and after,
//! the journal does. It records the opening and the closing, so a call is known again for a minute
//! after it *ended*, however long its legs took.

mod args;
mod open;
mod reply;

pub use args::{DepositArgs, RedeemArgs, ZapArgs, ZapOptions};
use fuin_sdk::{
    Plan, Signature,
    dtf::{BasketView, Ending, ZapView},
};
use open::Order;
pub use reply::Zapped;
use serde::{Deserialize, Serialize};

use super::{
    amounts,
    crank::{Crank, Run},
    listed,
    owner::Owner,
    trusted_basket,
};
use fuin_session::{Call, Code, Error, Receipt, Result, Session, text::given};

/// What the journal keeps of a zap.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Entry {
    amount: u64,
}

pub fn deposit(session: &Session, args: DepositArgs) -> Result<Zapped> {
    let basket = trusted_basket(session, &args.vault)?;
    let usdc = amounts::usdc(&basket, "usdcAmount", &args.usdc_amount)?;
    drive(session, basket, Order::Deposit { usdc }, &args.options)
}

pub fn redeem(session: &Session, args: RedeemArgs) -> Result<Zapped> {
    let all = args.shares.as_str().eq_ignore_ascii_case("all");
    let basket = trusted_basket(session, &args.vault)?;
    let shares = (!all).then(|| amounts::shares(&basket, "shares", &args.shares)).transpose()?;
    drive(session, basket, Order::Redeem { shares, in_kind: args.in_kind }, &args.options)
}

/// Finishes the caller's open zap, and never opens one.
pub fn finish(session: &Session, args: ZapArgs) -> Result<Zapped> {
    let (session, basket, _, zap) = args.find(session)?;
    let reply = Zapped { resumed: true, ..Zapped::about(&basket, &zap) };
    complete(&session, &basket, &zap, reply, None, |plan| session.as_agent(plan))
}

fn drive(
    session: &Session,
    basket: BasketView,
    order: Order,
    options: &ZapOptions,
) -> Result<Zapped> {
    let acting = &options.acting;
    let session = &session.acting_as(acting.sub_agent.as_deref())?;
    let owner = Owner::acting(session, acting.intent.as_deref(), options.own_wallet)?;
    let (client, user) = (session.client()?, owner.address());
    let call = |stage: &str| {
        let key = acting.idempotency_key.as_deref().map(|key| format!("{}{stage}", key.trim()));
        Call::new("zap", &(stage, basket.address, user, given(acting.intent.as_deref()), order))
            .key(key.as_deref())
    };
    let blank = |entry: Entry| Zapped::new(&basket, user, order.mode(), entry.amount);

    let other = |zap: &ZapView| zap.state.stopped && order.amount() != Some(zap.state.amount);
    if let Some(zap) = client.zap(&basket.address, &user)?.filter(other) {
        Crank::owners(session).clear(&basket, &zap)?;
    }
    let (zap, reply, opened) = match client.zap(&basket.address, &user)? {
        Some(zap) => {
            let reply = resuming(&basket, &zap, &owner, order)?;
            (zap, reply, None)
        }
        None => {
            if let Some(closed) = session.earlier::<Entry>(call(" closed"))? {
                let zap = client.dtf().zap_address(&basket.address, &user);
                let ending = ending_of(session, &zap, signature(&closed)?);
                return Ok(blank(closed.details).after(closed).ended(ending));
            }
            let opened = session.once(call(""), || {
                session.progress(0, None, "Opening the escrow");
                let (plan, amount) = open::plan(
                    session,
                    &basket,
                    &owner,
                    order,
                    options,
                    fuin_sdk::dtf::Dtf::nonce(),
                )?;
                Ok((plan, Entry { amount }))
            });
            let opened = opened.map_err(|error| match client.zap(&basket.address, &user) {
                // Another call took the address in the meantime.
                Ok(Some(rival)) if error.code == Code::ProgramFailed => {
                    in_progress(&Zapped::about(&basket, &rival))
                }
                _ => error,
            })?;
            let (since, reply) = (signature(&opened)?, blank(opened.details).after(opened));
            match client.zap(&basket.address, &user)? {
                Some(zap) => (zap, reply, Some(since)),
                None => return conclude(session, &basket, reply, Some(since), &Run::default()),
            }
        }
    };
    if options.open_only {
        return Ok(reply);
    }

    let entry = Entry { amount: zap.state.amount };
    complete(session, &basket, &zap, reply, opened, |plan| {
        match session.once(call(" closed"), || Ok((plan.clone(), entry)))? {
            // That record is of an earlier zap, or of a twin call that closed this one just now.
            Receipt { duplicate: true, .. } => session.as_agent(plan),
            closed => signature(&closed),
        }
    })
}

fn resuming(basket: &BasketView, zap: &ZapView, owner: &Owner, order: Order) -> Result<Zapped> {
    let reply = Zapped::about(basket, zap);
    // Finishing another agent's zap of the same amount would pass for this call's own.
    let foreign = matches!(owner, Owner::Vault(it) if it.intent().state.serial != zap.state.tag);
    if foreign || zap.state.mode != order.mode() {
        return Err(in_progress(&reply));
    }
    let mut note = format!("{} was already open, so this call resumed it.", reply.what());
    if let Some(asked) = order.amount().filter(|&asked| asked != zap.state.amount) {
        let asked = Zapped::new(basket, zap.state.owner, order.mode(), asked);
        note += &format!(" {} was NOT made.", asked.what());
    }
    Ok(Zapped { resumed: true, note: Some(note), ..reply })
}

fn in_progress(open: &Zapped) -> Error {
    let message = format!(
        "{} by {} is still open in this basket, and an owner has one escrow at a time. Nothing was \
         sent. Finish that with zap_finish (`fuin dtf finish`), or cancel it, and call again.",
        open.what(),
        open.user
    );
    Error::new(Code::ZapInProgress, message)
}

fn complete(
    session: &Session,
    basket: &BasketView,
    zap: &ZapView,
    reply: Zapped,
    opened: Option<Signature>,
    close: impl Fn(&Plan) -> Result<Signature>,
) -> Result<Zapped> {
    let run = Crank::owners(session).run(basket, zap, close).map_err(|error| {
        let message = format!(
            "{error}\n{} is still in escrow. Carry on with zap_finish (`fuin dtf finish`), or cancel it.",
            reply.what()
        );
        Error { message, ..error }
    })?;
    if !run.stuck.is_empty() {
        let message = format!(
            "{} is safe in escrow, but has stalled.\n{}\nTry again with zap_finish, after \
             zap_v2_update_envelope if the floors should be lower, or get the holdings back with \
             zap_v2_cancel (`fuin dtf finish`, `loosen` and `cancel`).",
            reply.what(),
            run.reasons(basket)
        );
        return Err(Error::new(Code::ZapStalled, message));
    }
    conclude(session, basket, reply, opened, &run)
}

/// The zap is gone. Says how it ended, whoever ended it.
fn conclude(
    session: &Session,
    basket: &BasketView,
    mut reply: Zapped,
    opened: Option<Signature>,
    run: &Run,
) -> Result<Zapped> {
    let (client, zap) = (session.client()?, session.address(&reply.escrow_pda)?);
    let ending = match run.closing {
        Some(closing) => ending_of(session, &zap, closing),
        None => client.ending(&zap, opened)?,
    };
    reply.signature = run.closing.map(|closing| closing.to_string()).or(reply.signature);
    reply.returned =
        run.returned.iter().map(|&tokens| super::quantity(&basket.factory, tokens)).collect();
    if ending != Some(Ending::Cancelled) {
        return Ok(reply.ended(ending));
    }
    let back = match &reply.returned[..] {
        [] => "Its holdings are back with the owner".into(),
        returned => format!("This call returned {}", listed(returned)),
    };
    let message = format!(
        "{} expired or was cancelled before it finished. {back}. To try again, give a new \
         idempotency_key (in the CLI, add --again).",
        reply.what()
    );
    Err(Error::new(Code::ZapCancelled, message))
}

/// The money has moved, so a cluster that cannot say how much is no reason to fail.
fn ending_of(session: &Session, zap: &fuin_sdk::Pubkey, closing: Signature) -> Option<Ending> {
    let client = session.client().ok()?;
    client.ending_in(&client.chain().transaction(&closing).ok()??, zap)
}

fn signature(receipt: &Receipt<Entry>) -> Result<Signature> {
    receipt.signature.parse().map_err(Error::internal)
}
