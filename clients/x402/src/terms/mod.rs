//! What a 402 asks for, in either protocol.

mod mpp;
mod x402;

use fuin_io::http::Response;
use serde_json::Value;

pub use self::mpp::Split;
use crate::{Error, Network, Payment, SignIn};

const MAX_OFFERS: usize = 64;
const MAX_WORD: usize = 128;
const DEFAULT_TIMEOUT_SECS: u64 = 60;

/// A seller's terms. All of it is the seller's word, and none of it is checked against a policy.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Challenge {
    /// The x402 version. `None` when the seller speaks only MPP.
    pub version: Option<u8>,
    /// Empty only when the seller asks for a sign-in alone. An entry that cannot be read is left
    /// out, as long as another can.
    pub offers: Vec<Offer>,
    /// The x402 terms as they came.
    raw: Value,
}

/// One way to pay. Its words are printable ASCII, so they are safe to quote.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    /// An x402 scheme such as `exact`, or an MPP intent such as `charge`. In lower case.
    pub scheme: String,
    pub network: Network,
    /// In the asset's base units.
    pub amount: u64,
    /// An address or a symbol.
    pub asset: String,
    pub pay_to: String,
    /// How long the seller may take to answer.
    pub timeout_secs: u64,
    /// The x402 entry, or the MPP request.
    pub(crate) raw: Value,
    /// The parameters of an MPP challenge, which the credential repeats.
    mpp: Option<Value>,
}

impl Challenge {
    /// Reads a 402: its x402 terms, from a header or else the body, and its MPP challenges.
    pub fn from_response(response: &Response) -> Result<Self, Error> {
        let mpp = mpp::offers(&response.headers);
        match x402::from_response(response) {
            Ok(mut challenge) => {
                challenge.offers.extend(mpp.into_iter().flatten());
                Ok(challenge)
            }
            Err(fault) if mpp.is_empty() => Err(Error::InvalidTerms(fault)),
            Err(_) => {
                let offers = readable(mpp).map_err(Error::InvalidTerms)?;
                Ok(Self { offers, ..Self::default() })
            }
        }
    }

    /// Reads x402 terms.
    pub fn from_json(raw: Value) -> Result<Self, Error> {
        x402::from_json(raw).map_err(Error::InvalidTerms)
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

    /// Set when the seller serves a wallet that proves who it is, usually one that has paid before.
    pub fn sign_in(&self) -> Option<SignIn<'_>> {
        SignIn::read(&self.raw["extensions"])
    }

    /// Wraps a signed payload for the seller.
    pub fn payment(&self, offer: &Offer, payload: Value) -> Payment {
        match &offer.mpp {
            Some(challenge) => mpp::payment(challenge, payload),
            None => x402::payment(self, offer, payload),
        }
    }
}

impl Offer {
    pub fn is_mpp(&self) -> bool {
        self.mpp.is_some()
    }

    pub(crate) fn challenge_id(&self) -> Option<&str> {
        self.mpp.as_ref()?["id"].as_str()
    }

    /// Whether it is paid through a channel.
    pub fn is_channel(&self) -> bool {
        self.scheme == if self.is_mpp() { "session" } else { "upto" }
    }

    pub fn is_session(&self) -> bool {
        self.is_mpp() && self.scheme == "session"
    }

    /// A field of x402's `extra`, or of MPP's `methodDetails`.
    pub(crate) fn detail(&self, field: &str) -> &Value {
        &self.raw[if self.is_mpp() { "methodDetails" } else { "extra" }][field]
    }

    /// Such a field, if it is text.
    pub fn extra(&self, field: &str) -> Option<&str> {
        self.detail(field).as_str().filter(|text| !text.is_empty())
    }

    /// Whether it asks for one transfer of a fixed amount.
    pub fn is_single_transfer(&self) -> bool {
        self.scheme == if self.is_mpp() { "charge" } else { "exact" }
    }

    pub(crate) fn require_single_transfer(&self) -> Result<(), Error> {
        if !self.is_single_transfer() {
            let scheme = &self.scheme;
            return Err(Error::Unpayable(format!("the scheme is {scheme}, not exact or charge")));
        }
        if self.amount == 0 {
            return Err(Error::Unpayable("the amount is zero".to_owned()));
        }
        Ok(())
    }
}

/// The offers that could be read, or else the first fault.
fn readable(read: Vec<Result<Offer, String>>) -> Result<Vec<Offer>, String> {
    if read.len() > MAX_OFFERS {
        return Err(format!("there are more than {MAX_OFFERS} offers"));
    }
    match read.first() {
        Some(Err(fault)) if read.iter().all(Result::is_err) => Err(fault.clone()),
        _ => Ok(read.into_iter().flatten().collect()),
    }
}

fn word(object: &Value, field: &str) -> Result<String, String> {
    let fits = |text: &&str| {
        (1..=MAX_WORD).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_graphic())
    };
    let text = object[field].as_str().map(str::trim).filter(fits);
    text.map(str::to_owned).ok_or(format!("`{field}` is missing or malformed"))
}

/// A JSON integer, or its digits in a string. "1.0" is not one: it could mean a token or a unit.
pub(crate) fn whole_number(value: &Value) -> Option<u64> {
    let digits = value.as_str().map(str::trim).filter(|text| !text.starts_with('+'));
    digits.map_or(value.as_u64(), |digits| digits.parse().ok())
}

fn units(object: &Value, field: &str) -> Result<u64, String> {
    whole_number(&object[field]).ok_or(format!("`{field}` is not a whole number of base units"))
}

pub(crate) fn address<T: std::str::FromStr>(field: &str, text: Option<&str>) -> Result<T, Error> {
    let parsed = text.and_then(|text| text.trim().parse().ok());
    parsed.ok_or_else(|| Error::Unpayable(format!("`{field}` is not an address on that network")))
}
