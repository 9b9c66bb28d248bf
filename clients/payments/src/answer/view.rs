//! An answer as a reply shows it.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use encoding_rs::{Encoding, UTF_8};
use fuin_session::Untrusted;
use schemars::JsonSchema;
use serde::Serialize;

use super::Head;

/// The largest body that a reply carries itself.
pub const INLINE_BYTES: usize = 4 << 20;
const MAX_HEADER_CHARS: usize = 16 << 10;
/// These are never shown as text, even when their bytes would pass for it.
const BINARY_TYPES: [&str; 7] = [
    "image/",
    "audio/",
    "video/",
    "application/gzip",
    "application/octet-stream",
    "application/pdf",
    "application/zip",
];

/// What a server sent.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    /// The HTTP status.
    pub status: u16,
    pub content_type: Option<Untrusted>,
    pub headers: BTreeMap<String, Untrusted>,
    /// Of the body, in bytes.
    pub size: u64,
    /// Null when the content is binary, over 4 MiB, or written to a file.
    pub body: Option<Untrusted>,
    /// The exact bytes, whenever `body` is not exactly them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body_base64: Option<String>,
    /// The id under which it can be read again for a day.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved_as: Option<String>,
    #[serde(skip)]
    pub media_type: String,
    /// The body, if the reply carries it.
    #[serde(skip)]
    pub bytes: Option<Vec<u8>>,
}

impl Answer {
    pub(crate) fn new(head: &Head, size: u64, bytes: Option<Vec<u8>>) -> Self {
        let body = bytes.as_deref().and_then(|bytes| text(head, bytes));
        let exact = body.as_ref().map(|text| text.as_str().as_bytes()) == bytes.as_deref();
        let mut joined = BTreeMap::<&str, Vec<&str>>::new();
        head.headers.iter().for_each(|(name, value)| joined.entry(name).or_default().push(value));
        let shown = |values: Vec<&str>| Untrusted::line(&values.join(", "), MAX_HEADER_CHARS);
        Self {
            status: head.status,
            content_type: head.content_type().map(|kind| Untrusted::line(kind, 200)),
            headers: joined.into_iter().map(|(name, it)| (name.to_owned(), shown(it))).collect(),
            size,
            body,
            body_base64: bytes.as_ref().filter(|_| !exact).map(|it| BASE64_STANDARD.encode(it)),
            saved_as: None,
            media_type: head.media_type(),
            bytes,
        }
    }
}

/// The body in the charset that its type names, or else as UTF-8. `None` if it is not text in that.
fn text(head: &Head, bytes: &[u8]) -> Option<Untrusted> {
    let mime = head.mime();
    let is_binary = |kind: &str| BINARY_TYPES.iter().any(|prefix| kind.starts_with(prefix));
    if mime.as_ref().is_some_and(|mime| is_binary(mime.essence_str())) {
        return None;
    }
    let charset = mime.as_ref().and_then(|mime| mime.get_param(mime::CHARSET));
    let encoding = charset.and_then(|name| Encoding::for_label(name.as_str().as_bytes()));
    let (text, _, malformed) = encoding.unwrap_or(UTF_8).decode(bytes);
    (!malformed && !text.contains('\0')).then(|| Untrusted::body(&text, usize::MAX))
}
