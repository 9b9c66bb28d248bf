//! Other MCP servers, as toolsets of this one.

mod bridge;
mod notices;
mod tools;
mod upstream;

use std::{
    env,
    sync::{Arc, LazyLock},
    time::Duration,
};

use fuin_session::Error;
use tokio::{
    runtime::{Builder, Runtime},
    time::timeout,
};

pub use self::bridge::serve_bridge;
use self::{
    tools::Mounted,
    upstream::{Endpoint, Upstream},
};
use crate::{
    Toolset,
    config::{self, Mount},
};

/// All that a mounted command inherits: enough to find and run its own files.
const INHERITED: [&str; 12] = [
    "PATH",
    "HOME",
    "USER",
    "LANG",
    "TMPDIR",
    "SYSTEMROOT",
    "COMSPEC",
    "PATHEXT",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "TEMP",
];
const MAX_REPLY_BYTES: usize = 4 << 20;
const TIME_TO_CLOSE: Duration = Duration::from_secs(5);

/// Tools are synchronous, so the connections behind them live on a thread of their own.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a thread can start")
});

/// Each tool of the mount is offered as `NAME_tool`.
pub(crate) fn toolset(name: String, settings: &Mount) -> Result<Toolset, Error> {
    let endpoint = endpoint(settings)
        .map_err(|cause| config::invalid(&format!("mcp.mounts.{name}"), cause))?;
    let upstream =
        Upstream::new(format!("The mount {name:?}"), endpoint, settings.timeout, MAX_REPLY_BYTES);
    let mut toolset = Toolset::new(&name, "A mounted server.", Vec::new());
    let mounted = Arc::new(Mounted { name, settings: settings.clone(), upstream });
    toolset.owned = Some(Box::new(Closer(mounted.clone())));
    Ok(toolset.dynamic(move |_| mounted.tools()))
}

fn endpoint(mount: &Mount) -> Result<Endpoint, &'static str> {
    match (&mount.command, &mount.url) {
        (Some(command), None) if mount.token_env.is_none() => {
            let passed = INHERITED.into_iter().chain(mount.pass_env.iter().map(String::as_str));
            let passed = passed.filter_map(|name| Some((name.to_owned(), env::var_os(name)?)));
            let env = passed
                .chain(mount.env.iter().map(|(name, value)| (name.clone(), value.into())))
                .collect();
            Ok(Endpoint::Stdio { command: command.clone(), args: mount.args.clone(), env })
        }
        (None, Some(url))
            if mount.args.is_empty() && mount.env.is_empty() && mount.pass_env.is_empty() =>
        {
            let token = mount.token_env.as_ref().and_then(|name| env::var(name).ok());
            Ok(Endpoint::Http { url: url.0.clone(), token: token.map(|token| token.trim().into()) })
        }
        _ => Err(
            "give either a command, with any args, env and pass_env, or a url, with any token_env",
        ),
    }
}

/// Dropping it ends the connection, and any process behind it.
struct Closer(Arc<Mounted>);

impl Drop for Closer {
    fn drop(&mut self) {
        // A mount that was never selected has started nothing.
        if let Some(runtime) = LazyLock::get(&RUNTIME) {
            let _ =
                runtime.block_on(async { timeout(TIME_TO_CLOSE, self.0.upstream.close()).await });
        }
    }
}
