//! A chat model behind an OpenAI-compatible `/chat/completions`.

use std::{path::Path, sync::OnceLock, time::Duration};

use fuin_io::files;
use fuin_io::http::{self, Http, Limits, Method, Response, Url};
use fuin_io::retry::{Backoff, Retry};
use serde_json::{Value, json};
use zeroize::Zeroizing;

use super::ToolSpec;
use fuin_session::{Code, Error, Result, Untrusted};

/// A local model on a small machine can take minutes over one reply.
const LIMITS: Limits = Limits { time: Duration::from_secs(300), body_bytes: 4 << 20 };
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const BACKOFF: Backoff = Backoff::new(Duration::from_secs(1), LONGEST_PAUSE).at_most(3);
/// More than a token of JSON or English holds, so that a length in tokens is not overstated.
const BYTES_A_TOKEN: u64 = 5;

pub struct Model {
    pub(super) name: String,
    pub(super) key: Option<Zeroizing<String>>,
    url: Url,
    http: Http,
    reasoning_effort: OnceLock<String>,
}

/// One reply of the model.
pub(super) struct Turn {
    /// As it goes back in the next request. Some providers need their own fields in it returned.
    pub message: Value,
    pub text: String,
    pub calls: Vec<ToolCall>,
}

pub(super) struct ToolCall {
    pub id: String,
    pub name: String,
    /// The text, if it is not JSON.
    pub arguments: Result<Value, String>,
}

impl Model {
    /// Reads `LLM_BASE_URL` and `LLM_MODEL`. The key is in `key_file`, or else `LLM_API_KEY`, or else
    /// the file that `LLM_API_KEY_FILE` names. A local model may need none.
    /// `LLM_REASONING_EFFORT` is passed on if it is set.
    pub fn from_environment(key_file: Option<&Path>) -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|text| !text.trim().is_empty());
        let required = |name, example| {
            variable(name).ok_or_else(|| unconfigured(format!("Set {name}, such as {example}.")))
        };
        let base = required("LLM_BASE_URL", "http://localhost:11434/v1")?;
        let name = required("LLM_MODEL", "qwen3")?;
        let from_file = |path: &Path| {
            files::read_text(path)?
                .ok_or_else(|| unconfigured("The API key's file does not exist."))
        };
        let key = match (key_file, variable("LLM_API_KEY"), variable("LLM_API_KEY_FILE")) {
            (Some(path), ..) => Some(from_file(path)?),
            (None, None, Some(path)) => Some(from_file(Path::new(path.trim()))?),
            (None, key, _) => key,
        };
        let model =
            Self::new(&base, &name, key.map(Zeroizing::new).as_deref().map(|key| key.trim()))?;
        let effort = variable("LLM_REASONING_EFFORT").map(|effort| effort.trim().to_lowercase());
        Ok(Self { reasoning_effort: effort.map(OnceLock::from).unwrap_or_default(), ..model })
    }

    pub(crate) fn new(base_url: &str, name: &str, key: Option<&str>) -> Result<Self> {
        let mut url = http::parse_url(base_url)
            .ok_or_else(|| unconfigured("LLM_BASE_URL must start with https:// or http://."))?;
        let base = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        url.set_path(&format!("{base}/chat/completions"));
        if let Some(key) = key {
            if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
                return Err(unconfigured("The API key must be one word, alone in its file."));
            }
            if url.scheme() == "http" && !http::is_loopback(&url) {
                return Err(unconfigured("The API key would travel unencrypted. Use https."));
            }
        }
        let key = key.map(|key| Zeroizing::new(key.to_owned()));
        Ok(Self {
            name: name.trim().to_owned(),
            key,
            url,
            http: Http::new(LIMITS),
            reasoning_effort: OnceLock::new(),
        })
    }

    pub(super) fn reply(&self, messages: &[Value], tools: &[ToolSpec]) -> Result<Turn> {
        let mut request = json!({"model": self.name, "messages": messages});
        // An empty list is an error to most providers.
        if !tools.is_empty() {
            request["tools"] = tools.iter().map(function).collect();
        }
        if let Some(effort) = self.reasoning_effort.get() {
            request["reasoning_effort"] = effort.as_str().into();
        }
        let response = self.post(&request)?;
        // Some of OpenAI's models take tools here only with reasoning off, and say so.
        let wants_none = response.status == 400 && response.text().contains("reasoning_effort");
        if wants_none && self.reasoning_effort.set("none".into()).is_ok() {
            return self.reply(messages, tools);
        }
        let mut body: Value = response.json().unwrap_or_default();
        if body["system_fingerprint"] == "fp_ollama" {
            self.check_ollama_context(&request, &body)?;
        }
        match body.pointer_mut("/choices/0/message").filter(|message| message.is_object()) {
            Some(message) if response.status.is_success() => {
                Ok(Turn::read(message.take(), messages.len()))
            }
            _ => Err(self.failure(&response, &body)),
        }
    }

    fn post(&self, body: &Value) -> Result<Response> {
        let send = || {
            self.http.send(Method::POST, &self.url, |request| match &self.key {
                Some(key) => request.bearer_auth(key.as_str()).json(body),
                None => request.json(body),
            })
        };
        let sent = BACKOFF.run(send, |sent| {
            sent.as_ref().map_or(Retry::No, |it| it.retry().at_most(LONGEST_PAUSE))
        });
        sent.map_err(|cause| {
            Error::new(Code::ModelFailed, format!("The model gave no answer: {cause}."))
        })
    }

    /// Ollama cuts a prompt to its context without a word, and the model then acts on a part of it.
    fn check_ollama_context(&self, request: &Value, reply: &Value) -> Result<()> {
        let loaded = || {
            let running: Value =
                self.http.get(&self.url.join("../../api/ps").ok()?).ok()?.json().ok()?;
            let names = [self.name.clone(), format!("{}:latest", self.name)];
            let mut models = running["models"].as_array()?.iter();
            models.find(|it| names.iter().any(|name| it["name"] == **name))?["context_length"]
                .as_u64()
        };
        let counted = reply["usage"]["prompt_tokens"].as_u64().unwrap_or_default();
        let needed = counted.max(request.to_string().len() as u64 / BYTES_A_TOKEN);
        match loaded() {
            Some(context) if needed >= context => Err(Error::new(
                Code::ModelFailed,
                format!(
                    "Ollama's context of {context} tokens is too small for this prompt, so the \
                     model's reply was not used. Restart Ollama with OLLAMA_CONTEXT_LENGTH={}, or \
                     give the model fewer tools.",
                    needed.saturating_mul(2).next_power_of_two()
                ),
            )),
            _ => Ok(()),
        }
    }

    fn failure(&self, response: &Response, body: &Value) -> Error {
        let said = [&body["error"]["message"], &body["error"], &body["message"]];
        let said = said.into_iter().find_map(Value::as_str).map(|said| match &self.key {
            Some(key) => said.replace(key.as_str(), super::redact::REMOVED),
            None => said.to_owned(),
        });
        let said = said.map(|said| format!(": {}", Untrusted::line(&said, 300)));
        let advice = match response.status.as_u16() {
            401 | 403 => "Check LLM_API_KEY.",
            429 | 500.. => "Try again later.",
            _ => "Check LLM_MODEL, and LLM_BASE_URL, which usually ends in /v1.",
        };
        let (host, status, said) =
            (http::host(&self.url), response.status, said.unwrap_or_default());
        Error::new(
            Code::ModelFailed,
            format!("{host} sent no completion ({status}){said}. {advice}"),
        )
    }
}

impl Turn {
    /// Local servers often leave out a call's id or send its arguments as an object. Both are mended
    /// in `message`, as are arguments that are not JSON, which some would refuse to be sent back.
    fn read(mut message: Value, position: usize) -> Self {
        let text = match &message["content"] {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            content => content.as_str().unwrap_or_default().to_owned(),
        };
        let mut listed = message["tool_calls"].as_array().cloned().unwrap_or_default();
        listed.retain(Value::is_object);
        let calls = listed.iter_mut().enumerate().map(|(index, call)| {
            let id = call["id"].as_str().filter(|id| !id.is_empty()).map(str::to_owned);
            let id = id.unwrap_or_else(|| format!("call_{position}_{index}"));
            let name = call["function"]["name"].as_str().unwrap_or_default().to_owned();
            let arguments = match &call["function"]["arguments"] {
                Value::Null => Ok(json!({})),
                Value::String(text) if text.trim().is_empty() => Ok(json!({})),
                Value::String(text) => serde_json::from_str(text).map_err(|_| text.clone()),
                object => Ok(object.clone()),
            };
            let text = arguments.as_ref().map_or("{}".to_owned(), Value::to_string);
            call["id"] = json!(id);
            call["type"] = json!("function");
            call["function"] = json!({"name": name, "arguments": text});
            ToolCall { id, name, arguments }
        });
        let calls = calls.collect();
        message["role"] = json!("assistant");
        message["tool_calls"] = listed.into();
        Self { message, text, calls }
    }
}

fn function(tool: &ToolSpec) -> Value {
    let ToolSpec { name, description, parameters, .. } = tool;
    let function = json!({"name": name, "description": description, "parameters": parameters});
    json!({"type": "function", "function": function})
}

fn unconfigured(message: impl std::fmt::Display) -> Error {
    Error::new(Code::ModelNotConfigured, message)
}
