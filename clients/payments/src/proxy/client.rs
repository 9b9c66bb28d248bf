//! The client's end of an answer.
//!
//! The end of an answer is held back until its delivery is on record, and then leaves in one write.
//! So a client that has all of it is never taken for one that gave up, nor the reverse. A live
//! stream cannot be held back, and its clients stop reading where they like.

use std::{io, mem};

use axum::{
    body::{Body, Bytes},
    http::Method,
    response::Response,
};
use fuin_delivery::{Peer, Unwritten};
use fuin_session::{Code, Error, Result};
use futures::stream;
use tokio::sync::{mpsc, oneshot};

use super::relay::REFUSED;
use crate::answer::{Head, Sink};

/// Marks the answer to an earlier request, for which nothing was paid now. A seller cannot send it.
const DUPLICATE: &str = "fuin-duplicate";

pub struct Client {
    peer: Peer,
    wants_body: bool,
    is_duplicate: bool,
    is_free: bool,
    respond: Option<oneshot::Sender<Response>>,
    /// The response, until there is something of its body to go with it.
    head: Option<Response>,
    body: Option<mpsc::Sender<Piece>>,
    /// After how many more bytes the body may have ended. `None` for a live stream.
    left: Option<u64>,
    held: Bytes,
}

enum Piece {
    More(Bytes),
    Last(Bytes, Unwritten),
    Broken(Error),
}

impl Client {
    pub fn new(peer: Peer, method: &Method) -> (Self, oneshot::Receiver<Response>) {
        let (respond, response) = oneshot::channel();
        let client = Self {
            peer,
            wants_body: method != Method::HEAD,
            is_duplicate: false,
            is_free: false,
            respond: Some(respond),
            head: None,
            body: None,
            left: None,
            held: Bytes::new(),
        };
        (client, response)
    }

    /// Sends what was held back. If the client has gone, `reply` is lost.
    pub fn end(mut self, reply: Unwritten) {
        if self.wants_body && self.left.is_some() {
            let last = Piece::Last(mem::take(&mut self.held), reply);
            drop(self.send(last));
        } else if self.send_head().is_ok() {
            reply.written();
        }
    }

    pub fn fail(self, error: Error, refusal: Response, reply: Unwritten) {
        match (self.respond, self.body) {
            (Some(respond), _) => drop(respond.send(refusal).is_ok().then(|| reply.written())),
            // Breaking the connection is how HTTP says that a body is not whole.
            (_, Some(body)) => drop(body.blocking_send(Piece::Broken(error))),
            _ => {}
        }
    }

    fn send(&mut self, piece: Piece) -> Result<()> {
        self.body.as_ref().ok_or_else(gone)?.blocking_send(piece).map_err(|_| gone())?;
        self.send_head()
    }

    fn send_head(&mut self) -> Result<()> {
        let Some(head) = self.head.take() else { return Ok(()) };
        self.respond.take().ok_or_else(gone)?.send(head).map_err(|_| gone())
    }
}

impl Sink for Client {
    fn mark_duplicate(&mut self) {
        self.is_duplicate = true;
    }

    fn mark_free(&mut self) {
        self.is_free = true;
    }

    fn begin(&mut self, head: &Head) -> Result<bool> {
        let (sender, pieces) = mpsc::channel(4);
        let dropped = ["content-length", REFUSED, DUPLICATE];
        let response = (head.headers.iter())
            .map(|(name, value)| (name.as_str(), value.as_str()))
            .filter(|(name, _)| !dropped.contains(name))
            .chain(self.is_duplicate.then_some((DUPLICATE, "true")))
            .fold(Response::builder().status(head.status), |it, (name, value)| {
                it.header(name, value)
            })
            .body(body(pieces, self.peer.clone()))
            .map_err(Error::internal)?;
        // A free answer has no delivery to wait for.
        let left = least_length(head).filter(|_| !self.is_free);
        (self.head, self.body, self.left) = (Some(response), Some(sender), left);
        self.wants_body &= !matches!(head.status, 204 | 304);
        if self.wants_body && self.left.is_none() {
            self.send_head()?;
        }
        Ok(true)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if !self.wants_body {
            return Ok(());
        }
        self.left = self.left.map(|left| left.saturating_sub(bytes.len() as u64));
        let mut piece = Bytes::copy_from_slice(bytes);
        if self.left == Some(0) {
            piece = mem::replace(&mut self.held, piece);
        }
        if piece.is_empty() { Ok(()) } else { self.send(Piece::More(piece)) }
    }

    fn finish(&mut self) -> Result<()> {
        let has_left = self.respond.as_ref().is_some_and(oneshot::Sender::is_closed);
        if has_left { Err(gone()) } else { Ok(()) }
    }
}

/// JSON is of use only whole, so it is no live stream even when its length is not given.
fn least_length(head: &Head) -> Option<u64> {
    let stated = head.headers.iter().find(|(name, _)| name == "content-length");
    let media_type = head.media_type();
    let is_json = media_type == "application/json" || media_type.ends_with("+json");
    stated.and_then(|(_, length)| length.parse().ok()).or(is_json.then_some(0))
}

fn body(pieces: mpsc::Receiver<Piece>, peer: Peer) -> Body {
    Body::from_stream(stream::unfold(Some((pieces, peer)), |open| async {
        let (mut pieces, peer) = open?;
        Some(match pieces.recv().await? {
            Piece::More(bytes) => (Ok(bytes), Some((pieces, peer))),
            Piece::Last(bytes, reply) => {
                peer.send(reply);
                (Ok(bytes), None)
            }
            Piece::Broken(error) => (Err(io::Error::other(error)), None),
        })
    }))
}

fn gone() -> Error {
    Error::new(Code::Io, "The client has gone.")
}
