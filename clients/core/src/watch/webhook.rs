//! Posting events to a URL, in order and at least once.

use std::{
    sync::mpsc::{SyncSender, sync_channel},
    thread,
    time::Duration,
};

use fuin_markets::http::{self, Http, Method, Url};
use serde_json::json;

use super::Event;
use fuin_session::{Error, Result};

/// How many events wait for an endpoint that is down, before watching itself waits.
const BACKLOG: usize = 10_000;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub struct Webhook {
    queue: SyncSender<Event>,
}

impl Webhook {
    /// `trouble` hears of each failure. It is told only the host, since such URLs are secrets.
    pub fn start(url: &str, trouble: impl Fn(String) + Send + 'static) -> Result<Self> {
        let url =
            Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| Error::invalid("The webhook must be an http or https URL."))?;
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
    let (host, mut pause) = (http::host(url), FIRST_PAUSE);
    loop {
        let cause = match http.send(Method::POST, url, |post| post.json(&body)) {
            Ok(reply) if reply.status.is_success() => return,
            Ok(reply) if matches!(reply.status.as_u16(), 408 | 429 | 500..) => {
                format!("HTTP {}", reply.status)
            }
            Ok(reply) => {
                let (status, signature) = (reply.status, &event.entry.signature);
                return trouble(format!(
                    "The webhook at {host} refused {signature} with HTTP {status}, so it is skipped."
                ));
            }
            Err(cause) => cause.to_string(),
        };
        trouble(format!("The webhook at {host} failed: {cause}. Trying again."));
        thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}
