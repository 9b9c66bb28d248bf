use fuin_common::Usd;

use super::{IntentView, Status, VaultView};
use crate::{Limit, Pubkey};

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
    pub fn new(intents: Vec<IntentView>, now: i64) -> Self {
        let (mut children, mut stack) = (vec![Vec::new(); intents.len()], Vec::new());
        // Newest first, since the stack reverses them.
        for (place, parent) in parents(&intents).rev() {
            match parent {
                Some(parent) => children[parent].push(place),
                None => stack.push((place, None::<usize>)),
            }
        }

        let mut intents: Vec<_> = intents.into_iter().map(Some).collect();
        let mut nodes: Vec<Node> = Vec::with_capacity(intents.len());
        while let Some((place, parent)) = stack.pop() {
            let Some(intent) = intents[place].take() else { continue };
            let (above, ceiling) = match parent {
                Some(index) => (nodes[index].status, nodes[index].unspent),
                None if intent.state.is_root() => (Status::Active, u64::MAX),
                None => (Status::Orphaned, 0),
            };
            let status = above.max(intent.own_status(now));
            let unspent = if status.is_dead() { 0 } else { intent.unspent().stored().min(ceiling) };
            let remaining = intent.remaining().stored().min(unspent);
            stack.extend(children[place].iter().map(|&child| (child, Some(nodes.len()))));
            nodes.push(Node { intent, parent, status, unspent, remaining });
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

/// Each intent's place in `intents` and its parent's, oldest first.
fn parents(intents: &[IntentView]) -> impl DoubleEndedIterator<Item = (usize, Option<usize>)> {
    // The sort and the searches read only this list, which fits in a CPU cache when the intents do not.
    let mut ids: Vec<((u64, Pubkey), usize)> =
        intents.iter().map(|it| (it.state.serial, it.address)).zip(0..).collect();
    ids.sort_unstable();
    (0..ids.len()).map(move |rank| {
        let (place, child) = (ids[rank].1, &intents[ids[rank].1]);
        let link = (child.state.parent_serial, child.state.parent);
        let found = ids.binary_search_by(|(id, _)| id.cmp(&link)).ok();
        (place, found.map(|at| ids[at].1).filter(|&it| intents[it].is_parent_of(child)))
    })
}
