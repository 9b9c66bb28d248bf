//! The guardian's web page, served from the binary on loopback.
//!
//! The page in `web/` is plain ES modules. It gets its figures from this crate ready to show, and
//! every change that it asks for is one of core's operations.
//!
//! ```
//! use fuin_session::{Home, Operator};
//!
//! let folder = tempfile::tempdir()?;
//! let operator = Operator::open(Home::at(folder.path()), Some("sandbox"))?;
//! let dashboard = fuin_dashboard::Dashboard::bind(operator, 0)?;
//!
//! // `dashboard.serve()` would now answer at this address, until the process ends.
//! assert!(dashboard.url().starts_with("http://127.0.0.1:"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod actions;
mod api;
mod assets;
mod auth;
mod granting;
mod money;
mod views;
mod visit;

use std::{
    io::ErrorKind,
    net::{Ipv4Addr, TcpListener},
    sync::Arc,
};

use auth::Auth;
use axum::{
    Router,
    extract::DefaultBodyLimit,
    middleware,
    routing::{get, post},
};
use fuin_session::{Code, Error, Operator, Result};

const MAX_BODY_BYTES: usize = 256 << 10;

pub struct Dashboard {
    listener: TcpListener,
    auth: Arc<Auth>,
    operator: Operator,
}

impl Dashboard {
    /// Listens on this loopback port, or on a free one for 0, and makes the run's token.
    pub fn bind(operator: Operator, port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|cause| {
            let (code, next) = match cause.kind() {
                ErrorKind::AddrInUse => (Code::AddressInUse, "Is a dashboard running already? "),
                _ => (Code::Io, ""),
            };
            Error::new(
                code,
                format!("Cannot listen on port {port}: {cause}. {next}Choose another with --port."),
            )
        })?;
        let port = listener.local_addr().map_err(Error::internal)?.port();
        Ok(Self { listener, auth: Arc::new(Auth::new(port)), operator })
    }

    /// The link to open. Whoever has it can do all that the page can.
    pub fn url(&self) -> String {
        self.auth.link()
    }

    /// Serves until the process ends.
    pub fn serve(self) -> Result<()> {
        let api = Arc::new(api::Api::new(self.operator));
        let calls = post(api::answer)
            .layer(middleware::from_fn_with_state(self.auth.clone(), auth::admit_call));
        let app = Router::new()
            .route("/api/{call}", calls)
            .fallback(get(assets::serve))
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .layer(middleware::from_fn_with_state(self.auth, auth::admit))
            .with_state(api);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let served = runtime.and_then(|runtime| {
            self.listener.set_nonblocking(true)?;
            runtime.block_on(async {
                axum::serve(tokio::net::TcpListener::from_std(self.listener)?, app).await
            })
        });
        served.map_err(Error::internal)
    }
}
