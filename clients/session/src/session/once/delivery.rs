//! Whether the caller ever heard the outcome.

use std::{
    mem::take,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use crate::{
    Result, Session,
    journal::{Table, entries::Id, lease::Lease, witness::Witness},
};

/// The outcomes of one request, on their way to its caller.
///
/// Call [`confirm`](Self::confirm) once the reply of a request that succeeded, or that
/// [ends in an error](Self::ends_in_error), has been written. After any other error, a cancellation
/// or a failed write, drop it: the next identical call then gets the same outcome, however much
/// later. If the reply then turns out unread, [`retract`](Self::retract) it.
#[derive(Clone, Default)]
pub struct Delivery(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    outcomes: Vec<Outcome>,
    /// Each with the time at which it was.
    confirmed: Vec<(Arc<Table>, Id, i64)>,
    ends_in_error: bool,
    is_retracted: bool,
}

struct Outcome {
    /// For its clock. It has no delivery of its own, which would be a cycle.
    session: Session,
    table: Arc<Table>,
    id: Id,
    _lease: Option<Lease>,
}

impl Delivery {
    /// Whether there is nothing to confirm, as after a request that only read.
    pub fn is_empty(&self) -> bool {
        self.state().outcomes.is_empty()
    }

    /// Whether the request's error is itself an outcome, to be confirmed like a success.
    pub fn ends_in_error(&self) -> bool {
        self.state().ends_in_error
    }

    pub(super) fn end_in_error(&self) {
        self.state().ends_in_error = true;
    }

    /// Blocks on the disk. If it fails, the next identical call is taken for a repeat, and says so.
    pub fn confirm(&self) -> Result<()> {
        let mut state = self.state();
        for outcome in take(&mut state.outcomes) {
            if !state.is_retracted {
                let at = outcome.confirm()?;
                state.confirmed.push((outcome.table, outcome.id, at));
            }
        }
        Ok(())
    }

    /// For a sign that a sent reply may be unread, which some clients also give after reading it.
    /// Retracts the delivery, unless the signer is known to have such a client. Blocks on the disk.
    pub fn doubt(&self) -> Result<()> {
        self.confirm()?;
        let mut state = self.state();
        for (table, id, at) in &state.confirmed {
            if table.is_habit_to_doubt(id, *at)? {
                return Ok(());
            }
        }
        state.take_back(true)
    }

    /// Undoes [`confirm`](Self::confirm), whether that has run or is still to. Blocks on the disk.
    pub fn retract(&self) -> Result<()> {
        let mut state = self.state();
        state.is_retracted = true;
        state.outcomes.clear();
        state.take_back(false)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn take_back(&mut self, is_doubt: bool) -> Result<()> {
        let confirmed = take(&mut self.confirmed);
        confirmed.iter().try_for_each(|(table, id, _)| table.unmark_delivered(id, is_doubt))
    }
}

impl Outcome {
    /// Returns the time of the delivery.
    fn confirm(&self) -> Result<i64> {
        let now = self.session.journal_time()?;
        self.table.mark_delivered(&self.id, now).map(|()| now)
    }
}

impl Session {
    /// A session for one request, and its delivery. In a session without one, an outcome counts as
    /// delivered when it is returned.
    pub fn with_delivery(&self) -> (Self, Delivery) {
        let delivery = Delivery::default();
        (self.delivering_to(Some(delivery.clone())), delivery)
    }

    pub(super) fn await_delivery(&self, table: &Arc<Table>, id: Id, _lease: Option<Lease>) {
        let outcome =
            Outcome { session: self.delivering_to(None), table: table.clone(), id, _lease };
        if let Some(delivery) = self.delivery() {
            delivery.state().outcomes.push(outcome);
        } else if let Err(cause) = outcome.confirm() {
            tracing::warn!("The journal could not record a delivery: {cause}");
        }
    }

    /// A server keeps its database open, so it opens it afresh before calling it lost: it may have
    /// been restored or reset.
    pub(super) fn whole_journal(&self) -> Result<(Arc<Table>, Witness)> {
        let verified = || {
            let table = self.journal().get(|| Table::open(self.folder()).map(Arc::new))?;
            Ok((table.clone(), table.verify().inspect_err(|_| self.journal().clear())?))
        };
        verified().or_else(|_: crate::Error| verified())
    }

    /// Warping the sandbox ends the duplicate minute, as waiting would.
    pub fn journal_time(&self) -> Result<i64> {
        if self.capabilities().simulated {
            Ok(self.sandbox()?.now()?)
        } else {
            Ok(jiff::Timestamp::now().as_second())
        }
    }
}
