//! One request: paid for on a blocking thread, which streams the answer back.

use std::{io, sync::Arc};

use axum::{
    Json,
    body::{Body, Bytes, to_bytes},
    extract::Request,
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
use fuin_session::{Acting, Code, Error, Result};
use fuin_x402::MAX_REQUEST_BYTES;
use serde_json::json;
use tokio::sync::{mpsc, oneshot};

use super::{Shared, route::asks_to_pay_again};
use crate::{
    answer::{Head, Sink},
    fetch::Order,
    purchase::Purchase,
    recovery::in_passing,
};

/// Marks a refusal of Fuin's own. A seller cannot send it.
const REFUSED: &str = "fuin-error";
/// Marks the answer to an earlier request, for which nothing was paid now. Nor can a seller send this.
const DUPLICATE: &str = "fuin-duplicate";

/// The client's end of an answer.
struct Client {
    head: Option<oneshot::Sender<Response>>,
    body: Option<mpsc::Sender<io::Result<Bytes>>>,
    is_duplicate: bool,
}

pub async fn answer(settings: Arc<Shared>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let Some(target) = settings.admit(&parts).map(str::to_owned) else {
        let message = "Put the proxy's token first in the path, or send it as a bearer token.";
        return refusal(StatusCode::UNAUTHORIZED, &Error::new(Code::Unauthorized, message));
    };
    let Ok(body) = to_bytes(body, MAX_REQUEST_BYTES).await else {
        let message = "The request's body is over 32 MiB, or was cut short.";
        return refusal(StatusCode::PAYLOAD_TOO_LARGE, &Error::new(Code::InvalidRequest, message));
    };
    let (head, response) = oneshot::channel();
    tokio::task::spawn_blocking(move || {
        settings.hold_ledger();
        let mut client = Client { head: Some(head), body: None, is_duplicate: false };
        if let Err(error) = pass_on(&settings, &parts, &target, &body, &mut client) {
            client.fail(&error);
        }
    });
    response.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

fn pass_on(
    settings: &Shared,
    parts: &Parts,
    target: &str,
    body: &[u8],
    client: &mut Client,
) -> Result<()> {
    let (request, identity) = settings.request(parts, target, body)?;
    let key = parts.headers.get("idempotency-key").and_then(|key| key.to_str().ok());
    let (intent, idempotency_key) = (settings.intent.clone(), key.map(str::to_owned));
    let acting = &Acting { intent, idempotency_key, sub_agent: None };
    let (session, delivery) = settings.session.with_delivery();
    if asks_to_pay_again(&parts.headers)? {
        Purchase::abandon(&session, identity.clone(), acting)?;
    }
    let order = Order { request, identity, acting, max: settings.max, fail_on_http_error: false };
    order.place(&session, Some(client)).map_err(|error| with_way_on(error, key.is_some()))?;
    // The body ends when `client` is dropped, so the client's next request finds this recorded.
    in_passing(delivery.confirm());
    Ok(())
}

/// Says which header starts a new purchase, since a repeat of the call is bound to its payment.
fn with_way_on(mut error: Error, has_key: bool) -> Error {
    let binding = [Code::AlreadyPaid, Code::PaidButNotServed, Code::TermsChanged];
    if error.signature.is_some() || binding.contains(&error.code) {
        error.message += " A key goes in the `Idempotency-Key` header.";
        if !has_key {
            error.message += " To pay anew with no key, send the header `Fuin-Again: true` once.";
        }
    }
    error
}

impl Client {
    fn fail(self, error: &Error) {
        match (self.head, self.body) {
            (Some(head), _) => drop(head.send(refusal(status_of(error), error))),
            // Breaking the connection is how HTTP says that a body is not whole.
            (_, Some(body)) => drop(body.blocking_send(Err(io::Error::other(error.clone())))),
            _ => {}
        }
    }
}

impl Sink for Client {
    fn mark_duplicate(&mut self) {
        self.is_duplicate = true;
    }

    fn begin(&mut self, head: &Head) -> Result<bool> {
        let (sender, mut chunks) = mpsc::channel(4);
        // With no length, the client cannot take the body for ended before it is known to be delivered.
        let dropped = ["content-length", REFUSED, DUPLICATE];
        let response = (head.headers.iter())
            .map(|(name, value)| (name.as_str(), value.as_str()))
            .filter(|(name, _)| !dropped.contains(name))
            .chain(self.is_duplicate.then_some((DUPLICATE, "true")))
            .fold(Response::builder().status(head.status), |it, (name, value)| {
                it.header(name, value)
            })
            .body(Body::from_stream(futures::stream::poll_fn(move |cx| chunks.poll_recv(cx))))
            .map_err(Error::internal)?;
        self.body = Some(sender);
        let sent = self.head.take().and_then(|head| head.send(response).ok());
        sent.map(|()| true).ok_or_else(gone)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let body = self.body.as_ref().ok_or_else(gone)?;
        body.blocking_send(Ok(Bytes::copy_from_slice(bytes))).map_err(|_| gone())
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

fn gone() -> Error {
    Error::new(Code::Io, "The client has gone.")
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
