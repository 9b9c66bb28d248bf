//! Each intent as it was made, which stays known after it is closed.

use std::collections::{HashMap, HashSet};

use borsh::{BorshDeserialize, BorshSerialize};
use fuin_sdk::{
    IntentView, Pubkey, Token,
    chain::Page,
    history::{self, Operation},
    program::state::{MAX_LEVELS, MAX_NAME_LEN},
    text::printable,
};
use fuin_session::Result;
use rusqlite::{Connection, Transaction, TransactionBehavior};

use super::{
    Index, Leg, Posting,
    schema::{decode, encode},
};
use crate::Kind;

#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct KnownIntent {
    pub address: Pubkey,
    /// The label that its maker chose. It may be empty, and proves nothing.
    pub name: String,
    pub agent: Pubkey,
    pub parent: Option<Pubkey>,
    /// What its tree counts in. A child may leave that to its root.
    unit: Option<u8>,
}

#[derive(Default)]
pub struct Intents {
    /// The intents that have stood at each address, oldest first, with the slots that made them.
    made: HashMap<Pubkey, Vec<(i64, KnownIntent)>>,
    /// The intents under which each key has drawn each mint, oldest first, with the slot of the first
    /// such draw.
    drawers: HashMap<(Pubkey, Pubkey), Vec<(i64, Pubkey)>>,
    /// SQLite's `data_version` when these were read. Only another connection's writes change that.
    read_at: Option<i64>,
}

/// That a key drew a mint under an intent.
pub(super) struct Drawer {
    agent: Pubkey,
    mint: Pubkey,
    intent: Pubkey,
    slot: i64,
}

impl KnownIntent {
    /// Its name, or its shortened address if it has none.
    pub fn label(&self) -> String {
        crate::names::label(&self.name, &self.address)
    }
}

impl Intents {
    /// Reads them all, if another process may have added any. This one adds its own as it stores them,
    /// so that a long history is not read again for each batch.
    pub(super) fn catch_up(&mut self, sql: &Connection) -> rusqlite::Result<()> {
        let read_at = Some(sql.pragma_query_value(None, "data_version", |row| row.get(0))?);
        if read_at == self.read_at {
            return Ok(());
        }
        let mut intents = Self { read_at, ..Self::default() };
        let mut made = sql.prepare_cached("SELECT slot, intent FROM intents")?;
        for row in made.query_map([], |row| Ok((row.get(0)?, decode(row, 1)?)))? {
            intents.add(row?);
        }
        let mut drawers = sql.prepare_cached("SELECT agent, mint, intent, slot FROM drawers")?;
        for row in drawers.query_map([], |row| row.try_into())? {
            let (agent, mint, intent, slot): ([u8; 32], [u8; 32], [u8; 32], _) = row?;
            let [agent, mint, intent] = [agent, mint, intent].map(Pubkey::from);
            intents.add_drawer(Drawer { agent, mint, intent, slot });
        }
        *self = intents;
        Ok(())
    }

    fn add(&mut self, (slot, intent): (i64, KnownIntent)) {
        let made = self.made.entry(intent.address).or_default();
        made.insert(made.partition_point(|(earlier, _)| *earlier < slot), (slot, intent));
    }

    pub(super) fn add_drawer(&mut self, Drawer { agent, mint, intent, slot }: Drawer) {
        let draws = self.drawers.entry((agent, mint)).or_default();
        draws.retain(|(_, other)| *other != intent);
        draws.insert(draws.partition_point(|earlier| *earlier < (slot, intent)), (slot, intent));
    }

    /// The intent that stood at `address` in that slot.
    pub fn at(&self, address: &Pubkey, slot: i64) -> Option<&KnownIntent> {
        self.made.get(address)?.iter().rfind(|(made, _)| *made <= slot).map(|(_, intent)| intent)
    }

    /// That intent, and then each of its ancestors.
    pub fn lineage(
        &self,
        address: &Pubkey,
        slot: i64,
    ) -> impl Iterator<Item = &KnownIntent> + use<'_> {
        let parent = move |intent: &&KnownIntent| self.at(&intent.parent?, slot);
        std::iter::successors(self.at(address, slot), parent).take(MAX_LEVELS.into())
    }

    /// The unit that its tree counts in.
    pub fn unit(&self, address: &Pubkey, slot: i64) -> Option<u8> {
        self.lineage(address, slot).find_map(|intent| intent.unit)
    }

    pub fn all(&self) -> impl Iterator<Item = &KnownIntent> {
        self.made.values().flatten().map(|(_, intent)| intent)
    }

    /// The intent whose draw a deposit gives back: a token from a key that has drawn it before.
    pub(super) fn returned_to(&self, deposit: &Posting, slot: i64) -> Option<Pubkey> {
        let leg = deposit.received.filter(|leg| leg.mint != Token::SOL.mint)?;
        let draws = self.drawers.get(&(deposit.counterparty?, leg.mint))?;
        draws.iter().rfind(|(first, _)| *first <= slot).map(|(_, intent)| *intent)
    }
}

impl Drawer {
    /// Stores a posting's drawer, and returns it, if that is the first draw of its kind that is known.
    pub fn note(sql: &Connection, posting: &Posting, slot: i64) -> Result<Option<Self>> {
        let &Posting {
            kind: Kind::Payment,
            signer: Some(agent),
            intent: Some(intent),
            sent: Some(Leg { mint, .. }),
            ..
        } = posting
        else {
            return Ok(None);
        };
        let mut store = sql.prepare_cached(
            "INSERT INTO drawers VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET slot = ?4 WHERE ?4 < slot",
        )?;
        let stored = store.execute((agent.as_array(), mint.as_array(), intent.as_array(), slot))?;
        Ok((stored > 0).then_some(Self { agent, mint, intent, slot }))
    }
}

impl Index {
    /// Makes sure that the intents of these entries are known, with their ancestors.
    pub(super) fn learn_intents<'a>(
        &mut self,
        entries: impl Iterator<Item = &'a history::Entry> + Clone,
    ) -> Result<()> {
        self.remember(entries.clone().filter_map(made))?;
        self.learn(
            entries.filter_map(|it| Some((it.intent?, it.slot.cast_signed(), it.time))).collect(),
        )
    }

    /// The same for intents that did something off chain at these times.
    pub fn learn_live(&mut self, intents: impl Iterator<Item = (Pubkey, i64)>) -> Result<()> {
        self.learn(intents.map(|(intent, time)| (intent, i64::MAX, time)).collect())
    }

    fn learn(&mut self, mut wanted: Vec<(Pubkey, i64, i64)>) -> Result<()> {
        let (client, mut asked) = (self.session.client()?, HashSet::new());
        for _ in 0..MAX_LEVELS {
            let unknown = wanted.iter().filter(|(address, slot, _)| {
                self.intents.at(address, *slot).is_none() && asked.insert(*address)
            });
            let unknown: Vec<_> = unknown.copied().collect();
            if !unknown.is_empty() {
                let accounts = client.snapshot(unknown.iter().map(|(address, ..)| *address))?;
                let mut found = Vec::new();
                for (address, _, time) in unknown {
                    let live =
                        IntentView::read(&client.programs().fuin, address, accounts.get(&address));
                    // One that was made later at a closed intent's address says nothing of this entry.
                    match live.ok().filter(|live| live.state.created_at <= time + 1) {
                        Some(live) => found.push((0, standing(&live))),
                        None => found.extend(self.first_at(&address)?),
                    }
                }
                self.remember(found)?;
            }
            let parent = |&(address, slot, time)| {
                Some((self.intents.at(&address, slot)?.parent?, slot, time))
            };
            wanted = wanted.iter().filter_map(parent).collect();
        }
        Ok(())
    }

    /// A closed intent, from the oldest of the vault's transactions that names it.
    fn first_at(&self, address: &Pubkey) -> Result<Vec<(i64, KnownIntent)>> {
        for listed in
            self.session.chain()?.signatures(address, &Page::newest(usize::MAX))?.iter().rev()
        {
            if let Some(position) = self.position(&listed.signature)? {
                let entries = self.decode(&self.records(&[position])?[0])?;
                return Ok(entries.iter().filter_map(made).collect());
            }
        }
        Ok(Vec::new())
    }

    fn remember(&mut self, intents: impl IntoIterator<Item = (i64, KnownIntent)>) -> Result<()> {
        let sql = Transaction::new_unchecked(&self.sql, TransactionBehavior::Immediate)?;
        let mut added = Vec::new();
        for (slot, intent) in intents {
            let mut store = sql.prepare_cached("INSERT OR IGNORE INTO intents VALUES (?, ?, ?)")?;
            if store.execute((intent.address.as_array(), slot, encode(&intent)))? > 0 {
                added.push((slot, intent));
            }
        }
        sql.commit()?;
        added.into_iter().for_each(|made| self.intents.add(made));
        Ok(self.intents.catch_up(&self.sql)?)
    }
}

fn made(entry: &history::Entry) -> Option<(i64, KnownIntent)> {
    let Operation::IntentCreated { agent, name, parent, unit, .. } = &entry.operation else {
        return None;
    };
    let name = printable(name, MAX_NAME_LEN);
    let intent =
        KnownIntent { address: entry.intent?, name, agent: *agent, parent: *parent, unit: *unit };
    Some((entry.slot.cast_signed(), intent))
}

fn standing(intent: &IntentView) -> KnownIntent {
    let state = &intent.state;
    KnownIntent {
        address: intent.address,
        name: intent.name(),
        agent: state.agent,
        parent: (!state.is_root()).then_some(state.parent),
        unit: Some(state.unit),
    }
}
