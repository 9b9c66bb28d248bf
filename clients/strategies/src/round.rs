//! One pass of a runner: the loss limits, then each strategy that is due.

use std::{fmt, mem};

use fuin_session::{Authority, Code, Error, Result, Session};
use serde::Serialize;

use super::{
    Outcome, Run, RunArgs, Trade,
    run::run_from,
    stop_loss,
    store::{Saved, StrategyStore},
};

/// It holds no parameters, since schedulers log it.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Round {
    /// Sales by intents that have reached their loss limit.
    pub stop_losses: Vec<Sale>,
    pub runs: Vec<Brief>,
    pub failures: Vec<Failure>,
}

#[derive(Debug, Serialize)]
pub struct Sale {
    pub intent: String,
    #[serde(flatten)]
    pub trade: Trade,
}

#[derive(Debug, Serialize)]
pub struct Brief {
    pub id: String,
    pub outcome: Outcome,
    pub trades: Vec<Trade>,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    /// A strategy's id, or the address of an intent or a vault whose positions could not be sold.
    pub id: String,
    pub error: Error,
}

/// The failures of a runner's last round, so that it reports each once until it changes.
#[derive(Default)]
pub struct Reported(Vec<(String, Code)>);

/// Sells the positions of each intent at its loss limit, then runs each of this cluster's strategies
/// that is due, oldest first. One's failure stops no other.
pub fn run_due(by: &dyn Authority, dry_run: bool) -> Result<Round> {
    let (now, mut round) = (by.session().client()?.now()?, Round::default());
    round.stop_losses(by, dry_run, &|| true)?;
    round.take_turns(by, now, dry_run, &|| true)?;
    Ok(round)
}

/// As [`run_due`] for the session's agent, and for the sub-agents that it made. `may_go_on` is asked
/// before each intent's sale and each turn.
pub fn run_due_with_sub_agents(session: &Session, may_go_on: &dyn Fn() -> bool) -> Result<Round> {
    let (now, mut round) = (session.client()?.now()?, Round::default());
    round.stop_losses(session, false, may_go_on)?;
    for key in session.family()? {
        round.take_turns(&session.with_agent(key), now, false, may_go_on)?;
    }
    Ok(round)
}

impl Round {
    pub fn is_empty(&self) -> bool {
        self.stop_losses.is_empty() && self.runs.is_empty() && self.failures.is_empty()
    }

    /// If anything failed, the first failure's code with the story of the whole round.
    pub fn into_result(self) -> Result<Self> {
        match self.failures.first() {
            Some(first) => {
                Err(Error { message: self.to_string().trim_end().into(), ..first.error.clone() })
            }
            None => Ok(self),
        }
    }

    fn stop_losses(
        &mut self,
        by: &dyn Authority,
        dry_run: bool,
        may_go_on: &dyn Fn() -> bool,
    ) -> Result<()> {
        let strategies = StrategyStore::open(by.session())?.own()?;
        for found in stop_loss::find(by, &strategies) {
            let Ok(stopped) = found.map_err(|failure| self.failures.push(failure)) else {
                continue;
            };
            // A second runner then reads the positions only once this one has sold them.
            let _lock = (!dry_run).then(|| StrategyStore::lock(by.session())).transpose()?;
            if !may_go_on() {
                break;
            }
            let intent = stopped.intent.to_string();
            for sale in stopped.sell(&strategies, dry_run) {
                match sale {
                    Ok(trade) => self.stop_losses.push(Sale { intent: intent.clone(), trade }),
                    Err(error) => self.failures.push(Failure { id: intent.clone(), error }),
                }
            }
        }
        Ok(())
    }

    fn take_turns(
        &mut self,
        by: &dyn Authority,
        now: i64,
        dry_run: bool,
        may_go_on: &dyn Fn() -> bool,
    ) -> Result<()> {
        let mut shelf = StrategyStore::open(by.session())?;
        for id in shelf.own_ids()?.into_iter().rev() {
            let result = shelf.get(&id).and_then(|Saved { strategy, .. }| {
                let args = RunArgs { id: id.clone(), dry_run, ..Default::default() };
                let is_due = strategy.obstacle(now)?.is_none();
                (is_due && may_go_on()).then(|| run_from(&mut shelf, by, args)).transpose()
            });
            match result {
                Ok(Some(Run { outcome, trades, .. })) if outcome.took_turn() => {
                    self.runs.push(Brief { id, outcome, trades });
                }
                // Another runner was first, or it was paused or deleted meanwhile.
                Ok(_) => {}
                Err(error) if error.code == Code::RecordNotFound => {}
                Err(error) => self.failures.push(Failure { id, error }),
            }
        }
        Ok(())
    }
}

impl Reported {
    /// Takes out of `round` the failures that the round before it had too.
    pub fn drop_repeats(&mut self, round: &mut Round) {
        let key = |it: &Failure| (it.id.clone(), it.error.code.clone());
        let before = mem::replace(&mut self.0, round.failures.iter().map(key).collect());
        round.failures.retain(|it| !before.contains(&key(it)));
    }
}

impl fmt::Display for Round {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("Nothing is due.");
        }
        for Sale { intent, trade } in &self.stop_losses {
            writeln!(f, "{intent} has reached its loss limit. {trade}")?;
        }
        for Brief { id, trades, .. } in &self.runs {
            if trades.is_empty() {
                writeln!(f, "{id}: Nothing to trade.")?;
            }
            trades.iter().try_for_each(|trade| writeln!(f, "{id}: {trade}"))?;
        }
        self.failures.iter().try_for_each(|Failure { id, error }| writeln!(f, "{id}: {error}"))
    }
}
