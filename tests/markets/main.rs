//! HTTP, the market data clients and the swap routes.

mod candles;
mod http;
mod services;
mod tokens;
