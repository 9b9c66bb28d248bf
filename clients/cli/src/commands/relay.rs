use std::{net::SocketAddr, sync::Arc};

use axum::{
    Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use fuin_core::{
    Error, Result,
    relay::{Relay, Settings},
};
use fuin_sdk::{Amount, Token};
use serde_json::json;
use tokio::{net::TcpListener, sync::Semaphore};

use crate::context::Context;

/// A transaction of 1,232 bytes in base64, with room for its proofs.
const MAX_BODY_BYTES: usize = 4096;
/// Each request costs calls to the cluster, so any beyond these are turned away at once.
const MAX_IN_FLIGHT: usize = 32;

#[derive(clap::Args)]
#[command(after_help = "Example:
  fuin key new fees
  fuin relay VAULT --key fees --quota 0.05SOL
Agents use it when FUIN_RELAYER_URL is set.")]
pub struct Args {
    /// The vaults whose agents it pays for
    #[arg(value_name = "VAULT", required = true)]
    vaults: Vec<String>,

    /// The key that pays the fees, by name or file
    #[arg(long)]
    key: String,

    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8410")]
    listen: SocketAddr,

    /// The most that one transaction may cost
    #[arg(long, value_name = "AMT", default_value = "0.0001SOL", value_parser = lamports)]
    max_fee: u64,

    /// The most that one vault's agents may cost in a UTC day
    #[arg(long, value_name = "AMT", default_value = "0.01SOL", value_parser = lamports)]
    quota: u64,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let settings = Settings {
            key: cx.session.key(&self.key)?,
            vaults: self.vaults.iter().map(|it| cx.session.address(it)).collect::<Result<_>>()?,
            max_fee_lamports: self.max_fee,
            quota_lamports: self.quota,
        };
        let relay = Arc::new(Relay::open(&cx.session, settings)?);
        let fee_payer = relay.terms().fee_payer;
        let routes = Router::new()
            .route("/", get(async |State((relay, _)): State<Shared>| Json(relay.terms())))
            .route("/sign", post(sign))
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .with_state((relay, Arc::new(Semaphore::new(MAX_IN_FLIGHT))));

        let failed = |cause| Error::new("Io", format!("Cannot serve on {}: {cause}", self.listen));
        tokio::runtime::Runtime::new().map_err(failed)?.block_on(async {
            let listener = TcpListener::bind(self.listen).await.map_err(failed)?;
            let url = format!("http://{}", listener.local_addr().map_err(failed)?);
            let text = format!("Paying fees from {fee_payer}. Give agents FUIN_RELAYER_URL={url}");
            cx.print_as(&json!({ "url": url, "fee_payer": fee_payer }), text)?;
            axum::serve(listener, routes).await.map_err(failed)
        })
    }
}

type Shared = (Arc<Relay>, Arc<Semaphore>);

async fn sign(State((relay, slots)): State<Shared>, body: Bytes) -> Response {
    let outcome = match slots.try_acquire_owned() {
        Ok(slot) => {
            let work = tokio::task::spawn_blocking(move || (relay.sign(&body), slot).0);
            work.await.unwrap_or_else(|cause| Err(Error::internal(cause)))
        }
        Err(_) => Err(Error::new("RelayBusy", "The relay is busy. Try again in a moment.")),
    };
    let error = match outcome {
        Ok(cosigned) => return Json(cosigned).into_response(),
        Err(error) => error,
    };
    let status = match error.code.as_str() {
        "InvalidTransaction" => StatusCode::BAD_REQUEST,
        "RelayBusy" | "RelayQuotaExceeded" => StatusCode::TOO_MANY_REQUESTS,
        "ChainUnavailable" | "Database" | "Internal" => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::FORBIDDEN,
    };
    (status, Json(json!({ "error": error }))).into_response()
}

fn lamports(text: &str) -> Result<u64, String> {
    match text.parse() {
        Ok(Amount::Token { number, asset }) if asset.eq_ignore_ascii_case("SOL") => {
            Token::SOL.whole(&number).map(|coins| coins.units).map_err(|error| error.to_string())
        }
        _ => Err("give an amount of SOL, such as 0.01SOL".into()),
    }
}
