//! A local Solana chain with Fuin's programs, test tokens, pools and prices.
