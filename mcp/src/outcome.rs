//! Tool results, as they are written and as they are read back.

use fuin_session::{Error, Session, text::escaped};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

pub(crate) fn reply(session: &Session, text: String, mut data: Value) -> CallToolResult {
    if let Value::Object(fields) = &mut data {
        fields.insert("cluster".into(), session.cluster().into());
    }
    let text = format!("[{}] {}", session.cluster(), escaped(text.trim_end()));
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.structured_content = Some(data);
    result
}

pub(crate) fn refusal(session: &Session, error: &Error) -> CallToolResult {
    let mut result = reply(session, error.to_string(), json!({"error": error}));
    result.is_error = Some(true);
    result
}

pub(crate) fn summarize(data: &mut Value, list: &str, fields: &[&str]) {
    if let Some(Value::Array(items)) = data.get_mut(list) {
        for item in items.iter_mut().filter_map(Value::as_object_mut) {
            item.retain(|name, _| fields.contains(&name.as_str()));
        }
    }
    match data {
        Value::Object(object) => object.values_mut().for_each(|it| summarize(it, list, fields)),
        Value::Array(items) => items.iter_mut().for_each(|it| summarize(it, list, fields)),
        _ => {}
    }
}

/// What a tool answered.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub is_error: bool,
    /// The short text for a person or a model.
    pub text: String,
    /// The result's `structuredContent`, or null if it has none.
    pub data: Value,
    /// The blocks of `content` that are not text, such as images and links.
    pub attachments: Vec<Value>,
}

impl Outcome {
    /// The code of a refusal, such as `DailyLimitExceeded`.
    pub fn code(&self) -> Option<&str> {
        self.data["error"]["code"].as_str().filter(|_| self.is_error)
    }
}

impl From<CallToolResult> for Outcome {
    fn from(result: CallToolResult) -> Self {
        let texts: Vec<_> = result
            .content
            .iter()
            .filter_map(|block| Some(block.as_text()?.text.as_str()))
            .collect();
        let others = result.content.iter().filter(|block| block.as_text().is_none());
        Self {
            attachments: others.map(|block| json!(block)).collect(),
            is_error: result.is_error == Some(true),
            text: texts.join("\n"),
            data: result.structured_content.unwrap_or_default(),
        }
    }
}
