//! The calls that the page makes: `POST /api/NAME`, with JSON both ways.

use std::sync::Arc;

use axum::{
    Extension, Json,
    body::Bytes,
    extract::{Path, State},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use fuin_books::live::VaultCache;
use fuin_sdk::Pubkey;
use fuin_session::{Code, Error, Operator, Result, secrets};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    actions,
    auth::{Caller, SIGN_IN},
    contacts,
    fields::{self, Problem},
    funds, granting, names, views,
    visit::Visit,
};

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

    fn call(&self, caller: Caller, name: &str, body: &[u8]) -> Result<Value, Problem> {
        let Body { vault, wallet, idempotency_key, mut args } =
            serde_json::from_slice(body).map_err(Error::invalid)?;
        // Both must be addresses: core would also take the name of a key or of a file.
        let wallet = match (caller, address(wallet)?) {
            (Caller::SignedIn(own), Some(other)) if other != own => {
                return Err(Error::new(Code::Unauthorized, SIGN_IN).into());
            }
            (Caller::SignedIn(own), _) => Some(own),
            (Caller::Local, wallet) => wallet,
        };
        let wallet = wallet.filter(|_| !self.session.capabilities().local_guardian);
        let guardian = self.session.with_guardian(wallet.map(|it| it.to_string()).as_deref())?;
        let mut vault = address(vault)?;
        if let (Caller::SignedIn(_), Some(wallet), Some(named)) = (caller, wallet, vault) {
            let state =
                self.session.client()?.vault(named).map(|it| [it.state.guardian, it.state.freezer]);
            match state {
                Ok(keys) if keys.contains(&wallet) => {}
                // The page then selects one of the wallet's own.
                Ok(_) | Err(fuin_sdk::Error::NotFound(_)) if name == "overview" => vault = None,
                Ok(_) => {
                    return Err(Error::new(Code::NotGuardian, "That is not your vault.").into());
                }
                Err(cause) => return Err(Error::from(cause).into()),
            }
        }
        names::check(&guardian, name, &args)?;
        let session = guardian.with_vault(vault.map(|it| it.to_string()).as_deref());
        let session = session.with_idempotency_key(idempotency_key.as_deref());
        let visit = Visit { cache: &self.cache, guardian, session, wallet, caller };
        if matches!(name, "act" | "preview" | "preview_update") {
            fields::read(&visit, &mut args)?;
        }
        Ok(match name {
            "overview" => visit.run(args, views::overview),
            "tree" => visit.run(args, views::tree),
            "agent" => visit.run(args, views::agent),
            "lists" => visit.run(args, views::lists),
            "statement" => visit.run(args, views::statement),
            "statement_csv" => visit.run(args, views::statement_csv),
            "contacts" => visit.run(args, contacts::list),
            "add_contact" => visit.run(args, contacts::add),
            "remove_contact" => visit.run(args, contacts::remove),
            "funds" => visit.run(args, funds::most),
            "terms" => visit.run(args, granting::terms),
            "preview_update" => visit.run(args, granting::preview_update),
            "preview_rotation" => visit.run(args, granting::preview_rotation),
            "inbox" => visit.run(args, views::inbox),
            "activity" => visit.run(args, views::activity),
            "csv" => visit.run(args, views::csv),
            "preview" => visit.run(args, granting::preview),
            "quick_start" => visit.run(args, granting::quick_start),
            "act" => visit.run(args, actions::act),
            "submit" => visit.run(args, actions::submit),
            _ => Err(Error::new(Code::NotFound, "There is no such call.")),
        }?)
    }
}

pub async fn answer(
    State(api): State<Arc<Api>>,
    Extension(caller): Extension<Caller>,
    Path(name): Path<String>,
    body: Bytes,
) -> Response {
    respond(move || {
        let given = String::from_utf8_lossy(&body);
        secrets::refuse(&given)?;
        api.call(caller, &name, &body).map_err(|mut problem| {
            problem.error.message = secrets::redact(&problem.error.message, &given);
            problem
        })
    })
    .await
}

/// Runs a call that blocks.
pub async fn respond(call: impl FnOnce() -> Result<Value, Problem> + Send + 'static) -> Response {
    match tokio::task::spawn_blocking(call).await {
        Ok(Ok(reply)) => Json(reply).into_response(),
        Ok(Err(problem)) => (StatusCode::UNPROCESSABLE_ENTITY, Json(problem)).into_response(),
        Err(panic) => refusal(StatusCode::INTERNAL_SERVER_ERROR, Error::internal(panic)),
    }
}

pub fn refusal(status: StatusCode, error: Error) -> Response {
    (status, Json(Problem::from(error))).into_response()
}

fn address(text: Option<String>) -> Result<Option<Pubkey>> {
    let parsed = text.map(|text| text.parse()).transpose();
    parsed
        .map_err(|_| Error::new(Code::InvalidAddress, "A vault and a wallet are named by address."))
}
