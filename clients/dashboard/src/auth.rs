//! Who may talk to the server.
//!
//! The Host check stops a site that points its own name at loopback. The Origin check stops any other
//! page in the browser. The token stops other programs and users on this machine.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{HeaderName, HeaderValue, StatusCode, header},
    middleware::Next,
    response::Response,
};
use fuin_session::{Code, Error};
use subtle::ConstantTimeEq;

use crate::api::refusal;

/// Wallets give their icons as `data:` URLs.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin-allow-popups"),
    ("cross-origin-resource-policy", "same-origin"),
    // Under `no-referrer`, a browser may also hide the page's origin from this server.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

pub struct Auth {
    port: u16,
    token: String,
}

impl Auth {
    pub fn new(port: u16) -> Self {
        Self { port, token: hex::encode(fuin_io::random::<32>()) }
    }

    /// A browser never sends what follows `#` to any server.
    pub fn link(&self) -> String {
        format!("http://127.0.0.1:{}/#token={}", self.port, self.token)
    }

    fn is_ours(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string()
    }
}

/// Guards every request.
pub async fn admit(State(auth): State<Arc<Auth>>, request: Request, next: Next) -> Response {
    let mut response = if auth.is_ours(text(&request, header::HOST)) {
        next.run(request).await
    } else {
        forbidden("The dashboard answers only at 127.0.0.1 and localhost.")
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Guards the calls. The page's own files hold no data, and need no token.
pub async fn admit_call(State(auth): State<Arc<Auth>>, request: Request, next: Next) -> Response {
    let origin = text(&request, header::ORIGIN).strip_prefix("http://");
    if origin != Some(text(&request, header::HOST)) {
        return forbidden("Only the dashboard's own page may call it.");
    }
    let token = text(&request, header::AUTHORIZATION).strip_prefix("Bearer ").unwrap_or_default();
    if !bool::from(token.as_bytes().ct_eq(auth.token.as_bytes())) {
        let message = "Open the link that `fuin dashboard` printed. Each run has a new one, and it \
                       unlocks this tab too.";
        return refusal(StatusCode::UNAUTHORIZED, Error::new(Code::Unauthorized, message));
    }
    next.run(request).await
}

fn forbidden(message: &str) -> Response {
    refusal(StatusCode::FORBIDDEN, Error::new(Code::Forbidden, message))
}

fn text(request: &Request, name: HeaderName) -> &str {
    request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
