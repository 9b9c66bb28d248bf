//! HTTP 402 payments: x402 on Solana and Base, and the Machine Payments Protocol (MPP) on Solana.
//!
//! This crate reads terms, signs payments, finds out whether they settled, and fetches URLs that an
//! agent chose. It keeps no state and sets no limits: `fuin-payments` does both.
//!
//! ```
//! use fuin_x402::{Challenge, evm};
//!
//! let challenge = Challenge::from_json(serde_json::json!({
//!     "x402Version": 2,
//!     "accepts": [{
//!         "scheme": "exact",
//!         "network": "eip155:84532",
//!         "amount": "10000",
//!         "asset": "0x036CbD53842c5426634e7929541eC2318f3dCF7e",
//!         "payTo": "0x1111111111111111111111111111111111111111",
//!     }],
//! }))?;
//! let offer = &challenge.offers[0];
//! let bill = evm::Bill::read(offer)?;
//! assert_eq!(bill.amount, 10_000);
//!
//! # let (secret, now) = ([7; 32], 1_800_000_000);
//! let (payload, _trace) = evm::Payer::from_secret(&secret)?.authorize(&bill, now)?;
//! let (header, _value) = challenge.payment(offer, payload).header();
//! assert_eq!(header, "payment-signature");
//! # Ok::<(), fuin_x402::Error>(())
//! ```

pub mod catalogue;
pub mod channel;
mod error;
pub mod evm;
mod fetch;
mod network;
pub mod sign_in;
pub mod solana;
mod terms;
pub mod wire;

pub use error::Error;
pub use fetch::{AddressFilter, Fetched, Fetcher, MAX_ANSWER_BYTES, MAX_REQUEST_BYTES, Request};
pub use network::Network;
pub use sign_in::SignIn;
pub use terms::{Challenge, Offer, Split};
pub use wire::{Payment, Receipt};

/// What the chain says of a signed payment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Settlement {
    /// The money moved, in this transaction if it is known.
    Settled(Option<String>),
    /// It has not moved, and still may.
    Open,
    /// Proven: it never moved, and never can.
    Lapsed,
}
