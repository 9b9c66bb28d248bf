//! The rows of the tree that are in view. However large the tree, the page gets a bounded number.

use std::collections::{HashMap, HashSet};

use fuin_books::live::label;
use fuin_sdk::Pubkey;
use fuin_session::Result;
use serde::{Deserialize, Serialize};

use super::node::{Node, Nodes};
use crate::{money::count, visit::Visit};

/// How many siblings show before "Show more".
const PAGE: usize = 50;
/// A tree with more intents than this starts folded.
const SMALL: usize = 100;
const MAX_ROWS: usize = 1_000;

#[derive(Deserialize)]
pub struct Query {
    #[serde(default)]
    search: String,
    /// Also those that are revoked or expired.
    #[serde(default)]
    ended: bool,
    /// How many children to show under an address, or under "" for the roots.
    #[serde(default)]
    open: HashMap<String, usize>,
    /// The intents that the page keeps in place, because the pointer is on them.
    #[serde(default)]
    held: HashSet<String>,
}

#[derive(Serialize)]
pub struct Rows {
    rows: Vec<Row>,
    /// Those of `held` that are no longer among the rows.
    held: Vec<Node>,
    /// And those that no longer exist.
    closed: Vec<String>,
    note: String,
}

#[derive(Serialize)]
struct Row {
    /// The line drawn at each level to the left of it.
    rails: Vec<Rail>,
    #[serde(flatten)]
    content: Content,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Rail {
    Fork,
    Last,
    Through,
    Blank,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Content {
    Node {
        #[serde(flatten)]
        node: Box<Node>,
        /// How many rows can be unfolded under it.
        children: usize,
        expanded: bool,
    },
    More {
        parent: String,
        shown: usize,
        hidden: usize,
    },
}

struct Walk<'a> {
    nodes: Nodes<'a>,
    query: &'a Query,
    /// The children that pass the filters, newest first. The roots are under `None`.
    children: HashMap<Option<usize>, Vec<usize>>,
    unfolded: bool,
    rows: Vec<Row>,
}

pub fn tree(visit: &Visit, query: Query) -> Result<Rows> {
    let reading = visit.reading()?;
    let (all, nodes) = (&reading.tree.nodes, Nodes::new(&reading));
    let words = query.search.trim().to_lowercase();
    let address = query.search.trim().parse::<Pubkey>().ok();

    // Parents come first, so a match is known before its descendants, which are shown with it.
    let mut wanted: Vec<bool> = Vec::with_capacity(all.len());
    for fuin_sdk::Node { intent, parent, .. } in all {
        let is_named = || label(intent).to_lowercase().contains(&words);
        let has_address =
            address.is_some_and(|it| [intent.address, intent.state.agent].contains(&it));
        wanted.push(
            words.is_empty() || parent.is_some_and(|it| wanted[it]) || has_address || is_named(),
        );
    }

    // Going backwards keeps the ancestors of every match.
    let (mut children, mut matched, mut hidden) = (HashMap::<_, Vec<_>>::new(), 0, 0);
    for (place, node) in all.iter().enumerate().rev() {
        let is_current = !node.status.is_dead() || nodes.held_back(place) > 0;
        let is_match = wanted[place] && (query.ended || is_current);
        matched += usize::from(is_match);
        hidden += usize::from(wanted[place] && !is_match);
        if is_match || children.contains_key(&Some(place)) {
            children.entry(node.parent).or_default().push(place);
        }
    }
    let unfolded = matched <= SMALL || !words.is_empty();
    let mut walk = Walk { nodes, query: &query, children, unfolded, rows: Vec::new() };
    walk.under(None, "", &[]);

    let mut missing: HashSet<Pubkey> = query.held.iter().filter_map(|it| it.parse().ok()).collect();
    for row in &walk.rows {
        if let Content::Node { node, .. } = &row.content {
            missing.remove(&node.key);
        }
    }
    let held = (0..all.len()).filter(|&place| missing.contains(&all[place].intent.address));
    let held: Vec<_> = held.map(|place| walk.nodes.show(place)).collect();
    missing.retain(|address| held.iter().all(|node| node.key != *address));
    let closed = missing.iter().map(Pubkey::to_string).collect();

    let mut note = count(matched, "intent", "intents");
    if hidden > 0 {
        note +=
            &format!(", and {} hidden", count(hidden, "that has ended is", "that have ended are"));
    }
    if walk.rows.len() >= MAX_ROWS {
        note += ". Not all fit here: fold a branch, or search.";
    }
    Ok(Rows { rows: walk.rows, held, closed, note })
}

impl Walk<'_> {
    fn under(&mut self, parent: Option<usize>, key: &str, trunk: &[Rail]) {
        let places = self.children.remove(&parent).unwrap_or_default();
        let shown = self.shown(key, parent.is_none()).min(places.len());
        // Roots hang from nothing.
        let with = |rail| trunk.iter().copied().chain(parent.map(|_| rail)).collect::<Vec<_>>();
        for (order, &place) in places[..shown].iter().enumerate() {
            if self.rows.len() >= MAX_ROWS {
                return;
            }
            let last = order + 1 == places.len();
            let node = Box::new(self.nodes.show(place));
            let children = self.children.get(&Some(place)).map_or(0, Vec::len);
            let expanded = children > 0 && self.shown(&node.address, false) > 0;
            let below = expanded.then(|| node.address.clone());
            let rails = with(if last { Rail::Last } else { Rail::Fork });
            self.rows.push(Row { rails, content: Content::Node { node, children, expanded } });
            if let Some(key) = below {
                self.under(
                    Some(place),
                    &key,
                    &with(if last { Rail::Blank } else { Rail::Through }),
                );
            }
        }
        if shown < places.len() {
            let content = Content::More { parent: key.into(), shown, hidden: places.len() - shown };
            self.rows.push(Row { rails: with(Rail::Last), content });
        }
    }

    fn shown(&self, key: &str, roots: bool) -> usize {
        self.query.open.get(key).copied().unwrap_or(if roots || self.unfolded { PAGE } else { 0 })
    }
}
