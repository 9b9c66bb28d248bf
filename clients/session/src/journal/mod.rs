//! Exactly once: whatever moves money or changes a grant is signed, recorded, and only then sent.
//!
//! A repeated call finds the record and sends the same bytes again, which cannot pay twice. It is
//! signed anew only when the chain proves that those bytes can never land.
//!
//! | The earlier call | A repeat gets its outcome |
//! |---|---|
//! | Had the same idempotency key | Always |
//! | Was identical, and its outcome was never [delivered](Delivery) | Always |
//! | Was identical, and its outcome was delivered | For a minute, unless it has been undone |

mod call;
mod delivery;
mod entries;
#[cfg(test)]
mod format_tests;
mod identity;
mod lease;
mod lookup;
mod once;
mod receipt;
mod schema;
mod table;
#[cfg(test)]
mod tests;
mod ticket;
mod turn;
mod witness;

pub use call::{Call, fresh_key};
pub use delivery::Delivery;
pub use once::Draft;
pub use receipt::Receipt;
pub(crate) use table::Table;
pub use table::{check, reset};
pub use ticket::Ticket;
pub use turn::Turn;

/// Without an idempotency key, an identical call this soon after the first was answered is a
/// duplicate.
pub const DUPLICATE_SECONDS: i64 = 60;
