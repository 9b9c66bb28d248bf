//! Packing payments into few transactions, and sending several at a time.

use std::{
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    thread,
};

use fuin_sdk::{Instruction, IntentContext, Plan, Signature, chain::TransactionStatus, memo};
use fuin_session::{Code, Error, Result, Session};

use super::{Claims, Payment, all_or_problems, rounds::is_stale};

const IN_FLIGHT: usize = 16;
/// How many transactions may expire for one batch.
const ATTEMPTS: usize = 3;
/// With their invocations, this many stay within a transaction's 64 instructions and its compute limit.
const MAX_PAYMENTS: usize = 10;

pub struct Batch {
    plan: Plan,
    /// The places of its payments in the run.
    places: Vec<usize>,
}

pub struct Packer {
    batches: Vec<Batch>,
    /// The last batch can take more.
    is_open: bool,
    is_relayed: bool,
    /// Goes once into each batch that carries a reference.
    advance: Instruction,
}

impl Packer {
    pub fn new(session: &Session, advance: Instruction) -> Result<Self> {
        Ok(Self {
            batches: Vec::new(),
            is_open: false,
            is_relayed: session.relayer()?.is_some(),
            advance,
        })
    }

    pub fn add(&mut self, place: usize, payment: &Payment, plan: Plan) -> Result<()> {
        let sequenced = |plan: Plan| match payment.order.note.reference() {
            Some(_) if !plan.instructions.contains(&self.advance) => {
                memo::sequenced(plan, self.advance.clone())
            }
            _ => plan,
        };
        let own = sequenced(plan.clone());
        own.draft().map_err(|cause| super::in_row(payment.row, cause))?;
        // An exchange credits a whole transaction by the first memo in it.
        let alone = self.is_relayed || payment.order.note.memo().is_some();
        if let Some(batch) = self.batches.last_mut().filter(|_| self.is_open && !alone)
            && batch.places.len() < MAX_PAYMENTS
        {
            let mut joined = batch.plan.clone();
            joined.instructions.extend(plan.instructions);
            let joined = sequenced(joined);
            if joined.draft().is_ok() {
                batch.plan = joined;
                batch.places.push(place);
                return Ok(());
            }
        }
        self.batches.push(Batch { plan: own, places: vec![place] });
        self.is_open = !alone;
        Ok(())
    }

    pub fn finish(self) -> Vec<Batch> {
        self.batches
    }
}

/// Finds what no limit shows, such as a frozen token account or too little SOL for a new address.
pub fn simulate(session: &Session, batches: &[Batch], payments: &[Payment]) -> Result<()> {
    if session.relayer()?.is_some() {
        return Ok(());
    }
    let client = session.client()?;
    let results = each(session, batches, "Checking", |batch| {
        let draft = batch.plan.draft()?;
        let simulation = client.chain().simulate(&draft, &[])?;
        let Some(error) = simulation.error else { return Ok(()) };
        let cause = Error::from(client.explain(&draft, &error, &simulation.logs));
        Err(Error::new(cause.code.clone(), format!("{}: {cause}", rows(batch, payments))))
    });
    all_or_problems(results.into_iter().flatten()).map(drop)
}

/// Pays the batches, and starts no more once one has failed.
pub fn send(
    session: &Session,
    context: &IntentContext,
    claims: &Claims,
    batches: &[Batch],
    payments: &mut [Payment],
) -> Result<()> {
    let results = each(session, batches, "Paying", |batch| {
        let paid = || batch.places.iter().map(|&place| &payments[place]);
        let signature = land(session, claims, &batch.plan, paid)?;
        let recipients: Vec<_> = paid().map(|it| it.order.recipient).collect();
        fuin_core::transfer::note_paid(session, context, &signature.to_string(), &recipients);
        Ok(signature)
    });
    let mut failures = Vec::new();
    for (batch, result) in batches.iter().zip(results) {
        match result {
            Some(Ok(signature)) => {
                batch.places.iter().for_each(|&it| payments[it].signature = Some(signature))
            }
            Some(Err(error)) => failures.push((batch, error)),
            None => {}
        }
    }
    // Any other failure comes first: after an unknown outcome, above all, nothing may be tried again.
    match failures.into_iter().min_by_key(|(_, error)| is_stale(error)) {
        Some((batch, error)) if payments.len() > 1 => {
            let (paid, all) =
                (payments.iter().filter(|it| it.signature.is_some()).count(), payments.len());
            let message = format!(
                "{}: {error}\n{paid} of {all} rows are paid. Run the same file again to pay the rest.",
                rows(batch, payments)
            );
            Err(Error { message, ..error })
        }
        failure => failure.map_or(Ok(()), |(_, error)| Err(error)),
    }
}

fn land<'a, P: Iterator<Item = &'a Payment>>(
    session: &Session,
    claims: &Claims,
    plan: &Plan,
    payments: impl Fn() -> P,
) -> Result<Signature> {
    let client = session.client()?;
    for _ in 0..ATTEMPTS {
        let signed = session.sign_as_agent(plan)?;
        claims.record(&signed, payments())?;
        // The cluster may have taken it before it stopped answering.
        let status = client
            .chain()
            .send(&signed.transaction, &signed.recent)
            .unwrap_or(TransactionStatus::Unknown);
        claims.settle(&signed.signature(), &status)?;
        match status {
            TransactionStatus::Landed { .. } => return Ok(signed.signature()),
            TransactionStatus::Failed { error, logs } => {
                return Err(client.explain(&signed.transaction, &error, &logs).into());
            }
            TransactionStatus::Expired | TransactionStatus::Unknown => {}
        }
    }
    Err(Error::new(Code::TransactionExpired, "The transaction kept expiring before it landed."))
}

/// One result for each batch, in order. `None` for those that were not begun after a failure.
fn each<T: Send>(
    session: &Session,
    batches: &[Batch],
    doing: &str,
    work: impl Fn(&Batch) -> Result<T> + Sync,
) -> Vec<Option<Result<T>>> {
    let (next, done, failed) = (AtomicUsize::new(0), AtomicUsize::new(0), AtomicBool::new(false));
    let total = batches.iter().map(|batch| batch.places.len() as u64).sum();
    let worker = || {
        let mut results = Vec::new();
        while !failed.load(Relaxed)
            && let place = next.fetch_add(1, Relaxed)
            && let Some(batch) = batches.get(place)
        {
            let (result, rows) = (work(batch), batch.places.len());
            failed.fetch_or(result.is_err(), Relaxed);
            session.progress((done.fetch_add(rows, Relaxed) + rows) as u64, Some(total), doing);
            results.push((place, result));
        }
        results
    };
    let workers = if session.capabilities().simulated { 1 } else { IN_FLIGHT.min(batches.len()) };
    let mut results: Vec<_> = batches.iter().map(|_| None).collect();
    thread::scope(|scope| {
        for worker in (0..workers).map(|_| scope.spawn(worker)).collect::<Vec<_>>() {
            let finished = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            finished.into_iter().for_each(|(place, result)| results[place] = Some(result));
        }
    });
    results
}

fn rows(batch: &Batch, payments: &[Payment]) -> String {
    let rows: Vec<_> =
        batch.places.iter().filter_map(|&it| payments[it].row).map(|it| it.to_string()).collect();
    format!("{} {}", if rows.len() == 1 { "Row" } else { "Rows" }, rows.join(", "))
}
