//! A loopback endpoint through which any HTTP client pays.
//!
//! A request for `/TOKEN/https://api.example.com/v1/chat` is passed on to that URL, paid for if it
//! asks, and answered as the answer arrives. The limits and the ledger are those of [`pay`](crate::pay).

mod client;
mod relay;
mod route;
mod running;

use std::{
    net::Ipv4Addr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use axum::Router;
use fuin_delivery::{Connections, Peer, Recent, Records};
use fuin_io::{files, http::Url};
use fuin_sdk::Usd;
use fuin_session::{Code, Decimal, Error, Result, Session};
use tokio::{net::TcpListener, runtime::Runtime};
use zeroize::Zeroizing;

use crate::{
    ledger::Ledger,
    recovery::resume_recovery,
    settings::{Settings, max_usd},
};

const TOKEN_VARIABLE: &str = "FUIN_PROXY_TOKEN";
const MIN_TOKEN_CHARS: usize = 16;
const LEDGER_HELD: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub struct Options {
    /// 0 is any free one.
    pub port: u16,
    /// The one API to serve. Without it, each request names its own URL.
    pub upstream: Option<String>,
    pub intent: Option<String>,
    /// The most to pay for one request, in dollars: 0.10 by default.
    pub max_usd: Option<Decimal>,
}

/// Serves until it is dropped.
pub struct Proxy {
    /// Where it listens, without the token.
    pub url: String,
    settings: Arc<Shared>,
    runtime: Option<Runtime>,
}

struct Shared {
    session: Session,
    token: Zeroizing<String>,
    upstream: Option<Url>,
    intent: Option<String>,
    max: Usd,
    holds_ledger: AtomicBool,
    running: running::Running,
    replies: Recent,
    records: Records,
}

impl Shared {
    /// SQLite empties and deletes its log when the last connection closes, and makes it again for the
    /// next. A spare connection saves calls in a row those waits for the disk.
    fn hold_ledger(self: &Arc<Self>) {
        if !Ledger::exists(&self.session) || self.holds_ledger.swap(true, Ordering::Relaxed) {
            return;
        }
        let shared = self.clone();
        thread::spawn(move || {
            let spare = Ledger::open(&shared.session, &shared.session);
            thread::sleep(LEDGER_HELD);
            drop(spare);
            shared.holds_ledger.store(false, Ordering::Relaxed);
        });
    }
}

impl Proxy {
    pub fn start(session: &Session, options: Options) -> Result<Self> {
        let Options { port, upstream, intent, max_usd: max } = options;
        Settings::load(session)?;
        let upstream = upstream.map(|url| fuin_x402::Request::new("GET", url.trim()));
        let settings = Arc::new(Shared {
            session: session.with_progress(drop),
            token: token(session)?,
            upstream: upstream.transpose()?.map(|request| request.url().clone()),
            intent,
            max: max_usd(max.as_ref())?,
            holds_ledger: AtomicBool::new(false),
            running: running::Running::default(),
            replies: Recent::default(),
            records: Records::default(),
        });
        let failed = |cause| {
            Error::new(Code::Io, format!("The proxy cannot listen on port {port}: {cause}"))
        };
        let runtime = Runtime::new().map_err(failed)?;
        let listener =
            runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, port))).map_err(failed)?;
        let url = format!("http://{}", listener.local_addr().map_err(failed)?);
        let router = Router::new().fallback(relay::answer).with_state(settings.clone());
        let service = router.into_make_service_with_connect_info::<Peer>();
        runtime.spawn(async { axum::serve(Connections::new(listener, true), service).await });
        resume_recovery(session);
        Ok(Self { url, settings, runtime: Some(runtime) })
    }

    /// What a client must send, in the path or as a bearer token. Whoever has it can spend.
    pub fn token(&self) -> &str {
        &self.settings.token
    }

    pub fn until_interrupted(self) -> Result<()> {
        let runtime = self.runtime.as_ref().expect("only dropping takes the runtime");
        runtime.block_on(tokio::signal::ctrl_c()).map_err(Error::internal)
    }
}

/// A call that is cut off is in the ledger, and its retry carries on from there.
impl Drop for Proxy {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
        self.settings.records.finish();
    }
}

/// The same after a restart, so that clients need no new settings.
fn token(session: &Session) -> Result<Zeroizing<String>> {
    let path = session.folder().join("proxy.token");
    let (token, source) = match std::env::var(TOKEN_VARIABLE).ok().filter(|it| !it.is_empty()) {
        Some(token) => (token, TOKEN_VARIABLE.to_owned()),
        None => {
            files::create(&path, hex::encode(fuin_io::random::<24>()).as_bytes())?;
            (files::read_text(&path)?.unwrap_or_default(), path.display().to_string())
        }
    };
    let token = Zeroizing::new(token.trim().to_owned());
    let fits_a_path =
        token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if token.len() >= MIN_TOKEN_CHARS && fits_a_path {
        return Ok(token);
    }
    let form = format!("at least {MIN_TOKEN_CHARS} letters, digits, hyphens or underscores");
    Err(Error::new(Code::InvalidConfig, format!("{source} must hold {form}.")))
}
