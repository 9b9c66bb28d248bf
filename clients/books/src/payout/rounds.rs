//! Reading the books and paying what is due, again whenever another machine has paid in between.
//!
//! A transaction with a reference advances the vault's sequence from the count that the index holds.
//! So the program refuses it if the index has missed any such transaction, whether another payer
//! landed it meanwhile or the endpoint's history lags.

use std::{thread::sleep, time::Duration};

use fuin_sdk::{FuinError, IntentContext, VaultView};
use fuin_session::{Error, Result, Session};

use super::{
    Claims, Payment, check,
    pack::{self, Batch},
};
use crate::index::Index;

/// How many readings in a row may pay nothing. On a cluster their pauses come to about half a minute.
const READINGS: u32 = 14;
/// After this many, the index may have a gap, which only listing the whole history again can fill.
const READINGS_BEFORE_RELISTING: u32 = 5;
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
    let (mut fruitless, count_at_start) = (0, context.vault.state.sequence.count);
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
        if fruitless == READINGS_BEFORE_RELISTING {
            Index::open(session, context.vault.clone())?.relist()?;
        }
        if fruitless == READINGS {
            let due = payments.iter().filter(|it| it.is_due()).count();
            let message = format!(
                "{} Payments not made: {due} of {}. Repeating this call cannot pay twice.",
                obstacle(session, &context.vault, count_at_start)?,
                payments.len()
            );
            return Err(Error { message, ..error });
        }
        sleep((FIRST_PAUSE * (1 << (fruitless - 1))).min(longest_pause));
        context = session.client()?.context(context.intent().address)?;
    }
}

/// Why no reading was current. `count_at_start` is where the sequence stood before the first.
fn obstacle(session: &Session, vault: &VaultView, count_at_start: u64) -> Result<String> {
    let seen = Index::open(session, vault.clone())?.sequence()?;
    if seen < count_at_start {
        return Ok(format!(
            "This endpoint's history lacks {} of the vault's transactions with references. Wait for it \
             to catch up, or use an endpoint that keeps all history.",
            count_at_start - seen
        ));
    }
    let tree = session.client()?.tree(vault)?;
    let mut intents = tree.nodes.iter().map(|node| &node.intent);
    let last = intents.find(|it| it.state.serial == vault.state.sequence.intent_serial);
    let who = last
        .map_or("an intent that is now closed".into(), |it| format!("the intent {}", it.address));
    Ok(format!(
        "Another payer keeps advancing the vault's sequence, most recently {who}. If that lasts, the \
         guardian can pause it."
    ))
}

/// Whether the program refused a transaction because the books that it rested on were behind.
pub fn is_stale(error: &Error) -> bool {
    error.code.as_str() == FuinError::StaleSequence.name()
}
