//! One intent in brief, as its row in the tree and the head of its own page show it.

use fuin_books::live::{CachedVault, label};
use fuin_sdk::{
    IntentContext, IntentView, Limit, Permissions, Pubkey, Rounding,
    program::state::*,
    text::{period, span},
};
use serde::Serialize;

use super::{
    sentence,
    standing::{Standing, permissions, standing, whose},
};
use crate::money::{count, in_unit, share};

#[derive(Serialize)]
pub struct Node {
    #[serde(skip)]
    pub key: Pubkey,
    pub address: String,
    agent: String,
    name: String,
    root: bool,
    status: Standing,
    /// Why it cannot spend, or else the limit that binds, and whose that is.
    note: String,
    /// How many live intents hang under it, shown or not.
    descendants: usize,
    /// What it still holds of its parent's budget, though it has expired.
    held_back: Option<String>,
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

/// Shows the intents of one reading by their places in its tree.
pub struct Nodes<'a> {
    all: &'a [fuin_sdk::Node],
    descendants: Vec<usize>,
    /// One copy of the vault serves every lineage.
    context: IntentContext,
}

impl<'a> Nodes<'a> {
    pub fn new(reading: &'a CachedVault) -> Self {
        let all = &reading.tree.nodes[..];
        let mut descendants = vec![0; all.len()];
        for (place, node) in all.iter().enumerate().rev() {
            if let Some(parent) = node.parent.filter(|_| !node.status.is_dead()) {
                descendants[parent] += descendants[place] + 1;
            }
        }
        let context = IntentContext { vault: reading.vault.clone(), lineage: Vec::new() };
        Self { all, descendants, context }
    }

    pub fn place_of(&self, intent: &Pubkey) -> Option<usize> {
        self.all.iter().position(|node| node.intent.address == *intent)
    }

    /// What a sweep would return to a live parent.
    pub fn held_back(&self, place: usize) -> u64 {
        let node = &self.all[place];
        let is_unswept = node.status.is_dead() && node.intent.state.status == STATUS_OPEN;
        let has_live_parent = node.parent.is_some_and(|it| !self.all[it].status.is_dead());
        if is_unswept && has_live_parent { node.intent.unspent().stored() } else { 0 }
    }

    pub fn context(&mut self, place: usize) -> &IntentContext {
        let upward = std::iter::successors(Some(place), |&place| self.all[place].parent);
        self.context.lineage = upward.map(|place| self.all[place].intent.clone()).collect();
        &self.context
    }

    pub fn show(&mut self, place: usize) -> Node {
        let (node, descendants) = (&self.all[place], self.descendants[place]);
        let (held_back, context) = (self.held_back(place), self.context(place));
        let (state, (status, note)) = (&node.intent.state, standing(context));
        let show = |value, rounding| in_unit(&context.vault, state.unit, value, rounding);
        let held_back = (held_back > 0).then(|| show(held_back, Rounding::Down));
        let handed_down = match Limit::new(node.remaining) {
            Limit::Of(remaining) => Limit::new(node.unspent).less(remaining).stored(),
            Limit::Unlimited => state.committed.saturating_sub(state.spent),
        };
        let expiries = context.lineage.iter().map(|it| it.state.limits.expires_at);
        Node {
            key: node.intent.address,
            address: node.intent.address.to_string(),
            agent: state.agent.to_string(),
            name: label(&node.intent),
            root: state.is_root(),
            status,
            note: held_back
                .as_ref()
                .map_or(note, |it| format!("Still holds {it} of its parent's budget")),
            descendants,
            held_back,
            terms: terms(context),
            budget: show(state.limits.budget, Rounding::Down),
            left: show(node.unspent, Rounding::Down),
            spent: show(state.spent, Rounding::Up),
            handed_down: show(handed_down, Rounding::Down),
            shares: [state.spent, handed_down].map(|part| share(part, state.limits.budget)),
            time_left: match expiries.min().unwrap_or(0).saturating_sub(context.now()) {
                _ if node.status.is_dead() => format!("{} spent", show(state.spent, Rounding::Up)),
                ..60 => "Under a minute left".into(),
                seconds => format!("{} left", span((seconds - seconds % 60) as u64)),
            },
        }
    }
}

/// By the names that the Issue form gives them.
pub fn powers(permissions: Permissions) -> String {
    permissions.to_string().replace("lp", "baskets")
}

/// Its powers and caps, each in a few words. Where an ancestor's is tighter, that one is named.
fn terms(context: &IntentContext) -> Vec<String> {
    let (state, now) = (&context.intent().state, context.now());
    let money = |value| in_unit(&context.vault, state.unit, value, Rounding::Down);
    let tightest = |limit: &dyn Fn(&IntentView) -> u64, word: &dyn Fn(u64) -> String| {
        let level = context.lineage.iter().min_by_key(|level| limit(level))?;
        let words = word(Limit::new(limit(level)).bound()?);
        let is_own = level.address == context.intent().address;
        Some(if is_own { words } else { format!("{words} ({})", whose(context, level)) })
    };
    let caps = context.lineage.iter().flat_map(|level| level.state.caps_at(now));
    let mut periods: Vec<_> = caps.map(|(cap, _)| cap.period_seconds).collect();
    periods.sort_unstable();
    periods.dedup();
    let cap = |seconds: u32| {
        let amount = |level: &IntentView| {
            let cap = level.state.caps_at(now).find(|(cap, _)| cap.period_seconds == seconds);
            cap.map_or(NO_LIMIT, |(cap, _)| cap.amount)
        };
        tightest(&amount, &|most| format!("{} per {}", money(most), period(seconds)))
    };
    let uses = |it: &IntentView| Limit::new(it.state.limits.max_uses).less(it.state.uses).stored();
    let daily = |it: &IntentView| it.state.extras().map_or(NO_LIMIT, |it| it.approve_above_daily);
    let has = |flag: u8| context.lineage.iter().any(|it| it.state.limits.has(flag));
    let conditions = [
        (FLAG_SELLER, "listed sellers"),
        (FLAG_DEX, "listed exchanges"),
        (FLAG_ASSET, "some assets"),
        (FLAG_PRICE, "price window"),
        (FLAG_TIME, "time window"),
    ];
    let can = match permissions(context) {
        0 => "Read-only".into(),
        bits => sentence(&powers(Permissions::from(bits))),
    };
    let limits = [
        tightest(&|it| it.state.limits.per_action, &|most| format!("{} per action", money(most))),
        tightest(&uses, &|left| count(left as usize, "use left", "uses left")),
        tightest(&|it| it.state.limits.approve_above, &|most| {
            format!("asks above {}", money(most))
        }),
        tightest(&daily, &|most| format!("asks past {} a day", money(most))),
        context.recipients().map(|all| count(all.len(), "recipient", "recipients")),
    ];
    let conditions = conditions.into_iter().filter(|(flag, _)| has(*flag)).map(|(_, it)| it.into());
    let caps = periods.into_iter().filter_map(cap);
    [can].into_iter().chain(caps).chain(limits.into_iter().flatten()).chain(conditions).collect()
}
