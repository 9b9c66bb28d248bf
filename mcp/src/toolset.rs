//! A named group of tools, fixed or changing while the server runs.

use std::{
    sync::{Arc, Condvar, Mutex, PoisonError, Weak},
    thread,
    time::{Duration, Instant},
};

use fuin_session::{Error, Session};
use tokio::sync::watch;

use crate::{Resource, Tool};

/// How long after start-up a listing waits for a source's first answer. A slower source's tools
/// are announced when they come.
const FIRST_ANSWER: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_secs(5);

type Source = Box<dyn Fn(&Session) -> Result<Vec<Tool>, Error> + Send>;

type Reader = Box<dyn Fn(&Session, &str) -> Result<Resource, Error> + Send + Sync>;

/// The tools that one name in `--tools` loads.
pub struct Toolset {
    pub(crate) name: String,
    pub(crate) about: String,
    /// Whether it loads when no toolsets are named.
    pub(crate) is_default: bool,
    pub(crate) fixed: Vec<Arc<Tool>>,
    /// The start of its resources' URIs, and what reads one.
    pub(crate) resources: Option<(&'static str, Reader)>,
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
            is_default: false,
            resources: None,
            source: Mutex::new(None),
            live: None,
            owned: None,
        }
    }

    pub(crate) fn by_default(self) -> Self {
        Self { is_default: true, ..self }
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

    /// Serves `resources/read` for the URIs that start with `prefix`. `read` gets the caller's
    /// session and the rest of the URI. Such resources are linked from results, and never listed.
    pub fn resources(
        mut self,
        prefix: &'static str,
        read: impl Fn(&Session, &str) -> Result<Resource, Error> + Send + Sync + 'static,
    ) -> Self {
        self.resources = Some((prefix, Box::new(read)));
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
        let time_limit = live.deadline.saturating_duration_since(Instant::now());
        let waited = live.answered.wait_timeout_while(tools, time_limit, |tools| tools.is_none());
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
