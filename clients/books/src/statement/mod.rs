//! A period's balances and totals. For each asset, opening + in − out = closing, to the base unit.

mod balances;
mod draws;
mod export;
mod profit;
mod reply;
mod totals;

use std::ops::{ControlFlow, Range};

use fuin_session::{Error, Result, Session, text::given};
use jiff::{civil::Date, tz::TimeZone};
pub use reply::{AgentLine, AssetLine, Costs, DayLine, PayeeLine, Spending, Statement};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    calendar,
    index::{Index, Order, Position},
    names::ShareNames,
    subtree::Subtree,
};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Args {
    /// Such as 2027-01; this month by default.
    pub month: Option<String>,
    /// The first day, such as 2027-01-15.
    pub from: Option<String>,
    /// The last day.
    pub to: Option<String>,
    /// Total only this intent and its descendants.
    pub intent: Option<String>,
    /// Such as Europe/Dublin; UTC by default.
    pub time_zone: Option<String>,
}

struct Period {
    zone: TimeZone,
    days: (Date, Date),
    seconds: Range<i64>,
}

pub fn make(session: &Session, args: Args) -> Result<Statement> {
    let (vault, subtree) = Subtree::select(session, args.intent.as_deref())?;
    let period = Period::new(&args, vault.now())?;
    let mut index = Index::current(session, vault)?;
    let (mut differences, mut has_relisted) = (Vec::new(), false);
    loop {
        index.post_all()?;
        let posted = index.snapshot()?;
        subtree.iter().try_for_each(|subtree| subtree.require_known(&posted))?;
        let (mut balances, mut totals) =
            (balances::Balances::default(), totals::Totals::new(&posted, &period)?);
        posted.scan((Position::START, Position::END), Order::OldestFirst, |entry| {
            balances.add(&entry.posting, &period.seconds);
            if subtree
                .iter()
                .all(|it| it.contains(&posted, entry.posting.intent, entry.position.slot))
            {
                totals.add(&entry)?;
            }
            Ok(ControlFlow::Continue(()))
        })?;

        // A transaction that lands while this reads shows as a difference that does not last.
        let difference = balances.compare(&posted)?;
        let lasts = difference.is_empty() || differences.last() == Some(&difference);
        // One that lasts may be what another endpoint left out of the index.
        let may_be_gap = lasts && !difference.is_empty() && !has_relisted;
        if !may_be_gap && (lasts || differences.len() >= balances::MAX_READINGS) {
            let earlier =
                if lasts || !posted.is_whole()? { difference } else { Default::default() };
            let assets = balances.lines(&earlier);
            let statement = totals.statement(assets, args.intent, subtree.as_ref())?;
            return Ok(with_shares_named(&posted, statement));
        }
        drop(posted);
        differences.push(difference);
        index.vault = session.client()?.vault(index.vault.address)?;
        if may_be_gap {
            has_relisted = true;
            index.relist()?;
        } else {
            index.refresh()?;
        }
    }
}

fn with_shares_named(index: &Index, mut statement: Statement) -> Statement {
    let (Statement { assets, agents, payees, days, .. }, mut names) =
        (&mut statement, ShareNames::default());
    assets.iter_mut().for_each(|it| names.apply(index, &it.mint, &mut it.asset));
    assets.sort_by(|a, b| a.asset.cmp(&b.asset));
    let spendings = (agents.iter_mut().flat_map(|it| [&mut it.own, &mut it.subtree]))
        .chain(payees.iter_mut().map(|it| &mut it.paid))
        .chain(days.iter_mut().map(|it| &mut it.spent));
    for Spending { amounts, .. } in spendings {
        amounts.iter_mut().for_each(|it| names.apply(index, &it.mint, &mut it.asset));
        amounts.sort_by(|a, b| a.asset.cmp(&b.asset));
    }
    statement
}

impl Period {
    fn new(args: &Args, now: i64) -> Result<Self> {
        let zone = calendar::time_zone(args.time_zone.as_deref())?;
        let today = calendar::day_of(&zone, now);
        let [from, to] =
            [&args.from, &args.to].map(|it| given(it.as_deref()).map(calendar::date).transpose());
        let days =
            match (given(args.month.as_deref()).map(calendar::month).transpose()?, from?, to?) {
                (month, None, None) => month
                    .map_or((today.first_of_month(), today.last_of_month()), |it| {
                        (it, it.last_of_month())
                    }),
                (None, from, to) => {
                    (from.unwrap_or(to.unwrap_or(today).first_of_month()), to.unwrap_or(today))
                }
                _ => return Err(Error::invalid("Give a month, or else the first and last days.")),
            };
        if days.0 > days.1 {
            return Err(Error::invalid(format!(
                "The first day, {}, is after the last, {}.",
                days.0, days.1
            )));
        }
        let seconds = calendar::start_of(&zone, days.0)?..calendar::end_of(&zone, days.1)?;
        Ok(Self { zone, days, seconds })
    }
}
