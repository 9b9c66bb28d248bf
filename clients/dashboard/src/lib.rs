//! The guardian's web page, served from the binary on loopback.
//!
//! The page in `web/` is plain ES modules. It gets its figures from this crate ready to show, and
//! every change that it asks for is one of core's operations.
//!
//! ```
//! use fuin_books::links::Location;
//! use fuin_session::{Home, Operator};
//!
//! let folder = tempfile::tempdir()?;
//! let operator = Operator::open(Home::at(folder.path()), Some("sandbox"))?;
//! let location = Location { port: 0, public_url: None };
//! let dashboard = fuin_dashboard::Dashboard::bind(operator, location, Vec::new())?;
//!
//! // `dashboard.serve()` would now answer at this address, until the process ends.
//! assert!(dashboard.url().starts_with("http://127.0.0.1:"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod actions;
mod api;
mod assets;
mod auth;
mod contacts;
mod fields;
mod funds;
mod granting;
mod money;
mod names;
mod sign_in;
mod signed;
mod views;
mod visit;

use std::{
    fs::File,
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
use fuin_books::links::Location;
use fuin_sdk::Pubkey;
use fuin_session::{Code, Error, Operator, Result};
use sign_in::SignIn;

const MAX_BODY_BYTES: usize = 256 << 10;

pub struct Dashboard {
    listener: TcpListener,
    auth: Arc<Auth>,
    operator: Operator,
    /// While this is open, the links that agents and webhooks give lead here.
    _announcement: Option<File>,
}

impl Dashboard {
    /// Listens on the loopback port, or on a free one for 0, and makes the run's token. At a public
    /// URL `guardians` may sign in, or if there are none, those that this home knows.
    pub fn bind(operator: Operator, location: Location, guardians: Vec<Pubkey>) -> Result<Self> {
        let Location { port, public_url } = location;
        if public_url.is_none() && !guardians.is_empty() {
            return Err(Error::invalid(
                "A guardian signs in only at a public URL. Add --public-url.",
            ));
        }
        let sign_in = public_url.clone().map(|url| SignIn::new(&operator, url, guardians));
        let sign_in = sign_in.transpose()?;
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
        // A full disk must not keep the guardian from the freeze button.
        let _announcement = Location { port, public_url }.announce(&operator).ok();
        Ok(Self { listener, auth: Arc::new(Auth::new(port, sign_in)), operator, _announcement })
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
            .route("/sign-in/{step}", post(auth::sign_in).with_state(self.auth.clone()))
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
