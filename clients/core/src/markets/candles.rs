//! Candles from Birdeye when there is a key for it, and otherwise from GeckoTerminal.

use std::fmt;

use fuin_markets::data::{Candle, Interval, MAX_CANDLES, Span};
use fuin_sdk::{Pubkey, presets};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DATA, bounded};
use fuin_session::{
    Code, Error, Result, Session,
    text::{given, quoted, timestamp},
};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct CandlesArgs {
    /// A mainnet mint, or a well-known symbol such as SOL.
    pub token: Option<String>,
    /// One pool to read, in place of the token's whole market.
    pub pool_address: Option<String>,
    /// The length of a candle. By default 1h.
    pub interval: Option<Interval>,
    /// The start, in Unix seconds. By default, `limit` intervals before the end.
    pub time_from: Option<i64>,
    /// The end, in Unix seconds. By default, now.
    pub time_to: Option<i64>,
    /// Keep only this many of the latest candles, up to 5000. Without a start it is 100.
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Candles {
    pub provider: &'static str,
    pub mint: Option<String>,
    /// The pool that they come from, when it is one pool.
    pub pool_address: Option<String>,
    pub interval: Interval,
    /// In dollars, oldest first. An interval with no trades has no candle.
    pub candles: Vec<Candle>,
    /// The provider serves nothing older than these, though more was asked for.
    pub cut_short: bool,
}

pub fn candles(session: &Session, args: CandlesArgs) -> Result<Candles> {
    let (interval, most) = (args.interval.unwrap_or_default(), MAX_CANDLES as usize);
    let limit = bounded(args.limit, if args.time_from.is_some() { most } else { 100 }, most)?;
    let to = args.time_to.unwrap_or_else(|| jiff::Timestamp::now().as_second());
    let latest = to.saturating_sub(limit as i64 * interval.seconds() - 1).max(0);
    let span = Span { interval, from: args.time_from.unwrap_or(latest), to };

    let mint = given(args.token.as_deref()).map(mainnet_mint).transpose()?;
    let mut pool = given(args.pool_address.as_deref()).map(|it| session.address(it)).transpose()?;
    let mut cut_short = false;
    let mut from_pool = |pool: &Pubkey| -> Result<_> {
        let fetched = DATA.geckoterminal.candles(pool, mint.as_ref(), &span)?;
        cut_short = fetched.cut_short && fetched.candles.len() < limit;
        Ok(("GeckoTerminal", fetched.candles))
    };
    let (provider, mut candles) = match (mint, pool) {
        (None, None) => return Err(Error::invalid("Give a token or a pool_address.")),
        (Some(mint), None) if DATA.birdeye.has_key() => {
            ("Birdeye", DATA.birdeye.candles(&mint, &span)?)
        }
        (Some(mint), None) => {
            let unknown =
                || Error::new(Code::NotFound, format!("GeckoTerminal has no pool for {mint}."));
            let top = pool.insert(DATA.geckoterminal.top_pool(&mint)?.ok_or_else(unknown)?);
            from_pool(top)?
        }
        (_, Some(pool)) => from_pool(&pool)?,
    };
    candles.drain(..candles.len().saturating_sub(limit));
    let [mint, pool_address] = [mint, pool].map(|address| address.map(|it| it.to_string()));
    Ok(Candles { provider, mint, pool_address, interval, candles, cut_short })
}

/// The services know mainnet alone, whichever cluster the session is on.
fn mainnet_mint(text: &str) -> Result<Pubkey> {
    presets::by_symbol(text).map(|preset| preset.mint).or(text.parse().ok()).ok_or_else(|| {
        let next = "Find its mint with solana_resolve_token.";
        Error::new(
            Code::UnknownAsset,
            format!("{} is no mint or known symbol. {next}", quoted(text)),
        )
    })
}

impl fmt::Display for Candles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.cut_short {
            writeln!(
                f,
                "{} serves only the last 180 days, so older candles are missing.",
                self.provider
            )?;
        }
        let (Some(first), Some(last)) = (self.candles.first(), self.candles.last()) else {
            return write!(f, "{} has no trades in that time.", self.provider);
        };
        let (count, provider) = (self.candles.len(), self.provider);
        let (from, to) = (timestamp(first.time), timestamp(last.time));
        write!(f, "Candles from {provider}: {count}, {from} to {to}. ")?;
        write!(f, "The first opened at ${}, and the last closed at ${}.", first.open, last.close)
    }
}
