//! A period's balances, and its spending by agent, payee and day.

use fuin_books::{
    history::Amount,
    statement::{self, AgentLine, Args, AssetLine, PayeeLine, Spending},
};
use fuin_sdk::{Rounding, Usd, amount::parse_units};
use fuin_session::Result;
use serde::Serialize;

use super::activity::Csv;
use crate::{
    money::{count, dollars, grouped, share},
    visit::Visit,
};

/// In each table. The CSV has them all.
const MAX_LINES: usize = 500;

#[derive(Serialize)]
pub struct Statement {
    from: String,
    to: String,
    assets: Vec<AssetLine>,
    agents: Vec<Total>,
    payees: Vec<Total>,
    days: Vec<Total>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Total {
    name: String,
    address: Option<String>,
    usd: String,
    detail: String,
    /// Of the largest in its table.
    share: u16,
    #[serde(skip)]
    micros: u64,
}

pub fn statement(visit: &Visit, args: Args) -> Result<Statement> {
    let made = statement::make(&visit.session, args)?;
    let asset = |line: AssetLine| AssetLine {
        opening: grouped(&line.opening),
        received: grouped(&line.received),
        out: grouped(&line.out),
        closing: grouped(&line.closing),
        ..line
    };
    let agent = |line: &AgentLine| {
        let mut total = total(line.name.as_str(), Some(&line.intent), &line.own);
        if line.subtree.actions > line.own.actions {
            total.detail += &format!(" · {} with its sub-agents", usd(&line.subtree.usd));
        }
        if line.refusals > 0 {
            total.detail += &format!(" · {}", count(line.refusals as usize, "refusal", "refusals"));
        }
        total
    };
    let payee = |line: &PayeeLine| {
        let unnamed = if line.address.is_some() { "" } else { "No seller named" };
        total(
            line.name.as_ref().map_or(unnamed, |it| it.as_str()),
            line.address.as_ref(),
            &line.paid,
        )
    };

    let mut notes = vec![format!(
        "Realised profit: {}. Signers paid {} SOL in fees and {} SOL in rent.",
        usd(&made.realised_profit),
        made.costs.fees,
        made.costs.rent
    )];
    if !made.drawn_unpaid.is_empty() {
        notes.push(format!(
            "Drawn for API payments and unpaid: {}.",
            Amount::list(&made.drawn_unpaid)
        ));
    }
    notes.extend(made.assets.iter().filter_map(|it| {
        let amount = it.not_in_history.as_ref()?;
        Some(format!("No known transaction explains {amount} {} of the opening balance.", it.asset))
    }));
    if made.agents.len().max(made.payees.len()).max(made.days.len()) > MAX_LINES {
        notes.push(format!("A table shows {MAX_LINES} lines. The rest are in the CSV."));
    }
    let mut agents: Vec<_> = made.agents.iter().map(agent).collect();
    agents.sort_by_key(|it| std::cmp::Reverse(it.micros));
    Ok(Statement {
        agents: table(agents.into_iter()),
        payees: table(made.payees.iter().map(payee)),
        days: table(made.days.iter().rev().map(|it| total(&it.day, None, &it.spent))),
        assets: made.assets.into_iter().map(asset).collect(),
        from: made.from,
        to: made.to,
        notes,
    })
}

pub fn statement_csv(visit: &Visit, args: Args) -> Result<Csv> {
    Ok(Csv { csv: statement::make(&visit.session, args)?.csv()? })
}

fn total(name: &str, address: Option<&String>, spending: &Spending) -> Total {
    let mut detail = count(spending.actions as usize, "action", "actions");
    if spending.unvalued > 0 {
        detail += &format!(", {} of unknown worth", spending.unvalued);
    }
    for Amount { amount, asset, .. } in &spending.amounts {
        detail += &format!(" · {} {asset}", grouped(amount));
    }
    let (name, address, micros) = (name.into(), address.cloned(), micros(&spending.usd));
    Total { name, address, usd: usd(&spending.usd), detail, share: 0, micros }
}

fn table(lines: impl Iterator<Item = Total>) -> Vec<Total> {
    let mut lines: Vec<_> = lines.take(MAX_LINES).collect();
    let largest = lines.iter().map(|it| it.micros).max().unwrap_or(0);
    lines.iter_mut().for_each(|it| it.share = share(it.micros, largest));
    lines
}

/// A statement's sums are exact decimal numbers, since they may be negative or pass a `u64`.
fn micros(number: &str) -> u64 {
    parse_units(number.trim_start_matches('-'), Usd::DECIMALS).unwrap_or(u64::MAX)
}

fn usd(number: &str) -> String {
    let sign = if number.starts_with('-') { "−" } else { "" };
    format!("{sign}{}", dollars(Usd(micros(number)), Rounding::Up))
}
