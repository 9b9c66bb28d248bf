//! A POST to the MCP endpoint: read within the limits, handed to rmcp one message at a time, and
//! answered in a form that the client accepts.

use std::{
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json,
    body::{self, Body, HttpBody},
    http::{HeaderValue, StatusCode, header, request::Parts},
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use fuin_delivery::{Peer, Unwritten};
use futures::{
    StreamExt,
    future::{join_all, ready},
    stream::{self, BoxStream},
};
use rmcp::ErrorData;
use serde_json::Value;
use sse_stream::SseStream;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use super::{
    Host,
    accept::{Accept, EVENTS, JSON},
    refusal,
    routes::session_id,
};
use crate::{
    cancellation::{Cancellation, name_of},
    message::{self, Incoming, MAX_BYTES, MAX_PENDING_WEIGHT, Outline, Rejection},
    revision::NoStream,
    toolbox::Caller,
};

/// A user has at most 256 requests open. Listening for changes to the tool list is one.
const MIN_WEIGHT: usize = MAX_PENDING_WEIGHT / 256;
const TIME_TO_SEND_BODY: Duration = Duration::from_secs(60);
/// A session keeps its `initialize` parameters for as long as it lasts.
const MAX_INITIALIZE_WEIGHT: usize = 64 << 10;

/// A request's part of its user's memory, until it has both finished and been answered.
type Reservation = Arc<OwnedSemaphorePermit>;

/// A message from the server.
struct Outgoing {
    text: String,
    /// Present on a reply, and absent on progress or a question.
    unwritten: Option<Unwritten>,
}

pub(super) async fn answer(
    host: &Host,
    peer: Peer,
    user: &str,
    mut parts: Parts,
    body: Body,
) -> Response {
    let mut accept = Accept::take(&mut parts.headers);
    let (Incoming { is_batch, mut messages }, reservation) =
        match read(body, host.memory(user)).await {
            Ok(read) => read,
            Err(response) => return *response,
        };
    peer.notice_resets();
    parts.headers.remove(header::CONTENT_LENGTH);
    parts.extensions.insert::<Reservation>(reservation.clone());
    if accept == Accept::Json {
        parts.extensions.insert(NoStream);
    }

    let (mut response, outgoing) = if is_batch {
        // The request itself was counted as the first.
        for message in messages.iter_mut().skip(1) {
            if let (Ok(sent), Err(wait)) = (&*message, host.users.take(user.into(), Instant::now()))
            {
                let error = ErrorData::invalid_request(refusal::wait_for(wait), None);
                *message = Err(Rejection::new(sent, error));
            }
        }
        let members = messages.into_iter().map(|message| batch_member(host, &parts, message));
        (Response::default(), stream::select_all(join_all(members).await).boxed())
    } else {
        let message = match messages.swap_remove(0) {
            Ok(message) => message,
            Err(rejection) => return rejected(&rejection),
        };
        if let Err(error) = message::typed(&message) {
            return rejected(&Rejection::new(&message, error));
        }
        let (mut response, unwritten) = dispatch(host, parts, &message).await;
        if response.status() != StatusCode::OK {
            return response;
        }
        if message["method"] == "subscriptions/listen" {
            accept = Accept::Events;
        } else if accept == Accept::Either && !is_stream(&response) {
            accept = Accept::Json;
        }
        let outgoing = outgoing(&mut response, unwritten);
        (response, outgoing)
    };

    let hand_over = move |reply: Unwritten| {
        let reservation = reservation.clone();
        reply.fate().on_written(move || drop(reservation));
        peer.send(reply);
    };
    let (content_type, body) = if accept == Accept::Json || is_batch && accept == Accept::Either {
        let replies =
            outgoing.filter_map(|it| ready(it.unwritten.map(|unwritten| (it.text, unwritten))));
        let (replies, unwritten): (Vec<_>, Vec<_>) = replies.unzip().await;
        if replies.is_empty() {
            return StatusCode::ACCEPTED.into_response();
        }
        let text = if is_batch { format!("[{}]", replies.join(",")) } else { replies.concat() };
        response.headers_mut().insert(header::CONTENT_LENGTH, text.len().into());
        let whole = stream::once(async move {
            unwritten.into_iter().for_each(hand_over);
            Ok::<_, Infallible>(text)
        });
        (JSON, Body::from_stream(whole))
    } else {
        // Events carry no id, so a client whose stream breaks calls again instead of resuming.
        let events = outgoing.map(move |Outgoing { text, unwritten }| {
            unwritten.into_iter().for_each(&hand_over);
            Ok::<_, Infallible>(Event::default().data(text))
        });
        (EVENTS, Sse::new(events).keep_alive(KeepAlive::default()).into_response().into_body())
    };
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response.map(|_| body)
}

async fn read(
    body: Body,
    memory: Arc<Semaphore>,
) -> Result<(Incoming, Reservation), Box<Response>> {
    // Until the body has been read, it weighs the most that one of its length could.
    let length = body.size_hint().upper().map_or(MAX_BYTES, |length| length as usize);
    let most = message::max_weight(length).max(MIN_WEIGHT);
    let reserve = async |weight: usize| {
        let permit = memory.clone().acquire_many_owned(weight as u32).await;
        permit.map_err(|_| Box::new(StatusCode::SERVICE_UNAVAILABLE.into_response()))
    };
    let mut reserved = reserve(most).await?;

    let (mut text, mut outline) = (Vec::new(), Outline::default());
    let mut pieces = body.into_data_stream();
    let reading = async {
        while outline.bytes <= MAX_BYTES
            && let Some(Ok(piece)) = pieces.next().await
        {
            outline.extend(&piece);
            text.extend_from_slice(&piece);
        }
    };
    timeout(TIME_TO_SEND_BODY, reading)
        .await
        .map_err(|_| StatusCode::REQUEST_TIMEOUT.into_response())?;

    let incoming = message::parse(&text, &outline).map_err(|rejection| rejected(&rejection))?;
    let weight = message::weight(&outline);
    if weight > MAX_INITIALIZE_WEIGHT
        && let Some(hello) = incoming.messages.iter().flatten().find(|it| is_initialize(it))
    {
        let excess = "is too large for an initialize request".into();
        return Err(rejected(&Rejection::too_large(hello, excess)).into());
    }
    let places = MIN_WEIGHT * incoming.messages.len();
    if places > most {
        // Two batches that each held a part while waiting for the rest could wait for ever.
        drop(reserved);
        reserved = reserve(places).await?;
    }
    drop(reserved.split(most.saturating_sub(weight.max(places))));
    Ok((incoming, Arc::new(reserved)))
}

async fn dispatch(host: &Host, mut parts: Parts, message: &Value) -> (Response, Unwritten) {
    let is_stateless =
        message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"].is_string();
    if is_initialize(message) && !is_stateless {
        // The body alone negotiates the revision. Some clients also send their newest as a header.
        parts.headers.remove("mcp-protocol-version");
    }
    let pending = follow(host, &parts, message);
    parts.extensions.insert(pending.fate());
    let request = axum::http::Request::from_parts(parts, Body::from(message.to_string()));
    (host.transport.handle(request).await.into_response(), pending)
}

/// Lets a cancellation find the reply to a request, even after that has been written.
fn follow(host: &Host, parts: &Parts, message: &Value) -> Unwritten {
    let reply = Unwritten::default();
    let Some(caller) = parts.extensions.get::<Caller>() else { return reply };
    let (lane, session) = (host.shared.lane(caller), session_id(&parts.headers));
    if message["method"] == "tools/call" {
        lane.replies.add((&session, name_of(message)), reply.fate());
    } else if let Some(cancellation) = Cancellation::of(message)
        && let Some(fate) = lane.replies.find((&session, cancellation.request))
    {
        cancellation.apply(&fate);
    }
    reply
}

/// One member's failure is its own reply, since the others may have run.
async fn batch_member(
    host: &Host,
    parts: &Parts,
    message: Result<Value, Rejection>,
) -> BoxStream<'static, Outgoing> {
    let rejection = match message {
        Err(rejection) => rejection,
        Ok(message) if is_initialize(&message) => {
            let error = ErrorData::invalid_request("initialize cannot be part of a batch.", None);
            Rejection::new(&message, error)
        }
        Ok(message) => {
            let (mut response, unwritten) = dispatch(host, parts.clone(), &message).await;
            if response.status() == StatusCode::OK {
                return outgoing(&mut response, unwritten);
            }
            let cause = text_of(response.into_body()).await;
            Rejection::new(&message, ErrorData::invalid_request(cause, None))
        }
    };
    let reply =
        Outgoing { text: rejection.reply().to_string(), unwritten: Some(Unwritten::default()) };
    stream::iter(rejection.wants_reply.then_some(reply)).boxed()
}

/// The messages in rmcp's response to one request.
fn outgoing(response: &mut Response, unwritten: Unwritten) -> BoxStream<'static, Outgoing> {
    let body = std::mem::take(response.body_mut());
    let texts = if is_stream(response) {
        let data =
            SseStream::new(body).filter_map(|event| ready(event.ok().and_then(|it| it.data)));
        data.boxed()
    } else {
        stream::once(text_of(body)).boxed()
    };
    let texts = texts.filter(|text| ready(!text.is_empty()));
    // It ends with the reply, so that the two leave in one write and no client stops in between.
    let messages = stream::unfold(Some((texts, unwritten)), |open| async {
        let (mut texts, unwritten) = open?;
        let text = texts.next().await?;
        Some(match Outline::of(text.as_bytes()).envelope().get("method") {
            None => (Outgoing { text, unwritten: Some(unwritten) }, None),
            Some(_) => (Outgoing { text, unwritten: None }, Some((texts, unwritten))),
        })
    });
    messages.boxed()
}

async fn text_of(body: Body) -> String {
    String::from_utf8_lossy(&body::to_bytes(body, usize::MAX).await.unwrap_or_default()).into()
}

fn is_stream(response: &Response) -> bool {
    response.headers().get(header::CONTENT_TYPE).is_some_and(|name| name == EVENTS)
}

fn is_initialize(message: &Value) -> bool {
    message["method"] == "initialize"
}

fn rejected(rejection: &Rejection) -> Response {
    let status = match rejection.is_too_large {
        true => StatusCode::PAYLOAD_TOO_LARGE,
        false => StatusCode::BAD_REQUEST,
    };
    (status, Json(rejection.reply())).into_response()
}
