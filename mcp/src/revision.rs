//! What each revision of the protocol lets a client receive.

use axum::http::request::Parts;
use rmcp::{
    RoleServer,
    model::{CallToolResult, ContentBlock, ProtocolVersion, ResourceContents},
    service::RequestContext,
};

/// Marks an HTTP request whose client takes only a JSON body, and so hears nothing before the reply.
#[derive(Clone)]
pub(crate) struct NoStream;

/// What the transport attached to the request.
pub(crate) fn extension<T: Send + Sync + 'static>(
    context: &RequestContext<RoleServer>,
) -> Option<&T> {
    context.extensions.get().or_else(|| context.extensions.get::<Parts>()?.extensions.get())
}

/// Whether the request is of the 2026-07-28 revision or later, in which a server sends no requests.
pub(crate) fn is_stateless(context: &RequestContext<RoleServer>) -> bool {
    is_at_least(context, ProtocolVersion::V_2026_07_28)
}

pub(crate) fn shows_forms(context: &RequestContext<RoleServer>) -> bool {
    let elicitation =
        context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    // A capability that names no mode dates from when forms were the only one.
    elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
        && (is_stateless(context) || extension::<NoStream>(context).is_none())
}

/// Puts what the client's revision lacks into blocks that it has. An SDK refuses a whole result
/// for one block of an unknown type, and drops `structuredContent` before 2025-06-18.
pub(crate) fn adapt(result: &mut CallToolResult, context: &RequestContext<RoleServer>) {
    if is_at_least(context, ProtocolVersion::V_2025_06_18) {
        return;
    }
    let has_audio = is_at_least(context, ProtocolVersion::V_2025_03_26);
    for block in &mut result.content {
        match block {
            ContentBlock::ResourceLink(link) => {
                *block = ContentBlock::text(format!("Read the resource {}", link.uri));
            }
            ContentBlock::Audio(audio) if !has_audio => {
                let blob = ResourceContents::blob(std::mem::take(&mut audio.data), INLINE_URI);
                *block = ContentBlock::resource(blob.with_mime_type(&audio.mime_type));
            }
            _ => {}
        }
    }
    let data = result.structured_content.as_ref();
    result.content.extend(data.map(|data| ContentBlock::text(data.to_string())));
}

/// An embedded resource must have a URI, even when there is nothing more to read.
pub(crate) const INLINE_URI: &str = "fuin://inline";

fn is_at_least(context: &RequestContext<RoleServer>, revision: ProtocolVersion) -> bool {
    context.protocol_version().is_some_and(|version| version.as_str() >= revision.as_str())
}
