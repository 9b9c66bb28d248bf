//! Reading a client's JSON-RPC messages, within the same limits on every transport.

mod outline;

use rmcp::{ErrorData, model::ClientJsonRpcMessage};
use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) use self::outline::Outline;

/// Room for the largest record, however it is escaped.
pub(crate) const MAX_BYTES: usize = 8 << 20;
/// A parsed value takes hundreds of bytes, however short its text.
const MAX_VALUES: usize = 50_000;
const MAX_DEPTH: usize = 64;
const MAX_BATCH: usize = 32;
/// What one client's unanswered requests may weigh in all. Further ones wait, unread.
pub(crate) const MAX_PENDING_WEIGHT: usize = 32 << 20;
const WEIGHT_OF_VALUE: usize = 128;

/// One line of stdin, or one HTTP body.
pub(crate) struct Incoming {
    /// Whether the replies go back in an array, as the 2025-03-26 revision has it.
    pub is_batch: bool,
    pub messages: Vec<Result<Value, Rejection>>,
}

/// Why a message was not handled.
pub(crate) struct Rejection {
    /// Null if the message has none that can be read.
    id: Value,
    error: ErrorData,
    /// JSON-RPC forbids answering a notification or a response.
    pub wants_reply: bool,
    pub is_too_large: bool,
}

impl Rejection {
    pub fn new(message: &Value, error: ErrorData) -> Self {
        let has = |member| message.get(member).is_some();
        let is_notification = message["method"].is_string() && !has("id");
        let is_response = !has("method") && (has("result") || has("error"));
        let id = Some(&message["id"]).filter(|id| id.is_string() || id.is_number());
        Self {
            id: id.filter(|_| !is_response).cloned().unwrap_or_default(),
            error,
            wants_reply: !is_notification && !is_response,
            is_too_large: false,
        }
    }

    pub fn too_large(message: &Value, excess: String) -> Self {
        let error = ErrorData::invalid_request(format!("The request {excess}."), None);
        Self { is_too_large: true, ..Self::new(message, error) }
    }

    pub fn reply(&self) -> Value {
        json!({"jsonrpc": "2.0", "id": self.id, "error": self.error})
    }
}

/// `text` may be cut short, if `outline` covers more than [`MAX_BYTES`].
pub(crate) fn parse(text: &[u8], outline: &Outline) -> Result<Incoming, Box<Rejection>> {
    if let Some(excess) = excess(outline) {
        return Err(Rejection::too_large(&outline.envelope(), excess).into());
    }
    let parsed = serde_json::from_slice(without_bom(text)).map_err(|cause| {
        let error = ErrorData::parse_error(format!("The request is not JSON: {cause}."), None);
        Rejection::new(&outline.envelope(), error)
    })?;
    let is_batch = matches!(&parsed, Value::Array(batch) if !batch.is_empty());
    let messages = match parsed {
        Value::Array(batch) if batch.len() > MAX_BATCH => {
            let excess = format!("is a batch of more than {MAX_BATCH} messages");
            return Err(Rejection::too_large(&Value::Null, excess).into());
        }
        Value::Array(batch) if is_batch => batch,
        single => vec![single],
    };
    let mut allowance = Allowance::after(outline);
    let mut checked = Vec::new();
    for mut message in messages {
        checked.push(match read_arguments(&mut message, &mut allowance) {
            Ok(()) => Ok(message),
            Err(error) => Err(Rejection::new(&message, error)),
        });
    }
    Ok(Incoming { is_batch, messages: checked })
}

pub(crate) fn typed(message: &Value) -> Result<ClientJsonRpcMessage, ErrorData> {
    ClientJsonRpcMessage::deserialize(message).map_err(|_| {
        let rule = "A request is an object with \"jsonrpc\": \"2.0\", an id that is a string or \
            an integer, a method, and any params in an object.";
        ErrorData::invalid_request(rule, None)
    })
}

/// About how many bytes of memory the parsed text takes.
pub(crate) fn weight(outline: &Outline) -> usize {
    outline.bytes + outline.values * WEIGHT_OF_VALUE
}

/// The most that text of this length can weigh and be accepted.
pub(crate) fn max_weight(bytes: usize) -> usize {
    bytes.min(MAX_BYTES) + bytes.min(MAX_VALUES) * WEIGHT_OF_VALUE
}

/// How many more values may be read out of JSON that a client has put inside strings.
pub(crate) struct Allowance(usize);

impl Allowance {
    pub fn full() -> Self {
        Self(MAX_VALUES)
    }

    fn after(outline: &Outline) -> Self {
        Self(MAX_VALUES.saturating_sub(outline.values))
    }

    /// The value that `text` spells, if it is JSON and within the limits.
    pub fn parse(&mut self, text: &str) -> Option<Value> {
        let outline = Outline::of(text.as_bytes());
        self.0 = self.0.checked_sub(outline.values).filter(|_| excess(&outline).is_none())?;
        serde_json::from_str(text).ok()
    }
}

fn excess(outline: &Outline) -> Option<String> {
    if outline.bytes > MAX_BYTES {
        Some(format!("is over {} MiB", MAX_BYTES >> 20))
    } else if outline.values > MAX_VALUES {
        Some(format!("holds more than {MAX_VALUES} JSON values"))
    } else if outline.max_depth > MAX_DEPTH {
        Some(format!("is nested more than {MAX_DEPTH} deep"))
    } else {
        None
    }
}

/// Some clients pass a call's arguments on as the text that their model wrote.
fn read_arguments(message: &mut Value, allowance: &mut Allowance) -> Result<(), ErrorData> {
    if message["method"] != "tools/call" {
        return Ok(());
    }
    if !message["params"]["name"].is_string() {
        return Err(ErrorData::invalid_params("tools/call needs a tool's name.", None));
    }
    let Some(arguments) = message["params"].get_mut("arguments") else { return Ok(()) };
    match arguments.as_str().map(str::trim) {
        Some("") => *arguments = Value::Null,
        Some(text) => {
            if let Some(parsed) = allowance.parse(text) {
                *arguments = parsed;
            }
        }
        None => {}
    }
    // PHP and Lua write an empty object as an empty array.
    if arguments.is_null() || arguments.as_array().is_some_and(Vec::is_empty) {
        *arguments = json!({});
    }
    if !arguments.is_object() {
        return Err(ErrorData::invalid_params("A tool's arguments must be a JSON object.", None));
    }
    Ok(())
}

fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}
