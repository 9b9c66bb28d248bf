//! Posting events to a URL, in order and at least once.

use std::{
    sync::mpsc::{SyncSender, sync_channel},
    thread,
    time::Duration,
};

use fuin_io::http::{self, Http, HttpError, Method, Response, Url};
use fuin_io::retry::{Backoff, Retry};
use serde_json::json;

use super::Event;
use fuin_session::{Error, Result};

/// How many events wait for an endpoint that is down, before watching itself waits.
const BACKLOG: usize = 10_000;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const BACKOFF: Backoff = Backoff::new(Duration::from_millis(500), LONGEST_PAUSE);

pub struct Webhook {
    queue: SyncSender<Event>,
}

impl Webhook {
    /// `trouble` hears of each failure. It is told only the host, since such URLs are secrets.
    pub fn start(url: &str, trouble: impl Fn(String) + Send + 'static) -> Result<Self> {
        let url = http::parse_url(url)
            .ok_or_else(|| Error::invalid("The webhook must be an http or https URL."))?;
        let (queue, events) = sync_channel(BACKLOG);
        thread::spawn(move || {
            let http = Http::default();
            events.iter().for_each(|event| deliver(&http, &url, &event, &trouble));
        });
        Ok(Self { queue })
    }

    pub fn post(&self, event: Event) -> Result<()> {
        self.queue.send(event).map_err(|_| Error::internal("The webhook's thread has stopped."))
    }
}

fn deliver(http: &Http, url: &Url, event: &Event, trouble: &impl Fn(String)) {
    // Chat services show `text`.
    let body = json!({ "text": format!("{event} (vault {}, {})", event.vault, event.cluster), "event": event });
    let (host, signature) = (http::host(url), &event.entry.signature);
    let judge = |outcome: &Result<Response, HttpError>| {
        let (retry, cause) = match outcome {
            Ok(reply) if reply.status.is_success() => return Retry::No,
            Ok(reply) => (reply.retry(), format!("HTTP {}", reply.status)),
            Err(cause) => (cause.retry(), cause.to_string()),
        };
        trouble(match retry {
            Retry::No => {
                format!("The webhook at {host} refused {signature} with {cause}, so it is skipped.")
            }
            _ => format!("The webhook at {host} failed: {cause}. Trying again."),
        });
        retry.at_most(LONGEST_PAUSE)
    };
    // `judge` has reported any failure.
    let _ = BACKOFF.run(|| http.send(Method::POST, url, |post| post.json(&body)), judge);
}
