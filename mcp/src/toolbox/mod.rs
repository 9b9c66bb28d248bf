//! The tools that one server offers, whatever carries the calls.

mod caller;
mod menu;

use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use fuin_session::{Code, Error, Session, Writes, text::quoted};
use rmcp::model::{self, JsonObject};
use serde_json::Value;
use tokio::sync::watch;

pub(crate) use self::caller::Caller;
use self::menu::Menu;
use crate::{Outcome, Resource, Tool, Toolset, config::Config, confirm, mount, outcome, toolsets};

/// The loaded toolsets. Every method blocks.
pub struct Toolbox {
    pub(crate) operator: Caller,
    /// What `--writes` said, which holds for hosted users whether or not the operator has a key.
    pub(crate) writes: Writes,
    toolsets: Vec<Toolset>,
    pub(crate) menu: Menu,
    /// Signalled when a toolset's tools change.
    pub(crate) changed: watch::Sender<()>,
    key_is_vetted: AtomicBool,
}

impl Toolbox {
    /// Loads the toolsets in `selection`, a list of names or `all`. Without one, it loads the default
    /// toolsets and the config's mounts. The tools get a [confined](Session::confined) session.
    pub fn open(session: Session, selection: Option<&str>) -> Result<Self, Error> {
        let config = Config::of(&session)?;
        let (toolsets, menu) = select(&config, selection)?;
        Ok(Self::new(session, toolsets, menu, &config))
    }

    /// Refuses what [`open`](Self::open) would, and starts nothing.
    pub fn check(session: &Session, selection: Option<&str>) -> Result<(), Error> {
        select(&Config::of(session)?, selection).map(drop)
    }

    /// Offers exactly these toolsets, for a server with tools of its own.
    pub fn with_toolsets(session: Session, toolsets: Vec<Toolset>) -> Result<Self, Error> {
        let (config, menu) = (Config::of(&session)?, Menu::of(&toolsets));
        Ok(Self::new(session, toolsets, menu, &config))
    }

    fn new(session: Session, mut toolsets: Vec<Toolset>, menu: Menu, config: &Config) -> Self {
        let (writes, operator, changed) =
            (session.writes(), Caller::operator(session), watch::Sender::new(()));
        for toolset in &mut toolsets {
            toolset.start(&operator.session, config.refresh, &changed);
        }
        Self { operator, writes, toolsets, menu, changed, key_is_vetted: AtomicBool::new(false) }
    }

    /// The tools that the session may use, as `tools/list` shows them.
    pub fn list(&self) -> Vec<model::Tool> {
        self.list_for(&self.operator)
    }

    /// Whether the tool is [private](Tool::private), so that its calls must stay out of any log.
    pub fn is_private(&self, name: &str) -> bool {
        self.tools(&self.operator).any(|tool| tool.name == name && tool.is_private)
    }

    /// Calls a tool in this process. One that needs the human's confirmation is refused.
    pub fn call(&self, name: &str, arguments: Value) -> Outcome {
        let session = &self.operator.session;
        let result = self.admit(&self.operator, name).and_then(|tool| {
            let arguments: Option<JsonObject> = serde_json::from_value(arguments)
                .map_err(|_| Error::invalid("A tool's arguments must be a JSON object."))?;
            if tool.needs_confirmation() {
                return Err(confirm::unavailable(name));
            }
            tool.run(session, arguments.unwrap_or_default())
        });
        result.unwrap_or_else(|error| outcome::refusal(session, &error)).into()
    }

    pub(crate) fn has(&self, toolset: &str) -> bool {
        self.toolsets.iter().any(|loaded| loaded.name == toolset)
    }

    pub(crate) fn list_for(&self, caller: &Caller) -> Vec<model::Tool> {
        let mut names = HashSet::new();
        let tools = self
            .tools(caller)
            .filter(|tool| names.insert(tool.name.clone()) && caller.may_use(tool).is_ok());
        tools.map(|tool| tool.definition().clone()).collect()
    }

    /// Finds the tool, if the caller may call it.
    pub(crate) fn admit(&self, caller: &Caller, name: &str) -> Result<Arc<Tool>, Error> {
        let tool = self.tools(caller).find(|tool| tool.name == name);
        let tool = tool.ok_or_else(|| {
            Error::new(Code::UnknownTool, format!("{} is not a tool of this server.", quoted(name)))
        })?;
        caller.may_use(&tool)?;
        if tool.writes > Writes::None {
            self.vet_key()?;
        }
        Ok(tool)
    }

    /// `None` if no toolset of the caller's has such a URI.
    pub(crate) fn read(&self, caller: &Caller, uri: &str) -> Result<Option<Resource>, Error> {
        let wanted = self.toolsets.iter().filter(|toolset| caller.wants(&toolset.name));
        let mut readers = wanted.filter_map(|toolset| toolset.resources.as_ref());
        let found = readers.find_map(|(prefix, read)| Some((read, uri.strip_prefix(prefix)?)));
        found.map(|(read, rest)| read(&fuin_wallet::active(&caller.session)?, rest)).transpose()
    }

    /// Nothing is written until the cluster has shown that the server's key guards no vault.
    pub(crate) fn vet_key(&self) -> Result<(), Error> {
        if !self.key_is_vetted.load(Ordering::Relaxed) {
            self.operator.session.refuse_guardian_key()?;
            self.key_is_vetted.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Fixed tools come first, so that an outside source can neither take one's name nor delay it.
    fn tools<'a>(&'a self, caller: &'a Caller) -> impl Iterator<Item = Arc<Tool>> + 'a {
        let wanted = || self.toolsets.iter().filter(|toolset| caller.wants(&toolset.name));
        wanted()
            .flat_map(|toolset| toolset.fixed.iter().cloned())
            .chain(wanted().flat_map(Toolset::dynamic_tools))
    }
}

fn select(config: &Config, selection: Option<&str>) -> Result<(Vec<Toolset>, Menu), Error> {
    let mut toolsets = toolsets::built_in();
    let mut menu = Menu::of(&toolsets);
    for (name, settings) in &config.mounts {
        toolsets.push(mount::toolset(menu.add_mount(name)?, settings)?);
    }
    let chosen = menu.choose(selection.unwrap_or_default())?.unwrap_or_else(|| menu.defaults());
    toolsets.retain(|toolset| chosen.contains(&toolset.name));
    Ok((toolsets, menu))
}
