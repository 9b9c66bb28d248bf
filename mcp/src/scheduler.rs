//! Runs a hosted server's users' strategies as they fall due, each with that user's own key.
//!
//! Users go one after another, but each round has a thread of its own. One that outlasts its turn is
//! left to finish there, so no user holds up the others for longer than [`PATIENCE`].

use std::{
    collections::HashMap,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Weak,
        mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError},
    },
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
/// How long the next user waits for one user's round.
const PATIENCE: Duration = Duration::from_millis(500);

pub(crate) struct Scheduler {
    session: Session,
    every: Duration,
    /// By user. Each is handed back by that user's last round, so one that is empty is still running.
    logs: HashMap<String, Receiver<Log>>,
    /// The rounds go on only while this exists.
    alive: Arc<()>,
}

/// What has been logged of one user, so that each failure is told once until it changes.
#[derive(Default)]
struct Log {
    failures: Reported,
    /// Why the last round could not start.
    outage: Option<Code>,
}

/// One user's round.
struct Job {
    session: Session,
    name: String,
    scheduler: Weak<()>,
}

impl Scheduler {
    /// `None` if `session` may not spend.
    pub fn new(session: Session, every: Duration) -> Option<Self> {
        let (logs, alive) = Default::default();
        (session.writes() >= Writes::Vault).then_some(Self { session, every, logs, alive })
    }

    /// Runs until what it returns is dropped. A turn is safe to cut short, so nothing waits for it.
    pub fn start(mut self) -> io::Result<Sender<()>> {
        let (running, stop) = mpsc::channel();
        thread::Builder::new().name(BY_SCHEDULER.into()).spawn(move || {
            let mut log = Log::default();
            while stop.recv_timeout(self.every) == Err(RecvTimeoutError::Timeout) {
                log.note_outage("", self.run_all(&stop));
            }
        })?;
        Ok(running)
    }

    fn run_all(&mut self, stop: &Receiver<()>) -> Result<(), Error> {
        for User { name, .. } in
            Store::open(self.session.home())?.all()?.into_iter().filter(is_served)
        {
            if stop.try_recv() == Err(TryRecvError::Disconnected) {
                break;
            }
            match self.logs.get(&name).map(Receiver::try_recv) {
                Some(Err(TryRecvError::Empty)) => {}
                log => self.run(name, log.and_then(Result::ok).unwrap_or_default())?,
            }
        }
        Ok(())
    }

    fn run(&mut self, name: String, mut log: Log) -> Result<(), Error> {
        let ((hand_back, handed_back), (running, ended)) = (mpsc::channel(), mpsc::channel::<()>());
        self.logs.insert(name.clone(), handed_back);
        let job =
            Job { session: self.session.clone(), name, scheduler: Arc::downgrade(&self.alive) };
        let round = move || {
            let _running = running;
            let result = catch_unwind(AssertUnwindSafe(|| job.run(&mut log.failures)))
                .unwrap_or_else(|_| Err(Error::internal("A user's round panicked")));
            log.note_outage(&job.name, result);
            hand_back.send(log).ok();
        };
        thread::Builder::new().name(BY_SCHEDULER.into()).spawn(round).map_err(Error::internal)?;
        ended.recv_timeout(PATIENCE).ok();
        Ok(())
    }
}

impl Job {
    /// The log gets no amount and no message, since those would give a strategy away.
    fn run(&self, reported: &mut Reported) -> Result<(), Error> {
        let store = Store::open(self.session.home())?;
        // Read afresh for each turn, so that a revocation holds however long the round takes.
        let served = || store.named(&self.name).map(|user| user.filter(is_served));
        let Some(user) = served()? else { return Ok(()) };
        let session = users::agent_session(&self.session, &user, BY_SCHEDULER)?;
        let may_go_on = || self.scheduler.strong_count() > 0 && matches!(served(), Ok(Some(_)));

        let mut round = fuin_strategies::run_due_with_sub_agents(&session, &may_go_on)?;
        reported.drop_repeats(&mut round);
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
}

impl Log {
    /// The empty name is the list of users.
    fn note_outage(&mut self, user: &str, result: Result<(), Error>) {
        let before = self.outage.take();
        if let Err(Error { code, .. }) = result {
            if before.as_ref() != Some(&code) {
                tracing::warn!(user, %code, "strategies cannot be run");
            }
            self.outage = Some(code);
        }
    }
}

fn is_served(user: &User) -> bool {
    !user.revoked && user.tier >= Tier::Member
}
