//! A vault with its intents and requests, kept between polls.
//!
//! Scanning for them is the costly part of a poll. Whatever changes one also names the vault, so the
//! scan is repeated only when the vault has a newer transaction.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use fuin_sdk::{
    IntentView, Pubkey, RequestView, Signature, Tree, VaultView, chain::Page, text::short,
};
use fuin_session::{Result, Session};

/// A lagging node may answer a scan from before the transaction that it has just reported.
const MAX_AGE: Duration = Duration::from_secs(30);

pub struct CachedVault {
    pub vault: VaultView,
    pub tree: Arc<Tree>,
    pub requests: Arc<[RequestView]>,
}

#[derive(Default)]
pub struct VaultCache(Mutex<HashMap<Pubkey, Scan>>);

struct Scan {
    made: Instant,
    newest: Option<Signature>,
    /// The next expiry, at which the tree's statuses change by themselves.
    good_until: i64,
    tree: Arc<Tree>,
    requests: Arc<[RequestView]>,
}

impl VaultCache {
    pub fn read(&self, session: &Session, vault: VaultView) -> Result<CachedVault> {
        let newest = session.chain()?.signatures(&vault.address, &Page::newest(1))?;
        self.at(session, vault, newest.first().map(|listed| listed.signature))
    }

    /// For a caller that knows the vault's newest transaction.
    pub(crate) fn at(
        &self,
        session: &Session,
        vault: VaultView,
        newest: Option<Signature>,
    ) -> Result<CachedVault> {
        let client = session.client()?;
        let mut scans = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        scans.retain(|_, scan| scan.made.elapsed() < MAX_AGE);
        let current = |scan: &Scan| scan.newest == newest && vault.now() < scan.good_until;
        if !scans.get(&vault.address).is_some_and(current) {
            let (tree, requests) = (client.tree(&vault)?, client.requests(&vault.address)?);
            let expiries = tree.nodes.iter().map(|node| node.intent.state.limits.expires_at);
            let good_until = expiries.filter(|&at| at > vault.now()).min().unwrap_or(i64::MAX);
            let (made, tree, requests) = (Instant::now(), tree.into(), requests.into());
            scans.insert(vault.address, Scan { made, newest, good_until, tree, requests });
        }
        let Scan { tree, requests, .. } = &scans[&vault.address];
        Ok(CachedVault { tree: tree.clone(), requests: requests.clone(), vault })
    }
}

/// An intent's label, or its shortened address if it has none.
pub fn label(intent: &IntentView) -> String {
    crate::names::label(&intent.name(), &intent.address)
}

/// Finds an intent's place in the tree by its address.
pub struct Places<'a> {
    tree: &'a Tree,
    places: HashMap<Pubkey, usize>,
}

impl<'a> Places<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self { tree, places: tree.nodes.iter().map(|node| node.intent.address).zip(0..).collect() }
    }

    pub fn get(&self, intent: &Pubkey) -> Option<&'a fuin_sdk::Node> {
        self.places.get(intent).map(|&place| &self.tree.nodes[place])
    }

    /// The labels from the root down to the intent. A closed one has only its address.
    pub fn lineage(&self, intent: &Pubkey) -> Vec<String> {
        let upward =
            std::iter::successors(self.get(intent), |node| Some(&self.tree.nodes[node.parent?]));
        let mut labels: Vec<_> = upward.map(|node| label(&node.intent)).collect();
        labels.reverse();
        if labels.is_empty() { vec![format!("{} (closed)", short(intent))] } else { labels }
    }
}
