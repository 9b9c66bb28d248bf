//! Reading the books and paying what is due, again whenever another machine has paid in between.
//!
//! A transaction with a reference advances the vault's sequence from the count that the index holds.
//! So the program refuses it if the index has missed any such transaction, whether another payer
//! landed it meanwhile or the endpoint's history lags.

use std::{thread::sleep, time::Duration};

use fuin_sdk::{FuinError, IntentContext};
use fuin_session::{Error, Result, Session};

use super::{
    Claims, Payment, check,
    pack::{self, Batch},
};

/// How many readings in a row may pay nothing. On a cluster their pauses come to about half a minute.
const READINGS: u32 = 14;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// The sandbox's history never lags, and its transactions take milliseconds.
const LONGEST_SANDBOX_PAUSE: Duration = Duration::from_millis(200);

/// Pays whichever of `payments` nobody has paid. `ready` hears of each round's transactions once all
/// have passed their checks, and says whether to send them.
pub fn pay(
    session: &Session,
    mut context: IntentContext,
    claims: &Claims,
    payments: &mut [Payment],
    mut ready: impl FnMut(&[Batch], &[Payment]) -> Result<bool>,
) -> Result<()> {
    let paid_here = |all: &[Payment]| all.iter().filter(|it| !it.is_due() && !it.was_paid).count();
    let longest_pause =
        if session.capabilities().simulated { LONGEST_SANDBOX_PAUSE } else { LONGEST_PAUSE };
    let mut fruitless = 0;
    loop {
        let before = paid_here(payments);
        let planned = claims
            .mark_paid(&context.vault, payments)
            .and_then(|seen| check::plan(session, &context, payments, seen));
        let error = match planned {
            Ok(batches) if !ready(&batches, payments)? => return Ok(()),
            Ok(batches) => match pack::send(session, &context, claims, &batches, payments) {
                Ok(()) => return Ok(()),
                Err(error) => error,
            },
            Err(error) if before > 0 => {
                let message = format!(
                    "This run paid {before} of the rows, and then another payer came between. \
                     The rest were checked again, and of those:\n{error}"
                );
                Error { message, ..error }
            }
            Err(error) => error,
        };
        fruitless = if paid_here(payments) > before { 1 } else { fruitless + 1 };
        if !is_stale(&error) {
            return Err(error);
        }
        if fruitless == READINGS {
            let due = payments.iter().filter(|it| it.is_due()).count();
            let message = format!(
                "Another payer keeps paying references from this vault, or this endpoint's history is \
                 behind. Payments not made: {due} of {}. Repeat this call; it cannot pay twice. If this \
                 lasts, an endpoint has left a transaction out: delete the folder index in Fuin's home.",
                payments.len()
            );
            return Err(Error { message, ..error });
        }
        sleep((FIRST_PAUSE * (1 << (fruitless - 1))).min(longest_pause));
        context = session.client()?.context(context.intent().address)?;
    }
}

/// Whether the program refused a transaction because the books that it rested on were behind.
pub fn is_stale(error: &Error) -> bool {
    error.code.as_str() == FuinError::StaleSequence.name()
}
