//! The limit that an intent's next action would meet first, and whose it is.

use std::fmt;

use fuin_sdk::{IntentContext, IntentView, Limit, program::state::MAX_NAME_LEN};
use fuin_session::{Money, Untrusted, text::timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use super::limits::{Remaining, limits};
use crate::unit::Unit;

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
        Self::tightest(context, |limit| limit.next)
    }

    /// The same for any number of actions from now on, which no per-action cap bounds.
    pub fn in_total(context: &IntentContext) -> Option<Self> {
        Self::tightest(context, |limit| match limit.in_all {
            Limit::Unlimited => Limit::Unlimited,
            in_all => in_all.min(limit.next),
        })
    }

    fn tightest(context: &IntentContext, leaves: impl Fn(&Remaining) -> Limit) -> Option<Self> {
        let caps = in_lineage(context).filter(|(limit, _)| !limit.is_threshold);
        // Of two that leave the same, the one that lasts longer still binds when the other resets.
        let (limit, intent) = caps.min_by_key(|(limit, _)| {
            (leaves(limit), std::cmp::Reverse(limit.resets_at.unwrap_or(i64::MAX)))
        })?;
        let left = leaves(&limit).bound().filter(|_| !context.status().is_dead())?;
        Some(Self {
            limit: limit.name,
            intent: intent.address.to_string(),
            name: Untrusted::line(&intent.name(), MAX_NAME_LEN),
            is_own: intent.address == context.intent().address,
            left: Unit::of(&context.vault, intent).money(left),
            resets_at: limit.resets_at.map(timestamp),
        })
    }
}

/// The most that the next action can be without approval, by either threshold anywhere above it.
pub(super) fn without_approval(context: &IntentContext) -> Option<Money> {
    let thresholds = in_lineage(context).filter(|(limit, _)| limit.is_threshold);
    let most = thresholds.map(|(limit, _)| limit.next).min()?;
    let most = most.bound().filter(|_| !context.status().is_dead())?;
    Some(Unit::of(&context.vault, context.intent()).money(most))
}

/// Every limit on the intent's next action, and whose it is.
pub(super) fn in_lineage(
    context: &IntentContext,
) -> impl Iterator<Item = (Remaining, &IntentView)> {
    let now = context.now();
    context.levels().flat_map(move |(distance, intent)| {
        limits(intent, distance, now, now).into_iter().map(move |limit| (limit, intent))
    })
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
