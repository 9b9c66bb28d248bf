//! The limit that an intent's next action would meet first, and whose it is.

use std::fmt;

use fuin_sdk::{
    IntentContext, IntentView, Limit,
    program::state::{MAX_NAME_LEN, PERIOD_DAY, PERIOD_MONTH, PERIOD_WEEK},
    text::period,
};
use fuin_session::{Money, Untrusted, text::timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use crate::unit::Unit;

const PER_ACTION: &str = "per-action cap";

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Binding {
    /// Such as "budget", "daily cap", "per-action cap" or "uses".
    pub limit: String,
    /// The intent whose limit it is, which may be an ancestor.
    pub intent: String,
    pub name: Untrusted,
    pub is_own: bool,
    /// The most that one action can be charged now.
    pub left: Money,
    pub resets_at: Option<String>,
}

impl Binding {
    /// `None` if the intent is dead, or nothing limits an action's size.
    pub fn of(context: &IntentContext) -> Option<Self> {
        Self::tightest(context, |_| true)
    }

    /// The same for any number of actions from now on, which no per-action cap bounds.
    pub fn in_total(context: &IntentContext) -> Option<Self> {
        Self::tightest(context, |limit| limit != PER_ACTION)
    }

    fn tightest(context: &IntentContext, counts: impl Fn(&str) -> bool) -> Option<Self> {
        let candidates = context.levels().flat_map(|(distance, intent)| {
            let limits = limits(intent, distance, context.now()).into_iter();
            limits.filter_map(move |(name, left, reset)| Some((left.bound()?, name, reset, intent)))
        });
        // Of two that leave the same, the one that lasts longer still binds when the other resets.
        let tightest =
            candidates.filter(|(_, name, ..)| counts(name)).min_by_key(|(left, _, reset, _)| {
                (*left, std::cmp::Reverse(reset.unwrap_or(i64::MAX)))
            });
        let (left, limit, reset, intent) = tightest.filter(|_| !context.status().is_dead())?;
        Some(Self {
            limit,
            intent: intent.address.to_string(),
            name: Untrusted::line(&intent.name(), MAX_NAME_LEN),
            is_own: intent.address == context.intent().address,
            left: Unit::of(&context.vault, intent).money(left),
            resets_at: reset.map(timestamp),
        })
    }
}

/// The most that the next action can be without approval, by either threshold anywhere above it.
pub(super) fn without_approval(context: &IntentContext) -> Option<Money> {
    let thresholds = context.lineage.iter().flat_map(|intent| {
        let today = intent.state.extras().map_or(Limit::Unlimited, |extras| {
            let spent = extras.unapproved.at(context.now(), PERIOD_DAY).spent;
            Limit::new(extras.approve_above_daily).less(spent)
        });
        [Limit::new(intent.state.limits.approve_above), today]
    });
    let most = thresholds.min()?.bound().filter(|_| !context.status().is_dead())?;
    Some(Unit::of(&context.vault, context.intent()).money(most))
}

/// Each limit's name, what it leaves to a spender `distance` levels below, and when it resets.
fn limits(intent: &IntentView, distance: u8, now: i64) -> Vec<(String, Limit, Option<i64>)> {
    let state = &intent.state;
    let budget = if distance == 0 { intent.remaining() } else { intent.unspent() };
    let uses = if state.uses < state.limits.max_uses { Limit::Unlimited } else { Limit::Of(0) };
    let lasting =
        [("budget", budget), ("uses", uses), (PER_ACTION, Limit::new(state.limits.per_action))];
    let caps = state.caps_at(now).map(|(cap, window)| {
        let adjective = match cap.period_seconds {
            PERIOD_DAY => "daily".into(),
            PERIOD_WEEK => "weekly".into(),
            PERIOD_MONTH => "monthly".into(),
            seconds => period(seconds),
        };
        (format!("{adjective} cap"), Limit::Of(window.left(cap.amount)), Some(window.ends_at))
    });
    lasting.into_iter().map(|(name, left)| (name.to_owned(), left, None)).chain(caps).collect()
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { limit, intent, name, left, .. } = self;
        write!(f, "Its next action can be at most {left}, because of ")?;
        match self.is_own {
            true => write!(f, "its own {limit}")?,
            false => write!(f, "the {limit} of {name} {intent} above it")?,
        }
        self.resets_at.iter().try_for_each(|reset| write!(f, ", which resets at {reset}"))?;
        write!(f, ".")
    }
}
