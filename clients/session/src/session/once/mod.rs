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

mod delivery;
mod lookup;
#[cfg(test)]
mod tests;
mod ticket;
mod transaction;
mod turn;

pub use delivery::Delivery;
pub use ticket::Ticket;
pub use transaction::Draft;
pub use turn::Turn;

/// Without an idempotency key, an identical call this soon after the first was answered is a
/// duplicate.
const DUPLICATE_SECONDS: i64 = 60;
