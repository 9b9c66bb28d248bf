//! Jupiter's token search.

use fuin_sdk::Pubkey;
use serde::Deserialize;

use super::Figure;
use crate::service::{Endpoint, Problem, Service, ServiceError};

/// Room for the hundred mints, with commas, that one search takes.
const MAX_QUERY_BYTES: usize = 100 * 45;

pub struct JupiterTokens(Service);

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Token {
    #[serde(rename = "id", deserialize_with = "crate::service::address")]
    pub mint: Pubkey,
    pub name: Option<String>,
    pub symbol: Option<String>,
    pub decimals: Option<u8>,
    pub usd_price: Option<Figure>,
    #[serde(rename = "liquidity")]
    pub liquidity_usd: Option<Figure>,
    is_verified: Option<bool>,
    audit: Option<serde_json::Map<String, serde_json::Value>>,
}

impl Token {
    pub fn is_verified(&self) -> bool {
        self.is_verified == Some(true)
    }

    /// Jupiter flags a token by including the field, whatever its value.
    pub fn is_suspicious(&self) -> bool {
        self.audit.as_ref().is_some_and(|audit| audit.contains_key("isSus"))
    }

    /// Whether the two are different tokens whose symbols a reader could take for the same.
    pub fn looks_like(&self, other: &Self) -> bool {
        self.mint != other.mint && other.symbol.as_deref().is_some_and(|it| self.reads_as(it))
    }

    /// Whether a reader could take this token's symbol for `symbol`.
    pub fn reads_as(&self, symbol: &str) -> bool {
        self.symbol.as_deref().map(shape).is_some_and(|it| !it.is_empty() && it == shape(symbol))
    }
}

impl JupiterTokens {
    pub fn new(endpoint: Endpoint) -> Self {
        Self(Service::new("Jupiter", endpoint))
    }

    /// Finds tokens by symbol, name or mint. Verified ones come first.
    pub fn search(&self, query: &str) -> Result<Vec<Token>, ServiceError> {
        let query = query.trim();
        if query.is_empty() || query.len() > MAX_QUERY_BYTES {
            let rule = format!("a search takes from 1 to {MAX_QUERY_BYTES} bytes");
            return Err(self.0.error(Problem::BadQuery(rule)));
        }
        let mut tokens: Vec<Token> =
            self.0.get(&["tokens", "v2", "search"], &[("query", query.to_owned())])?;
        tokens.sort_by_key(|token| !token.is_verified());
        Ok(tokens)
    }
}

/// A symbol without the differences that the eye skips: case, marks, invisible characters, and
/// digits or Cyrillic and Greek letters that pass for Latin ones.
fn shape(symbol: &str) -> String {
    const DOUBLES: &str = "015LАВЕЅІЈКМНОРСТХУΑΒΕΖΗΙΚΜΝΟΡΤΥΧ";
    const LATIN: &str = "OISIABESIJKMHOPCTXYABEZHIKMNOPTYX";
    let latin =
        |c| DOUBLES.chars().zip(LATIN.chars()).find(|pair| pair.0 == c).map_or(c, |it| it.1);
    symbol.to_uppercase().chars().filter(|c| c.is_alphanumeric()).map(latin).collect()
}
