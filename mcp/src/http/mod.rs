//! The hosted server: streamable HTTP behind authentication.

mod accept;
mod gate;
mod post;
mod rate;
mod refusal;
mod routes;
mod sessions;
mod site;

use std::{
    collections::HashMap,
    io,
    net::{IpAddr, SocketAddr, TcpListener},
    num::NonZeroU32,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use fuin_delivery::{Connections, Peer};
use fuin_session::{Code, Error};
use rmcp::transport::{
    StreamableHttpServerConfig, StreamableHttpService,
    streamable_http_server::session::local::LocalSessionManager,
};
use tokio::{sync::Semaphore, time::timeout};
use tokio_util::sync::CancellationToken;
use url::Url;

use self::{rate::Rate, sessions::Sessions, site::Site};
use crate::{
    Toolbox,
    auth::{Authenticator, Denied, Oidc},
    config::Config,
    message::MAX_PENDING_WEIGHT,
    scheduler::Scheduler,
    server::{Server, Shared},
    toolbox::Caller,
};

/// For each address: wallet sign-ins and bad tokens.
const STRANGER_REQUESTS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(120).unwrap();
const TIME_TO_FINISH_CALLS: Duration = Duration::from_secs(30);
const TIME_TO_FLUSH: Duration = Duration::from_secs(1);

/// Who may call a [`HttpServer`].
#[derive(Clone, Copy, PartialEq)]
pub enum Admission {
    /// Those added with [`users::add`](crate::users::add), each with their own key and data.
    Users,
    /// Every local process, as the operator. Only for the sandbox, on loopback.
    Anyone,
}

/// A server that is listening, and not yet answering.
pub struct HttpServer {
    listener: TcpListener,
    address: SocketAddr,
    host: Arc<Host>,
    scheduler: Option<Scheduler>,
}

struct Host {
    toolbox: Arc<Toolbox>,
    site: Site,
    /// No reverse proxy stands between it and its clients.
    is_direct: bool,
    authenticator: Option<Authenticator>,
    users: Rate<String>,
    strangers: Rate<IpAddr>,
    sessions: Sessions,
    /// For each user, what their unanswered requests may still weigh.
    memory: Mutex<HashMap<String, Arc<Semaphore>>>,
    session_manager: Arc<LocalSessionManager>,
    transport: StreamableHttpService<Server, LocalSessionManager>,
    shared: Arc<Shared>,
    close_streams: CancellationToken,
}

impl Host {
    fn identify(&self, token: Option<&str>) -> Result<Caller, Denied> {
        match &self.authenticator {
            Some(authenticator) => authenticator.identify(token.ok_or(Denied::NoToken)?),
            None => Ok(self.toolbox.operator.clone()),
        }
    }

    fn memory(&self, user: &str) -> Arc<Semaphore> {
        let mut users = self.memory.lock().unwrap_or_else(PoisonError::into_inner);
        let fresh = || Arc::new(Semaphore::new(MAX_PENDING_WEIGHT));
        users.entry(user.into()).or_insert_with(fresh).clone()
    }

    fn oidc(&self) -> Option<&Oidc> {
        self.authenticator.as_ref()?.oidc.as_ref()
    }
}

impl HttpServer {
    pub fn bind(
        toolbox: Toolbox,
        address: SocketAddr,
        admission: Admission,
    ) -> Result<Self, Error> {
        let session = toolbox.operator.session.with_writes(toolbox.writes);
        let config = Config::of(&session)?;
        let is_private = session.capabilities().anonymous_callers
            && address.ip().is_loopback()
            && config.public_url.is_none();
        if admission == Admission::Anyone && !is_private {
            let message = "--no-auth is only for the sandbox, on a loopback address with no public_url. \
                Add users with `fuin user add`.";
            return Err(Error::new(Code::AuthenticationRequired, message));
        }
        // Asked before binding too, so that a refused address is never listened on.
        Site::new(address, &config)?;
        let listener = TcpListener::bind(address)
            .map_err(|error| failed(format!("cannot listen on {address}: {error}")))?;
        let address = listener.local_addr().map_err(failed)?;
        let site = Site::new(address, &config)?;
        let scheduler = Scheduler::new(session.clone(), config.run_strategies_every)
            .filter(|_| admission == Admission::Users && toolbox.has("strategies"));
        let authenticator = match admission {
            Admission::Users => Some(Authenticator::new(session, config.oidc, &site.resource)?),
            Admission::Anyone => None,
        };

        let (toolbox, shared, close_streams) =
            (Arc::new(toolbox), Arc::<Shared>::default(), CancellationToken::new());
        let mut session_manager = LocalSessionManager::default();
        // Streams are not resumed, so nothing is kept for that.
        session_manager.session_config.sse_retry = None;
        session_manager.session_config.completed_cache_ttl = Duration::ZERO;
        let session_manager = Arc::new(session_manager);
        // The gate checks Host and Origin for every route, this one included.
        let settings = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_json_response(true)
            .with_sse_retry(None)
            // The body has been read and limited by then.
            .with_max_request_body_bytes(usize::MAX)
            .with_cancellation_token(close_streams.clone());
        let parts = (toolbox.clone(), shared.clone());
        let server = move || Ok(Server::hosted(parts.0.clone(), parts.1.clone()));
        let host = Host {
            transport: StreamableHttpService::new(server, session_manager.clone(), settings),
            users: Rate::per_minute(config.requests_per_minute),
            strangers: Rate::per_minute(STRANGER_REQUESTS_PER_MINUTE),
            sessions: Sessions::default(),
            memory: Mutex::default(),
            is_direct: config.public_url.is_none(),
            toolbox,
            site,
            authenticator,
            session_manager,
            shared,
            close_streams,
        };
        Ok(Self { listener, address, host: Arc::new(host), scheduler })
    }

    /// The MCP endpoint, as clients should name it.
    pub fn url(&self) -> &Url {
        &self.host.site.resource
    }

    /// The address that it listens on, which a proxy forwards to.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Answers until the process is told to stop, and then lets running calls finish.
    pub fn serve(self) -> Result<(), Error> {
        self.serve_until(stop_signal())
    }

    /// As [`serve`](Self::serve), but leaves the process's signals alone.
    pub fn serve_until(self, stop: impl Future<Output = io::Result<()>>) -> Result<(), Error> {
        // `host` outlives the runtime, because blocking clients must not be dropped on it.
        let Self { listener, host, scheduler, .. } = self;
        let scheduling = scheduler.map(Scheduler::start).transpose().map_err(failed)?;
        let stop = async move {
            let _scheduling = scheduling;
            stop.await
        };
        let runtime = tokio::runtime::Runtime::new().map_err(failed)?;
        runtime.block_on(answer(listener, host.clone(), stop)).map_err(failed)
    }
}

async fn answer(
    listener: TcpListener,
    host: Arc<Host>,
    stop: impl Future<Output = io::Result<()>>,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    tracing::info!(address = %listener.local_addr()?, url = %host.site.resource, "listening");
    let app = routes::router(host.clone()).into_make_service_with_connect_info::<Peer>();
    let stop_accepting = CancellationToken::new();
    let serving = axum::serve(Connections::new(listener, host.is_direct), app)
        .with_graceful_shutdown(stop_accepting.clone().cancelled_owned());
    let mut serving = tokio::spawn(serving.into_future());

    stop.await?;
    tracing::info!("stopping");
    stop_accepting.cancel();
    let _ = timeout(TIME_TO_FINISH_CALLS, host.shared.idle()).await;
    // What is still open after the last answers is a stream that only listens.
    if timeout(TIME_TO_FLUSH, &mut serving).await.is_err() {
        host.close_streams.cancel();
        let _ = timeout(TIME_TO_FLUSH, serving).await;
    }
    let _ = timeout(TIME_TO_FLUSH, host.shared.idle()).await;
    Ok(())
}

async fn stop_signal() -> io::Result<()> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_shutdown()?;
    tokio::select! {
        interrupted = tokio::signal::ctrl_c() => interrupted,
        _ = terminate.recv() => Ok(()),
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::ServerFailed, format!("The server failed: {cause}."))
}
