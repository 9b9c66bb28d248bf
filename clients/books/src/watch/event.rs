use std::fmt;

use fuin_core::request;
use fuin_sdk::{RequestView, history::Operation};
use fuin_session::Result;
use serde::Serialize;

use crate::{
    Kind,
    history::Row,
    index::{Entry, Index},
    refusals::Refusal,
};

#[derive(Clone, Debug, Serialize)]
pub struct Event {
    /// The same every time that this event is reported, and no other's.
    pub id: String,
    pub cluster: String,
    pub vault: String,
    #[serde(flatten)]
    pub subject: Subject,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Subject {
    Entry {
        #[serde(flatten)]
        row: Box<Row>,
        /// For a request that still stands, what an approval must name.
        #[serde(skip_serializing_if = "Option::is_none")]
        digest: Option<String>,
        /// Where to decide that request.
        #[serde(skip_serializing_if = "Option::is_none")]
        link: Option<String>,
    },
    Refusal {
        kind: Kind,
        summary: String,
        #[serde(flatten)]
        refusal: Refusal,
    },
    /// A budget or an expiry is near.
    Limit {
        time: String,
        kind: Kind,
        summary: String,
        intent: String,
        intent_name: fuin_session::Untrusted,
    },
}

impl Event {
    pub(super) fn new(index: &Index, id: impl fmt::Display, subject: Subject) -> Self {
        let vault = index.vault.address.to_string();
        Self { id: format!("{vault}:{id}"), cluster: index.session.cluster(), vault, subject }
    }

    pub(super) fn of_entry(index: &Index, entry: &Entry, row: Row) -> Result<Self> {
        let (mut digest, mut link) = (None, None);
        if let Some(address) = index.details(entry)?.request.filter(|_| row.kind == Kind::Request) {
            match index.session.client()?.request(address) {
                // Another request may stand at that address by now, and its digest is not this one's.
                Ok(live) if is_filing_of(index, entry, &live)? => {
                    digest = Some(request::digest(&live))
                }
                Ok(_) | Err(fuin_sdk::Error::NotFound(_)) => {}
                Err(cause) => return Err(cause.into()),
            }
            link = Some(crate::links::request(&index.session, &index.vault.address, &address)?);
        }
        let id = format!("{}:{}", row.signature, entry.number);
        Ok(Self::new(index, id, Subject::Entry { row: row.into(), digest, link }))
    }

    pub fn kind(&self) -> Kind {
        match &self.subject {
            Subject::Entry { row, .. } => row.kind,
            Subject::Refusal { kind, .. } | Subject::Limit { kind, .. } => *kind,
        }
    }

    pub fn time(&self) -> &str {
        match &self.subject {
            Subject::Entry { row, .. } => &row.time,
            Subject::Refusal { refusal: Refusal { time, .. }, .. }
            | Subject::Limit { time, .. } => time,
        }
    }
}

fn is_filing_of(index: &Index, entry: &Entry, live: &RequestView) -> Result<bool> {
    let Some(Operation::RequestFiled { ask, .. }) = index.operation(entry)? else {
        return Ok(false);
    };
    Ok(ask == live.state.ask && Some(live.state.intent) == entry.posting.intent)
}

/// One line, with none of an agent's own words.
impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.time())?;
        match &self.subject {
            Subject::Entry { row, digest, link } => {
                write!(f, "{} {}", row.by(), row.summary)?;
                digest.iter().try_for_each(|digest| write!(f, ", digest {digest}"))?;
                link.iter().try_for_each(|link| write!(f, ": {link}"))
            }
            Subject::Refusal { summary, .. } | Subject::Limit { summary, .. } => {
                f.write_str(summary)
            }
        }
    }
}
