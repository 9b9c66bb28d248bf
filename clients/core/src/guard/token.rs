//! `preview_token`: what the market says about a token, before anything is paid in it or for it.

use std::fmt;

use fuin_markets::data::Figure;
use fuin_sdk::{Pubkey, presets};
use fuin_x402::evm::Address;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::markets::DATA;
use fuin_session::{
    Code, Error, Result, Session, Untrusted,
    text::{given, quoted},
};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct PreviewArgs {
    /// A Solana mint, or a token's address on Base.
    pub address: String,
    /// solana or base. By default the address's form decides.
    pub chain: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TokenPreview {
    /// Always a main network: a sandbox or devnet has no market.
    pub chain: &'static str,
    pub token: TokenName,
    /// Its deepest pool. Null if no pool trades it.
    pub market: Option<Market>,
    pub source: Source,
}

/// Anyone can give a token any name. Only the address identifies it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct TokenName {
    pub address: String,
    pub name: Option<Untrusted>,
    pub symbol: Option<Untrusted>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Market {
    pub price_usd: Option<String>,
    pub liquidity_usd: Option<String>,
    pub volume_24h_usd: Option<String>,
    pub price_change_24h_pct: Option<String>,
    pub dex: Option<String>,
    pub pair: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub provider: &'static str,
    pub observed_at: String,
    /// There is no price, the pool has not traded for an hour, or the data is over five minutes old.
    pub stale: bool,
}

pub fn preview_token(_: &Session, args: PreviewArgs) -> Result<TokenPreview> {
    let (chain, address) = locate(&args)?;
    let found = DATA.dexscreener.market(chain, &address)?;
    let age = found.as_ref().map_or(0, |found| found.age_seconds.min(u32::MAX.into()));
    let observed_at = Timestamp::now() - SignedDuration::from_secs(age as i64);
    let words = |text: Option<&String>| text.map(|text| Untrusted::line(text, 64));
    let figure = |figure: &Option<Figure>| figure.as_ref().map(ToString::to_string);
    let word = |text: &Option<String>| {
        let plain = |text: &String| {
            text.len() <= 80 && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
        };
        text.clone().filter(plain)
    };
    Ok(TokenPreview {
        chain,
        token: TokenName {
            address,
            name: words(found.as_ref().and_then(|found| found.name.as_ref())),
            symbol: words(found.as_ref().and_then(|found| found.symbol.as_ref())),
        },
        market: found.as_ref().map(|found| Market {
            price_usd: figure(&found.price_usd),
            liquidity_usd: figure(&found.liquidity_usd),
            volume_24h_usd: figure(&found.volume_24h_usd),
            price_change_24h_pct: figure(&found.price_change_24h_pct),
            dex: word(&found.dex),
            pair: word(&found.pair),
        }),
        source: Source {
            provider: "DexScreener",
            observed_at: format!("{observed_at:.0}"),
            stale: found.is_none_or(|found| found.stale),
        },
    })
}

fn locate(args: &PreviewArgs) -> Result<(&'static str, String)> {
    let (text, chain) =
        (args.address.trim(), given(args.chain.as_deref()).map(str::to_ascii_lowercase));
    let mint = text.parse::<Pubkey>().ok().or(presets::by_symbol(text).map(|preset| preset.mint));
    match (chain.as_deref(), mint, text.parse::<Address>()) {
        (None | Some("solana"), Some(mint), _) => Ok(("solana", mint.to_string())),
        (None | Some("base"), _, Ok(address)) => Ok(("base", address.to_string())),
        (None | Some("solana" | "base"), ..) => {
            let place = chain.as_deref().unwrap_or("Solana or Base");
            Err(Error::new(
                Code::InvalidAddress,
                format!("{} is not an address on {place}.", quoted(text)),
            ))
        }
        _ => Err(Error::invalid("The chain must be solana or base.")),
    }
}

impl fmt::Display for TokenPreview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.token.address, self.chain)?;
        let Some(market) = &self.market else { return write!(f, ": no pool trades it.") };
        if let Some(symbol) = &self.token.symbol {
            write!(f, ", which calls itself {symbol}")?;
        }
        let [price, liquidity, volume] =
            [&market.price_usd, &market.liquidity_usd, &market.volume_24h_usd]
                .map(|usd| usd.as_ref().map_or("unknown".into(), |usd| format!("${usd}")));
        write!(f, ": price {price}, liquidity {liquidity}, volume in 24 hours {volume}.")?;
        if self.source.stale { write!(f, " The data is stale: do not rely on it.") } else { Ok(()) }
    }
}
