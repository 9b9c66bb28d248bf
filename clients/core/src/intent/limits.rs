//! What each limit on amounts means: what it leaves, how it is worded, and whether zero rules out
//! every spend. Each function here names every field of `Terms`, so a new limit fails to compile
//! until it has been given all three.

use fuin_sdk::{
    IntentContext, IntentView, Limit,
    program::state::*,
    text::{moment, period},
};

/// One limit of one intent, over a span of time. Amounts are in the tree's unit.
pub(super) struct Remaining {
    pub name: String,
    /// The most that it lets the first action be charged.
    pub next: Limit,
    /// The most that it lets the intent's whole subtree be charged.
    pub in_all: Limit,
    pub resets_at: Option<i64>,
    /// An action past it needs the guardian's approval, and is not ruled out.
    pub is_threshold: bool,
}

/// What each limit leaves to a spender `distance` levels below, from `start` until before `end`.
pub(super) fn limits(intent: &IntentView, distance: u8, start: i64, end: i64) -> Vec<Remaining> {
    let state = &intent.state;
    let Terms {
        // Read below with what has been spent against them.
        budget: _,
        caps: _,
        per_action,
        max_uses,
        approve_above,
        approve_above_daily,
        // It only narrows which swaps are allowed.
        max_loss: _,
        expires_at: _,
        permissions: _,
        levels_below: _,
        predicate: _,
    } = state.terms_without_recipients();
    let lasting = |name: &str, next, in_all| Remaining {
        name: name.into(),
        next,
        in_all,
        resets_at: None,
        is_threshold: false,
    };
    let threshold =
        |name, next| Remaining { is_threshold: true, ..lasting(name, next, Limit::Unlimited) };
    let unless_zero = |is_zero| if is_zero { Limit::Of(0) } else { Limit::Unlimited };

    let budget = if distance == 0 { intent.remaining() } else { intent.unspent() };
    let uses = Limit::new(max_uses).less(state.uses);
    let by_uses =
        uses.bound().map_or(Limit::Unlimited, |it| Limit::new(it.saturating_mul(per_action)));
    let unapproved = state.extras().map_or(0, |it| it.unapproved.at(start, PERIOD_DAY).spent);
    let mut all = vec![
        lasting("budget", budget, intent.unspent()),
        lasting("uses", unless_zero(uses == Limit::Of(0)), by_uses),
        lasting("per-action cap", Limit::new(per_action), unless_zero(per_action == 0)),
        threshold("approval threshold", Limit::new(approve_above)),
        threshold("daily approval threshold", Limit::new(approve_above_daily).less(unapproved)),
    ];
    all.extend(state.caps_at(start).map(|(cap, window)| {
        let (left, later) =
            (window.left(cap.amount), periods(window.ends_at, end, cap.period_seconds));
        Remaining {
            name: format!("{} cap", period_names(cap.period_seconds).0),
            next: Limit::Of(left),
            in_all: Limit::new(later.saturating_mul(cap.amount).saturating_add(left)),
            resets_at: Some(window.ends_at),
            is_threshold: false,
        }
    }));
    all
}

/// A sentence for each cap and threshold that is set, on an intent that acts from `start` to `end`.
pub(super) fn sentences(context: &IntentContext, start: i64, end: i64) -> Vec<String> {
    let state = &context.intent().state;
    let Terms {
        per_action,
        // Read with their windows below.
        caps: _,
        max_uses,
        approve_above,
        approve_above_daily,
        // Worded with what the intent can do.
        budget: _,
        max_loss: _,
        expires_at: _,
        permissions: _,
        levels_below: _,
        predicate: _,
    } = state.terms_without_recipients();
    let limited = |value| Limit::new(value).bound().map(|value| context.show(value));
    let one_action = limited(per_action).map(|most| format!("At most {most} in one action."));
    let caps = state.caps_at(start).map(|(it, window)| cap(context, it, window.ends_at, end));
    let further = [
        Limit::new(max_uses).bound().map(|uses| format!("At most {uses} actions in all.")),
        limited(approve_above).map(|most| {
            let splits = approve_above > 0 && approve_above < approve_above_daily;
            let split =
                if splits { " Several smaller ones do not, so it can be split." } else { "" };
            format!("Above {most}, an action needs the guardian's approval.{split}")
        }),
        limited(approve_above_daily).map(|most| {
            format!(
                "Past {most} unapproved in a UTC day, each action needs the guardian's approval. \
                 That count starts again at 00:00 UTC."
            )
        }),
    ];
    one_action.into_iter().chain(caps).chain(further.into_iter().flatten()).collect()
}

/// The first limit that is zero, and so allows no spend of any kind.
pub(super) fn zeroed(terms: &Terms) -> Option<&'static str> {
    let Terms {
        budget,
        per_action,
        caps,
        max_uses,
        // At zero every action needs approval, and can get it.
        approve_above: _,
        approve_above_daily: _,
        // Judged with the permission or the condition that they bear on.
        max_loss: _,
        expires_at: _,
        permissions: _,
        levels_below: _,
        predicate: _,
    } = terms;
    let checks = [
        (*budget == 0, "its budget is zero"),
        (*per_action == 0, "its cap on one action is zero"),
        (caps.iter().any(|cap| cap.amount == 0), "its cap for a period is zero"),
        (*max_uses == 0, "it has no uses"),
    ];
    checks.into_iter().find_map(|(is_zero, why)| is_zero.then_some(why))
}

/// As an adjective and as a noun: `daily` and `UTC day`, or `6h` for both.
fn period_names(seconds: u32) -> (String, String) {
    match seconds {
        PERIOD_DAY => ("daily".into(), "UTC day".into()),
        PERIOD_WEEK => ("weekly".into(), "week from Monday".into()),
        PERIOD_MONTH => ("monthly".into(), "calendar month".into()),
        seconds => (period(seconds), period(seconds)),
    }
}

fn cap(context: &IntentContext, cap: PeriodCap, reset: i64, end: i64) -> String {
    let (most, each) = (context.show(cap.amount), period_names(cap.period_seconds).1);
    let rule = format!("At most {most} each {each}.");
    if reset >= end || cap.amount == 0 {
        return rule;
    }
    format!(
        "{rule} It first resets at {}. Across a reset, this cap allows {} within moments.",
        moment(reset, context.now()),
        context.show(cap.amount.saturating_mul(2))
    )
}

/// How many periods begin before `end`, counting from one that begins at `first`.
fn periods(first: i64, end: i64, period_seconds: u32) -> u64 {
    /// Counting months one by one stops here, and takes the rest to be as short as February.
    const MONTHS: u64 = 1200;
    // A window from layout 1 may end off the calendar, so the period after it can be a short one.
    let (one_by_one, length) = match period_seconds {
        PERIOD_MONTH => (MONTHS, 28 * SECONDS_PER_DAY),
        seconds => (1, seconds),
    };
    let (mut counted, mut next) = (0, first);
    while next < end && counted < one_by_one {
        (counted, next) = (counted + 1, period_end(next, period_seconds));
    }
    counted + u64::try_from(end.saturating_sub(next)).unwrap_or(0).div_ceil(length.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: i64 = SECONDS_PER_DAY as i64;

    #[test]
    fn a_week_that_begins_on_a_thursday_ends_on_monday() {
        assert_eq!(periods(0, 4 * DAY, PERIOD_WEEK), 1);
        assert_eq!(periods(0, 5 * DAY, PERIOD_WEEK), 2);
    }

    #[test]
    fn a_year_has_twelve_months_and_one_more_second_begins_the_next() {
        assert_eq!(periods(0, 365 * DAY, PERIOD_MONTH), 12);
        assert_eq!(periods(0, 365 * DAY + 1, PERIOD_MONTH), 13);
        assert_eq!(periods(31 * DAY, 20 * DAY, PERIOD_MONTH), 0);
    }
}
