//! DexScreener's pools for a token, on any chain that it covers.

use serde::Deserialize;

use super::Figure;
use crate::service::{Endpoint, Problem, Service, ServiceError};

/// A reply that a cache has held for longer than this is stale.
const MAX_AGE_SECONDS: u64 = 300;

pub struct DexScreener(Service);

/// A token as its deepest pool shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TokenMarket {
    pub address: String,
    pub name: Option<String>,
    pub symbol: Option<String>,
    pub price_usd: Option<Figure>,
    pub liquidity_usd: Option<Figure>,
    pub volume_24h_usd: Option<Figure>,
    pub price_change_24h_pct: Option<Figure>,
    pub dex: Option<String>,
    pub pair: Option<String>,
    /// How long a cache had held the reply.
    pub age_seconds: u64,
    /// There is no price, the pool has not traded for an hour, or the reply is old.
    pub stale: bool,
}

impl DexScreener {
    pub fn new(endpoint: Endpoint) -> Self {
        Self(Service::new("DexScreener", endpoint))
    }

    /// `chain` is DexScreener's name for it, such as `solana` or `base`. `None` means that no pool
    /// trades the token.
    pub fn market(&self, chain: &str, address: &str) -> Result<Option<TokenMarket>, ServiceError> {
        let plain = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if [chain, address].iter().any(|part| part.is_empty() || !plain(part)) {
            let rule = "a chain and a token's address hold only letters and digits";
            return Err(self.0.error(Problem::BadQuery(rule.to_owned())));
        }
        let reply = self.0.fetch(&["token-pairs", "v1", chain, address], &[])?;
        let age_seconds = reply.header("age").and_then(|age| age.parse().ok()).unwrap_or(0);
        let pairs: Option<Vec<Pair>> = self.0.parse(&reply)?;
        let markets = pairs.into_iter().flatten().filter_map(|it| it.market(address, age_seconds));
        Ok(markets.max_by_key(|market| market.liquidity_usd.as_ref().and_then(Figure::fixed)))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pair {
    dex_id: Option<String>,
    pair_address: Option<String>,
    base_token: Option<Side>,
    quote_token: Option<Side>,
    /// The base token's price in dollars.
    price_usd: Option<Figure>,
    /// The base token's price in the quote token.
    price_native: Option<Figure>,
    liquidity: Option<Liquidity>,
    volume: Option<Daily>,
    price_change: Option<Daily>,
    txns: Option<Trades>,
}

#[derive(Deserialize)]
struct Side {
    address: Option<String>,
    name: Option<String>,
    symbol: Option<String>,
}

#[derive(Deserialize)]
struct Liquidity {
    usd: Option<Figure>,
}

#[derive(Deserialize)]
struct Daily {
    h24: Option<Figure>,
}

#[derive(Deserialize)]
struct Trades {
    h1: Option<Counts>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
struct Counts {
    buys: u64,
    sells: u64,
}

impl Pair {
    fn market(self, address: &str, age_seconds: u64) -> Option<TokenMarket> {
        let ours = |side: Option<Side>| side.filter(|side| side.is(address));
        let (token, price_usd, price_change_24h_pct) = match ours(self.base_token) {
            Some(base) => (base, self.price_usd, self.price_change.and_then(|change| change.h24)),
            // The pair's price and its change are the other token's.
            None => {
                let prices = self.price_usd.zip(self.price_native);
                let price = prices.and_then(|(usd, in_ours)| usd.divided_by(&in_ours));
                (ours(self.quote_token)?, price, None)
            }
        };
        let idle = self.txns.and_then(|trades| trades.h1) == Some(Counts::default());
        Some(TokenMarket {
            stale: price_usd.is_none() || idle || age_seconds > MAX_AGE_SECONDS,
            address: token.address?,
            name: token.name,
            symbol: token.symbol,
            price_usd,
            liquidity_usd: self.liquidity.and_then(|liquidity| liquidity.usd),
            volume_24h_usd: self.volume.and_then(|volume| volume.h24),
            price_change_24h_pct,
            dex: self.dex_id,
            pair: self.pair_address,
            age_seconds,
        })
    }
}

impl Side {
    /// Letter case is only a checksum in an EVM address, but part of a Solana one.
    fn is(&self, wanted: &str) -> bool {
        self.address.as_deref().is_some_and(|address| {
            address == wanted || (wanted.starts_with("0x") && address.eq_ignore_ascii_case(wanted))
        })
    }
}
