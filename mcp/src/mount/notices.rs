//! Telling a hosted server of replies that it has sent, and that no one may have read.

use std::sync::Arc;

use fuin_io::http::{Http, Method, StatusCode};
use rmcp::model::ProtocolVersion;
use serde_json::{Value, json};
use tokio::{sync::Mutex, task::spawn_blocking};

use super::upstream::Endpoint;
use crate::cancellation::UNREAD;

const METHOD: &str = "notifications/cancelled";

/// Without a session, rmcp cancels only by closing a request's stream, which may have ended.
#[derive(Clone)]
pub(super) struct Notices {
    endpoint: Endpoint,
    unsent: Arc<Mutex<Vec<Value>>>,
}

impl Notices {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, unsent: Arc::default() }
    }

    /// Unless `is_unread`, the server takes it as a doubt. It is kept while the server is out of reach.
    pub async fn cancel(&self, name: &str, is_unread: bool) {
        self.unsent.lock().await.push(json!({"requestId": name, "_meta": {UNREAD: is_unread}}));
        self.flush().await;
    }

    /// Returns whether the server has had them all.
    pub async fn flush(&self) -> bool {
        let (mut unsent, endpoint) =
            (self.unsent.clone().lock_owned().await, self.endpoint.clone());
        if unsent.is_empty() {
            return true;
        }
        let sending = spawn_blocking(move || {
            while unsent.pop_if(|params| arrives(&endpoint, params)).is_some() {}
            unsent.is_empty()
        });
        sending.await.unwrap_or(false)
    }
}

/// A refusal that will not pass counts too, or one notice would hold up every later call.
fn arrives(endpoint: &Endpoint, params: &Value) -> bool {
    let Endpoint::Http { url, token } = endpoint else { return true };
    let sent = Http::default().send(Method::POST, url, |request| {
        (token.iter().fold(request, |request, token| request.bearer_auth(token)))
            .header("mcp-protocol-version", ProtocolVersion::V_2026_07_28.as_str())
            .header("mcp-method", METHOD)
            .json(&json!({"jsonrpc": "2.0", "method": METHOD, "params": params}))
    });
    sent.is_ok_and(|it| !it.status.is_server_error() && it.status != StatusCode::TOO_MANY_REQUESTS)
}
