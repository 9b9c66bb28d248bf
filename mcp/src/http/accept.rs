//! The forms of reply that a client's `Accept` header allows.

use axum::http::{HeaderMap, HeaderValue, header};

pub(super) const JSON: &str = "application/json";
pub(super) const EVENTS: &str = "text/event-stream";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Accept {
    /// One JSON body. Progress is left out, and the server cannot ask questions during a call.
    Json,
    Events,
    Either,
}

impl Accept {
    /// Reads the header, and leaves in its place the only one that rmcp takes. A client that does
    /// not name event streams is unlikely to parse one, so it gets JSON.
    pub fn take(headers: &mut HeaderMap) -> Self {
        let names = |wanted: &str| {
            let lists = headers.get_all(header::ACCEPT).into_iter().flat_map(HeaderValue::to_str);
            let ranges = lists.flat_map(|list| list.split(','));
            let mut types = ranges.filter_map(|range| range.split(';').next());
            types.any(|name| name.trim().eq_ignore_ascii_case(wanted))
        };
        let accept = match (names(EVENTS), names(JSON) || names("*/*")) {
            (true, true) => Self::Either,
            (true, false) => Self::Events,
            (false, _) => Self::Json,
        };
        let both = HeaderValue::from_static("application/json, text/event-stream");
        headers.insert(header::ACCEPT, both);
        accept
    }
}
