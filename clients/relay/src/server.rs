//! The relay's HTTP routes.

use std::{net::SocketAddr, sync::Arc};

use axum::{
    Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use fuin_session::{Code, Error, Result};
use serde_json::json;
use tokio::{net::TcpListener, sync::Semaphore};

use crate::Relay;

/// A transaction of 1,232 bytes in base64, with room for its proofs.
const MAX_BODY_BYTES: usize = 4096;
/// Each request costs calls to the cluster, so any beyond these are turned away at once.
const MAX_IN_FLIGHT: usize = 32;

/// Serves until the process ends. `listening` is told the address once connections are accepted.
pub fn serve(
    relay: Relay,
    listen: SocketAddr,
    listening: impl FnOnce(SocketAddr) -> Result<()>,
) -> Result<()> {
    let routes = Router::new()
        .route("/", get(async |State((relay, _)): State<Shared>| Json(relay.info())))
        .route("/sign", post(sign))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state((Arc::new(relay), Arc::new(Semaphore::new(MAX_IN_FLIGHT))));

    let failed = |cause| Error::new(Code::Io, format!("Cannot serve on {listen}: {cause}"));
    tokio::runtime::Runtime::new().map_err(failed)?.block_on(async {
        let listener = TcpListener::bind(listen).await.map_err(failed)?;
        listening(listener.local_addr().map_err(failed)?)?;
        axum::serve(listener, routes).await.map_err(failed)
    })
}

type Shared = (Arc<Relay>, Arc<Semaphore>);

async fn sign(State((relay, slots)): State<Shared>, body: Bytes) -> Response {
    let outcome = match slots.try_acquire_owned() {
        Ok(slot) => {
            let work = tokio::task::spawn_blocking(move || (relay.sign(&body), slot).0);
            work.await.unwrap_or_else(|cause| Err(Error::internal(cause)))
        }
        Err(_) => Err(Error::new(Code::RelayBusy, "The relay is busy. Try again in a moment.")),
    };
    let error = match outcome {
        Ok(cosigned) => return Json(cosigned).into_response(),
        Err(error) => error,
    };
    let status = match error.code {
        Code::InvalidTransaction => StatusCode::BAD_REQUEST,
        Code::RelayBusy | Code::RelayQuotaExceeded => StatusCode::TOO_MANY_REQUESTS,
        Code::ChainUnavailable | Code::Database | Code::Internal => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::FORBIDDEN,
    };
    (status, Json(json!({ "error": error }))).into_response()
}
