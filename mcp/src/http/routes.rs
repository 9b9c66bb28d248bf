//! The server's endpoints.

use std::sync::Arc;

use axum::{
    Extension, Json, Router,
    extract::{ConnectInfo, DefaultBodyLimit, Request, State, rejection::JsonRejection},
    http::{HeaderMap, Method, StatusCode},
    middleware::{from_fn, from_fn_with_state},
    response::{IntoResponse, Response},
    routing::{any, get, post},
};
use fuin_delivery::Peer;
use fuin_session::Code;
use rmcp::transport::streamable_http_server::session::SessionManager;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Host, accept::Accept, gate, refusal::Refusal};
use crate::{
    auth::{Authenticator, Denied},
    server::blocking,
    toolbox::Caller,
};

const MAX_SIGN_IN_BYTES: usize = 4096;

type Answer = Result<Json<Value>, Refusal>;

pub(super) fn router(host: Arc<Host>) -> Router {
    let for_users = Router::new()
        .route("/mcp", any(mcp))
        .route("/mcp/", any(mcp))
        .route("/tools", get(tools))
        .route_layer(from_fn_with_state(host.clone(), gate::user));
    let for_wallets = Router::new()
        .route("/auth/solana/challenge", post(challenge))
        .route("/auth/solana/verify", post(verify))
        .route_layer(from_fn_with_state(host.clone(), gate::stranger))
        .layer(DefaultBodyLimit::max(MAX_SIGN_IN_BYTES));
    for_users
        .merge(for_wallets)
        .route("/.well-known/oauth-protected-resource", get(resource_metadata))
        .route("/.well-known/oauth-protected-resource/mcp", get(resource_metadata))
        .route("/.well-known/oauth-authorization-server", get(provider_metadata))
        .route("/.well-known/openid-configuration", get(provider_metadata))
        .fallback(async || {
            Refusal::new(StatusCode::NOT_FOUND, Code::NotFound, "The MCP endpoint is /mcp.")
        })
        .layer(from_fn_with_state(host.clone(), gate::same_site))
        .layer(from_fn(gate::log))
        // Outside the Host check and the log, since load balancers poll it by address.
        .route("/mcp/health", get(Json(json!({"status": "ok"}))))
        .with_state(host)
}

async fn mcp(
    State(host): State<Arc<Host>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    Extension(caller): Extension<Caller>,
    mut request: Request,
) -> Response {
    let resumed = session_id(request.headers());
    if resumed.as_ref().is_some_and(|id| !host.sessions.resume(&caller.name, id)) {
        // Another user's session looks the same as one that never was.
        return Refusal::new(
            StatusCode::NOT_FOUND,
            Code::UnknownSession,
            "You have no such session. Start a new one.",
        )
        .into_response();
    }
    let response = if request.method() == Method::POST {
        let (parts, body) = request.into_parts();
        super::post::answer(&host, peer, &caller.name, parts, body).await
    } else {
        Accept::take(request.headers_mut());
        let is_closing = request.method() == Method::DELETE;
        let response = host.transport.handle(request).await.into_response();
        if let Some(id) = resumed.as_ref().filter(|_| is_closing && response.status().is_success())
        {
            host.sessions.close(&caller.name, id);
        }
        response
    };
    if resumed.is_none()
        && let Some(opened) = session_id(response.headers())
        && let Some(stale) = host.sessions.open(&caller.name, &opened)
    {
        // It may have closed by itself.
        let _ = host.session_manager.close_session(&stale.into()).await;
    }
    response
}

pub(super) fn session_id(headers: &HeaderMap) -> Option<String> {
    headers.get("mcp-session-id").map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned())
}

async fn tools(State(host): State<Arc<Host>>, Extension(caller): Extension<Caller>) -> Answer {
    let listing = move || {
        let tools = host.toolbox.list_for(&caller);
        Ok(json!({"cluster": caller.session.cluster(), "tier": caller.tier, "tools": tools}))
    };
    blocking(listing).await.map(Json).map_err(Refusal::unavailable)
}

async fn resource_metadata(State(host): State<Arc<Host>>) -> Answer {
    let oidc = host.oidc().ok_or_else(no_provider)?;
    Ok(Json(json!({
        "resource": host.site.resource,
        "resource_name": "Fuin",
        "authorization_servers": [oidc.issuer()],
        "scopes_supported": [oidc.scope()],
        "bearer_methods_supported": ["header"],
    })))
}

/// Clients of the 2025-03-26 revision look for the provider's metadata on our own host.
async fn provider_metadata(State(host): State<Arc<Host>>) -> Answer {
    let metadata = blocking(move || host.oidc().map(|oidc| oidc.metadata()).transpose());
    metadata.await.map_err(Refusal::unavailable)?.map(Json).ok_or_else(no_provider)
}

fn no_provider() -> Refusal {
    Refusal::new(
        StatusCode::NOT_FOUND,
        Code::NoOAuth,
        "This server has no OAuth provider. Send a token from `fuin user token`.",
    )
}

#[derive(Deserialize)]
struct Wallet {
    address: String,
}

async fn challenge(
    State(host): State<Arc<Host>>,
    body: Result<Json<Wallet>, JsonRejection>,
) -> Answer {
    let Json(Wallet { address }) = body.map_err(malformed)?;
    let address = address.trim().parse();
    let address = address.map_err(|_| {
        Refusal::new(
            StatusCode::BAD_REQUEST,
            Code::InvalidArgument,
            "address is not a Solana address.",
        )
    })?;
    sign_in(host, move |auth| auth.challenge(address)).await
}

#[derive(Deserialize)]
struct Signed {
    message: String,
    signature: String,
}

async fn verify(
    State(host): State<Arc<Host>>,
    body: Result<Json<Signed>, JsonRejection>,
) -> Answer {
    let Json(Signed { message, signature }) = body.map_err(malformed)?;
    sign_in(host, move |auth| auth.sign_in(&message, &signature)).await
}

async fn sign_in(
    host: Arc<Host>,
    step: impl FnOnce(&Authenticator) -> Result<Value, Denied> + Send + 'static,
) -> Answer {
    let worker = host.clone();
    let answer = blocking(move || Ok(worker.authenticator.as_ref().map(step)))
        .await
        .map_err(Refusal::unavailable)?;
    let answer = answer.ok_or_else(|| {
        Refusal::new(StatusCode::NOT_FOUND, Code::NoSignIn, "This server asks no one to sign in.")
    })?;
    answer.map(Json).map_err(|denied| gate::challenge(&host, denied))
}

fn malformed(rejection: JsonRejection) -> Refusal {
    Refusal::new(rejection.status(), Code::InvalidArgument, rejection.body_text())
}
