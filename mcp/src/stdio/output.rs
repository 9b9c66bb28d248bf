//! Writing to stdout, and counting what a client has asked for and not yet read.

use std::{
    io,
    sync::{Mutex, PoisonError},
};

use fuin_delivery::Unwritten;
use serde::Serialize;
use tokio::{
    io::{AsyncWrite, AsyncWriteExt},
    sync::{mpsc, watch},
};

use super::unread::Unread;
use crate::message::MAX_PENDING_WEIGHT;

const MAX_UNWRITTEN_BYTES: usize = 16 << 20;

#[derive(Default)]
struct Load {
    unanswered_weight: usize,
    unwritten_bytes: usize,
}

struct Line {
    text: Vec<u8>,
    replies: Vec<Unwritten>,
}

/// The queue of lines for stdout.
#[derive(Clone)]
pub(super) struct Output {
    lines: mpsc::UnboundedSender<Line>,
    load: watch::Sender<Load>,
    pub unread: Unread,
}

impl Output {
    /// The future writes the lines, until every `Output` is dropped or a write fails.
    pub fn to(mut stdout: impl AsyncWrite + Unpin) -> (Self, impl Future<Output = io::Result<()>>) {
        let (lines, mut queue) = mpsc::unbounded_channel::<Line>();
        let load = watch::Sender::<Load>::default();
        let unread = Unread::default();
        let output = Self { lines, load: load.clone(), unread: unread.clone() };
        let writing = async move {
            while let Some(Line { text, replies }) = queue.recv().await {
                unread.forget_read();
                replies.iter().for_each(Unwritten::leave);
                stdout.write_all(&text).await?;
                stdout.flush().await?;
                unread.wrote(text.len(), replies.into_iter().map(Unwritten::written));
                load.send_modify(|load| load.unwritten_bytes -= text.len());
            }
            Ok(())
        };
        (output, writing)
    }

    /// Waits while the client is too far ahead. Its further requests stay in the pipe meanwhile.
    pub async fn has_room(&self) {
        let has_room = |load: &Load| {
            load.unanswered_weight < MAX_PENDING_WEIGHT
                && load.unwritten_bytes < MAX_UNWRITTEN_BYTES
        };
        // This fails only without a sender, and `self` is one.
        let _ = self.load.subscribe().wait_for(has_room).await;
    }

    pub fn send(&self, message: &impl Serialize) -> io::Result<()> {
        self.send_line(serde_json::to_vec(message)?, Vec::new());
        Ok(())
    }

    pub fn start_reply(&self, is_batch: bool, weight: usize) -> Reply {
        self.load.send_modify(|load| load.unanswered_weight += weight);
        Reply { output: self.clone(), is_batch, weight, parts: Mutex::default() }
    }

    fn send_line(&self, mut text: Vec<u8>, replies: Vec<Unwritten>) {
        text.push(b'\n');
        self.load.send_modify(|load| load.unwritten_bytes += text.len());
        // This fails only after a write has, which stops the server.
        let _ = self.lines.send(Line { text, replies });
    }
}

/// The answer to one line of input. It is sent when dropped, which for a batch is when its last
/// request has been answered or cancelled.
pub(super) struct Reply {
    output: Output,
    is_batch: bool,
    weight: usize,
    parts: Mutex<(Vec<String>, Vec<Unwritten>)>,
}

impl Reply {
    pub fn add(&self, message: String, reply: Option<Unwritten>) {
        let mut parts = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        parts.0.push(message);
        parts.1.extend(reply);
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        let (messages, replies) =
            std::mem::take(self.parts.get_mut().unwrap_or_else(PoisonError::into_inner));
        if !messages.is_empty() {
            let text = messages.join(",");
            let text = if self.is_batch { format!("[{text}]") } else { text };
            self.output.send_line(text.into_bytes(), replies);
        }
        self.output.load.send_modify(|load| load.unanswered_weight -= self.weight);
    }
}
