//! A keeper's way through a zap: as many steps to a transaction as fit, since each costs it a fee and
//! a wait.

use fuin_sdk::{
    Plan,
    dtf::{BasketView, Next, Trade, ZapView},
};
use fuin_session::Result;

use crate::{
    crank::{Crank, FATAL, Run},
    trade,
};

/// As [`Crank::run`].
pub(super) fn finish(crank: &Crank, basket: &BasketView, zap: &ZapView) -> Result<Run> {
    let mut sent = 0;
    // A batch cannot say which of its steps failed. What is left is taken step by step, which can.
    if let Err(error) = send_batches(crank, basket, zap, &mut sent)
        && FATAL.contains(&error.code)
    {
        return Err(error);
    }
    let left = if sent > 0 { crank.reread(zap)? } else { Some(zap.clone()) };
    let run = left.map(|zap| crank.run(basket, &zap, |plan| crank.session.as_agent(plan)));
    let run = run.transpose()?.unwrap_or_default();
    Ok(Run { steps: run.steps + sent, ..run })
}

/// Fills the open legs, and closes the zap with the last of them if there is room.
fn send_batches(crank: &Crank, basket: &BasketView, zap: &ZapView, sent: &mut u32) -> Result<()> {
    let Next::Trade(legs) = zap.next(basket)? else { return Ok(()) };
    let mut send = |plan: &Plan, trades: &[Trade]| -> Result<()> {
        let [first, others @ ..] = trades else { return Ok(()) };
        // A simulation guards against a stranger's route, and saves fees. The sandbox has neither.
        if crank.session.capabilities().play_money {
            crank.session.as_agent_unsimulated(plan)?;
        } else {
            let rehearsed = trade::rehearse(crank.session, basket, plan, first, others)?;
            crank.session.as_agent_simulated(plan, &rehearsed.simulation)?;
        }
        *sent += 1;
        Ok(())
    };

    let (mut plan, mut trades) = (Plan::new(crank.session.agent()?.address(), []), Vec::new());
    for (index, trade) in legs {
        let leg = crank.leg(basket, zap, index, &trade)?;
        plan = match joined(&plan, &leg) {
            Some(both) => both,
            None => {
                send(&plan, &trades)?;
                trades.clear();
                leg
            }
        };
        trades.push(trade);
    }
    let closed = crank.closing(basket, zap).ok().and_then(|close| joined(&plan, &close));
    send(&closed.unwrap_or(plan), &trades)
}

/// The same steps in order, in as few transactions as they fit in.
pub(super) fn packed(steps: impl IntoIterator<Item = Plan>) -> Vec<Plan> {
    let mut plans: Vec<Plan> = Vec::new();
    for step in steps {
        match plans.last_mut().and_then(|last| Some((joined(last, &step)?, last))) {
            Some((both, last)) => *last = both,
            None => plans.push(step),
        }
    }
    plans
}

/// Both plans in one transaction, if they fit.
fn joined(first: &Plan, second: &Plan) -> Option<Plan> {
    let mut both = first.clone();
    both.instructions.extend(second.instructions.iter().cloned());
    let tables = second.lookup_tables.iter().filter(|table| !first.lookup_tables.contains(table));
    both.lookup_tables.extend(tables.cloned());
    (first.instructions.is_empty() || both.draft().is_ok()).then_some(both)
}
