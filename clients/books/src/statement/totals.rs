//! Spending by agent, subtree, payee and day, in one pass over the history.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    ops::Range,
};

use fuin_sdk::{Pubkey, Token, Usd, program::state::MAX_HOST_LEN, text::short};
use fuin_session::{Result, Untrusted};
use jiff::civil::Date;

use super::{
    AgentLine, AssetLine, Costs, DayLine, PayeeLine, Period, Spending, Statement, draws::Draws,
    profit::Lots,
};
use crate::units::whole;
use crate::{
    Kind, calendar,
    history::Amount,
    index::{Entry, Escrows, Index, Leg, Posting},
    names::Names,
    refusals,
    subtree::Subtree,
};

pub struct Totals<'a> {
    index: &'a Index,
    period: &'a Period,
    agents: HashMap<Pubkey, Agent>,
    /// With the host that one of its payments declared.
    payees: HashMap<Option<Pubkey>, (Sum, Option<Entry>)>,
    days: BTreeMap<Date, Sum>,
    /// The day of the last spend, and its seconds.
    today: (Date, Range<i64>),
    costs: Lamports,
    lots: Lots,
    draws: Draws,
    escrows: Escrows,
}

#[derive(Default)]
struct Agent {
    /// That of its latest entry.
    slot: i64,
    signer: Option<Pubkey>,
    own: Sum,
    subtree: Sum,
    returned: Amounts,
    profit: i128,
    costs: Lamports,
    refusals: u64,
}

#[derive(Clone, Default)]
struct Sum {
    actions: u64,
    usd: i128,
    unvalued: u64,
    amounts: Amounts,
}

/// Mints, their decimals and base units. There are few, so a search is quicker than a map.
#[derive(Clone, Default)]
struct Amounts(Vec<(Pubkey, u8, i128)>);

#[derive(Default)]
struct Lamports {
    fees: i128,
    rent: i128,
}

impl<'a> Totals<'a> {
    pub fn new(index: &'a Index, period: &'a Period) -> Result<Self> {
        let (agents, payees, days, costs, lots) = Default::default();
        let (today, draws) = ((Date::ZERO, 0..0), Draws::new(index)?);
        let escrows = index.escrows()?;
        Ok(Self { index, period, agents, payees, days, today, costs, lots, draws, escrows })
    }

    pub fn add(&mut self, entry: &Entry) -> Result<()> {
        let Entry { posting, position, .. } = entry;
        match posting.kind {
            Kind::Payment => self.draws.add(entry),
            Kind::Return => self.draws.give_back(posting),
            _ => {}
        }
        if posting.time >= self.period.seconds.end {
            return Ok(());
        }
        let settled = self.escrows.settled(entry);
        let profit = settled.as_ref().map_or(0, |it| self.lots.add(it));
        if posting.time < self.period.seconds.start {
            return Ok(());
        }
        self.costs.add(posting);
        let is_spend = posting.kind.is_spend();
        let Some(intent) = posting.intent.filter(|_| is_spend || posting.kind == Kind::Return)
        else {
            return Ok(());
        };
        let agent = self.agents.entry(intent).or_default();
        (agent.slot, agent.signer) = (position.slot, posting.signer);
        agent.costs.add(posting);
        if !is_spend {
            agent.returned.add(posting.received);
            return Ok(());
        }
        let Some(posting) = &settled else { return Ok(()) };
        agent.own.add(posting);
        agent.profit += profit;
        if posting.kind == Kind::Transfer {
            self.payees.entry(posting.counterparty).or_default().0.add(posting);
        }
        if !self.today.1.contains(&posting.time) {
            let (zone, day) =
                (&self.period.zone, calendar::day_of(&self.period.zone, posting.time));
            self.today = (day, calendar::start_of(zone, day)?..calendar::end_of(zone, day)?);
        }
        self.days.entry(self.today.0).or_default().add(posting);
        Ok(())
    }

    pub fn statement(
        mut self,
        assets: Vec<AssetLine>,
        intent: Option<String>,
        subtree: Option<&Subtree>,
    ) -> Result<Statement> {
        let (index, period, names) = (self.index, self.period, Names::load(&self.index.session)?);
        let mut unpaid = Amounts::default();
        for draw in self.draws.all().filter(|it| it.entry.posting.time < period.seconds.end) {
            unpaid.add(draw.unpaid());
            let (paid, calls) = (draw.paid(), draw.calls());
            if draw.entry.posting.time >= period.seconds.start && (paid.is_some() || calls > 0) {
                let (sum, declared) = self.payees.entry(draw.seller).or_default();
                let mut part = Sum::default();
                paid.iter().for_each(|paid| part.add(paid));
                sum.merge(&Sum { actions: calls, unvalued: part.unvalued * calls.max(1), ..part });
                declared.get_or_insert_with(|| draw.entry.clone());
            }
        }
        for note in refusals::recorded(index, 0)? {
            if let Some(intent) = note.intent.filter(|_| period.seconds.contains(&note.time))
                && subtree.iter().all(|it| it.contains(index, note.intent, i64::MAX))
            {
                self.agents
                    .entry(intent)
                    .or_insert_with(|| Agent { slot: i64::MAX, ..Agent::default() })
                    .refusals += 1;
            }
        }
        let spent: Vec<_> =
            self.agents.iter().map(|(intent, it)| (*intent, it.slot, it.own.clone())).collect();
        for (intent, slot, own) in spent {
            let above = index.intents.lineage(&intent, slot).skip(1).map(|it| it.address);
            let above = above
                .take_while(|&it| subtree.iter().all(|tree| tree.contains(index, Some(it), slot)));
            for address in [intent].into_iter().chain(above) {
                self.agents
                    .entry(address)
                    .or_insert_with(|| Agent { slot, ..Agent::default() })
                    .subtree
                    .merge(&own);
            }
        }

        let profit = self.agents.values().map(|agent| agent.profit).sum();
        let mut agents: Vec<_> = self.agents.into_iter().collect();
        agents.sort_by_key(|(intent, it)| {
            (Reverse((it.subtree.usd, it.subtree.actions)), it.own.actions, *intent)
        });
        let mut payees: Vec<_> = self.payees.into_iter().collect();
        payees.sort_by_key(|(address, (paid, _))| (Reverse(paid.usd), *address));
        let payee = |(address, (paid, declared)): (Option<Pubkey>, (Sum, Option<Entry>))| {
            let host =
                declared.map(|entry| index.details(&entry)).transpose()?.and_then(|it| it.host);
            let name = address.and_then(|it| names.of(&it)).or(host);
            let name = name.map(|name| Untrusted::line(&name, MAX_HOST_LEN));
            Ok(PayeeLine { address: address.map(|it| it.to_string()), name, paid: paid.shown() })
        };
        Ok(Statement {
            vault: index.vault.address.to_string(),
            from: period.days.0.to_string(),
            to: period.days.1.to_string(),
            time_zone: calendar::zone_name(&period.zone, period.seconds.start),
            intent: intent.filter(|_| subtree.is_some()),
            assets,
            agents: agents
                .iter()
                .map(|(intent, agent)| agent.line(index, &names, intent))
                .collect(),
            payees: payees.into_iter().map(payee).collect::<Result<_>>()?,
            days: self
                .days
                .iter()
                .map(|(day, sum)| DayLine { day: day.to_string(), spent: sum.shown() })
                .collect(),
            costs: self.costs.shown(),
            realised_profit: whole(profit, Usd::DECIMALS),
            drawn_unpaid: unpaid.shown(),
        })
    }
}

impl Agent {
    fn line(&self, index: &Index, names: &Names, intent: &Pubkey) -> AgentLine {
        let known = index.intents.at(intent, self.slot);
        let key = self.signer.or(known.map(|it| it.agent));
        AgentLine {
            intent: intent.to_string(),
            name: Untrusted::line(
                &known.map_or_else(|| short(intent), |it| it.label()),
                usize::MAX,
            ),
            agent: key.map(|it| it.to_string()),
            agent_name: key.and_then(|it| names.of(&it)),
            parent: known.and_then(|it| it.parent).map(|it| it.to_string()),
            own: self.own.shown(),
            subtree: self.subtree.shown(),
            returned: self.returned.shown(),
            realised_profit: whole(self.profit, Usd::DECIMALS),
            costs: self.costs.shown(),
            refusals: self.refusals,
        }
    }
}

impl Sum {
    fn add(&mut self, posting: &Posting) {
        self.actions += 1;
        self.usd += i128::from(posting.usd.unwrap_or(0));
        self.unvalued += u64::from(posting.usd.is_none());
        self.amounts.add(posting.sent);
    }

    fn merge(&mut self, other: &Self) {
        self.actions += other.actions;
        self.usd += other.usd;
        self.unvalued += other.unvalued;
        other.amounts.0.iter().for_each(|&amount| self.amounts.add_units(amount));
    }

    fn shown(&self) -> Spending {
        let (usd, amounts) = (whole(self.usd, Usd::DECIMALS), self.amounts.shown());
        Spending { actions: self.actions, usd, unvalued: self.unvalued, amounts }
    }
}

impl Amounts {
    fn add(&mut self, leg: Option<Leg>) {
        if let Some(Leg { mint, decimals, units }) = leg {
            self.add_units((mint, decimals, units.into()));
        }
    }

    fn add_units(&mut self, (mint, decimals, units): (Pubkey, u8, i128)) {
        match self.0.iter_mut().find(|(known, ..)| *known == mint) {
            Some((.., total)) => *total += units,
            None => self.0.push((mint, decimals, units)),
        }
    }

    fn shown(&self) -> Vec<Amount> {
        let amount = |&(mint, decimals, units): &(Pubkey, u8, i128)| Amount {
            amount: whole(units, decimals),
            asset: fuin_sdk::token::symbol(&mint),
            mint: mint.to_string(),
        };
        let mut amounts: Vec<_> = self.0.iter().map(amount).collect();
        amounts.sort_by(|a, b| a.asset.cmp(&b.asset));
        amounts
    }
}

impl Lamports {
    fn add(&mut self, posting: &Posting) {
        self.fees += i128::from(posting.fee);
        self.rent += i128::from(posting.rent);
    }

    fn shown(&self) -> Costs {
        Costs {
            fees: whole(self.fees, Token::SOL.decimals),
            rent: whole(self.rent, Token::SOL.decimals),
        }
    }
}
