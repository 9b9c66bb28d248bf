//! An answer's status and headers.

use fuin_io::http::header::HeaderMap;
use serde::{Deserialize, Serialize};

/// These describe one connection, and say nothing about the answer.
const HOP_BY_HOP: [&str; 4] = ["connection", "keep-alive", "transfer-encoding", "upgrade"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub status: u16,
    /// Names are in lower case, and may repeat.
    pub headers: Vec<(String, String)>,
}

impl Head {
    pub(crate) fn new(status: u16, headers: &HeaderMap) -> Self {
        let kept = headers.iter().filter(|(name, _)| !HOP_BY_HOP.contains(&name.as_str()));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let headers = kept.map(|(name, value)| (name.to_string(), text(value.as_bytes())));
        Self { status, headers: headers.collect() }
    }

    pub(crate) fn of_type(status: u16, content_type: Option<&str>) -> Self {
        let header = content_type.map(|kind| ("content-type".to_owned(), kind.to_owned()));
        Self { status, headers: header.into_iter().collect() }
    }

    pub fn content_type(&self) -> Option<&str> {
        self.headers.iter().find(|(name, _)| name == "content-type").map(|(_, kind)| &**kind)
    }

    /// The content type without its parameters, in lower case.
    pub fn media_type(&self) -> String {
        self.mime().map_or("application/octet-stream".into(), |it| it.essence_str().to_owned())
    }

    pub(super) fn mime(&self) -> Option<mime::Mime> {
        self.content_type()?.parse().ok()
    }
}
