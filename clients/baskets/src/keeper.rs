//! One round of the standing keeper, which does for everybody what needs nobody's permission.

use std::{
    collections::HashMap,
    fmt,
    sync::{Mutex, OnceLock, PoisonError},
    thread,
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    batch,
    crank::{Crank, Run},
    own_key, send,
};
use fuin_sdk::dtf::{BasketView, ZapView, program::Auction};
use fuin_session::{Code, Result, Session};

/// How many zaps are worked on at a time. Each spends most of its time waiting for a confirmation.
const WORKERS: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct RoundArgs {
    /// Only this basket.
    pub basket: Option<String>,
    /// Open the token accounts that owners lack. They can close those and keep the rent.
    pub pay_rent: bool,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Round {
    pub transactions: u32,
    /// Escrows that are now gone.
    pub finished: Vec<String>,
    /// Baskets whose proposed assets took effect.
    pub updated: Vec<String>,
    /// Baskets whose auction it ended, since its time was up or the holding works again.
    pub auctions_ended: Vec<String>,
    pub stuck: Vec<Stuck>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Stuck {
    /// An escrow, or a basket.
    pub address: String,
    pub reason: String,
}

/// One zap's trouble never stops the round.
pub fn keep(session: &Session, args: &RoundArgs) -> Result<Round> {
    let keeper = own_key(session)?;
    let (client, mut round) = (session.client()?, Round::default());
    let baskets = match &args.basket {
        Some(text) => vec![super::basket(session, text)?],
        None => client.baskets()?,
    };
    let by_address: HashMap<_, _> = baskets.iter().map(|it| (it.address, it)).collect();
    let pays_rent = args.pay_rent || session.capabilities().play_money;
    let crank = Crank { session, pays_rent, intent: None };
    let zaps = client.zaps_for_keeper(&keeper)?;
    let due = zaps.iter().filter_map(|zap| Some((*by_address.get(&zap.state.basket)?, zap)));
    let due: Vec<_> = due.filter(|(basket, zap)| !zap.waits_for_opener(basket, &keeper)).collect();

    let finish = |basket, zap: &ZapView| batch::finish(&crank, basket, zap);
    let runs = at_once(&due, |(basket, zap)| finish(basket, zap));
    for ((basket, zap), mut run) in due.iter().zip(runs) {
        let address = zap.address.to_string();
        round.transactions += steps(&run);
        // A route is judged by the keeper's balance before and after, and other workers spend from it.
        let is_unsafe = |run: &Run| run.stuck.values().any(|error| error.code == Code::UnsafeRoute);
        if run.as_ref().is_ok_and(is_unsafe)
            && let Ok(Some(zap)) = client.zap_at(zap.address)
        {
            run = finish(basket, &zap);
            round.transactions += steps(&run);
        }
        match run {
            Ok(run) if run.stuck.is_empty() => round.finished.push(address),
            Ok(run) => round.stuck.push(Stuck { address, reason: run.reasons(basket) }),
            Err(error) => round.stuck.push(Stuck { address, reason: error.message }),
        }
    }
    for basket in &baskets {
        let Some(apply) = basket.apply_due_assets() else { continue };
        let address = basket.address.to_string();
        match send(session, [apply]) {
            Ok(_) => round.updated.push(address),
            Err(error) => round.stuck.push(Stuck { address, reason: error.message }),
        }
    }
    for auction in client.auctions()? {
        let Some(basket) = by_address.get(&auction.basket) else { continue };
        let address = basket.address.to_string();
        match attend(session, basket, &auction) {
            Ok(Some(Attended::Ended)) => round.auctions_ended.push(address),
            Ok(Some(Attended::Witnessed)) => round.transactions += 1,
            Ok(None) => {}
            Err(error) => round.stuck.push(Stuck { address, reason: error.message }),
        }
    }
    round.transactions += (round.updated.len() + round.auctions_ended.len()) as u32;
    Ok(round)
}

enum Attended {
    Ended,
    Witnessed,
}

fn attend(session: &Session, basket: &BasketView, auction: &Auction) -> Result<Option<Attended>> {
    let (has_lapsed, awaits_sighting) =
        session.client()?.judge_holding(basket, &auction.mint, |lot| {
            (auction.has_lapsed(lot, basket.now()), auction.awaits_sighting(lot, basket.now()))
        })?;
    let (instruction, done) = if has_lapsed {
        (basket.cancel_auction(own_key(session)?, auction)?, Attended::Ended)
    } else if awaits_sighting {
        (basket.witness_auction(auction)?, Attended::Witnessed)
    } else {
        return Ok(None);
    };
    send(session, [instruction])?;
    Ok(Some(done))
}

fn steps(run: &Result<Run>) -> u32 {
    run.as_ref().map_or(0, |run| run.steps)
}

/// The results of `work`, in the order of `jobs`.
fn at_once<T: Sync, R: Send + Sync>(jobs: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let results: Vec<_> = jobs.iter().map(|_| OnceLock::new()).collect();
    let queue = Mutex::new(jobs.iter().zip(&results));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    thread::scope(|scope| {
        for _ in 0..WORKERS.min(jobs.len()) {
            scope.spawn(|| {
                while let Some((job, result)) = next() {
                    result.get_or_init(|| work(job));
                }
            });
        }
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

impl fmt::Display for Round {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for escrow in &self.finished {
            writeln!(f, "Finished escrow {escrow}.")?;
        }
        for basket in &self.updated {
            writeln!(f, "Applied the new assets of basket {basket}.")?;
        }
        for basket in &self.auctions_ended {
            writeln!(f, "Ended the auction of basket {basket}.")?;
        }
        for Stuck { address, reason } in &self.stuck {
            writeln!(f, "{address} is stuck. {reason}")?;
        }
        write!(f, "Transactions sent: {}.", self.transactions)
    }
}
