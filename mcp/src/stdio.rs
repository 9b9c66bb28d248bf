//! The stdio transport. Nothing but JSON-RPC is ever written to stdout.

use std::sync::Arc;

use fuin_core::Error;
use rmcp::{ServerHandler, ServiceExt, service::ServerInitializeError, transport::io::stdio_pipes};

use crate::{Toolbox, server::Server};

/// Serves `toolbox` on stdin and stdout, until the client closes them.
pub fn serve_stdio(toolbox: Toolbox) -> Result<(), Error> {
    // This handle outlives the runtime, because blocking clients must not be dropped on it.
    let toolbox = Arc::new(toolbox);
    serve(Server::new(toolbox.clone(), Arc::default()))
}

pub(crate) fn serve(handler: impl ServerHandler) -> Result<(), Error> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(broken)?;
    runtime.block_on(async {
        match handler.serve(stdio_pipes()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(broken),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(broken(error)),
        }
    })
}

fn broken(error: impl std::fmt::Display) -> Error {
    Error::new("McpConnection", format!("The MCP connection failed: {error}."))
}
