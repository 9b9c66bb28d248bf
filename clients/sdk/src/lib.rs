//! Build, sign and send Fuin's instructions, and read its accounts.

pub mod amount;
pub mod chain;
pub mod presets;
pub mod text;

pub use anchor_lang::prelude::Pubkey;
pub use anchor_lang::solana_program::instruction::{AccountMeta, Instruction};
pub use solana_keypair::Keypair;
pub use solana_signature::Signature;
pub use solana_signer::Signer;
pub use solana_transaction::versioned::VersionedTransaction;
