//! Requests, with what the chain says kept apart from what the agent says.

use fuin_books::live::Places;
use fuin_core::request::{self, ListArgs, RequestInfo};
use fuin_session::Result;
use serde::{Serialize, de::IgnoredAny};

use super::sentence;
use crate::visit::Visit;

const MAX_WAITING: usize = 50;
const MAX_DECIDED: usize = 20;

#[derive(Serialize)]
pub struct Inbox {
    /// Oldest first, so that a new request never slides under the pointer.
    waiting: Vec<Request>,
    more: usize,
    /// Newest first.
    decided: Vec<Request>,
}

#[derive(Serialize)]
struct Request {
    address: String,
    digest: String,
    status: String,
    action: String,
    reason: String,
    agent: String,
    lineage: Vec<String>,
    expires_at: String,
    note: &'static str,
}

pub fn inbox(visit: &Visit, _: IgnoredAny) -> Result<Inbox> {
    let reading = visit.reading()?;
    let index = Places::new(&reading.tree);
    let all = request::list(&visit.session, ListArgs { all: true })?.requests;
    let (waiting, decided): (Vec<_>, _) = all.into_iter().partition(|it| it.status == "pending");
    let show = |info: RequestInfo| {
        let intent = info.intent.parse().unwrap_or_default();
        Request {
            note: match index.get(&intent) {
                _ if info.kind == "program" => "Every agent that may swap could then use it.",
                Some(node) if !node.status.is_dead() => {
                    "An approval works once, within a day. Every other limit still holds."
                }
                _ => "This intent has ended, so an approval could not be used.",
            },
            lineage: index.lineage(&intent),
            address: info.address,
            digest: info.digest,
            status: sentence(&info.status),
            action: sentence(&info.action),
            reason: info.reason.as_str().into(),
            agent: info.agent,
            expires_at: info.expires_at,
        }
    };
    Ok(Inbox {
        more: waiting.len().saturating_sub(MAX_WAITING),
        waiting: waiting.into_iter().take(MAX_WAITING).map(show).collect(),
        decided: decided.into_iter().rev().take(MAX_DECIDED).map(show).collect(),
    })
}
