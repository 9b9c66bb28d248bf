//! Takes an open zap to its end, and says what that was.

use fuin_sdk::{
    Plan, Pubkey, Signature,
    dtf::{BasketView, Ending, ZapView},
};
use fuin_session::{Code, Error, Result, Session};

use super::reply::Zapped;
use crate::{
    crank::{Crank, Run},
    listed,
};

/// `opened` is the zap's first transaction, if it is known. `close` sends its last.
pub(super) fn complete(
    crank: &Crank,
    basket: &BasketView,
    zap: &ZapView,
    reply: Zapped,
    opened: Option<Signature>,
    close: impl Fn(&Plan) -> Result<Signature>,
) -> Result<Zapped> {
    let run = crank.run(basket, zap, close).map_err(|error| {
        let message =
            format!("{error}\n{} is still in escrow. Finish it, or cancel it.", reply.what());
        Error { message, ..error }
    })?;
    if !run.stuck.is_empty() {
        let [finish, loosen, cancel] = match crank.session.is_confined() {
            true => ["zap_finish", "zap_v2_update_envelope", "zap_v2_cancel"],
            false => ["`fuin dtf finish`", "`fuin dtf loosen`", "`fuin dtf cancel`"],
        };
        let message = format!(
            "{} is safe in escrow, but has stalled.\n{}\nTry again with {finish}, after {loosen} \
             if the floors should be lower, or get the holdings back with {cancel}.",
            reply.what(),
            run.reasons(basket)
        );
        return Err(Error::new(Code::ZapStalled, message));
    }
    if zap.is_parked(basket) {
        return Ok(reply.returning(basket, &run.returned).ended(None));
    }
    conclude(crank.session, basket, reply, opened, &run)
}

/// The zap is gone. Says how it ended, whoever ended it.
pub(super) fn conclude(
    session: &Session,
    basket: &BasketView,
    mut reply: Zapped,
    opened: Option<Signature>,
    run: &Run,
) -> Result<Zapped> {
    let zap = session.address(&reply.escrow_pda)?;
    reply = reply.returning(basket, &run.returned);
    if let Some(closing) = run.closing {
        reply.signature = Some(closing.to_string());
        return Ok(reply.ended(ending_of(session, &zap, closing)));
    }
    match session.client()?.ending(&zap, opened)? {
        Some(Ending::Cancelled) => Err(cancelled(&reply)),
        Some(ending) => Ok(reply.ended(Some(ending))),
        None => {
            let message = format!(
                "{} was opened, and the cluster does not show yet what became of it. Repeat this \
                 exact call to find out; it opens no other.",
                reply.what()
            );
            Err(Error::new(Code::OutcomeUnknown, message))
        }
    }
}

fn cancelled(reply: &Zapped) -> Error {
    let back = match &reply.returned[..] {
        [] => "Its holdings go back to the owner".into(),
        returned => format!("This call returned {}", listed(returned)),
    };
    let message = format!(
        "{} expired or was cancelled before it finished. {back}. To try again, call again, with a \
         new idempotency key if it had one.",
        reply.what()
    );
    Error::new(Code::ZapCancelled, message)
}

/// The money has moved, so a cluster that cannot say how much is no reason to fail.
fn ending_of(session: &Session, zap: &Pubkey, closing: Signature) -> Option<Ending> {
    let client = session.client().ok()?;
    client.ending_in(&client.chain().transaction(&closing).ok()??, zap)
}
