//! The stdio transport. Nothing but JSON-RPC is ever written to stdout.

mod output;
mod transport;
mod unread;

use std::{pin::pin, sync::Arc, thread, time::Duration};

use fuin_session::{Code, Error};
use rmcp::{ServerHandler, ServiceExt, service::ServerInitializeError, transport::io::stdio_pipes};
use tokio::{runtime::Builder, sync::oneshot, time::timeout};

use self::{output::Output, transport::Lines};
use crate::{
    Toolbox,
    server::{Server, Shared},
};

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

    let shared = Arc::<Shared>::default();
    run(async {
        tokio::select! {
            Ok(error) = &mut refusal => return Err(error),
            served = answer(Server::local(toolbox.clone(), shared.clone())) => {
                // What has begun is finished, so that a retry finds its outcome.
                shared.idle().await;
                served?;
            }
        }
        if !refusal.is_terminated()
            && let Ok(Ok(error)) = timeout(LAST_WORD, refusal).await
        {
            return Err(error);
        }
        Ok(())
    })
}

pub(crate) fn run(serving: impl Future<Output = Result<(), Error>>) -> Result<(), Error> {
    let runtime = Builder::new_current_thread().enable_all().build().map_err(broken)?;
    let ended = runtime.block_on(serving);
    if ended.is_err() {
        // A read of stdin may be pending, which dropping the runtime would wait for.
        runtime.shutdown_background();
    }
    ended
}

/// Stops at the first failed write, since a client that has gone could not learn what was paid.
pub(crate) async fn answer(handler: impl ServerHandler) -> Result<(), Error> {
    let (stdin, stdout) = stdio_pipes();
    let (output, writing) = Output::to(stdout);
    let unread = output.unread.clone();
    let serving = async {
        match handler.serve(Lines::new(stdin, output)).await {
            Ok(running) => running.waiting().await.map(drop).map_err(broken),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(broken(error)),
        }
    };
    let mut writing = pin!(writing);
    let ended = tokio::select! {
        biased;
        served = serving => served.and(writing.await.map_err(broken)),
        written = &mut writing => written.map_err(broken),
    };
    unread.lose_if_abandoned();
    ended
}

fn broken(error: impl std::fmt::Display) -> Error {
    Error::new(Code::McpConnection, format!("The MCP connection failed: {error}."))
}
