//! A statement as one CSV table, and in short for a model.

use std::fmt;

use fuin_session::Result;

use super::{Spending, Statement};
use crate::{history::Amount, spreadsheet};

const COLUMNS: [&str; 11] = [
    "section", "name", "address", "asset", "opening", "in", "out", "closing", "amount", "usd",
    "actions",
];

impl Statement {
    /// Each row names its section. A total's dollars and actions stand on its first row only, so that
    /// a section's columns can be summed.
    pub fn csv(&self) -> Result<String> {
        let mut rows = vec![COLUMNS.map(String::from)];
        for it in &self.assets {
            let cells = [
                "asset",
                "",
                &it.mint,
                &it.asset,
                &it.opening,
                &it.received,
                &it.out,
                &it.closing,
                "",
                "",
                "",
            ];
            rows.push(cells.map(String::from));
        }
        let mut add = |[section, name, address]: [&str; 3],
                       [asset, amount, usd, actions]: [&str; 4]| {
            rows.push(
                [section, name, address, asset, "", "", "", "", amount, usd, actions]
                    .map(String::from),
            );
        };
        let agents = || self.agents.iter().map(|it| (it.name.as_str(), it.intent.as_str(), it));
        let spending = (agents().map(|(name, intent, it)| (["agent", name, intent], &it.own)))
            .chain(agents().map(|(name, intent, it)| (["subtree", name, intent], &it.subtree)))
            .chain(self.payees.iter().map(|it| {
                let name = it.name.as_ref().map_or("", |name| name.as_str());
                (["payee", name, it.address.as_deref().unwrap_or_default()], &it.paid)
            }))
            .chain(self.days.iter().map(|it| (["day", it.day.as_str(), ""], &it.spent)));
        for (heading, Spending { actions, usd, amounts, .. }) in spending {
            let (actions, mut totals) = (actions.to_string(), Some(usd));
            for Amount { amount, asset, .. } in amounts {
                let [usd, actions] = totals.take().map_or(["", ""], |usd| [usd, &actions]);
                add(heading, [asset, amount, usd, actions]);
            }
        }
        for (name, intent, agent) in agents() {
            agent
                .returned
                .iter()
                .for_each(|it| add(["returned", name, intent], [&it.asset, &it.amount, "", ""]));
        }
        self.drawn_unpaid
            .iter()
            .for_each(|it| add(["drawn_unpaid", "", ""], [&it.asset, &it.amount, "", ""]));
        add(["fees", "", ""], ["SOL", &self.costs.fees, "", ""]);
        add(["rent", "", ""], ["SOL", &self.costs.rent, "", ""]);
        add(["realised_profit", "", ""], ["", "", &self.realised_profit, ""]);
        spreadsheet::write(rows)
    }
}

/// Such as `5 USDC, 0.1 SOL`.
impl fmt::Display for Spending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Amount::list(&self.amounts))
    }
}

impl Amount {
    pub fn list(amounts: &[Self]) -> String {
        amounts
            .iter()
            .map(|it| format!("{} {}", it.amount, it.asset))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Vault {}, {} to {} ({}).", self.vault, self.from, self.to, self.time_zone)?;
        for it in &self.assets {
            write!(
                f,
                "\n{}: {} + {} in - {} out = {}",
                it.asset, it.opening, it.received, it.out, it.closing
            )?;
        }
        let spenders = self.agents.iter().filter(|it| it.own.actions > 0);
        spenders
            .take(20)
            .try_for_each(|it| write!(f, "\n{} spent {} (${})", it.name, it.own, it.own.usd))
    }
}
