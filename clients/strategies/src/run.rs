//! Taking a strategy's turn, once.
//!
//! Runners take the shelf's lock, so they go one at a time. Before a swap is signed, its idempotency
//! key is saved with the strategy. After a crash the next runner asks the journal what became of that
//! key before it plans anything, so a swap that landed is counted and one that did not is forgotten.

use fuin_sdk::{FuinError, text::moment};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Outcome, Run, Status, Trade, Turn,
    holdings::{Others, note_sale},
    params::Params,
    plan,
    saved::{Effect, InFlight, Strategy},
    store::{Saved, StrategyStore},
};
use fuin_core::swap;
use fuin_session::{
    Authority, Call, Error, Receipt, Result, Session, Writes, journal,
    text::{given, timestamp},
};

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct RunArgs {
    pub id: String,
    /// Show the swaps that it would make, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// The delegate or intent to trade under this once, in the strategy's vault.
    pub intent: Option<String>,
    /// Repeating the key of an earlier turn returns that turn, even in a later period.
    pub idempotency_key: Option<String>,
}

type Report = (Outcome, String, Vec<Trade>);

pub fn run(by: &dyn Authority, args: RunArgs) -> Result<Run> {
    run_from(&mut StrategyStore::open(by.session())?, by, args)
}

/// For a round, which keeps one `shelf` open for all its turns.
pub(super) fn run_from(
    shelf: &mut StrategyStore,
    by: &dyn Authority,
    args: RunArgs,
) -> Result<Run> {
    if args.dry_run {
        return report(shelf, by, args);
    }
    by.session().require_writes(Writes::Vault)?;
    shelf.while_locked(|shelf| report(shelf, by, args))
}

fn report(shelf: &mut StrategyStore, by: &dyn Authority, args: RunArgs) -> Result<Run> {
    let mut saved = shelf.get(&args.id)?;
    let session = saved.strategy.session(by)?;
    let (outcome, reason, trades) = if args.dry_run {
        rehearse(&session, shelf, saved.clone(), &args)?
    } else {
        Runner { session: &session, shelf, saved: &mut saved }.run(&args)?
    };
    let signature = trades.last().and_then(|trade| trade.signature.clone());
    Ok(Run { strategy: saved.into(), outcome, reason, trades, signature })
}

/// Simulates each swap against the vault as it is now, whether or not the strategy is due.
fn rehearse(
    session: &Session,
    shelf: &mut StrategyStore,
    saved: Saved,
    args: &RunArgs,
) -> Result<Report> {
    let Saved { entry, mut strategy } = saved;
    let obstacle = strategy.obstacle(session.client()?.now()?)?;
    let mut rehearsal = || -> Result<_> {
        let context = strategy.context(session, args.intent.as_deref())?;
        let others = Others::beside(shelf, Some(&entry.id), &strategy.params, &context.vault)?;
        let decision = plan::decide(&strategy.params, &mut strategy.position, &context, &others)?;
        let trades =
            decision.legs.iter().map(|leg| leg.preview(session, &strategy.params, &context));
        Ok((decision.reason, trades.collect::<Result<Vec<_>>>()?))
    };
    Ok(match (obstacle, rehearsal()) {
        (Some((outcome, why)), Ok((_, trades))) => (outcome, why, trades),
        (Some((outcome, why)), Err(error)) => {
            (outcome, format!("{why} If it ran now: {error}"), vec![])
        }
        (None, Ok((why, trades))) if trades.is_empty() => (Outcome::NothingToTrade, why, trades),
        (None, Ok((why, trades))) => (Outcome::WouldTrade, why, trades),
        (None, Err(error)) => return Err(error),
    })
}

struct Runner<'a, 'b> {
    session: &'a Session,
    shelf: &'a mut StrategyStore<'b>,
    saved: &'a mut Saved,
}

impl Runner<'_, '_> {
    fn run(&mut self, args: &RunArgs) -> Result<Report> {
        self.recover()?;
        let Some(key) = args.idempotency_key.as_deref().map(str::trim) else {
            return self.run_if_due(args, |_| journal::fresh_key());
        };
        let (session, id) = (self.session, &self.saved.entry.id);
        let ticket = session.ticket(Call::new("run strategy", id).key(Some(key)), None)?;
        let leg_key = |leg: usize| ticket.step_key(&leg.to_string());
        let mut made = Vec::new();
        while let Some(receipt) = session.recall(&leg_key(made.len()))? {
            made.push(Trade::from(receipt));
        }

        let last = self.saved.strategy.last_turn.as_ref();
        let own = last.filter(|turn| turn.idempotency_key.as_deref() == Some(key));
        let is_taken = own.map_or(ticket.was_delivered() || !made.is_empty(), |turn| turn.finished);
        let report = if is_taken {
            let trades = own.filter(|_| made.is_empty()).map_or(made, |turn| turn.trades.clone());
            (
                Outcome::Duplicate,
                "An earlier call with this idempotency key took this turn.".into(),
                trades,
            )
        } else {
            self.run_if_due(args, |leg| leg_key(made.len() + leg))?
        };
        if is_taken || report.0.took_turn() {
            ticket.finish();
        }
        Ok(report)
    }

    fn run_if_due(&mut self, args: &RunArgs, leg_key: impl Fn(usize) -> String) -> Result<Report> {
        let (strategy, key) = (&mut self.saved.strategy, given(args.idempotency_key.as_deref()));
        let now = self.session.client()?.now()?;
        if let Some((outcome, why)) = strategy.obstacle(now)? {
            return Ok((outcome, why, Vec::new()));
        }

        let (at, idempotency_key) = (timestamp(now), key.map(Into::into));
        strategy.last_turn = Some(Turn { at, idempotency_key, ..Turn::default() });
        let result = self.take_turn(now, args.intent.as_deref(), leg_key);
        let turn = self.saved.strategy.last_turn.get_or_insert_default();
        turn.error = result.as_ref().err().cloned();
        let trades = turn.trades.clone();
        self.shelf.save(self.saved)?;
        match result {
            Ok(why) if trades.is_empty() => Ok((Outcome::NothingToTrade, why, trades)),
            Ok(why) => Ok((Outcome::Traded, why, trades)),
            Err(error) => {
                let made: String =
                    trades.iter().map(|trade| format!("\nBefore that: {trade}")).collect();
                Err(Error { message: error.message + &made, ..error })
            }
        }
    }

    fn take_turn(
        &mut self,
        now: i64,
        intent: Option<&str>,
        leg_key: impl Fn(usize) -> String,
    ) -> Result<String> {
        let strategy = &mut self.saved.strategy;
        let context = strategy.context(self.session, intent)?;
        let id = Some(self.saved.entry.id.as_str());
        let others = Others::beside(self.shelf, id, &strategy.params, &context.vault)?;
        let decision = plan::decide(&strategy.params, &mut strategy.position, &context, &others)?;
        if decision.legs.is_empty() {
            strategy.finish_turn(now);
        }
        for (number, leg) in (1..).zip(&decision.legs) {
            let (key, ends_turn) = (leg_key(number - 1), number == decision.legs.len());
            let flight =
                InFlight { idempotency_key: key.clone(), at: now, ends_turn, effect: leg.effect };
            self.saved.strategy.in_flight = Some(flight);
            self.shelf.save(self.saved)?;

            self.session.progress(number as u64, Some(decision.legs.len() as u64), "Swapping");
            let order = leg.order(&self.saved.strategy.params, &context, Some(key));
            let swapped = swap::execute(self.session, order);
            let swapped = swapped.map_err(|error| advised(error, &self.saved.strategy.params))?;
            self.saved.strategy.land(Some(swapped));
            // One that weighs the whole vault does sell what others bought.
            if leg.effect != Effect::None {
                note_sale(self.shelf, &self.saved.entry.id, &context, leg.sell)?;
            }
        }
        Ok(decision.reason)
    }

    /// Fails, and so holds the strategy back, while the chain cannot say what became of the swap.
    fn recover(&mut self) -> Result<()> {
        if self.saved.strategy.in_flight.is_none() {
            return Ok(());
        }
        self.saved.strategy.settle(self.session)?;
        self.shelf.save(self.saved)
    }
}

/// A DCA over the per-action cap is refused at every turn, until somebody changes one of the two.
fn advised(mut error: Error, params: &Params) -> Error {
    let is_over_cap = error.code.as_str() == FuinError::PerTxLimitExceeded.name();
    if is_over_cap && matches!(params, Params::Dca(_)) {
        error.message +=
            " A DCA's buy is never split: update the strategy with a lower amountPerRun.";
    }
    error
}

impl From<Receipt<swap::Swapped>> for Trade {
    fn from(Receipt { signature, details, .. }: Receipt<swap::Swapped>) -> Self {
        Self { sold: details.sold, bought: details.received, signature: Some(signature) }
    }
}

impl Strategy {
    /// Why it may not take a turn now.
    pub fn obstacle(&self, now: i64) -> Result<Option<(Outcome, String)>> {
        let cadence = self.params.cadence();
        let waits_for = self.schedule.next(cadence).filter(|_| !self.schedule.is_due(cadence, now));
        Ok(match (self.params.expires_at()?, waits_for) {
            (Some(end), _) if end <= now => {
                Some((Outcome::Expired, format!("It expired at {}.", moment(end, now))))
            }
            _ if self.status == Status::Paused => Some((Outcome::Paused, "It is paused.".into())),
            (_, Some(next)) => {
                Some((Outcome::NotDue, format!("It is not due until {}.", moment(next, now))))
            }
            _ => None,
        })
    }

    /// Asks the journal of the key that sent the swap in flight what became of it.
    pub(super) fn settle(&mut self, session: &Session) -> Result<()> {
        let Some(flight) = &self.in_flight else { return Ok(()) };
        self.land(session.recall(&flight.idempotency_key)?);
        Ok(())
    }

    /// Closes the swap in flight, with its receipt if it landed.
    fn land(&mut self, receipt: Option<Receipt<swap::Swapped>>) {
        let Some((flight, receipt)) = self.in_flight.take().zip(receipt) else {
            return;
        };
        self.position.record(flight.effect, &receipt.details.sold, &receipt.details.received);
        let turn = self.last_turn.get_or_insert_default();
        turn.trades.push(receipt.into());
        turn.error = None;
        if flight.ends_turn {
            self.finish_turn(flight.at);
        }
    }

    fn finish_turn(&mut self, at: i64) {
        self.schedule.take_turn(self.params.cadence(), at);
        self.last_turn.get_or_insert_default().finished = true;
    }
}
