//! One request: paid for on a blocking thread, which streams the answer back.

use std::sync::Arc;

use axum::{
    Json,
    body::{Body, to_bytes},
    extract::{ConnectInfo, Request, State},
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
use fuin_delivery::{Fate, Peer, Unwritten};
use fuin_session::{Acting, Code, Error, Result};
use fuin_x402::MAX_REQUEST_BYTES;
use futures::StreamExt;
use serde_json::json;

use super::{
    Shared,
    client::Client,
    route::{NAME, UNREAD, asks_to_pay_again},
    running::Place,
};
use crate::{fetch::Order, purchase::Purchase, recovery::in_passing, settings::RAISE_MAX};

/// Marks a refusal of Fuin's own. A seller cannot send it.
pub const REFUSED: &str = "fuin-error";

pub async fn answer(
    State(settings): State<Arc<Shared>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
) -> Response {
    let (parts, body) = request.into_parts();
    let Some(target) = settings.admit(&parts).map(str::to_owned) else {
        let message = "Put the proxy's token first in the path, or send it as a bearer token.";
        return refusal(StatusCode::UNAUTHORIZED, &Error::new(Code::Unauthorized, message));
    };
    if let Some(name) = parts.headers.get(UNREAD) {
        settings.replies.find(name).iter().for_each(Fate::lose);
        return StatusCode::NO_CONTENT.into_response();
    }
    let reply = Unwritten::default();
    if let Some(name) = parts.headers.get(NAME) {
        settings.replies.add(name, reply.fate());
    }
    let Ok(body) = to_bytes(body, MAX_REQUEST_BYTES).await else {
        let message = "The request's body is over 32 MiB, or was cut short.";
        return refusal(StatusCode::PAYLOAD_TOO_LARGE, &Error::new(Code::InvalidRequest, message));
    };
    peer.notice_resets();
    settings.records.settled().await;
    // The server drops this future, and later the body, when the connection closes.
    let waiting = Arc::new(());
    let presence = Arc::downgrade(&waiting);
    let (mut client, response) = Client::new(peer, &parts.method);
    tokio::task::spawn_blocking(move || {
        settings.hold_ledger();
        let place = settings.running.place(reply.fate(), presence);
        match pass_on(&settings, &parts, &target, &body, &mut client, &place) {
            Ok(()) => client.end(reply),
            Err(error) => client.fail(error.clone(), refusal(status_of(&error), &error), reply),
        }
    });
    let Ok(response) = response.await else {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    };
    // A client may retry on an error's status alone, with the connection still open.
    if response.status().as_u16() >= 400 {
        return response;
    }
    let keep_present = move |piece| {
        let _held = &waiting;
        piece
    };
    response.map(|body| Body::from_stream(body.into_data_stream().map(keep_present)))
}

fn pass_on(
    settings: &Shared,
    parts: &Parts,
    target: &str,
    body: &[u8],
    client: &mut Client,
    place: &Place,
) -> Result<()> {
    let (request, identity) = settings.request(parts, target, body)?;
    let key = parts.headers.get("idempotency-key").and_then(|key| key.to_str().ok());
    let (intent, idempotency_key) = (settings.intent.clone(), key.map(str::to_owned));
    let acting = &Acting { intent, idempotency_key, sub_agent: None };
    if key.is_none() {
        place.enter(&identity);
        // The call that it waited for may have just lost its reply.
        settings.records.finish();
    }
    // So a keyless request resumes only a call that has ended with no answer delivered.
    let (session, delivery) = settings.session.again().with_delivery();
    if asks_to_pay_again(&parts.headers)? {
        Purchase::abandon(&session, identity.clone(), acting)?;
    }
    let order = Order { request, identity, acting, max: settings.max, fail_on_http_error: false };
    let placed = order.place(&session, Some(client));
    let placed = placed.map(drop).map_err(|error| with_way_on(error, key.is_some()));
    if placed.is_err() && !delivery.ends_in_error() {
        return placed;
    }
    if place.reply.is_lost() {
        in_passing(delivery.retract());
    } else if !delivery.is_empty() {
        settings.records.retract_if_lost(&place.reply, delivery.clone());
        // The answer's end is still held back, so the client's next request finds this recorded.
        in_passing(delivery.confirm());
    }
    placed
}

/// Says how to go on in the proxy's own terms: its flag, or the header that starts a new purchase.
fn with_way_on(mut error: Error, has_key: bool) -> Error {
    if error.code == Code::PriceAboveMax {
        error.message = error.message.replace(RAISE_MAX, "start the proxy with a higher --max");
    }
    let binding = [Code::AlreadyPaid, Code::PaidButNotServed, Code::TermsChanged];
    if error.signature.is_some() || binding.contains(&error.code) {
        error.message += " A key goes in the `Idempotency-Key` header.";
        if !has_key {
            error.message += " To pay anew with no key, send the header `Fuin-Again: true` once.";
        }
    }
    error
}

/// Clients retry a 5xx by themselves, which is safe, and give up on a 4xx.
fn status_of(error: &Error) -> StatusCode {
    match error.code {
        Code::InvalidRequest | Code::InvalidArgument => StatusCode::BAD_REQUEST,
        Code::AddressRefused => StatusCode::FORBIDDEN,
        Code::IdempotencyKeyReused => StatusCode::UNPROCESSABLE_ENTITY,
        Code::RequestFailed
        | Code::ResponseTooLarge
        | Code::RedirectRefused
        | Code::ChainUnavailable
        | Code::OutcomeUnknown
        | Code::SettlementPending => StatusCode::BAD_GATEWAY,
        Code::Io | Code::Database | Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        _ => StatusCode::PAYMENT_REQUIRED,
    }
}

/// In the shape from which OpenAI's clients read a message.
fn refusal(status: StatusCode, error: &Error) -> Response {
    (status, [(REFUSED, error.code.as_str())], Json(json!({"error": error}))).into_response()
}
