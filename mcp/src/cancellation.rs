//! What `notifications/cancelled` means for a reply that may have been sent already.

use fuin_delivery::Fate;
use serde_json::Value;

/// In a cancellation's `_meta`, the client's word that its caller never got the reply. It holds
/// however long ago that was written.
pub(crate) const UNREAD: &str = "fuin/unread";

/// In a request's `_meta`, a name by which a cancellation can find it in place of its id. Without
/// sessions, one user's clients share their ids.
pub(crate) const NAME: &str = "fuin/name";

pub(crate) fn name_of(request: &Value) -> &Value {
    request["params"]["_meta"].get(NAME).unwrap_or(&request["id"])
}

pub(crate) struct Cancellation<'a> {
    pub request: &'a Value,
    is_unread: bool,
}

impl<'a> Cancellation<'a> {
    pub fn of(message: &'a Value) -> Option<Self> {
        let params = &message["params"];
        let (request, is_unread) = (&params["requestId"], params["_meta"][UNREAD] == true);
        (message["method"] == "notifications/cancelled").then_some(Self { request, is_unread })
    }

    pub fn apply(&self, reply: &Fate) {
        if self.is_unread { reply.lose() } else { reply.cancel() }
    }
}
