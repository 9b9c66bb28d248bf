//! The record of calls that must happen only once: its database, and what makes two calls the same.
//! [`Session::once`](crate::Session::once) is how it is used.

mod call;
pub(crate) mod entries;
#[cfg(test)]
mod format_tests;
pub(crate) mod identity;
pub(crate) mod lease;
mod receipt;
mod schema;
mod table;
pub(crate) mod witness;

pub use call::{Call, fresh_key};
pub use receipt::Receipt;
pub(crate) use table::Table;
pub use table::{check, reset};
