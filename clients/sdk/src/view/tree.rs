use std::collections::HashMap;

use fuin_common::Usd;

use super::{IntentView, Status, VaultView};
use crate::Limit;

/// All the intents of one vault.
#[derive(Clone, Debug)]
pub struct Tree {
    /// Each parent is followed by its descendants, and siblings stand oldest first.
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub intent: IntentView,
    /// An index into [`Tree::nodes`]. `None` for a root, and where the parent has been closed.
    pub parent: Option<usize>,
    /// Taking the ancestors into account, and not the vault's freeze.
    pub status: Status,
    /// The most that this intent and its descendants together can still spend.
    pub unspent: u64,
    /// The part of that which its own agent can spend or hand down.
    pub remaining: u64,
}

impl Tree {
    pub fn new(intents: &[IntentView], now: i64) -> Self {
        let mut intents: Vec<_> = intents.iter().collect();
        // Newest first, since the stack below reverses them.
        intents.sort_unstable_by_key(|intent| std::cmp::Reverse(intent.state.serial));
        let by_address: HashMap<_, _> =
            intents.iter().map(|&intent| (intent.address, intent)).collect();
        let mut children = HashMap::<_, Vec<_>>::new();
        let mut stack = Vec::new();
        for &intent in &intents {
            match by_address.get(&intent.state.parent).filter(|parent| parent.is_parent_of(intent))
            {
                Some(parent) => children.entry(parent.address).or_default().push(intent),
                None => stack.push((intent, None::<usize>)),
            }
        }

        let mut nodes: Vec<Node> = Vec::with_capacity(intents.len());
        while let Some((intent, parent)) = stack.pop() {
            let (above, ceiling) = match parent {
                Some(index) => (nodes[index].status, nodes[index].unspent),
                None if intent.state.is_root() => (Status::Active, u64::MAX),
                None => (Status::Orphaned, 0),
            };
            let status = above.max(intent.own_status(now));
            let unspent = if status.is_dead() { 0 } else { intent.unspent().stored().min(ceiling) };
            let below = children.remove(&intent.address).unwrap_or_default();
            stack.extend(below.into_iter().map(|child| (child, Some(nodes.len()))));
            nodes.push(Node {
                intent: intent.clone(),
                parent,
                status,
                unspent,
                remaining: intent.remaining().stored().min(unspent),
            });
        }
        Self { nodes }
    }

    /// The most that agents could still spend, paused ones included, whatever the vault holds.
    /// `None` if a live root counts in an asset that has no usable price.
    pub fn exposure(&self, vault: &VaultView) -> Option<Limit<Usd>> {
        let mut roots =
            self.nodes.iter().filter(|node| node.intent.state.is_root() && node.unspent > 0);
        if roots.clone().any(|root| Limit::new(root.unspent).is_unlimited()) {
            return Some(Limit::Unlimited);
        }
        let sum = roots.try_fold(Usd(0), |sum, root| {
            let worth = match vault.unit_token(root.intent.state.unit) {
                Some(token) => vault.worth(token.units(root.unspent))?,
                None => Usd(root.unspent),
            };
            Some(Usd(sum.0.saturating_add(worth.0)))
        });
        sum.map(Limit::Of)
    }
}
