//! A named group of tools, fixed or changing while the server runs.

use std::{
    sync::{Arc, Condvar, Mutex, PoisonError, Weak},
    thread,
    time::{Duration, Instant},
};

use fuin_session::{Error, Session};
use tokio::sync::watch;

use crate::Tool;

/// How long after start-up a listing waits for a source's first answer. A slower source's tools
/// are announced when they come.
const FIRST_ANSWER: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_secs(5);

type Source = Box<dyn Fn(&Session) -> Result<Vec<Tool>, Error> + Send>;

/// The tools that one name in `--tools` loads.
pub struct Toolset {
    pub(crate) name: String,
    pub(crate) about: String,
    pub(crate) fixed: Vec<Arc<Tool>>,
    source: Mutex<Option<Source>>,
    live: Option<Arc<Live>>,
    /// What must end when the toolset does, such as a mount's process.
    pub(crate) owned: Option<Box<dyn Send + Sync>>,
}

/// The latest answer of a toolset's source.
struct Live {
    tools: Mutex<Option<Vec<Arc<Tool>>>>,
    answered: Condvar,
    deadline: Instant,
}

impl Toolset {
    pub fn new(name: impl Into<String>, about: impl Into<String>, tools: Vec<Tool>) -> Self {
        let name = name.into();
        Self {
            fixed: adopt(&name, tools),
            name,
            about: about.into(),
            source: Mutex::new(None),
            live: None,
            owned: None,
        }
    }

    /// Adds the tools that `source` returns. It is asked again in the background while the server
    /// runs, with the operator's session. While it fails, its tools are not offered.
    pub fn dynamic(
        mut self,
        source: impl Fn(&Session) -> Result<Vec<Tool>, Error> + Send + 'static,
    ) -> Self {
        self.source = Mutex::new(Some(Box::new(source)));
        self
    }

    /// Keeps the dynamic tools fresh until the toolset is dropped.
    pub(crate) fn start(
        &mut self,
        session: &Session,
        every: Duration,
        changed: &watch::Sender<()>,
    ) {
        let Some(source) = self.source.get_mut().unwrap_or_else(PoisonError::into_inner).take()
        else {
            return;
        };
        let live = Live {
            tools: Mutex::new(None),
            answered: Condvar::new(),
            deadline: Instant::now() + FIRST_ANSWER,
        };
        let live: Weak<Live> = Arc::downgrade(self.live.insert(Arc::new(live)));
        let (name, session, changed) = (self.name.clone(), session.clone(), changed.clone());
        thread::spawn(move || {
            let mut last_failure = None;
            while live.strong_count() > 0 {
                let answer = source(&session);
                let failure = answer.as_ref().err().cloned();
                if let Some(error) = failure.as_ref().filter(|_| failure != last_failure) {
                    tracing::warn!(toolset = name, %error, "some tools are unavailable");
                }
                let pause = if failure.is_some() { every.min(RETRY) } else { every };
                last_failure = failure;
                let tools = answer.unwrap_or_default();
                if live.upgrade().is_some_and(|live| live.replace(adopt(&name, tools))) {
                    changed.send_replace(());
                }
                thread::sleep(pause);
            }
        });
    }

    pub(crate) fn dynamic_tools(&self) -> Vec<Arc<Tool>> {
        let Some(live) = &self.live else { return Vec::new() };
        let tools = live.tools.lock().unwrap_or_else(PoisonError::into_inner);
        let patience = live.deadline.saturating_duration_since(Instant::now());
        let waited = live.answered.wait_timeout_while(tools, patience, |tools| tools.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.clone().unwrap_or_default()
    }
}

impl Live {
    /// Returns whether a client may have seen a different list.
    fn replace(&self, fresh: Vec<Arc<Tool>>) -> bool {
        let mut tools = self.tools.lock().unwrap_or_else(PoisonError::into_inner);
        let differs = match tools.as_ref() {
            Some(old) => !old
                .iter()
                .map(|tool| tool.definition())
                .eq(fresh.iter().map(|tool| tool.definition())),
            None => Instant::now() >= self.deadline,
        };
        *tools = Some(fresh);
        self.answered.notify_all();
        differs
    }
}

fn adopt(category: &str, tools: Vec<Tool>) -> Vec<Arc<Tool>> {
    let adopted = tools.into_iter().map(|mut tool| {
        tool.category = category.into();
        Arc::new(tool)
    });
    adopted.collect()
}
