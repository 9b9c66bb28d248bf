//! The tree of intents as text, with a bar for each budget.

use std::{collections::HashMap, fmt};

use fuin_sdk::{amount::parse_units, text::span};

use super::IntentInfo;
use crate::unit::Unit;

const BAR: u128 = 10;

/// `intents` stand in tree order: each parent is followed by its descendants.
pub(super) fn draw(f: &mut fmt::Formatter<'_>, intents: &[IntentInfo]) -> fmt::Result {
    let rows: Vec<_> =
        branches(intents).into_iter().zip(intents).map(|(branch, it)| cells(branch, it)).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; 6] = std::array::from_fn(width);
    for (row, intent) in rows.iter().zip(intents) {
        row.iter().zip(widths).try_for_each(|(cell, width)| write!(f, "{cell:width$}  "))?;
        writeln!(f, "{}", intent.address)?;
    }
    Ok(())
}

fn cells(branch: String, intent: &IntentInfo) -> [String; 6] {
    let label = |number| Unit::label(number, &intent.unit);
    let (left, expiry) = match &intent.budget {
        _ if intent.status.is_dead() => (format!("{} spent", label(&intent.spent)), String::new()),
        Some(budget) => (
            format!("{} of {}", label(&intent.unspent), label(budget)),
            span(intent.expires_in_seconds),
        ),
        None => ("unlimited".into(), span(intent.expires_in_seconds)),
    };
    [
        format!("{branch}{}", intent.name),
        bar(intent),
        left,
        intent.status.to_string(),
        intent.can(),
        expiry,
    ]
}

/// The share of the budget that the subtree has not spent. Anything left shows at least one block.
fn bar(intent: &IntentInfo) -> String {
    let places = |number: &str| number.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let budget = intent.budget.as_deref().unwrap_or(&intent.unspent);
    let decimals = places(budget).max(places(&intent.unspent)) as u8;
    let units = |number| u128::from(parse_units(number, decimals).unwrap_or(0));
    let full = (units(&intent.unspent) * BAR).div_ceil(units(budget).max(1)).min(BAR);
    "█".repeat(full as usize) + &"░".repeat((BAR - full) as usize)
}

/// The lines to the left of each name. An intent whose parent is not shown hangs from the vault.
fn branches(intents: &[IntentInfo]) -> Vec<String> {
    let mut positions = HashMap::new();
    let mut parents = Vec::with_capacity(intents.len());
    for (index, intent) in intents.iter().enumerate() {
        parents.push(intent.parent.as_ref().and_then(|parent| positions.get(parent).copied()));
        positions.insert(&intent.address, index);
    }
    let last_child: HashMap<Option<usize>, usize> = parents.iter().copied().zip(0..).collect();

    let mut trunks: Vec<String> = Vec::with_capacity(intents.len());
    let mut branches = Vec::with_capacity(intents.len());
    for (index, parent) in parents.into_iter().enumerate() {
        let trunk = parent.map(|parent| trunks[parent].clone()).unwrap_or_default();
        let (branch, onward) =
            if last_child[&parent] == index { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        branches.push(format!("{trunk}{branch}"));
        trunks.push(trunk + onward);
    }
    branches
}
