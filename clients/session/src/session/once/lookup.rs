//! Which earlier entry, if any, answers a call.

use std::sync::Arc;

use fuin_sdk::{Pubkey, build::random};
use fuin_store::Cipher;
use rusqlite::Connection;

use super::DUPLICATE_SECONDS;
use crate::{
    Call, Code, Error, Result, Session,
    journal::{
        Table,
        entries::{self, Entry, Id, Sent},
        identity::{Digest, Hasher, Names},
        lease::Lease,
    },
};

/// One call by one signer, against a journal that is known to be whole.
pub struct Lookup<'a> {
    pub session: &'a Session,
    pub table: Arc<Table>,
    pub call: Call,
    signer: Pubkey,
    names: Names,
    in_format_1: Option<Names>,
    /// The signer, and those of its intents that another key may have held before.
    owners: Vec<Digest>,
    since: i64,
    /// Recent entries whose effect the chain has undone.
    undone: Vec<Id>,
}

pub struct Found {
    pub entry: Entry,
    /// An earlier call made the entry.
    pub is_repeat: bool,
    /// Held on a deliberate repeat, so that another one does not take it for abandoned.
    pub lease: Option<Lease>,
}

impl<'a> Lookup<'a> {
    pub fn new(session: &'a Session, signer: Pubkey, call: Call) -> Result<Self> {
        call.checked_key()?;
        let cluster = session.genesis()?;
        let (table, witness) = session.whole_journal()?;
        let names = Names::new(Hasher::new(witness.secret, &cluster), &call)?;
        let agent = session.agent().ok().filter(|agent| agent.address() == signer);
        let in_format_1 = agent.map(|key| Names::in_format_1(key, &cluster, &call)).transpose()?;
        let owners = [signer].into_iter().chain(call.intent).map(|it| names.hasher.owner(&it));
        let since = match call.has_duplicate_minute && !session.is_again() {
            true => session.journal_time()? - DUPLICATE_SECONDS,
            false => i64::MAX,
        };
        let (owners, undone) = (owners.collect(), Vec::new());
        let mut lookup =
            Self { session, table, call, signer, names, in_format_1, owners, since, undone };
        lookup.follow_intents()?;
        lookup.follow_format_1(&cluster)?;
        Ok(lookup)
    }

    /// Another key's entry is this signer's if it now holds that intent. The chain is asked only when
    /// there is such an entry, so an ordinary payment costs no further round trip.
    fn follow_intents(&mut self) -> Result<()> {
        let candidates = self.candidates(&self.table.connection())?;
        let is_foreign = |entry: &Entry| entry.intent.is_some() && !self.owns(entry);
        if self.call.intent.is_none() && candidates.iter().any(is_foreign) {
            let held = self.session.client()?.intents_of(&self.signer)?;
            self.owners.extend(held.iter().map(|it| self.names.hasher.owner(&it.address)));
        }
        Ok(())
    }

    /// Only the key that made an entry of format 1 can find it. So this home's other keys look too,
    /// and an entry counts if its receipt names an intent that the signer holds now.
    fn follow_format_1(&mut self, cluster: &str) -> Result<()> {
        let may_be_there = self.names.key.is_some()
            && self.in_format_1.is_some()
            && entries::has_format_1(&self.table.connection())?;
        if !may_be_there || self.find_by_key()?.is_some() {
            return Ok(());
        }
        for saved in self.session.keys().list()? {
            let names = Names::in_format_1(&saved.key, cluster, &self.call)?;
            let Some(key) = &names.key else { continue };
            let entry = entries::with_key(&self.table.connection(), key)?.pop();
            let Some(intent) = entry.and_then(|entry| intent_of(&entry, &names)) else { continue };
            if self
                .session
                .client()?
                .intents_of(&self.signer)?
                .iter()
                .any(|it| it.address == intent)
            {
                self.in_format_1 = Some(names);
                break;
            }
        }
        Ok(())
    }

    /// The entry that answers the call.
    pub fn find(&self) -> Result<Option<Found>> {
        let found = if self.is_again() {
            self.find_abandoned()?
        } else {
            self.find_in(&self.table.connection())?.map(repeat)
        };
        found.map(|found| self.refuse_reuse(found)).transpose()
    }

    /// As [`find`](Self::find) for a call with a key, whatever its arguments were.
    pub fn find_by_key(&self) -> Result<Option<Found>> {
        Ok(self.find_in(&self.table.connection())?.map(repeat))
    }

    /// Records the call, unless another process has just recorded the same one. Then that one's entry
    /// comes back, and `sent` must never be sent.
    pub fn claim(&mut self, intent: Option<Pubkey>, sent: Option<Sent>) -> Result<Found> {
        let Self { names, call, .. } = &*self;
        let hash = |part, text: &Option<Result<String>>| -> Result<_> {
            Ok(text.clone().transpose()?.map(|text| names.hasher.hash(part, &text)))
        };
        let entry = Entry {
            id: random(),
            call: names.call,
            key: names.key,
            signer: Some(names.hasher.owner(&self.signer)),
            intent: intent.or(call.intent).map(|intent| names.hasher.owner(&intent)),
            subject: hash("subject", &call.subject)?,
            direction: hash("direction", &call.direction)?.or(Some(names.call)),
            again: self.is_again(),
            sent,
            delivered: false,
            at: self.session.journal_time()?,
        };
        self.owners.extend(entry.intent);
        let lease = entry.again.then(|| Lease::wait(&self.table.folder, &entry.id)).transpose()?;
        let rival = |db: &Connection| if entry.again { Ok(None) } else { self.find_in(db) };
        match self.table.insert(&self.names.hasher.hash("cluster", ""), &entry, rival)? {
            Some(rival) => self.refuse_reuse(repeat(rival)),
            None => Ok(Found { entry, is_repeat: false, lease }),
        }
    }

    /// Whether the entry answers the call only because it is less than a minute old.
    pub fn is_merely_recent(&self, entry: &Entry) -> bool {
        self.names.key.is_none() && (entry.delivered || entry.key.is_some())
    }

    pub fn pass_over(&mut self, entry: &Entry) {
        self.undone.push(entry.id);
    }

    pub fn cipher(&self) -> Cipher {
        self.names.hasher.cipher()
    }

    pub fn cipher_of(&self, entry: &Entry) -> Cipher {
        self.names_of(entry).hasher.cipher()
    }

    fn is_again(&self) -> bool {
        self.session.is_again() && self.names.key.is_none()
    }

    fn find_in(&self, db: &Connection) -> Result<Option<Entry>> {
        for entry in self.candidates(db)? {
            let is_spent = self.is_merely_recent(&entry)
                && (self.undone.contains(&entry.id) || entries::is_reversed(db, &entry)?);
            if self.owns(&entry) && !is_spent {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    /// A deliberate repeat is a new call, unless an earlier one ended without an answer.
    fn find_abandoned(&self) -> Result<Option<Found>> {
        let candidates = self.candidates(&self.table.connection())?;
        for Entry { id, .. } in candidates.iter().filter(|it| it.again && self.owns(it)) {
            // Read again under the lease: its holder may have delivered it just before letting go.
            if let Some(lease) = Lease::try_take(&self.table.folder, id)?
                && let Some(entry) = self.table.entry(id)?.filter(|entry| !entry.delivered)
            {
                return Ok(Some(Found { lease: Some(lease), ..repeat(entry) }));
            }
        }
        Ok(None)
    }

    fn candidates(&self, db: &Connection) -> Result<Vec<Entry>> {
        let mut found = Vec::new();
        for names in [&self.names].into_iter().chain(&self.in_format_1) {
            found.extend(match &names.key {
                Some(key) => entries::with_key(db, key)?,
                None => entries::like(db, &names.call, self.since)?,
            });
        }
        Ok(found)
    }

    /// An entry of format 1 names no signer, and only its own signer can compute its hashes.
    fn owns(&self, entry: &Entry) -> bool {
        let is_ours = |owner: Option<Digest>| owner.is_some_and(|it| self.owners.contains(&it));
        entry.signer.is_none() || is_ours(entry.signer) || is_ours(entry.intent)
    }

    fn names_of(&self, entry: &Entry) -> &Names {
        self.in_format_1.as_ref().filter(|_| entry.signer.is_none()).unwrap_or(&self.names)
    }

    fn refuse_reuse(&self, found: Found) -> Result<Found> {
        if found.entry.call == self.names_of(&found.entry).call {
            return Ok(found);
        }
        Err(Error::new(
            Code::IdempotencyKeyReused,
            "This idempotency key was used for a call with other arguments, so nothing was sent. \
             Repeat that call exactly, or use a new key.",
        ))
    }
}

/// The intent that an entry's receipt says it spent under, or derived from.
fn intent_of(entry: &Entry, names: &Names) -> Option<Pubkey> {
    let Sent { signature, receipt, .. } = entry.sent.as_ref()?;
    let opened = names.hasher.cipher().open(receipt, signature)?;
    let details: serde_json::Value = serde_json::from_slice(&opened).ok()?;
    details.get("intent").or(details.get("parent"))?.as_str()?.parse().ok()
}

fn repeat(entry: Entry) -> Found {
    Found { entry, is_repeat: true, lease: None }
}
