//! What a tool can return besides its reply's text and fields.

use base64::{Engine, prelude::BASE64_STANDARD};
use rmcp::model::{self, ContentBlock, MetaObject, ResourceContents};
use serde_json::json;

use crate::revision::INLINE_URI;

/// The image types that model providers take. Any other makes them refuse the conversation.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/// A block of a result's `content`, after the reply's own text.
pub enum Attachment {
    /// An image or audio block, or else an embedded resource.
    Media { mime: String, bytes: Vec<u8> },
    /// Something to fetch with `resources/read`. See [`Toolset::resources`](crate::Toolset::resources).
    Link { uri: String, name: String, mime: Option<String>, size: u64 },
}

impl From<Attachment> for ContentBlock {
    fn from(attachment: Attachment) -> Self {
        match attachment {
            Attachment::Media { mime, bytes } => {
                let data = BASE64_STANDARD.encode(bytes);
                match essence(&mime) {
                    image if IMAGE_TYPES.contains(&image.as_str()) => Self::image(data, image),
                    audio if audio.starts_with("audio/") => Self::audio(data, audio),
                    _ => Self::resource(
                        ResourceContents::blob(data, INLINE_URI).with_mime_type(mime),
                    ),
                }
            }
            Attachment::Link { uri, name, mime, size } => {
                let mut link = model::Resource::new(uri, name).with_size(size);
                link.mime_type = mime;
                Self::resource_link(link)
            }
        }
    }
}

/// What `resources/read` returns: a whole resource, or one part of a large one.
pub struct Resource {
    pub mime: Option<String>,
    pub bytes: Vec<u8>,
    /// The URI of the next part. Clients find it in the contents' `_meta.next`.
    pub next: Option<String>,
}

impl Resource {
    /// Text if its type says so and its bytes are UTF-8, so that no byte is ever changed.
    pub(crate) fn into_contents(self, uri: String) -> ResourceContents {
        let Self { mime: mime_type, bytes, next } = self;
        let meta = next.map(|next| MetaObject(model::object(json!({"next": next}))));
        let is_text = mime_type.as_deref().map(essence).is_some_and(|name| {
            name.starts_with("text/") || name.ends_with("json") || name.ends_with("xml")
        });
        match str::from_utf8(&bytes) {
            Ok(text) if is_text => {
                ResourceContents::TextResourceContents { uri, mime_type, text: text.into(), meta }
            }
            _ => {
                let blob = BASE64_STANDARD.encode(bytes);
                ResourceContents::BlobResourceContents { uri, mime_type, blob, meta }
            }
        }
    }
}

/// A media type without its parameters.
fn essence(mime: &str) -> String {
    mime.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}
