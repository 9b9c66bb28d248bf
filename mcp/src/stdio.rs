//! The stdio transport. Nothing but JSON-RPC is ever written to stdout.

use std::{sync::Arc, thread, time::Duration};

use fuin_session::{Code, Error};
use rmcp::{ServerHandler, ServiceExt, service::ServerInitializeError, transport::io::stdio_pipes};
use tokio::{runtime::Runtime, sync::oneshot, time::timeout};

use crate::{Toolbox, server::Server};

/// How long a server whose client has left still waits to report a guardian's key.
const LAST_WORD: Duration = Duration::from_secs(2);

/// Serves `toolbox` on stdin and stdout, until the client closes them. Off the sandbox it stops
/// with an error on finding that its key is a guardian's.
pub fn serve_stdio(toolbox: Toolbox) -> Result<(), Error> {
    // This handle outlives the runtime, because blocking clients must not be dropped on it.
    let toolbox = Arc::new(toolbox);
    // The cluster is asked on the side, so that a slow node does not hold up the tool list.
    let (verdict, mut refusal) = oneshot::channel();
    let vetted = toolbox.clone();
    thread::spawn(move || match vetted.vet_key() {
        Err(error) if error.code == Code::GuardianKeyRefused => drop(verdict.send(error)),
        Err(error) => tracing::warn!(%error, "writes wait until the cluster can be reached"),
        Ok(()) => {}
    });

    let runtime = runtime()?;
    let ended = runtime.block_on(async {
        tokio::select! {
            Ok(error) = &mut refusal => return Err(error),
            served = answer(Server::local(toolbox.clone())) => served?,
        }
        if !refusal.is_terminated()
            && let Ok(Ok(error)) = timeout(LAST_WORD, refusal).await
        {
            return Err(error);
        }
        Ok(())
    });
    if ended.is_err() {
        // A read of stdin may be pending, which dropping the runtime would wait for.
        runtime.shutdown_background();
    }
    ended
}

pub(crate) fn runtime() -> Result<Runtime, Error> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(broken)
}

pub(crate) async fn answer(handler: impl ServerHandler) -> Result<(), Error> {
    match handler.serve(stdio_pipes()).await {
        Ok(running) => running.waiting().await.map(drop).map_err(broken),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(broken(error)),
    }
}

fn broken(error: impl std::fmt::Display) -> Error {
    Error::new(Code::McpConnection, format!("The MCP connection failed: {error}."))
}
