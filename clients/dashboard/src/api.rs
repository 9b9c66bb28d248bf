//! The calls that the page makes: `POST /api/NAME`, with JSON both ways.

use std::sync::Arc;

use axum::{
    Json,
    body::Bytes,
    extract::{Path, State},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use fuin_books::live::VaultCache;
use fuin_sdk::Pubkey;
use fuin_session::{Code, Error, Operator, Result, secrets};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{actions, granting, views, visit::Visit};

pub struct Api {
    session: Operator,
    cache: VaultCache,
}

#[derive(Deserialize)]
struct Body {
    vault: Option<String>,
    wallet: Option<String>,
    /// The page makes one for each action, and keeps it until it has heard the outcome.
    idempotency_key: Option<String>,
    #[serde(default)]
    args: Value,
}

impl Api {
    pub fn new(session: Operator) -> Self {
        Self { session, cache: VaultCache::default() }
    }

    fn call(&self, name: &str, body: &[u8]) -> Result<Value> {
        let Body { vault, wallet, idempotency_key, args } =
            serde_json::from_slice(body).map_err(Error::invalid)?;
        // Both must be addresses: core would also take the name of a key or of a file.
        let wallet = address(wallet.filter(|_| !self.session.capabilities().local_guardian))?;
        let guardian = self.session.with_guardian(wallet.map(|it| it.to_string()).as_deref())?;
        let session = guardian.with_vault(address(vault)?.map(|it| it.to_string()).as_deref());
        let session = session.with_idempotency_key(idempotency_key.as_deref());
        let visit = Visit { cache: &self.cache, guardian, session, wallet };
        match name {
            "overview" => visit.run(args, views::overview),
            "tree" => visit.run(args, views::tree),
            "inbox" => visit.run(args, views::inbox),
            "activity" => visit.run(args, views::activity),
            "csv" => visit.run(args, views::csv),
            "preview" => visit.run(args, granting::preview),
            "quick_start" => visit.run(args, granting::quick_start),
            "act" => visit.run(args, actions::act),
            "submit" => visit.run(args, actions::submit),
            _ => Err(Error::new(Code::NotFound, "There is no such call.")),
        }
    }
}

pub async fn answer(
    State(api): State<Arc<Api>>,
    Path(name): Path<String>,
    body: Bytes,
) -> Response {
    let call = move || {
        let given = String::from_utf8_lossy(&body);
        let outcome = secrets::refuse(&given).and_then(|()| api.call(&name, &body));
        outcome.map_err(|error| Error { message: secrets::redact(&error.message, &given), ..error })
    };
    match tokio::task::spawn_blocking(call).await {
        Ok(Ok(reply)) => Json(reply).into_response(),
        Ok(Err(error)) => refusal(StatusCode::UNPROCESSABLE_ENTITY, error),
        Err(panic) => refusal(StatusCode::INTERNAL_SERVER_ERROR, Error::internal(panic)),
    }
}

pub fn refusal(status: StatusCode, error: Error) -> Response {
    (status, Json(json!({ "error": error }))).into_response()
}

fn address(text: Option<String>) -> Result<Option<Pubkey>> {
    let parsed = text.map(|text| text.parse()).transpose();
    parsed
        .map_err(|_| Error::new(Code::InvalidAddress, "A vault and a wallet are named by address."))
}
