//! Learning whether a server's reply reached its client, and telling the journal.
//!
//! A reply counts as delivered once it is written. That is taken back on evidence that it was never
//! read, so that the client's retry gets the same outcome and does not pay again.

mod connection;
mod fate;
mod recent;
mod records;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use connection::{Connections, Peer};
pub use fate::{CROSSING, Fate, Unwritten};
pub use recent::Recent;
pub use records::Records;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
