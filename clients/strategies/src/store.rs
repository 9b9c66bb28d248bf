//! The saved strategies, and who may open each.

use std::{collections::HashMap, fs::File};

use fuin_core::store;
use fuin_sdk::VaultView;
use fuin_session::{Error, Result, Session, files};
use fuin_store::{Entry, Kind::Strategy as STRATEGY, Listing, Page, Store, TagQuery};
use serde::Deserialize;

use super::saved::{Strategy, VERSION, cluster};

#[derive(Clone)]
pub struct Saved {
    pub entry: Entry,
    pub strategy: Strategy,
}

/// The strategies that one session may use: its agent's or, for the person at the terminal, all.
pub struct StrategyStore<'a> {
    pub session: &'a Session,
    owner: Option<String>,
    store: Store,
    lock: Option<File>,
    /// By id. Each turn of a round looks at all the others, and decrypts only those that have changed.
    opened: HashMap<String, Saved>,
}

impl<'a> StrategyStore<'a> {
    pub fn open(session: &'a Session) -> Result<Self> {
        let is_agent = session.has_agent() || session.is_confined();
        let owner = if is_agent { Some(session.agent()?.address().to_string()) } else { None };
        Ok(Self {
            session,
            owner,
            store: store::open(session)?,
            lock: None,
            opened: HashMap::new(),
        })
    }

    /// Waits for any other run or change to end. A process that dies lets go.
    pub fn lock(session: &'a Session) -> Result<Self> {
        let shelf = Self::open(session)?;
        Ok(Self { lock: Some(take_lock(session)?), ..shelf })
    }

    /// As [`lock`](Self::lock), for the length of `work`.
    pub fn while_locked<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.lock = Some(take_lock(self.session)?);
        let result = work(self);
        self.lock = None;
        result
    }

    pub fn is_locked(&self) -> bool {
        self.lock.is_some()
    }

    /// The ids of those made on this cluster.
    pub fn ids(&mut self, page: Page) -> Result<Listing<String>> {
        let tags: Vec<_> = self.owner.iter().cloned().chain([cluster(self.session)?]).collect();
        let Listing { items, next, damaged } =
            self.store.search(STRATEGY, &TagQuery::all(&tags)?, page)?;
        Ok(Listing { items: items.into_iter().map(|hit| hit.entry.id).collect(), next, damaged })
    }

    /// Every page of [`ids`](Self::ids), with those that are damaged.
    pub fn own_ids(&mut self) -> Result<Vec<String>> {
        let tags: Vec<_> = self.owner.iter().cloned().chain([cluster(self.session)?]).collect();
        let (query, mut ids) = (TagQuery::all(&tags)?, Vec::new());
        each_page(|page| {
            let found = self.store.search(STRATEGY, &query, page)?;
            ids.extend(found.items.into_iter().map(|hit| hit.entry.id).chain(found.damaged));
            Ok(found.next)
        })?;
        Ok(ids)
    }

    /// Those of [`own_ids`](Self::own_ids) that open.
    pub fn own(&mut self) -> Result<Vec<Strategy>> {
        Ok(self.own_ids()?.iter().filter_map(|id| Some(self.get(id).ok()?.strategy)).collect())
    }

    /// Every agent's strategies in `vault`. Nothing of another agent's may reach a reply.
    pub fn sharing(&mut self, vault: &VaultView) -> Result<Vec<Saved>> {
        let (here, mut sharing) = (cluster(self.session)?, Vec::new());
        each_page(|page| {
            let found = self.store.list(STRATEGY, page)?;
            let opened = found.items.iter().filter_map(|entry| self.as_of(entry).ok());
            sharing.extend(
                opened.filter(|it| it.strategy.cluster == here && it.strategy.is_in(vault)),
            );
            Ok(found.next)
        })?;
        Ok(sharing)
    }

    fn as_of(&mut self, entry: &Entry) -> Result<Saved> {
        if let Some(saved) = self.opened.get(&entry.id).filter(|saved| saved.entry == *entry) {
            return Ok(saved.clone());
        }
        let saved = self.read(&entry.id)?;
        self.opened.insert(entry.id.clone(), saved.clone());
        Ok(saved)
    }

    /// Those of this cluster that have a fingerprint, or that a ticket made.
    pub fn tagged(&mut self, tag: String) -> Result<Vec<Saved>> {
        let tags: Vec<_> =
            self.owner.iter().cloned().chain([cluster(self.session)?, tag]).collect();
        let hits = self.store.search(STRATEGY, &TagQuery::all(&tags)?, Page::default())?.items;
        hits.iter().map(|hit| self.get(&hit.entry.id)).collect()
    }

    pub fn get(&mut self, id: &str) -> Result<Saved> {
        let saved = self.read(id)?;
        // A scheduler signs with the owner's key, so to edit another's strategy is to spend its budget.
        if self.owner.as_ref().is_some_and(|owner| *owner != saved.strategy.agent) {
            return Err(fuin_store::Error::NotFound { what: "strategy", id: saved.entry.id }.into());
        }
        Ok(saved)
    }

    fn read(&mut self, id: &str) -> Result<Saved> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let record = self.store.fetch(STRATEGY, id)?;
        let body = record.content.body();
        let Versioned { version } = serde_json::from_slice(body).map_err(Error::internal)?;
        if version > VERSION {
            return Err(Error::newer_format(format!("Strategy {id}").as_ref(), version, VERSION));
        }
        let strategy: Strategy = serde_json::from_slice(body).map_err(Error::internal)?;
        Ok(Saved { entry: record.entry, strategy: strategy.upgrade() })
    }

    pub fn add(&mut self, strategy: Strategy) -> Result<Saved> {
        Ok(Saved { entry: self.store.insert(STRATEGY, &strategy.content()?)?, strategy })
    }

    pub fn save(&mut self, saved: &mut Saved) -> Result<()> {
        saved.entry = self.store.update(&saved.entry, &saved.strategy.content()?)?;
        Ok(())
    }

    /// Only the person at the terminal may undo a deletion.
    pub fn restore(&mut self, id: &str) -> Result<Saved> {
        if self.owner.is_some() {
            return Err(Error::invalid(
                "An agent cannot restore a strategy. Run this with no key.",
            ));
        }
        self.store.restore(STRATEGY, id)?;
        self.get(id)
    }

    pub fn delete(&mut self, id: &str) -> Result<Entry> {
        // The person at the terminal can also remove one that no longer decrypts.
        if self.owner.is_some() {
            self.get(id)?;
        }
        Ok(self.store.delete(STRATEGY, id)?)
    }
}

fn take_lock(session: &Session) -> Result<File> {
    files::lock(&session.folder().join("strategies.lock"))
}

/// `read` returns the cursor of the next page, if there is one.
fn each_page(mut read: impl FnMut(Page) -> Result<Option<String>>) -> Result<()> {
    let mut next = read(Page::default())?;
    while let Some(cursor) = next {
        next = read(Page::new(None, Some(&cursor))?)?;
    }
    Ok(())
}
