//! The rows of the tree that are in view. However large the tree, the page gets a bounded number.

use std::collections::HashMap;

use fuin_books::live::{CachedVault, label};
use fuin_core::intent::IntentInfo;
use fuin_sdk::Limit;
use fuin_sdk::{
    Pubkey, Rounding, Status, VaultView,
    program::state::{RANK_GUARDIAN, SECONDS_PER_DAY},
    text::span,
};
use fuin_session::Result;
use serde::{Deserialize, Serialize};

use super::sentence;
use crate::{
    money::{count, in_unit, share},
    visit::Visit,
};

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
}

#[derive(Serialize)]
pub struct Rows {
    rows: Vec<Row>,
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
    Node(Box<Node>),
    More { parent: String, shown: usize, hidden: usize },
}

#[derive(Serialize)]
struct Node {
    address: String,
    agent: String,
    name: String,
    root: bool,
    status: &'static str,
    children: usize,
    expanded: bool,
    terms: Vec<String>,
    budget: String,
    /// What it and its descendants can still spend.
    left: String,
    spent: String,
    handed_down: String,
    /// Of the budget: what is spent, and what is handed down.
    shares: [u16; 2],
    time_left: String,
}

struct Walk<'a> {
    reading: &'a CachedVault,
    query: &'a Query,
    /// The children that pass the filters, newest first. The roots are under `None`.
    children: HashMap<Option<usize>, Vec<usize>>,
    unfolded: bool,
    rows: Vec<Row>,
}

pub fn tree(visit: &Visit, query: Query) -> Result<Rows> {
    let reading = visit.reading()?;
    let nodes = &reading.tree.nodes;
    let (words, address) = (query.search.to_lowercase(), query.search.parse::<Pubkey>().ok());
    let matches = |node: &fuin_sdk::Node| {
        let named = || label(&node.intent).to_lowercase().contains(&words);
        let keys = [node.intent.address, node.intent.state.agent];
        (query.ended || !node.status.is_dead())
            && (words.is_empty() || address.is_some_and(|it| keys.contains(&it)) || named())
    };

    // Children follow their parents, so going backwards keeps the ancestors of every match.
    let (mut children, mut matched) = (HashMap::<_, Vec<_>>::new(), 0);
    for (place, node) in nodes.iter().enumerate().rev() {
        let is_match = matches(node);
        matched += usize::from(is_match);
        if is_match || children.contains_key(&Some(place)) {
            children.entry(node.parent).or_default().push(place);
        }
    }
    let unfolded = matched <= SMALL || !words.is_empty();
    let mut walk = Walk { reading: &reading, query: &query, children, unfolded, rows: Vec::new() };
    walk.under(None, "", &[]);

    let mut note = count(matched, "intent", "intents");
    if walk.rows.len() >= MAX_ROWS {
        note += ". Not all fit here: fold a branch, or search.";
    }
    Ok(Rows { rows: walk.rows, note })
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
            let mut node = node(&self.reading.vault, &self.reading.tree.nodes[place]);
            node.children = self.children.get(&Some(place)).map_or(0, Vec::len);
            node.expanded = node.children > 0 && self.shown(&node.address, false) > 0;
            let below = node.expanded.then(|| node.address.clone());
            let rails = with(if last { Rail::Last } else { Rail::Fork });
            self.rows.push(Row { rails, content: Content::Node(node.into()) });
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

fn node(vault: &VaultView, node: &fuin_sdk::Node) -> Node {
    let (state, now) = (&node.intent.state, vault.now());
    let (budget, expires_at) = (state.limits.budget, state.limits.expires_at);
    let show = |value, rounding| in_unit(vault, state.unit, value, rounding);
    let handed_down = match Limit::new(node.remaining) {
        Limit::Of(remaining) => Limit::new(node.unspent).less(remaining).stored(),
        Limit::Unlimited => state.committed.saturating_sub(state.spent),
    };
    Node {
        address: node.intent.address.to_string(),
        agent: state.agent.to_string(),
        name: label(&node.intent),
        root: state.is_root(),
        status: match (node.status, node.intent.own_status(now)) {
            (Status::Revoked | Status::Orphaned, _) => "revoked",
            (Status::Expired, _) => "expired",
            (_, Status::Paused) if state.paused_by == RANK_GUARDIAN => "paused",
            (_, Status::Paused) => "resting",
            (Status::Paused, _) => "stopped",
            _ if vault.state.is_frozen() => "frozen",
            _ => "active",
        },
        children: 0,
        expanded: false,
        terms: terms(vault, node),
        budget: show(budget, Rounding::Down),
        left: show(node.unspent, Rounding::Down),
        spent: show(state.spent, Rounding::Up),
        handed_down: show(handed_down, Rounding::Down),
        shares: [state.spent, handed_down].map(|part| share(part, budget)),
        time_left: match expires_at.saturating_sub(now) {
            _ if node.status.is_dead() => format!("{} spent", show(state.spent, Rounding::Up)),
            ..60 => "Under a minute left".into(),
            // Whole minutes, so that the row is not redrawn every second.
            seconds => format!("{} left", span((seconds - seconds % 60) as u64)),
        },
    }
}

/// Its powers and caps, each in a few words.
fn terms(vault: &VaultView, node: &fuin_sdk::Node) -> Vec<String> {
    let (info, state) = (IntentInfo::new(vault, node), &node.intent.state);
    let (limits, only) = (&state.limits, &info.predicate);
    let show = |value| in_unit(vault, state.unit, value, Rounding::Down);
    let cap = |value| Limit::new(value).bound().map(show);
    let period = match state.period_seconds {
        SECONDS_PER_DAY => "today".into(),
        seconds => format!("this {}", span(seconds.into())),
    };
    let left = state.window_at(vault.now()).left(limits.per_period);
    let list =
        |names: &Vec<String>| if names.is_empty() { "none".into() } else { names.join(", ") };
    let terms = [
        Some(sentence(&info.can())),
        cap(limits.per_action).map(|cap| format!("{cap} per action")),
        cap(limits.per_period).map(|cap| format!("{} of {cap} left {period}", show(left))),
        info.max_uses.map(|most| format!("{} of {most} uses left", most.saturating_sub(info.uses))),
        cap(limits.approve_above).map(|cap| format!("asks above {cap}")),
        only.recipients.as_ref().map(|it| count(it.len(), "recipient", "recipients")),
        only.dex.as_ref().map(|names| format!("exchanges: {}", list(names))),
        only.assets.as_ref().map(|names| format!("assets: {}", list(names))),
        only.price_token.as_ref().map(|token| format!("bound to the price of {token}")),
        only.opens_at.as_ref().or(only.closes_at.as_ref()).map(|_| "time window".into()),
    ];
    terms.into_iter().flatten().collect()
}
