use fuin_books::{
    history::Amount,
    statement::{self, Spending, Statement},
};
use fuin_session::Result;

use crate::{context::Context, output::table};

/// A table shows so many of the largest. The CSV and the JSON have all.
const SHOWN: usize = 50;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin statement
  fuin statement --month 2027-01 --time-zone Europe/Dublin --csv > january.csv")]
pub struct Args {
    /// A calendar month [default: this one]
    #[arg(long, value_name = "YYYY-MM", conflicts_with_all = ["from", "to"])]
    month: Option<String>,
    /// The first day
    #[arg(long, value_name = "DATE")]
    from: Option<String>,
    /// The last day, which is included [default: today]
    #[arg(long, value_name = "DATE")]
    to: Option<String>,
    /// Total only this intent and its descendants, by address, name or key
    #[arg(long)]
    intent: Option<String>,
    /// Where days begin: a name such as Europe/Dublin, an offset, or `local` [default: UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    time_zone: Option<String>,
    /// Print CSV that is safe to open in a spreadsheet
    #[arg(long)]
    csv: bool,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let Self { month, from, to, intent, time_zone, csv } = self;
        cx.refuse_two_formats(csv)?;
        let statement =
            statement::make(&cx.session, statement::Args { month, from, to, intent, time_zone })?;
        if csv {
            cx.output.raw(&statement.csv()?)
        } else {
            cx.print_as(&statement, text(&statement))
        }
    }
}

fn text(it: &Statement) -> String {
    let assets = it
        .assets
        .iter()
        .map(|it| [&it.asset, &it.opening, &it.received, &it.out, &it.closing].map(String::clone));
    let agents = it.agents.iter().take(SHOWN).map(|it| {
        let (own, refusals) = (&it.own, it.refusals.to_string());
        [
            it.name.to_string(),
            own.actions.to_string(),
            own.to_string(),
            worth(own),
            worth(&it.subtree),
            refusals,
        ]
    });
    let payees = it.payees.iter().take(SHOWN).map(|it| {
        let (address, paid) = (it.address.as_deref().unwrap_or("no declared seller"), &it.paid);
        let name = it.name.iter().map(ToString::to_string).collect();
        [address.into(), name, paid.actions.to_string(), paid.to_string(), worth(paid)]
    });
    let days = it.days.iter().map(|it| {
        [it.day.clone(), it.spent.actions.to_string(), it.spent.to_string(), worth(&it.spent)]
    });

    let mut notes = vec![format!(
        "Fees: {} SOL. Rent: {} SOL. The keys that signed paid both.",
        it.costs.fees, it.costs.rent
    )];
    if it.realised_profit != "0" {
        notes.push(format!("Realised trading profit: {} USD.", it.realised_profit));
    }
    if !it.drawn_unpaid.is_empty() {
        notes.push(format!(
            "Drawn on this machine and not yet paid: {}.",
            Amount::list(&it.drawn_unpaid)
        ));
    }
    notes.extend(it.agents.iter().take(SHOWN).filter(|it| !it.returned.is_empty()).map(|it| {
        format!("{} returned {} that it had drawn.", it.name, Amount::list(&it.returned))
    }));
    notes.extend(it.assets.iter().filter_map(|it| {
        Some(format!(
            "No known transaction explains {} {} of the opening balance.",
            it.not_in_history.as_ref()?,
            it.asset
        ))
    }));
    if it.agents.len().max(it.payees.len()) > SHOWN {
        notes.push(format!("Only the {SHOWN} largest agents and payees are shown. --csv has all."));
    }
    let parts = [
        format!("Vault {}, {} to {} ({})", it.vault, it.from, it.to, it.time_zone),
        table(["asset", "opening", "in", "out", "closing"], assets, ""),
        table(
            ["agent", "actions", "spent", "usd", "with subtree", "refused"],
            agents,
            "No agent spent anything.",
        ),
        table(["payee", "name", "payments", "paid", "usd"], payees, ""),
        table(["day", "actions", "spent", "usd"], days, ""),
        notes.join("\n"),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn worth(spending: &Spending) -> String {
    match spending.unvalued {
        0 => spending.usd.clone(),
        some => format!("{} + {some} unvalued", spending.usd),
    }
}
