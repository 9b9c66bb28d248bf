//! Solana vaults that agents spend from, within limits that only narrow.
