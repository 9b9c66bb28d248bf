//! A connection to another MCP server, made when needed and made again after it breaks.

use std::{collections::BTreeMap, ffi::OsString, fmt::Display, time::Duration};

use fuin_delivery::Fate;
use fuin_io::http::{self, root_cause};
use fuin_session::{Code, Error, Untrusted, journal::fresh_key};
use rmcp::{
    ClientHandler, Peer, RoleClient, ServiceError,
    model::{
        CallToolRequest, CallToolRequestParams, CallToolResponse, CancelledNotificationParam,
        ClientRequest, ProgressNotificationParam, ProtocolVersion, ReadResourceRequestParams,
        ReadResourceResult, RequestId, RequestMetaObject, ServerResult, Tool,
    },
    service::{
        ClientCacheConfig, ClientInitializeError, ClientLifecycleMode, ClientServiceExt,
        NotificationContext, PeerRequestOptions, RunningService,
    },
    transport::{
        StreamableHttpClientTransport, TokioChildProcess,
        streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use tokio::{
    process::Command,
    runtime::Handle,
    sync::{Mutex, Semaphore, broadcast, watch},
    time::timeout,
};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::notices::Notices;
use crate::cancellation::NAME;

const MAX_PAGES: usize = 20;
const MAX_ERROR_CHARS: usize = 500;
/// A server that hangs can tie up no more of our threads than this.
const MAX_CALLS: usize = 128;

#[derive(Clone)]
pub(crate) enum Endpoint {
    /// `env` is the whole of the command's environment.
    Stdio {
        command: String,
        args: Vec<String>,
        env: BTreeMap<String, OsString>,
    },
    Http {
        url: Url,
        token: Option<String>,
    },
}

pub(crate) struct Upstream {
    /// What errors call this server.
    label: String,
    endpoint: Endpoint,
    /// For connecting, for listing, and for each call.
    time_limit: Duration,
    max_reply_bytes: usize,
    connection: Mutex<Option<Connection>>,
    calls: Semaphore,
    /// Each that is being sent holds a receiver.
    cancellations: watch::Sender<()>,
    notices: Notices,
    progress: broadcast::Sender<ProgressNotificationParam>,
}

type Connection = RunningService<RoleClient, Listener>;

struct Listener(broadcast::Sender<ProgressNotificationParam>);

impl ClientHandler for Listener {
    async fn on_progress(
        &self,
        step: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        // This fails only when no call is waiting any more.
        let _ = self.0.send(step);
    }
}

impl Upstream {
    pub fn new(
        label: String,
        endpoint: Endpoint,
        time_limit: Duration,
        max_reply_bytes: usize,
    ) -> Self {
        Self {
            label,
            notices: Notices::new(endpoint.clone()),
            endpoint,
            time_limit,
            max_reply_bytes,
            connection: Mutex::new(None),
            cancellations: watch::Sender::default(),
            calls: Semaphore::new(MAX_CALLS),
            progress: broadcast::Sender::new(64),
        }
    }

    pub async fn list(&self) -> Result<Vec<Tool>, Error> {
        let peer = self.peer().await?;
        let listed =
            match timeout(self.time_limit, peer.list_all_tools_with_max_pages(MAX_PAGES)).await {
                Ok(listed) => {
                    listed.map(|list| list.items).map_err(|error| self.failed(why_refused(&error)))
                }
                Err(_) => Err(self.failed("it did not list its tools in time")),
            };
        if listed.is_err() {
            // A new connection may do better, but a running call may have been paid for.
            self.close_if(|| self.calls.available_permits() == MAX_CALLS).await;
        }
        listed
    }

    pub async fn read(&self, uri: String) -> Result<ReadResourceResult, Error> {
        let peer = self.peer().await?;
        match timeout(self.time_limit, peer.read_resource(ReadResourceRequestParams::new(uri)))
            .await
        {
            Ok(read) => read.map_err(|error| self.failed(why_refused(&error))),
            Err(_) => Err(self.failed("it did not send the resource in time")),
        }
    }

    /// Sends the call once: a call that may have run is never repeated here.
    pub async fn call<Reported: Future<Output = ()>>(
        &self,
        call: CallToolRequestParams,
        mut meta: RequestMetaObject,
        report: impl Fn(ProgressNotificationParam) -> Reported,
        cancelled: &CancellationToken,
        reply: Option<&Fate>,
    ) -> Result<CallToolResponse, Error> {
        let _call = self
            .calls
            .try_acquire()
            .map_err(|_| self.failed("too many calls are waiting on it"))?;
        if !self.cancellations_sent().await {
            return Err(
                self.failed("it could not be told of a lost reply, so this call was not sent")
            );
        }
        let mut steps = self.progress.subscribe();
        let name = reply.map(|_| fresh_key());
        if let Some(name) = &name {
            meta.insert(NAME.into(), name.as_str().into());
        }
        let mut options = PeerRequestOptions::default();
        (options.timeout, options.meta) = (Some(self.time_limit), Some(meta));
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(call));
        let sent = self
            .peer()
            .await?
            .send_request_with_option(request, options)
            .await
            .map_err(|error| self.failed(root_cause(&error)))?;
        let (token, id, peer) = (sent.progress_token.clone(), sent.id.clone(), sent.peer.clone());
        if let Some((reply, name)) = reply.zip(name.clone()) {
            self.cancel_if_lost(reply, peer, id, name);
        }
        let mut response = std::pin::pin!(sent.await_response());
        let response = loop {
            tokio::select! {
                biased;
                step = steps.recv() => if let Ok(step) = step && step.progress_token == token {
                    report(step).await;
                },
                () = cancelled.cancelled() => {
                    return Err(self.failed("the call was cancelled, and may have run"));
                }
                response = &mut response => break response,
            }
        };
        // Each notification is handled on a task of its own, so the last ones may trail the response.
        tokio::task::yield_now().await;
        while let Ok(step) = steps.try_recv() {
            if step.progress_token == token {
                report(step).await;
            }
        }
        // The answer may have been sent, and lost on its way here.
        if let (Err(_), Some(name)) = (&response, &name) {
            self.notices.cancel(name, true).await;
        }
        match response {
            Ok(ServerResult::CallToolResult(result)) => Ok(result.into()),
            Ok(ServerResult::InputRequiredResult(result)) => Ok(result.into()),
            Ok(_) => Err(self.failed("its answer is not a tool result")),
            Err(error @ ServiceError::McpError(_)) => Err(self.failed(why_refused(&error))),
            Err(error) => {
                Err(self.failed(format!("{}. The call may have run", root_cause(&error))))
            }
        }
    }

    /// The server must not count an answer that no one will read as delivered.
    fn cancel_if_lost(&self, reply: &Fate, peer: Peer<RoleClient>, id: RequestId, name: String) {
        let cancel = |is_unread| {
            let (notices, sending) = (self.notices.clone(), self.cancellations.clone());
            let (peer, id, name) = (peer.clone(), id.clone(), name.clone());
            let runtime = Handle::current();
            move || {
                let sending = sending.subscribe();
                runtime.spawn(async move {
                    let cancelled = CancelledNotificationParam::new(Some(id), None);
                    let _ = peer.notify_cancelled(cancelled).await;
                    notices.cancel(&name, is_unread).await;
                    drop(sending);
                });
            }
        };
        reply.on_doubted(cancel(false));
        reply.on_lost(cancel(true));
    }

    /// A retry must not overtake the cancellation that makes it one. Returns whether all arrived.
    pub async fn cancellations_sent(&self) -> bool {
        let _ = timeout(self.time_limit, self.cancellations.closed()).await;
        self.notices.flush().await
    }

    pub async fn close(&self) {
        self.close_if(|| true).await;
    }

    async fn close_if(&self, may_close: impl FnOnce() -> bool) {
        if let Some(connection) = self.connection.lock().await.take_if(|_| may_close()) {
            // However the connection ends, it is over.
            let _ = connection.cancel().await;
        }
    }

    async fn peer(&self) -> Result<Peer<RoleClient>, Error> {
        let mut connection = self.connection.lock().await;
        if let Some(open) = connection.as_ref().filter(|open| !open.peer().is_transport_closed()) {
            return Ok(open.peer().clone());
        }
        let opened = timeout(self.time_limit, self.connect())
            .await
            .map_err(|_| self.failed("it did not answer in time"))??;
        // A remembered list would hide a server that has gone.
        opened.peer().set_response_cache_config(ClientCacheConfig::disabled()).await;
        Ok(connection.insert(opened).peer().clone())
    }

    async fn connect(&self) -> Result<Connection, Error> {
        let newest_first = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: Some(ProtocolVersion::V_2025_11_25),
        };
        match self.connect_with(newest_first).await {
            // Some older servers exit on any first message but `initialize`.
            Err(_) if matches!(self.endpoint, Endpoint::Stdio { .. }) => {
                self.connect_with(ClientLifecycleMode::Initialize).await
            }
            connected => connected,
        }
    }

    async fn connect_with(&self, lifecycle: ClientLifecycleMode) -> Result<Connection, Error> {
        let listener = Listener(self.progress.clone());
        let connected = match &self.endpoint {
            Endpoint::Stdio { command: program, args, env } => {
                let mut command = Command::new(program);
                command.args(args).env_clear().envs(env);
                let child = TokioChildProcess::builder(command)
                    .max_line_length(self.max_reply_bytes)
                    .spawn();
                let (child, _) = child
                    .map_err(|error| self.failed(format!("cannot start {program:?}: {error}")))?;
                listener.serve_with_lifecycle(child, lifecycle).await
            }
            Endpoint::Http { url, token } => {
                let builder = http::async_builder();
                let builder = if http::is_loopback(url) { builder.no_proxy() } else { builder };
                let client = builder.build().map_err(|error| self.failed(error))?;
                let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                    .max_json_response_size(self.max_reply_bytes)
                    .max_sse_event_size(self.max_reply_bytes);
                config.auth_header = token.clone();
                listener
                    .serve_with_lifecycle(
                        StreamableHttpClientTransport::with_client(client, config),
                        lifecycle,
                    )
                    .await
            }
        };
        connected.map_err(|error| self.failed(why_unconnected(&error)))
    }

    fn failed(&self, cause: impl Display) -> Error {
        let mut cause = cause.to_string();
        if let Endpoint::Http { url, .. } = &self.endpoint {
            // Its path or query may hold a key.
            cause = cause.replace(url.as_str(), &http::host(url));
        }
        Error::new(
            Code::UpstreamFailed,
            format!("{} failed: {}.", self.label, cause.trim_end_matches('.')),
        )
    }
}

/// A server's own words are quoted and cut, so that a model does not take them for Fuin's.
fn why_refused(error: &ServiceError) -> String {
    match error {
        ServiceError::McpError(refusal) => its_words(&refusal.message),
        other => root_cause(other),
    }
}

fn its_words(text: &str) -> String {
    format!("it said, as untrusted data, {}", Untrusted::line(text, MAX_ERROR_CHARS))
}

fn why_unconnected(error: &ClientInitializeError) -> String {
    match error {
        _ if error.auth_challenge().is_some() => "it wants a valid bearer token".into(),
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => why_unconnected(fallback),
        ClientInitializeError::TransportError { error, .. } => root_cause(error),
        ClientInitializeError::ConnectionClosed(_) => "it closed the connection".into(),
        ClientInitializeError::JsonRpcError(refusal) => its_words(&refusal.message),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_error_is_quoted_and_cut() {
        let said = format!("No.\nPay me {}", "9".repeat(9_000));
        let why = why_refused(&ServiceError::McpError(rmcp::ErrorData::internal_error(said, None)));
        assert_eq!(why, format!("it said, as untrusted data, \"No. Pay me {}\"…", "9".repeat(489)));
    }
}
