//! What a 402 asks for, in version 1 or 2.

use fuin_markets::http::Response;
use serde_json::{Value, json};

use crate::wire::{TERMS_HEADER, body_json, decode_header};
use crate::{Error, Network, Payment};

const MAX_OFFERS: usize = 64;
const MAX_WORD: usize = 128;

/// A seller's terms. All of it is the seller's word, and none of it is checked against a policy.
#[derive(Clone, Debug, PartialEq)]
pub struct Challenge {
    pub version: u8,
    /// Never empty. An entry that cannot be read is left out, as long as another can.
    pub offers: Vec<Offer>,
    raw: Value,
}

/// One way to pay. Its words are printable ASCII, so they are safe to quote.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    pub scheme: String,
    pub network: Network,
    /// In the asset's base units.
    pub amount: u64,
    pub asset: String,
    pub pay_to: String,
    pub timeout_secs: u64,
    pub(crate) raw: Value,
}

impl Challenge {
    /// Reads a 402: the `PAYMENT-REQUIRED` header if there is one, or else the body.
    pub fn from_response(response: &Response) -> Result<Self, Error> {
        let json = match response.headers.get(TERMS_HEADER) {
            Some(header) => decode_header(header.as_bytes()),
            None => body_json(response).map_err(|_| {
                "there is no PAYMENT-REQUIRED header, and the body is not JSON".to_owned()
            }),
        };
        Self::from_json(json.map_err(Error::InvalidTerms)?)
    }

    pub fn from_json(raw: Value) -> Result<Self, Error> {
        let invalid = |why: &str| Error::InvalidTerms(why.to_owned());
        let version = match raw["x402Version"].as_u64() {
            Some(1) => 1,
            Some(2) => 2,
            Some(other) => return Err(invalid(&format!("version {other} is neither 1 nor 2"))),
            None => return Err(invalid("`x402Version` is missing")),
        };
        let accepts = raw["accepts"].as_array().ok_or_else(|| invalid("`accepts` is no list"))?;
        if accepts.len() > MAX_OFFERS {
            return Err(invalid(&format!("`accepts` has more than {MAX_OFFERS} entries")));
        }
        let read: Vec<_> = accepts.iter().map(|entry| Offer::read(entry, version)).collect();
        let offers: Vec<_> = read.iter().flatten().cloned().collect();
        if offers.is_empty() {
            let first = read.first().and_then(|offer| offer.as_ref().err());
            return Err(invalid(first.map_or("`accepts` is empty", String::as_str)));
        }
        Ok(Self { version, offers, raw })
    }

    /// What is for sale. Untrusted text.
    pub fn description(&self) -> Option<&str> {
        let in_offer = || self.offers.first()?.raw["description"].as_str();
        self.raw["resource"]["description"].as_str().or_else(in_offer).filter(|s| !s.is_empty())
    }

    /// Why the seller is asking, such as a payment that it rejected. Untrusted text.
    pub fn error(&self) -> Option<&str> {
        self.raw["error"].as_str().filter(|error| !error.is_empty())
    }

    /// Wraps a signed payload. The seller compares what is echoed with what it sent, so that goes
    /// back untouched, unknown fields included.
    pub fn payment(&self, offer: &Offer, payload: Value) -> Payment {
        if self.version == 1 {
            let (scheme, network) = (&offer.raw["scheme"], &offer.raw["network"]);
            return Payment(
                json!({"x402Version": 1, "scheme": scheme, "network": network, "payload": payload}),
            );
        }
        let mut payment = json!({"x402Version": 2, "accepted": offer.raw, "payload": payload});
        for echoed in ["resource", "extensions"] {
            if self.raw[echoed].is_object() {
                payment[echoed] = self.raw[echoed].clone();
            }
        }
        Payment(payment)
    }
}

impl Offer {
    fn read(raw: &Value, version: u8) -> Result<Self, String> {
        let word = |field: &str| {
            let fits = |text: &&str| {
                (1..=MAX_WORD).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_graphic())
            };
            raw[field].as_str().filter(fits).ok_or(format!("`{field}` is missing or malformed"))
        };
        let field = if version == 1 { "maxAmountRequired" } else { "amount" };
        let digits = word(field)?;
        let amount = digits.parse().ok().filter(|_| !digits.starts_with('+'));
        let timeout = raw["maxTimeoutSeconds"].as_u64();
        Ok(Self {
            scheme: word("scheme")?.to_owned(),
            network: Network::new(word("network")?),
            amount: amount.ok_or(format!("`{field}` is not a whole number of base units"))?,
            asset: word("asset")?.to_owned(),
            pay_to: word("payTo")?.to_owned(),
            timeout_secs: timeout.unwrap_or(60),
            raw: raw.clone(),
        })
    }

    /// A text field of `extra`.
    pub fn extra(&self, field: &str) -> Option<&str> {
        self.raw["extra"][field].as_str().filter(|text| !text.is_empty())
    }

    /// What both kinds of chain ask of an offer.
    pub(crate) fn require_exact(&self) -> Result<(), Error> {
        if self.scheme != "exact" {
            return Err(Error::Unpayable(format!("the scheme is {}, not exact", self.scheme)));
        }
        if self.amount == 0 {
            return Err(Error::Unpayable("the amount is zero".to_owned()));
        }
        Ok(())
    }
}

pub(crate) fn address<T: std::str::FromStr>(field: &str, text: Option<&str>) -> Result<T, Error> {
    let parsed = text.and_then(|text| text.parse().ok());
    parsed.ok_or_else(|| Error::Unpayable(format!("`{field}` is not an address on that network")))
}
