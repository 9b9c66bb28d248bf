//! What every request passes before it reaches a route.

use std::{sync::Arc, time::Instant};

use axum::{
    extract::{ConnectInfo, Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use fuin_delivery::Peer;
use fuin_session::Code;

use super::{
    Host,
    refusal::{Refusal, Refused},
};
use crate::{auth::Denied, server::blocking, toolbox::Caller};

pub(super) async fn log(
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
    next: Next,
) -> Response {
    let (method, path, started) =
        (request.method().clone(), request.uri().path().to_owned(), Instant::now());
    let response = next.run(request).await;
    let user = response.extensions().get::<Served>().map(|served| served.0.as_str());
    let refused = response.extensions().get::<Refused>().map(|refused| refused.0.as_str());
    let (status, ms) = (response.status().as_u16(), started.elapsed().as_millis() as u64);
    tracing::info!(peer = %peer.address, %method, path, status, user, refused, ms, "request");
    response
}

/// The user's name, left on the response for the request log.
#[derive(Clone)]
struct Served(String);

/// Checks Host and Origin, and answers the browsers that pass.
pub(super) async fn same_site(
    State(host): State<Arc<Host>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let named = request.headers().get(header::HOST).and_then(|name| name.to_str().ok());
    if !named.or(request.uri().host()).is_some_and(|name| host.site.answers_to(name)) {
        let message = "This server does not answer to that Host. Its operator sets public_url in config.toml.";
        return Err(Refusal::new(StatusCode::FORBIDDEN, Code::HostNotAllowed, message));
    }
    let Some(origin) = request.headers().get(header::ORIGIN).cloned() else {
        return Ok(next.run(request).await);
    };
    if !origin.to_str().is_ok_and(|origin| host.site.welcomes(origin)) {
        let message = "Pages from that Origin may not call this server. Its operator lists origins in config.toml.";
        return Err(Refusal::new(StatusCode::FORBIDDEN, Code::OriginNotAllowed, message));
    }
    let mut response = if request.method() == Method::OPTIONS {
        StatusCode::NO_CONTENT.into_response()
    } else {
        next.run(request).await
    };
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    for (name, value) in [
        (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE"),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, *"),
        (header::ACCESS_CONTROL_EXPOSE_HEADERS, "*"),
        (header::VARY, "origin"),
    ] {
        headers.append(name, HeaderValue::from_static(value));
    }
    Ok(response)
}

/// Limits signing in with a wallet, which anyone may try.
pub(super) async fn stranger(
    State(host): State<Arc<Host>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    host.strangers.take(peer.address.ip(), Instant::now()).map_err(Refusal::too_fast)?;
    Ok(next.run(request).await)
}

/// Authenticates the request, counts it, and hands its [`Caller`] to the route.
pub(super) async fn user(
    State(host): State<Arc<Host>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    // The token ends here. Nothing further in can log it or pass it on.
    let token = take_bearer(request.headers_mut());
    let checker = host.clone();
    let identified = blocking(move || Ok(checker.identify(token.as_deref())))
        .await
        .map_err(Refusal::unavailable)?;
    // Only bad tokens count. A request with none is how every OAuth sign-in starts.
    if let Err(Denied::Invalid(_)) = identified {
        host.strangers.take(peer.address.ip(), Instant::now()).map_err(Refusal::too_fast)?;
    }
    let mut caller = identified.map_err(|denied| challenge(&host, denied))?;
    host.users.take(caller.name.clone(), Instant::now()).map_err(Refusal::too_fast)?;

    let query = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    let wanted: Vec<_> = query.filter(|(name, _)| name == "tools").map(|(_, list)| list).collect();
    caller.only = host
        .toolbox
        .menu
        .choose(&wanted.join(","))
        .map_err(|error| Refusal::of(StatusCode::BAD_REQUEST, error))?;

    let served = Served(caller.name.clone());
    request.extensions_mut().insert::<Caller>(caller);
    let mut response = next.run(request).await;
    response.extensions_mut().insert(served);
    Ok(response)
}

fn take_bearer(headers: &mut HeaderMap) -> Option<String> {
    let value = headers.remove(header::AUTHORIZATION)?;
    let (scheme, token) = value.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().to_owned())
}

/// Words a denial as RFC 6750 and RFC 9728 ask.
pub(super) fn challenge(host: &Host, denied: Denied) -> Refusal {
    let (status, code, reason) = match denied {
        Denied::Unavailable(cause) => return Refusal::unavailable(cause),
        Denied::NotAUser(_) => {
            return Refusal::new(StatusCode::FORBIDDEN, Code::NotAUser, denied.to_string());
        }
        Denied::NoToken => (StatusCode::UNAUTHORIZED, Code::AuthenticationRequired, ""),
        Denied::Invalid(_) => {
            (StatusCode::UNAUTHORIZED, Code::InvalidToken, r#"error="invalid_token", "#)
        }
        Denied::Scope(_) => {
            (StatusCode::FORBIDDEN, Code::InsufficientScope, r#"error="insufficient_scope", "#)
        }
    };
    let directions = match host.oidc() {
        Some(oidc) => {
            format!(r#"resource_metadata="{}", scope="{}""#, host.site.metadata_url(), oidc.scope())
        }
        None => r#"realm="fuin""#.into(),
    };
    Refusal::new(status, code, denied.to_string())
        .header(header::WWW_AUTHENTICATE, format!("Bearer {reason}{directions}"))
}
