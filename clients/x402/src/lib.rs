//! HTTP 402 payments on Solana and EVM chains.
