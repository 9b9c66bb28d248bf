//! Token and price data from public services.
//!
//! All of it is for people and models to read. No limit, floor or payment depends on it. Names and
//! symbols are whatever a token's maker wrote, so treat them as untrusted text.

mod birdeye;
mod candles;
mod dexscreener;
mod figure;
mod geckoterminal;
mod tokens;

pub use birdeye::Birdeye;
pub use candles::{Candle, Interval, MAX_CANDLES, Span};
pub use dexscreener::{DexScreener, TokenMarket};
pub use figure::Figure;
pub use geckoterminal::{GeckoTerminal, PoolCandles};
pub use tokens::{JupiterTokens, Token};

use crate::Endpoint;

/// Every data client. Making one opens no connection.
pub struct MarketData {
    pub tokens: JupiterTokens,
    pub dexscreener: DexScreener,
    pub birdeye: Birdeye,
    pub geckoterminal: GeckoTerminal,
}

impl MarketData {
    /// Each service at its public address, unless `JUPITER_API_URL`, `DEXSCREENER_API_URL`,
    /// `BIRDEYE_API_URL` or `GECKOTERMINAL_API_URL` names another. The keys are `JUPITER_API_KEY`
    /// and `BIRDEYE_API_KEY`.
    pub fn from_env() -> Self {
        let at = Endpoint::from_env;
        Self {
            tokens: JupiterTokens::new(crate::jupiter_from_env()),
            dexscreener: DexScreener::new(at("DEXSCREENER", "https://api.dexscreener.com")),
            birdeye: Birdeye::new(at("BIRDEYE", "https://public-api.birdeye.so")),
            geckoterminal: GeckoTerminal::new(at("GECKOTERMINAL", "https://api.geckoterminal.com")),
        }
    }
}
