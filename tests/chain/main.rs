//! The `Chain` trait: one contract for both implementations, and JSON-RPC against bad nodes.

mod contract;
mod expiry;
mod node;
mod provider;
mod restrictions;
mod transport;
