//! The tree of intents as text, with a bar for each budget.

use std::{collections::HashMap, fmt};

use fuin_sdk::{Limit, text::span};
use fuin_session::Money;

use super::IntentInfo;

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
    let (left, expiry) = match &intent.budget {
        _ if intent.status.is_dead() => (format!("{} spent", intent.spent), String::new()),
        Some(budget) => {
            (format!("{} of {budget}", intent.unspent), span(intent.expires_in_seconds))
        }
        None => (intent.unspent.to_string(), span(intent.expires_in_seconds)),
    };
    [format!("{branch}{}", intent.name), bar(intent), left, intent.standing(), intent.can(), expiry]
}

/// The share of the budget that the subtree has not spent. Anything left shows at least one block.
fn bar(intent: &IntentInfo) -> String {
    let full = match intent.unspent.map(Money::units) {
        Limit::Unlimited => BAR,
        Limit::Of(unspent) => {
            let budget = intent.budget.map_or(unspent, Money::units);
            (u128::from(unspent) * BAR).div_ceil(budget.max(1).into()).min(BAR)
        }
    };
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
