//! `pay_x402`: fetches a URL, and pays if it asks.

use std::{collections::BTreeMap, time::Duration};

use fuin_sdk::Usd;
use fuin_session::{Acting, Code, Decimal, Error, Result, Session, text::given};
use fuin_x402::{Challenge, Fetched, Fetcher, Receipt, Request};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    answer::{self, Answer, CompressedCopy, FileSink, Head, Received, Sink},
    failure::{asked_again, unserved},
    ledger::{CallId, Ledger},
    purchase::Purchase,
    quote::Site,
    reply::PayReply,
    send::{is_transient, send},
    settings::max_usd,
    sign_in,
};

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
    /// The most to pay, in dollars: 0.10 by default.
    pub max_usd: Option<Decimal>,
    /// Makes a status of 400 or above an error, not a reply.
    #[serde(default)]
    pub fail_on_http_error: bool,
    #[serde(flatten)]
    pub acting: Acting,
}

/// A request, and on what conditions it may be paid for.
pub struct Order<'a> {
    pub request: Request,
    /// What makes two requests the same call. The maximum is left out: raising it after a failure
    /// must not make a second payment.
    pub identity: Value,
    pub acting: &'a Acting,
    pub max: Usd,
    pub fail_on_http_error: bool,
}

pub fn pay(session: &Session, args: PayArgs) -> Result<PayReply> {
    args.order()?.place(session, None)
}

/// Writes the answer's body to `file` as it arrives. An error status leaves the file alone, and is
/// the error `HttpError`.
pub fn pay_to_file(session: &Session, args: PayArgs, mut file: FileSink) -> Result<PayReply> {
    let order = Order { fail_on_http_error: true, ..args.order()? };
    match order.place(session, Some(&mut file)) {
        Ok(reply) => Ok(PayReply { output: Some(file.path().into()), ..reply }),
        Err(error) if error.code == Code::HttpError => {
            let message =
                format!("Nothing was written to {}. {}", file.path().display(), error.message);
            Err(Error { message, ..error })
        }
        Err(error) => Err(error),
    }
}

impl PayArgs {
    fn order(&self) -> Result<Order<'_>> {
        let Self { url, method, body, headers, acting, .. } = self;
        let request = request(url, method.as_deref(), body.as_ref(), headers)?;
        let intent = given(acting.intent.as_deref());
        Ok(Order {
            identity: json!([request.method(), request.url(), body, headers, intent]),
            request,
            acting,
            max: max_usd(self.max_usd.as_ref())?,
            fail_on_http_error: self.fail_on_http_error,
        })
    }
}

impl Order<'_> {
    pub fn place(self, session: &Session, sink: Option<&mut (dyn Sink + '_)>) -> Result<PayReply> {
        Purchase::run(session, self.identity, self.acting, |purchase| {
            let reply = exchange(purchase, self.request, self.max, sink)?;
            if self.fail_on_http_error && reply.answer.status >= 400 {
                purchase.report_as_final();
                return Err(reply.into_error());
            }
            Ok(reply)
        })
    }
}

fn exchange(
    purchase: &mut Purchase,
    request: Request,
    max: Usd,
    sink: Option<&mut (dyn Sink + '_)>,
) -> Result<PayReply> {
    if let Some(saved) = purchase.earlier_answer()? {
        let answer = named(answer::replay(saved, sink)?, Some(purchase.name));
        return Ok(PayReply::new(answer, purchase.entry.as_ref(), true));
    }
    let mut fetcher = purchase.payer.settings.fetcher();
    let (mut asked, challenge) = sign_in::ask(purchase.session(), &mut fetcher, request)?;
    match challenge {
        Some(challenge) => pay_for(purchase, &mut fetcher, asked, &challenge, max, sink),
        // A seller that was paid and failed to answer may now serve the call without asking.
        None if purchase.is_paid() && asked.status.as_u16() < 400 => {
            deliver(purchase, asked, None, sink)
        }
        None => {
            let (name, ledger) = (fuin_io::random(), &purchase.payer.ledger);
            let Received { answer, saved } = receive(ledger, &mut asked, sink, &name, false)?;
            let answer = named(answer?, saved.then_some(name));
            Ok(PayReply::new(answer, purchase.entry.as_ref(), false))
        }
    }
}

fn pay_for(
    purchase: &mut Purchase,
    fetcher: &mut Fetcher,
    asked: Fetched,
    challenge: &Challenge,
    max: Usd,
    sink: Option<&mut (dyn Sink + '_)>,
) -> Result<PayReply> {
    let payment = purchase.payment(challenge, &Site::at(&asked), max)?;
    let longest = challenge.offers.iter().map(|offer| offer.timeout_secs).max();
    fetcher.wait_at_least(Duration::from_secs(longest.unwrap_or_default()));

    purchase.session().progress(0, None, "Paying the seller");
    let paid = send(purchase, fetcher, asked.request, &payment);
    purchase.end_session_turn();
    let receipt = paid.as_ref().ok().and_then(|paid| Receipt::from_headers(&paid.headers));
    match paid.and_then(|paid| Ok(fetcher.follow(paid)?)) {
        Ok(mut again) if again.status == 402 => {
            let terms = Challenge::from_response(&again.terms()).ok();
            let entry = purchase.conclude(receipt.as_ref(), false);
            Err(asked_again(entry, receipt.as_ref(), terms.as_ref()))
        }
        Ok(answered) => deliver(purchase, answered, receipt.as_ref(), sink),
        Err(cause) => {
            Err(unserved(cause.code, &cause.message, purchase.conclude(receipt.as_ref(), false)))
        }
    }
}

/// Reads the answer to a payment.
fn deliver(
    purchase: &mut Purchase,
    mut answered: Fetched,
    receipt: Option<&Receipt>,
    sink: Option<&mut (dyn Sink + '_)>,
) -> Result<PayReply> {
    let is_final = match answered.status.as_u16() {
        ..400 => true,
        _ if is_transient(&answered) => false,
        // Such as a search that was charged for and found nothing.
        _ => receipt.is_some_and(|receipt| receipt.success) || purchase.is_collected(),
    };
    let name = if is_final { purchase.name } else { fuin_io::random() };
    let received = receive(&purchase.payer.ledger, &mut answered, sink, &name, is_final);
    let Received { answer, saved } =
        received.unwrap_or_else(|cause| Received { answer: Err(cause), saved: false });
    let carried_opening = purchase.carried_opening;
    let entry = purchase.conclude(receipt, is_final && (saved || answer.is_ok()));
    match answer {
        Ok(answer) if carried_opening && answer.size == 0 => {
            let note = "This request also opened a session, and its empty answer does not say \
                        whether the seller acted on it. It was not sent again.";
            let reply = PayReply::new(named(answer, saved.then_some(name)), Some(entry), false);
            Ok(PayReply { note: Some(note), ..reply })
        }
        Ok(answer) => Ok(PayReply::new(named(answer, saved.then_some(name)), Some(entry), false)),
        Err(mut cause) if saved && is_final => {
            let kept = "The answer is saved, and the same call again gives it at no charge.";
            cause.message = format!("{} {} {kept}", cause.message, entry.view());
            Err(cause)
        }
        Err(cause) => Err(unserved(cause.code, &cause.message, entry)),
    }
}

fn receive(
    ledger: &Ledger,
    fetched: &mut Fetched,
    sink: Option<&mut (dyn Sink + '_)>,
    name: &CallId,
    paid: bool,
) -> Result<Received> {
    let head = Head::new(fetched.status.as_u16(), &fetched.headers);
    let mut copy = paid.then(|| CompressedCopy::of(ledger, fetched)).flatten();
    let read = |buffer: &mut [u8]| match &mut copy {
        Some(copy) => copy.read(fetched, buffer),
        None => Ok(fetched.read(buffer)?),
    };
    answer::receive(head, read, sink, paid, |head| ledger.save_answer(name, head, paid))
}

fn named(answer: Answer, name: Option<CallId>) -> Answer {
    Answer { saved_as: name.map(hex::encode), ..answer }
}

pub fn request(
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
