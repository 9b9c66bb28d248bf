//! How payments and receipts travel: as JSON, in base64 inside a header.

use base64::Engine;
use base64::alphabet::{STANDARD, URL_SAFE};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use fuin_io::http::{Response, header::HeaderMap};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const TERMS_HEADER: &str = "payment-required";
/// By protocol version: 1, then 2.
pub const PAYMENT_HEADERS: [&str; 2] = ["x-payment", "payment-signature"];
pub const RECEIPT_HEADERS: [&str; 2] = ["x-payment-response", "payment-response"];
pub const MPP_RECEIPT_HEADER: &str = "payment-receipt";

const ANY_PADDING: GeneralPurposeConfig =
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
pub const BASE64: GeneralPurpose = GeneralPurpose::new(&STANDARD, ANY_PADDING);
const BASE64_URL: GeneralPurpose = GeneralPurpose::new(&URL_SAFE, ANY_PADDING);

pub fn encode_header(value: &Value) -> String {
    BASE64.encode(value.to_string())
}

/// Reads JSON in either alphabet of base64, or as it is.
pub fn decode_header<T: DeserializeOwned>(header: &[u8]) -> Result<T, String> {
    let header = header.trim_ascii();
    let json = if header.starts_with(b"{") {
        header.to_vec()
    } else {
        let decoded = BASE64.decode(header).or_else(|_| BASE64_URL.decode(header));
        decoded.map_err(|_| "the header is not base64")?
    };
    serde_json::from_slice(&json).map_err(|error| format!("the header's JSON is wrong ({error})"))
}

pub(crate) fn body_json(response: &Response) -> serde_json::Result<Value> {
    serde_json::from_slice(response.body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&response.body))
}

/// Signed permission to take one amount, once. Sending it twice cannot pay twice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Payment(pub(crate) Value);

impl Payment {
    /// The header that carries it over HTTP.
    pub fn header(&self) -> (&'static str, String) {
        if self.0.get("challenge").is_some() {
            let credential = mpp::base64url_encode(self.0.to_string().as_bytes());
            let apart = self.0["challenge"]["header"].is_string();
            let name = if apart { "payment-authorization" } else { "authorization" };
            return (name, format!("{} {credential}", mpp::PAYMENT_SCHEME));
        }
        let [v1, v2] = PAYMENT_HEADERS;
        (if self.0["x402Version"] == 1 { v1 } else { v2 }, encode_header(&self.0))
    }

    /// What MCP carries in `_meta["x402/payment"]`.
    pub fn json(&self) -> &Value {
        &self.0
    }
}

/// The seller's own account of a settlement. Only the chain can confirm it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Receipt {
    pub success: bool,
    pub transaction: Option<String>,
    pub network: Option<String>,
    pub payer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_reason: Option<String>,
}

impl Receipt {
    /// `None` when the response has none that can be read, which says nothing about the money.
    pub fn from_headers(headers: &HeaderMap) -> Option<Self> {
        if let Some(header) = headers.get(MPP_RECEIPT_HEADER) {
            let receipt: Value = decode_header(header.as_bytes()).ok()?;
            let transaction = receipt["reference"].as_str().map(str::to_owned);
            let success = receipt["status"] == "success";
            return Some(Self { success, transaction, ..Self::default() });
        }
        let header = RECEIPT_HEADERS.iter().rev().find_map(|name| headers.get(*name))?;
        decode_header(header.as_bytes()).ok()
    }

    /// The facilitator sent the payment on and did not see it confirmed: the money may still move.
    pub fn is_pending(&self) -> bool {
        self.error_reason.as_deref() == Some("settlement_pending")
    }
}
