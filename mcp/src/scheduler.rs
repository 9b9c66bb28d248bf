//! Runs a hosted server's users' strategies as they fall due, each with that user's own key.

use std::{
    collections::HashMap,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError},
    thread,
    time::Duration,
};

use fuin_session::{Code, Error, Session, Writes};
use fuin_strategies::Reported;

use crate::{
    Tier,
    users::{self, User, store::Store},
};

/// How the user is said to have signed in.
const BY_SCHEDULER: &str = "scheduler";

pub(crate) struct Scheduler {
    session: Session,
    every: Duration,
    reported: HashMap<String, Reported>,
    /// For each user whose last round could not start, why. The empty name is the list of users.
    outages: HashMap<String, Code>,
}

impl Scheduler {
    /// `None` if `session` may not spend.
    pub fn new(session: Session, every: Duration) -> Option<Self> {
        let (reported, outages) = Default::default();
        (session.writes() >= Writes::Vault).then_some(Self { session, every, reported, outages })
    }

    /// Runs until what it returns is dropped. A turn is safe to cut short, so nothing waits for it.
    pub fn start(mut self) -> io::Result<Sender<()>> {
        let (running, stop) = mpsc::channel();
        thread::Builder::new().name(BY_SCHEDULER.into()).spawn(move || {
            while stop.recv_timeout(self.every) == Err(RecvTimeoutError::Timeout) {
                let result = self.run_all(&stop);
                self.note_outage("", result);
            }
        })?;
        Ok(running)
    }

    fn run_all(&mut self, stop: &Receiver<()>) -> Result<(), Error> {
        let store = Store::open(self.session.home())?;
        for User { name, .. } in store.all()? {
            if stop.try_recv() == Err(TryRecvError::Disconnected) {
                break;
            }
            let turn = || {
                // Read afresh, so that a revocation holds however long the users before took.
                let user =
                    store.named(&name)?.filter(|user| !user.revoked && user.tier >= Tier::Member);
                user.map_or(Ok(()), |user| self.run(&user))
            };
            // Every other user's stop-loss depends on this thread.
            let result = catch_unwind(AssertUnwindSafe(turn))
                .unwrap_or_else(|_| Err(Error::internal("A user's round panicked")));
            self.note_outage(&name, result);
        }
        Ok(())
    }

    /// The log gets no amount and no message, since those would give a strategy away.
    fn run(&mut self, user: &User) -> Result<(), Error> {
        let session = users::agent_session(&self.session, user, BY_SCHEDULER)?;
        let mut round = fuin_strategies::run_due_with_sub_agents(&session)?;
        self.reported.entry(user.name.clone()).or_default().drop_repeats(&mut round);
        let user = user.name.as_str();
        for sale in &round.stop_losses {
            tracing::info!(user, intent = %sale.intent, "sold a position at the loss limit");
        }
        for run in &round.runs {
            tracing::info!(user, id = %run.id, swaps = run.trades.len(), "ran a strategy");
        }
        for failure in &round.failures {
            tracing::warn!(user, id = %failure.id, code = %failure.error.code, "a scheduled run failed");
        }
        Ok(())
    }

    fn note_outage(&mut self, user: &str, result: Result<(), Error>) {
        let before = self.outages.remove(user);
        if let Err(Error { code, .. }) = result {
            if before.as_ref() != Some(&code) {
                tracing::warn!(user, %code, "strategies cannot be run");
            }
            self.outages.insert(user.into(), code);
        }
    }
}
