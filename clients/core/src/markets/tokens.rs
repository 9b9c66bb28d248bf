//! From a symbol or a name to a mint, with a warning wherever it could be the wrong one.

use std::fmt;

use fuin_markets::data::{Figure, Token};
use fuin_sdk::presets;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DATA, bounded};
use fuin_session::{Result, Session, Untrusted};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct ResolveArgs {
    /// A symbol, a name or a mint.
    pub query: String,
    /// The most matches to return, up to 20. By default 5.
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Resolved {
    /// Mainnet tokens, verified ones first.
    pub tokens: Vec<Match>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Match {
    pub mint: String,
    pub symbol: Untrusted,
    pub name: Untrusted,
    pub decimals: Option<u8>,
    pub price_usd: Option<Figure>,
    pub liquidity_usd: Option<Figure>,
    /// Jupiter has verified it.
    pub verified: bool,
    pub warnings: Vec<String>,
}

pub fn resolve_token(_: &Session, args: ResolveArgs) -> Result<Resolved> {
    let limit = bounded(args.limit, 5, 20)?;
    let found = DATA.tokens.search(&args.query)?;
    let describe = |token: &Token| Match {
        mint: token.mint.to_string(),
        symbol: Untrusted::line(token.symbol.as_deref().unwrap_or_default(), 20),
        name: Untrusted::line(token.name.as_deref().unwrap_or_default(), 60),
        decimals: token.decimals,
        price_usd: token.usd_price.clone(),
        liquidity_usd: token.liquidity_usd.clone(),
        verified: token.is_verified(),
        warnings: warnings(token, &found),
    };
    Ok(Resolved { tokens: found.iter().take(limit).map(describe).collect() })
}

fn warnings(token: &Token, found: &[Token]) -> Vec<String> {
    let imitated =
        presets::ALL.iter().find(|it| it.mint != token.mint && token.reads_as(it.symbol));
    let twins = found.iter().filter(|other| other.looks_like(token)).count();
    [
        imitated.map(|real| format!("This is not {}, whose mint is {}.", real.symbol, real.mint)),
        token.is_suspicious().then(|| "Jupiter flags it as suspicious.".into()),
        (!token.is_verified()).then(|| "It is not verified, and anyone can take any name.".into()),
        (twins > 0)
            .then(|| format!("Other matches with a look-alike symbol: {twins}. Go by the mint.")),
    ]
    .into_iter()
    .flatten()
    .collect()
}

impl fmt::Display for Resolved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.tokens.is_empty() {
            return write!(f, "Jupiter knows no such token.");
        }
        write!(f, "Quoted names are their makers' own words.")?;
        for Match { mint, symbol, name, price_usd, warnings, .. } in &self.tokens {
            let price = price_usd.as_ref().map_or("no price".into(), |price| format!("${price}"));
            write!(f, "\n{mint}: {symbol}, {name}, {price}.")?;
            warnings.iter().try_for_each(|warning| write!(f, " {warning}"))?;
        }
        Ok(())
    }
}
