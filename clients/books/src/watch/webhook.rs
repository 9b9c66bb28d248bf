//! Posting events to a URL, in order and at least once, signed as Standard Webhooks describes.

use std::{fmt, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use fuin_io::{
    files,
    http::{self, Http, Method},
    retry::{Backoff, Retry},
};
use fuin_session::{Error, Result, Session};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::json;
use sha2::{Digest, Sha256};
use url::Url;
use zeroize::Zeroizing;

use super::Event;
use crate::Kind;

const SECRET_PREFIX: &str = "whsec_";
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub struct Secret(Zeroizing<Vec<u8>>);

pub struct Webhook {
    http: Http,
    url: Url,
    secret: Secret,
    kinds: Vec<Kind>,
}

impl Secret {
    /// `FUIN_WEBHOOK_SECRET`, or else the home's own, which is made on first use.
    pub fn of(session: &Session) -> Result<Self> {
        if let Some(text) =
            std::env::var("FUIN_WEBHOOK_SECRET").ok().filter(|it| !it.trim().is_empty())
        {
            return Self::parse(&text, "FUIN_WEBHOOK_SECRET");
        }
        let path = session.home().join("webhook.secret");
        if !path.exists() {
            files::create_folder(session.home().path())?;
            files::create(
                &path,
                Self(fuin_io::random::<32>().to_vec().into()).reveal().as_bytes(),
            )?;
        }
        Self::parse(&files::read_text(&path)?.unwrap_or_default(), path.display())
    }

    /// As a receiver's library takes it.
    pub fn reveal(&self) -> String {
        format!("{SECRET_PREFIX}{}", BASE64_STANDARD.encode(&*self.0))
    }

    fn parse(text: &str, source: impl fmt::Display) -> Result<Self> {
        let bytes = BASE64_STANDARD.decode(text.trim().trim_start_matches(SECRET_PREFIX)).ok();
        bytes.filter(|it| (24..=64).contains(&it.len())).map(|it| Self(it.into())).ok_or_else(
            || {
                Error::invalid(format!(
                    "{source} must be {SECRET_PREFIX} and then 24 to 64 bytes in base64."
                ))
            },
        )
    }

    fn sign(&self, id: &str, timestamp: i64, body: &str) -> String {
        let mut mac =
            Hmac::<Sha256>::new_from_slice(&self.0).expect("HMAC takes a key of any length");
        mac.update(format!("{id}.{timestamp}.{body}").as_bytes());
        format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()))
    }
}

impl Webhook {
    /// With no `kinds`, it hears of spends, requests and alerts.
    pub fn new(url: &str, secret: Secret, kinds: Vec<Kind>) -> Result<Self> {
        let url = http::parse_url(url.trim());
        let url = url.ok_or_else(|| Error::invalid("The webhook must be an http or https URL."))?;
        Ok(Self { http: Http::default(), url, secret, kinds })
    }

    /// Its name as a reader. Such URLs are secrets, so it is a hash.
    pub fn reader(&self) -> String {
        format!("webhook {}", hex::encode(&Sha256::digest(self.url.as_str())[..16]))
    }

    /// Returns once the endpoint has taken the event or refused it for good. `trouble` hears of each
    /// failure, and is told only the host.
    pub fn post(&self, event: &Event, trouble: impl Fn(String)) {
        let kind = event.kind();
        if !(self.kinds.contains(&kind) || (self.kinds.is_empty() && kind.is_notable())) {
            return;
        }
        // Chat services show `text`.
        let text = format!("{event} (vault {}, {})", event.vault, event.cluster);
        let body = json!({ "type": kind, "timestamp": event.time(), "text": text, "event": event })
            .to_string();
        let (host, id) = (http::host(&self.url), &event.id);
        let send = || {
            let now = jiff::Timestamp::now().as_second();
            self.http.send(Method::POST, &self.url, |post| {
                post.header("content-type", "application/json")
                    .header("webhook-id", id)
                    .header("webhook-timestamp", now)
                    .header("webhook-signature", self.secret.sign(id, now, &body))
                    .body(body.clone())
            })
        };
        // Each failure has been reported by the time that this returns.
        let _ = Backoff::new(FIRST_PAUSE, LONGEST_PAUSE).run(send, |sent| {
            let (retry, cause) = match sent {
                Ok(reply) if reply.status.is_success() => return Retry::No,
                Ok(reply) => (reply.retry(), format!("HTTP {}", reply.status)),
                Err(cause) => (cause.retry(), cause.to_string()),
            };
            trouble(match retry {
                Retry::No => {
                    format!("The webhook at {host} refused {id} with {cause}, so it is skipped.")
                }
                _ => format!("The webhook at {host} failed: {cause}. Trying again."),
            });
            retry.at_most(LONGEST_PAUSE)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_covers_the_id_the_time_and_the_body() {
        let secret = Secret(vec![7; 24].into());
        let read = Secret::parse(&format!(" {}\n", secret.reveal()), "it").unwrap();
        assert_eq!(
            read.sign("a:b", 1_800_000_000, r#"{"n":1}"#),
            "v1,HU6B3Q0D0HAXmx5iQKZOvzhEJIDMAAZ2fdsLmZjzFvM="
        );
    }
}
