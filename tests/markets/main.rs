//! HTTP, the market data clients and the swap routes.

mod http;
