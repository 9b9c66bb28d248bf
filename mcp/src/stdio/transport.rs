//! JSON-RPC in lines. Unlike rmcp's own transport, it answers what does not parse, stops reading
//! from a client that has stopped reading, and reports when a reply has been written.

use std::{
    collections::{HashMap, VecDeque},
    io, mem,
    sync::Arc,
};

use fuin_delivery::{Recent, Unwritten};
use rmcp::{
    ErrorData, RoleServer,
    model::{
        ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
    },
    transport::Transport,
};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

use super::output::{Output, Reply};
use crate::{
    cancellation::Cancellation,
    message::{self, Incoming, MAX_BYTES, MAX_PENDING_WEIGHT, Outline, Rejection},
};

/// A short request can have a long reply, so only 64 are handled at once.
const MIN_WEIGHT: usize = MAX_PENDING_WEIGHT / 64;

pub(super) struct Lines<Input> {
    input: BufReader<Input>,
    output: Output,
    /// The line so far. It is kept here because a `receive` may be dropped at any await.
    line: Vec<u8>,
    outline: Outline,
    received: VecDeque<ClientJsonRpcMessage>,
    unanswered: HashMap<RequestId, (Arc<Reply>, Unwritten)>,
    recent: Recent,
    has_sent_request: bool,
}

impl<Input: AsyncRead + Unpin> Lines<Input> {
    pub fn new(input: Input, output: Output) -> Self {
        Self {
            input: BufReader::with_capacity(64 << 10, input),
            output,
            line: Vec::new(),
            outline: Outline::default(),
            received: VecDeque::new(),
            unanswered: HashMap::new(),
            recent: Recent::default(),
            has_sent_request: false,
        }
    }

    /// Keeps at most [`MAX_BYTES`] of the line. The outline covers all of it.
    async fn read_line(&mut self) -> Option<(Vec<u8>, Outline)> {
        loop {
            let available = self.input.fill_buf().await.ok()?;
            if available.is_empty() && self.line.is_empty() {
                return None;
            }
            let end = available.iter().position(|&byte| byte == b'\n');
            let piece = &available[..end.unwrap_or(available.len())];
            self.outline.extend(piece);
            if self.outline.bytes <= MAX_BYTES {
                self.line.extend(piece);
            }
            let (taken, is_last) = (end.map_or(piece.len(), |end| end + 1), available.is_empty());
            self.input.consume(taken);
            if end.is_some() || is_last {
                return Some((mem::take(&mut self.line), mem::take(&mut self.outline)));
            }
        }
    }

    fn accept_line(&mut self, line: &[u8], outline: &Outline) {
        let Incoming { is_batch, messages } =
            message::parse(line, outline).unwrap_or_else(|rejection| Incoming {
                is_batch: false,
                messages: vec![Err(*rejection)],
            });
        let weight = message::weight(outline).max(MIN_WEIGHT * messages.len());
        let reply = Arc::new(self.output.start_reply(is_batch, weight));
        for message in messages {
            let rejection = match message {
                Ok(message) => {
                    self.accept(&message, &reply).err().map(|error| Rejection::new(&message, error))
                }
                Err(rejection) => Some(rejection),
            };
            if let Some(rejection) = rejection.filter(|rejection| rejection.wants_reply) {
                reply.add(rejection.reply().to_string(), None);
            }
        }
    }

    fn accept(&mut self, json: &Value, reply: &Arc<Reply>) -> Result<(), ErrorData> {
        let mut message = message::typed(json)?;
        self.output.unread.client_spoke();
        if let Some(cancellation) = Cancellation::of(json)
            && let Some(fate) = self.recent.find(cancellation.request)
        {
            if self.output.unread.holds(&fate) { fate.lose() } else { cancellation.apply(&fate) }
        }
        match &message {
            JsonRpcMessage::Request(request) if self.unanswered.contains_key(&request.id) => {
                let cause = "A request with this id is still running.";
                return Err(ErrorData::invalid_request(cause, None));
            }
            JsonRpcMessage::Request(request) => {
                let unwritten = Unwritten::default();
                let fate = unwritten.fate();
                self.recent.add(&json["id"], fate.clone());
                self.unanswered.insert(request.id.clone(), (reply.clone(), unwritten));
                message.insert_extension(fate);
            }
            JsonRpcMessage::Notification(notice) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notice.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.unanswered.remove(id);
                }
            }
            // rmcp ends a connection that opens with a response.
            _ if !self.has_sent_request => return Ok(()),
            _ => {}
        }
        self.received.push_back(message);
        Ok(())
    }

    fn write(&mut self, message: &ServerJsonRpcMessage) -> io::Result<()> {
        self.has_sent_request |= matches!(message, JsonRpcMessage::Request(_));
        let id = match message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let Some(id) = id else { return self.output.send(message) };
        if let Some((reply, unwritten)) = self.unanswered.remove(id) {
            reply.add(serde_json::to_string(message)?, Some(unwritten));
        }
        Ok(())
    }
}

impl<Input: AsyncRead + Unpin + Send> Transport<RoleServer> for Lines<Input> {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(self.write(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while self.received.is_empty() {
            self.output.has_room().await;
            let (line, outline) = self.read_line().await?;
            if !line.trim_ascii().is_empty() || outline.bytes > MAX_BYTES {
                self.accept_line(&line, &outline);
            }
        }
        self.received.pop_front()
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    use fuin_delivery::Fate;
    use futures::FutureExt;
    use rmcp::model::{EmptyResult, GetExtensions, ServerResult};
    use tokio::io::duplex;

    use super::*;

    const PING: &str = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\n";
    const CANCEL: &str =
        r#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}"#;

    /// Answers the request that `input` starts with, after reading all of `input`.
    async fn is_delivered(input: &str, stdout_is_open: bool) -> bool {
        let (stdout, client) = duplex(1024);
        let _client = stdout_is_open.then_some(client);
        let (output, writing) = Output::to(stdout);
        let mut lines = Lines::new(input.as_bytes(), output);
        let Some(JsonRpcMessage::Request(ping)) = lines.receive().await else { panic!() };
        while lines.receive().await.is_some() {}

        let delivered = Arc::new(AtomicBool::new(false));
        let (flag, fate) = (delivered.clone(), ping.request.extensions().get::<Fate>().unwrap());
        fate.on_written(move || flag.store(true, SeqCst));
        let pong = JsonRpcMessage::response(ServerResult::EmptyResult(EmptyResult {}), ping.id);
        lines.send(pong).await.unwrap();
        assert!(!delivered.load(SeqCst), "the reply is only queued so far");
        drop(lines);
        assert_eq!(writing.await.is_ok(), stdout_is_open);
        delivered.load(SeqCst)
    }

    #[tokio::test]
    async fn only_a_written_reply_is_delivered() {
        assert!(is_delivered(PING, true).await);
        assert!(!is_delivered(PING, false).await);
        assert!(!is_delivered(&format!("{PING}{CANCEL}"), true).await);
    }

    #[test]
    fn reading_stops_at_too_many_unanswered_requests_or_unread_bytes() {
        let pings: String = (0..100).map(|id| PING.replace('1', &id.to_string())).collect();
        let taken = |unread: usize| {
            let (output, _writing) = Output::to(tokio::io::sink());
            output.send(&" ".repeat(unread)).unwrap();
            let mut lines = Lines::new(pings.as_bytes(), output);
            std::iter::from_fn(|| lines.receive().now_or_never().flatten()).count()
        };
        assert_eq!((taken(0), taken(16 << 20)), (64, 0));
    }
}
