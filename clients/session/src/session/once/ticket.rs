//! A call that takes several steps, or that is no transaction at all.

use fuin_sdk::Pubkey;

use super::lookup::{Found, Lookup};
use crate::{
    Call, Key, Result, Session, Writes,
    journal::{entries::Entry, lease::Lease},
};

/// The journal's name for a call, which every repeat of that call gets too. Identical calls take
/// turns holding it.
///
/// End it with [`finish`](Self::finish) or [`release`](Self::release). If it is only dropped, as
/// after an error or a crash, the next identical call resumes it.
pub struct Ticket<'a> {
    lookup: Lookup<'a>,
    found: Found,
}

impl Session {
    /// Takes the ticket for `call`. With `intent`, a later key of that intent finds it too.
    pub fn ticket(&self, call: Call, intent: Option<Pubkey>) -> Result<Ticket<'_>> {
        let mut lookup = self.ticket_lookup(call, intent)?;
        loop {
            let found = lookup.find()?.map_or_else(|| lookup.claim(None, None), Ok)?;
            if let Some(found) = hold(&lookup, found)? {
                return Ok(Ticket { lookup, found });
            }
        }
    }

    /// As [`ticket`](Self::ticket), but only if an earlier call made one. It records nothing.
    pub fn earlier_ticket(&self, call: Call, intent: Option<Pubkey>) -> Result<Option<Ticket<'_>>> {
        let lookup = self.ticket_lookup(call, intent)?;
        while let Some(found) = lookup.find()? {
            if let Some(found) = hold(&lookup, found)? {
                return Ok(Some(Ticket { lookup, found }));
            }
        }
        Ok(None)
    }

    /// What is paid outside Solana needs no agent key. Such calls belong to the folder as a whole.
    fn ticket_lookup(&self, call: Call, intent: Option<Pubkey>) -> Result<Lookup<'_>> {
        self.require_writes(Writes::Vault)?;
        let signer = self.agent().map(Key::address).unwrap_or_default();
        Lookup::new(self, signer, Call { intent, ..call })
    }
}

/// Waits for the entry, and reads it again. `None` if whoever held it meanwhile has released it.
fn hold(lookup: &Lookup, found: Found) -> Result<Option<Found>> {
    let (table, id) = (&lookup.table, found.entry.id);
    let lease = Some(found.lease.map_or_else(|| Lease::wait(&table.folder, &id), Ok)?);
    let held = |entry: Entry| Found { is_repeat: found.is_repeat || entry.delivered, entry, lease };
    Ok(table.entry(&id)?.map(held))
}

impl Ticket<'_> {
    /// The same for every repeat of this call, and for no other call.
    pub fn id(&self) -> [u8; 16] {
        self.found.entry.id
    }

    /// Whether an earlier call made this ticket. That call may have stopped at any point.
    pub fn is_repeat(&self) -> bool {
        self.found.is_repeat
    }

    /// Whether an earlier call finished, and its caller was told.
    pub fn was_delivered(&self) -> bool {
        self.found.entry.delivered
    }

    /// An idempotency key for one of this call's steps.
    pub fn step_key(&self, name: &str) -> String {
        format!("{} {name}", hex::encode(self.id()))
    }

    /// One of this call's transactions, for [`Session::once`]. It lands once for good.
    pub fn step(&self, name: &str) -> Call {
        let key = self.step_key(name);
        Call { intent: self.lookup.call.intent, ..Call::new("step", &key).key(Some(&key)) }
    }

    /// The call succeeded. It is over once its reply is delivered.
    pub fn finish(self) {
        let Found { entry, lease, .. } = self.found;
        if entry.key.is_none() || !entry.delivered {
            let lease = lease.filter(|_| entry.again);
            self.lookup.session.await_delivery(&self.lookup.table, entry.id, lease);
        }
    }

    /// The call's error is its last word. It is over once that is delivered.
    pub fn finish_in_error(self) {
        if let Some(delivery) = self.lookup.session.delivery() {
            delivery.end_in_error();
        }
        self.finish();
    }

    /// The call left nothing behind. Its idempotency key is free, and a repeat starts anew.
    pub fn release(self) -> Result<()> {
        self.lookup.table.forget_ticket(&self.found.entry.id)
    }
}
