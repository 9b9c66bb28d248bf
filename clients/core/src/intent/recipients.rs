//! Finishing a list of recipients that is too long for its grant's own transaction.

use std::collections::HashSet;

use fuin_sdk::Pubkey;
use fuin_session::{Authority, Call, Change, Error, Result};

/// As [`write`], after a first transaction that the journal holds. A repeat of that call finishes an
/// interrupted list, and leaves a finished one alone, since it may have been changed on purpose.
pub(super) fn write_once(
    by: &dyn Authority,
    intent: Pubkey,
    wanted: &[Pubkey],
    first_signature: &str,
) -> Result<()> {
    let call = Call::new("recipients", &first_signature).key(Some(first_signature));
    let ticket = by.session().ticket(call, Some(intent))?;
    if !ticket.was_delivered() {
        write(by, intent, wanted)?;
    }
    ticket.finish();
    Ok(())
}

/// Makes the intent's list `wanted`, sending only the edits that are still missing.
pub(super) fn write(by: &dyn Authority, intent: Pubkey, wanted: &[Pubkey]) -> Result<()> {
    edit(by, intent, wanted).map_err(|cause| Error {
        message: format!(
            "{cause}\nIntent {intent} has its other terms, and only part of its recipients. Repeat \
             this exact call to write the rest."
        ),
        ..cause
    })
}

fn edit(by: &dyn Authority, intent: Pubkey, wanted: &[Pubkey]) -> Result<()> {
    let (session, client) = (by.session(), by.session().client()?);
    let context = client.context(intent)?;
    let listed = context.intent().state.recipients();
    let (add, remove) = (without(wanted, listed), without(listed, wanted));
    let plans = client.edit_recipients(by.signer(&context.vault)?, &context, &add, &remove);
    let total = plans.len() as u64;
    for (done, plan) in (0..).zip(plans) {
        session.progress(done, Some(total), "Writing the recipients");
        by.follow_up(Change::new(format!("edit the recipients of {intent}"), intent, plan))?;
    }
    Ok(())
}

fn without(these: &[Pubkey], those: &[Pubkey]) -> Vec<Pubkey> {
    let mut seen: HashSet<_> = those.iter().collect();
    these.iter().filter(|key| seen.insert(*key)).copied().collect()
}
