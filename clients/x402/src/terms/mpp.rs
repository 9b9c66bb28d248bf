//! The Machine Payments Protocol: `WWW-Authenticate: Payment` challenges with the method `solana`.

use fuin_io::http::header::{HeaderMap, HeaderValue, WWW_AUTHENTICATE};
use fuin_sdk::Pubkey;
use mpp::PaymentChallenge;
use serde_json::{Value, json};

use super::{DEFAULT_TIMEOUT_SECS, Offer, address, units, word};
use crate::{Error, Network, Payment};

const MAX_SPLITS: usize = 8;

/// A share of a charge that goes to someone other than its recipient.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    pub recipient: Pubkey,
    /// In base units, out of the charge's amount.
    pub amount: u64,
    pub memo: Option<String>,
    /// The seller wants an instruction that opens the recipient's token account.
    pub opens_account: bool,
}

pub(super) fn offers(headers: &HeaderMap) -> Vec<Result<Offer, String>> {
    let values = headers.get_all(WWW_AUTHENTICATE).into_iter().map(HeaderValue::as_bytes);
    let read =
        |parsed: mpp::Result<_>| offer(&parsed.map_err(|_| "an MPP challenge is malformed")?);
    mpp::parse_www_authenticate_all_bytes(values).into_iter().map(read).collect()
}

fn offer(challenge: &PaymentChallenge) -> Result<Offer, String> {
    let named = json!({"method": challenge.method, "intent": challenge.intent});
    let request = challenge.request.decode_value().map_err(|_| "`request` is not JSON")?;
    let method = word(&named, "method")?;
    if method != "solana" {
        return Err(format!("the MPP method is {method}, not solana"));
    }
    let cluster = word(&request["methodDetails"], "network").unwrap_or("mainnet".to_owned());
    let is_id = cluster.starts_with("solana:");
    Ok(Offer {
        scheme: word(&named, "intent")?.to_ascii_lowercase(),
        network: Network::new(&if is_id { cluster } else { format!("solana:{cluster}") }),
        amount: units(&request, "amount")?,
        asset: word(&request, "currency")?,
        pay_to: word(&request, "recipient")?,
        timeout_secs: DEFAULT_TIMEOUT_SECS,
        raw: request,
        mpp: Some(json!(challenge.to_echo())),
    })
}

pub(super) fn payment(challenge: &Value, payload: Value) -> Payment {
    Payment(json!({"challenge": challenge, "payload": payload}))
}

impl Offer {
    pub(crate) fn splits(&self) -> Result<Vec<Split>, Error> {
        let listed = self.detail("splits").as_array().filter(|_| self.is_mpp());
        let listed = listed.map_or(&[][..], Vec::as_slice);
        if listed.len() > MAX_SPLITS {
            return Err(Error::Unpayable(format!("there are more than {MAX_SPLITS} splits")));
        }
        let read = |split: &Value| {
            Ok(Split {
                recipient: address("splits.recipient", split["recipient"].as_str())?,
                amount: units(split, "amount").map_err(Error::Unpayable)?,
                memo: split["memo"].as_str().filter(|memo| !memo.is_empty()).map(str::to_owned),
                opens_account: split["ataCreationRequired"] == true,
            })
        };
        listed.iter().map(read).collect()
    }
}
