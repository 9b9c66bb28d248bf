//! Who may talk to the server.
//!
//! The Host check stops a site that points its own name at loopback. The Origin check stops any other
//! page in the browser. The token stops other programs and users on this machine. At the public
//! URL that token is no use, and a guardian gets one of their own by signing in.

use std::sync::Arc;

use axum::{
    body::Bytes,
    extract::{Path, Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header},
    middleware::Next,
    response::Response,
};
use fuin_sdk::Pubkey;
use fuin_session::{Code, Error};
use subtle::ConstantTimeEq;

use crate::{
    api::{refusal, respond},
    sign_in::SignIn,
};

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

const OPEN_THE_LINK: &str = "Open the link that `fuin dashboard` printed. Each run has a new one, and it unlocks this tab too.";
const OWN_PAGE_ONLY: &str = "Only the dashboard's own page may call it.";
pub const SIGN_IN: &str = "Sign in with the guardian's wallet.";

pub struct Auth {
    port: u16,
    token: String,
    sign_in: Option<SignIn>,
}

/// Who made a call.
#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    /// Whoever has the link that the command printed.
    Local,
    SignedIn(Pubkey),
}

impl Auth {
    pub fn new(port: u16, sign_in: Option<SignIn>) -> Self {
        Self { port, token: hex::encode(fuin_io::random::<32>()), sign_in }
    }

    /// A browser never sends what follows `#` to any server.
    pub fn link(&self) -> String {
        format!("http://127.0.0.1:{}/#token={}", self.port, self.token)
    }

    fn is_local(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string()
    }

    /// A proxy may rewrite Host, so only Origin says that a call came through it.
    fn public(&self, headers: &HeaderMap) -> Option<&SignIn> {
        self.sign_in.as_ref().filter(|it| it.origin() == text(headers, header::ORIGIN))
    }
}

/// Guards every request.
pub async fn admit(State(auth): State<Arc<Auth>>, request: Request, next: Next) -> Response {
    let host = text(request.headers(), header::HOST);
    let mut response = if auth.is_local(host) || auth.sign_in.iter().any(|it| it.is_host(host)) {
        next.run(request).await
    } else {
        forbidden("The dashboard answers only at 127.0.0.1, localhost and its --public-url.")
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Guards the calls. The page's own files hold no data, and need no token.
pub async fn admit_call(
    State(auth): State<Arc<Auth>>,
    mut request: Request,
    next: Next,
) -> Response {
    let headers = request.headers();
    let (host, origin) = (text(headers, header::HOST), text(headers, header::ORIGIN));
    let token = text(headers, header::AUTHORIZATION).strip_prefix("Bearer ").unwrap_or_default();
    let caller = match auth.public(headers) {
        Some(sign_in) => sign_in.wallet_of(token).map(Caller::SignedIn).ok_or(SIGN_IN),
        None if auth.is_local(host) && origin.strip_prefix("http://") == Some(host) => {
            let is_known = bool::from(token.as_bytes().ct_eq(auth.token.as_bytes()));
            is_known.then_some(Caller::Local).ok_or(OPEN_THE_LINK)
        }
        None => return forbidden(OWN_PAGE_ONLY),
    };
    match caller {
        Ok(caller) => {
            request.extensions_mut().insert(caller);
            next.run(request).await
        }
        Err(message) => refusal(StatusCode::UNAUTHORIZED, Error::new(Code::Unauthorized, message)),
    }
}

/// The steps of signing in and out, which need no token.
pub async fn sign_in(
    State(auth): State<Arc<Auth>>,
    Path(step): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    respond(move || {
        let sign_in = auth.public(&headers).ok_or(Error::new(Code::Forbidden, OWN_PAGE_ONLY))?;
        Ok(sign_in.step(&step, &body)?)
    })
    .await
}

fn forbidden(message: &str) -> Response {
    refusal(StatusCode::FORBIDDEN, Error::new(Code::Forbidden, message))
}

fn text(headers: &HeaderMap, name: HeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
