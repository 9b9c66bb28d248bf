//! Events that no transaction makes: refusals, and limits that are near.

use fuin_sdk::{
    Limit, Node,
    program::state::MAX_NAME_LEN,
    text::{short, span},
};
use fuin_session::{Result, Untrusted, text::timestamp};

use super::{Event, Subject};
use crate::{Kind, index::Index, live::CachedVault, names::Names, refusals};

/// A key is stuck or probing once it has been refused so often, with no longer pause than this between.
const REPEATS: usize = 3;
const PAUSE_SECONDS: i64 = 600;
/// A budget is low, and an expiry near, when one part in this many is left.
const PARTS: u64 = 10;
const LONGEST_NOTICE_SECONDS: u64 = 86_400;

/// The id and the events of each refusal after `after`. A run of refusals raises one alert.
pub fn refusals(index: &mut Index, after: i64) -> Result<Vec<(i64, Vec<Event>)>> {
    if refusals::recorded(index, after)?.is_empty() {
        return Ok(Vec::new());
    }
    let (notes, names) = (refusals::recorded(index, 0)?, Names::load(&index.session)?);
    index.learn_live(
        notes.iter().filter(|it| it.id > after).filter_map(|it| Some((it.intent?, it.time))),
    )?;
    let (mut runs, mut found) = (std::collections::HashMap::new(), Vec::new());
    for note in &notes {
        let (count, last) = runs.entry(note.agent).or_insert((0, note.time));
        (*count, *last) =
            (if note.time - *last > PAUSE_SECONDS { 1 } else { *count + 1 }, note.time);
        if note.id > after {
            let event = |kind: Kind, summary| {
                let subject = Subject::Refusal {
                    kind,
                    summary,
                    refusal: refusals::show(index, &names, note),
                };
                Event::new(index, format!("{kind}:{}:{}", note.time, note.id), subject)
            };
            let (agent, rule) = (short(&note.agent), &note.rule);
            let mut events = vec![event(Kind::Refusal, format!("{agent} was refused: {rule}"))];
            if *count == REPEATS {
                let summary =
                    format!("{agent} has been refused {REPEATS} times in a row, last for {rule}");
                events.push(event(Kind::RepeatedRefusals, summary));
            }
            found.push((note.id, events));
        }
    }
    Ok(found)
}

/// Every limit that is near now. Each id names the limit's value, so a top-up lets it be raised again.
pub fn limits(index: &Index, live: &CachedVault) -> Vec<Event> {
    let (vault, mut events) = (&live.vault, Vec::new());
    for Node { intent, .. } in live.tree.nodes.iter().filter(|node| !node.status.is_dead()) {
        let (state, label) = (&intent.state, short(&intent.address));
        let mut raise = |kind: Kind, limit: String, summary| {
            let (time, address) = (timestamp(vault.now()), intent.address.to_string());
            let intent_name = Untrusted::line(&intent.name(), MAX_NAME_LEN);
            let id = format!("{kind}:{}:{limit}", state.serial);
            events.push(Event::new(
                index,
                id,
                Subject::Limit { time, kind, summary, intent: address, intent_name },
            ));
        };
        if let Limit::Of(budget @ 1..) = Limit::new(state.limits.budget)
            && let left = budget.saturating_sub(state.spent)
            && left <= budget / PARTS
        {
            let [left, of] = [left, budget].map(|value| vault.show(value, state.unit));
            raise(Kind::BudgetLow, budget.to_string(), format!("{label} has {left} left of {of}"));
        }
        let expiry = state.limits.expires_at;
        let notice = LONGEST_NOTICE_SECONDS.min(expiry.abs_diff(state.created_at) / PARTS);
        if expiry.abs_diff(vault.now()) <= notice {
            raise(
                Kind::Expiring,
                expiry.to_string(),
                format!("{label} expires in {}", span(expiry.abs_diff(vault.now()))),
            );
        }
    }
    events
}
