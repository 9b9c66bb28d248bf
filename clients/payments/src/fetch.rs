//! `pay_x402`: fetches a URL, and pays if it asks.

use std::{collections::BTreeMap, fmt};

use base64::{Engine, prelude::BASE64_STANDARD};
use fuin_x402::{Challenge, Fetched, Receipt, Request};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    entry::{Entry, PaymentView},
    failure::{asked_again, unserved, what_a_retry_does},
    purchase::Turn,
    quote::Buyer,
    settings::max_usd,
};
use fuin_session::{Acting, Code, Decimal, Error, Result, Session, Untrusted, text::given};

const MAX_BODY_CHARS: usize = 1 << 20;
/// Of the body, in a reply's short text.
const SHOWN_CHARS: usize = 4_000;
const BINARY_TYPES: [&str; 7] = [
    "image/",
    "audio/",
    "video/",
    "application/gzip",
    "application/octet-stream",
    "application/pdf",
    "application/zip",
];

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PayArgs {
    pub url: String,
    /// GET by default, or POST when there is a body.
    pub method: Option<String>,
    /// An object or array is sent as JSON, and a string as it is.
    pub body: Option<Value>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// The most to pay, in dollars: 0.10 by default. The operator's ceiling applies if it is lower.
    pub max_usd: Option<Decimal>,
    /// Makes a status of 400 or above an error, not a reply.
    #[serde(default)]
    pub fail_on_http_error: bool,
    #[serde(flatten)]
    pub acting: Acting,
}

/// What a server sent.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    /// The HTTP status.
    pub status: u16,
    pub content_type: Option<Untrusted>,
    /// Null when the content is binary.
    pub body: Option<Untrusted>,
    /// The content, when it is an image, sound, video, PDF or archive.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body_base64: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct PayReply {
    #[serde(flatten)]
    pub answer: Answer,
    /// Null when this call has never been asked to pay.
    pub payment: Option<PaymentView>,
    /// The transaction that paid the seller, once it is known.
    pub signature: Option<String>,
    /// This is the answer to an earlier call, and nothing was paid now.
    pub duplicate: bool,
    /// What calling again would do, when that needs saying.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
}

pub fn pay(session: &Session, args: PayArgs) -> Result<PayReply> {
    let request = request(&args.url, args.method.as_deref(), args.body.as_ref(), &args.headers)?;
    let max = max_usd(args.max_usd.as_ref())?;
    let Acting { intent, idempotency_key, sub_agent } = &args.acting;
    let (session, intent) =
        (&session.acting_as(given(sub_agent.as_deref()))?, given(intent.as_deref()));
    // The maximum is left out: raising it after a failure must not make a second payment.
    let call = json!([request.method(), request.url(), args.body, args.headers, intent]);
    let turn = Turn::begin(session, call, idempotency_key.as_deref())?;
    if let Some((entry, answer)) = turn.answered()? {
        let answer = Answer::deserialize(answer).map_err(Error::internal)?;
        return Ok(PayReply::new(answer, Some(entry), true));
    }

    let mut fetcher = turn.books.settings.fetcher();
    let asked = fetcher.fetch(request)?;
    if asked.status() != 402 {
        return PayReply::new(Answer::read(&asked), turn.earlier.as_ref(), false).checked(&args);
    }
    fetcher.require_authentic(&asked)?;
    let challenge = Challenge::from_response(&asked.response)?;
    let buyer = Buyer { session, intent, local_seller: asked.loopback };
    let (mut entry, payment) = turn.payment(&challenge, buyer, max)?;

    session.progress(0, None, "Paying the seller");
    let paid = fetcher.send(asked.request, Some(&payment));
    let receipt = paid.as_ref().ok().and_then(|paid| Receipt::from_response(&paid.response));
    let last = paid.and_then(|paid| fetcher.follow(paid));
    let answer = last.as_ref().map(Answer::read);
    let served = answer.as_ref().ok().filter(|answer| answer.status < 400);
    turn.conclude(&mut entry, receipt.as_ref(), served.map(|answer| json!(answer)))?;

    let answer =
        answer.map_err(|cause| unserved(Code::named(cause.code()), &cause.to_string(), &entry))?;
    if answer.status == 402 {
        let terms = last.and_then(|last| Challenge::from_response(&last.response)).ok();
        return Err(asked_again(&entry, receipt.as_ref(), terms.as_ref()));
    }
    PayReply::new(answer, Some(&entry), false).checked(&args)
}

pub(super) fn request(
    url: &str,
    method: Option<&str>,
    body: Option<&Value>,
    headers: &BTreeMap<String, String>,
) -> Result<Request> {
    // Models fill optional strings with "".
    let body = body.filter(|body| *body != "");
    let mut request =
        Request::new(given(method).unwrap_or(if body.is_some() { "POST" } else { "GET" }), url)?;
    for (name, value) in headers {
        request = request.header(name, value)?;
    }
    let Some(body) = body else { return Ok(request) };
    let text = body.as_str().map_or_else(|| body.to_string(), str::to_owned);
    let is_json = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
    Ok(request.body(
        text.into(),
        if is_json { "application/json" } else { "text/plain; charset=utf-8" },
    )?)
}

impl Answer {
    fn read(fetched: &Fetched) -> Self {
        let (response, kind) = (&fetched.response, fetched.response.header("content-type"));
        let lowered = kind.unwrap_or_default().to_ascii_lowercase();
        let binary = BINARY_TYPES.iter().any(|prefix| lowered.starts_with(prefix));
        Self {
            status: fetched.status(),
            content_type: kind.map(|kind| Untrusted::line(kind, 100)),
            body: (!binary).then(|| Untrusted::body(&response.text(), MAX_BODY_CHARS)),
            body_base64: binary.then(|| BASE64_STANDARD.encode(&response.body)),
        }
    }
}

impl PayReply {
    fn new(answer: Answer, entry: Option<&Entry>, duplicate: bool) -> Self {
        let payment = entry.map(Entry::view);
        let signature = payment.as_ref().and_then(|payment| payment.transaction.clone());
        let note = entry.filter(|_| duplicate || answer.status >= 400).map(what_a_retry_does);
        Self { answer, payment, signature, duplicate, note }
    }

    fn checked(self, args: &PayArgs) -> Result<Self> {
        if args.fail_on_http_error && self.answer.status >= 400 {
            return Err(Error {
                signature: self.signature.clone(),
                ..Error::new(Code::HttpError, self)
            });
        }
        Ok(self)
    }

    /// The status and the money, without the body.
    pub fn summary(&self) -> String {
        let again = if self.duplicate { " A duplicate of an earlier call:" } else { "" };
        let money =
            self.payment.as_ref().map_or("No payment was asked.".into(), ToString::to_string);
        let note = self.note.map(|note| format!(" {note}")).unwrap_or_default();
        format!("HTTP {}.{again} {money}{note}", self.answer.status)
    }
}

impl fmt::Display for PayReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown =
            self.answer.body.as_ref().map(|body| Untrusted::body(body.as_str(), SHOWN_CHARS));
        match shown {
            Some(body) => write!(f, "{}\nUntrusted body: {body}", self.summary()),
            None => write!(f, "{}\nThe content is binary: see bodyBase64.", self.summary()),
        }
    }
}
