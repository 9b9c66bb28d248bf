//! HTTP, the market data clients, the swap routes, and whole swaps through them.

mod candles;
mod http;
mod jupiter;
mod meteora;
mod services;
mod tokens;
mod trades;
