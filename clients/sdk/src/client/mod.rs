//! A client that finds ancestors, price accounts, token accounts and approvals by itself.
//!
//! Methods that change something return an unsigned [`Plan`], which [`Client::execute`] signs and
//! sends. They do not judge it: the program does, when it is simulated before signing.

mod explain;
mod feeds;
mod grants;
mod history;
mod intents;
mod lookup_table;
mod read;
mod select;
mod spend;
mod swap;
mod upgrade;
mod vaults;

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

pub use lookup_table::{OwnedTable, TableStage};
pub use select::Selector;
pub use spend::Spending;
pub use swap::SwapOrder;
pub use vaults::Listing;

use crate::chain::{Chain, RecentBlockhash, Simulation, TransactionStatus};
use crate::plan::MAX_COMPUTE_UNITS;
use crate::{Error, Plan, Prepared, Programs, Result, Signature, Signed, Signer};

/// A blockhash lasts about half a minute, so one that waited longer than this for the simulation is
/// replaced.
const FRESH_BLOCKHASH: Duration = Duration::from_secs(4);
/// Loaded data costs 8 units for 32 KiB, and 16,384 with no limit. So there is room to spare, for
/// accounts that grow and for a program that a wallet adds.
const SPARE_LOADED_BYTES: u32 = 2 << 20;

/// Cheap to clone, and clones share what they learn about where accounts are.
#[derive(Clone)]
pub struct Client {
    chain: Arc<dyn Chain>,
    programs: Programs,
    hints: Arc<select::Hints>,
}

impl Client {
    pub fn new(chain: Arc<dyn Chain>) -> Self {
        Self { chain, programs: Programs::default(), hints: Arc::default() }
    }

    pub fn with_programs(self, programs: Programs) -> Self {
        Self { programs, ..self }
    }

    pub fn chain(&self) -> &dyn Chain {
        &*self.chain
    }

    pub fn programs(&self) -> Programs {
        self.programs
    }

    /// Simulates the plan, and gives it limits on compute and loaded data, a priority fee and a
    /// blockhash, all in one round trip. A refusal comes back from here.
    pub fn prepare(&self, plan: &Plan) -> Result<Prepared> {
        let (draft, started) = (plan.draft()?, Instant::now());
        let (simulation, (recent, price)) = both(
            || self.chain.simulate(&draft, &[]),
            || both(|| self.chain.recent_blockhash(), || self.chain.priority_fee(&plan.writable())),
        );
        let simulation = simulation?;
        if let Some(error) = &simulation.error {
            let error = self.explain(&draft, error, &simulation.logs);
            if error.refusal() == Some(fuin::FuinError::AccountOutdated) {
                let upgraded = self.upgraded(plan.clone())?;
                if upgraded.instructions.first() != plan.instructions.first() {
                    return self.prepare(&upgraded);
                }
            }
            return Err(error);
        }
        let (price, stale) = (price?, started.elapsed() > FRESH_BLOCKHASH);
        let recent = if stale { self.chain.recent_blockhash()? } else { recent? };
        budgeted(plan, &simulation, price, recent)
    }

    /// As [`Client::prepare`], for a plan whose draft has just passed `simulation`.
    pub fn prepare_simulated(&self, plan: &Plan, simulation: &Simulation) -> Result<Prepared> {
        let (recent, price) =
            both(|| self.chain.recent_blockhash(), || self.chain.priority_fee(&plan.writable()));
        budgeted(plan, simulation, price?, recent?)
    }

    /// With all the compute that a transaction may have, and no priority fee.
    pub fn prepare_unsimulated(&self, plan: &Plan) -> Result<Prepared> {
        let recent = self.chain.recent_blockhash()?;
        Ok(Prepared {
            transaction: plan.compile(MAX_COMPUTE_UNITS, None, recent.blockhash)?,
            recent,
        })
    }

    /// Prepares and signs. To send exactly once, store the result before submitting it.
    pub fn sign(&self, plan: &Plan, signers: &[&dyn Signer]) -> Result<Signed> {
        self.prepare(plan)?.sign(signers)
    }

    /// Sends and waits. Submitting the same value again is safe, and never pays twice.
    pub fn submit(&self, signed: &Signed) -> Result<Signature> {
        let signature = signed.signature();
        match self.chain.send(&signed.transaction, &signed.recent) {
            Ok(TransactionStatus::Landed { .. }) => Ok(signature),
            Ok(TransactionStatus::Failed { error, logs }) => {
                Err(self.explain(&signed.transaction, &error, &logs))
            }
            Ok(TransactionStatus::Expired) => Err(Error::Expired(signature)),
            Ok(TransactionStatus::Unknown) => Err(Error::Unknown { signature, cause: None }),
            // The cluster may have taken it before it stopped answering.
            Err(cause) => Err(Error::Unknown { signature, cause: Some(cause.into()) }),
        }
    }

    pub fn execute(&self, plan: &Plan, signers: &[&dyn Signer]) -> Result<Signature> {
        self.submit(&self.sign(plan, signers)?)
    }
}

fn budgeted(
    plan: &Plan,
    simulation: &Simulation,
    price: u64,
    recent: RecentBlockhash,
) -> Result<Prepared> {
    // Room for the state to move before it lands: a new period, another tick of a pool.
    let limit = (simulation.compute_units * 6 / 5 + 1000).min(MAX_COMPUTE_UNITS.into()) as u32;
    let price = Some(price).filter(|&price| price > 0);
    let loaded = simulation.loaded_bytes.map(|it| it.saturating_add(it / 4 + SPARE_LOADED_BYTES));
    let transaction = match plan.compile_loading(limit, price, loaded, recent.blockhash) {
        // The limit only improves its rank, so a transaction that fills its packet goes without.
        Err(Error::TooLarge { .. }) => plan.compile(limit, price, recent.blockhash)?,
        compiled => compiled?,
    };
    Ok(Prepared { transaction, recent })
}

/// Runs two blocking calls at once.
fn both<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
