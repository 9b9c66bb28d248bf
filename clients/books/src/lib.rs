//! A vault's books: its history, statements, events and payouts, all from one local index of the chain.
//!
//! ```
//! use fuin_books::statement;
//! use fuin_session::{Home, Operator};
//!
//! let folder = tempfile::tempdir()?;
//! let operator = Operator::open(Home::at(folder.path()), Some("sandbox"))?;
//! fuin_core::sandbox::init(&operator)?;
//!
//! let this_month = statement::make(&operator, statement::Args::default())?;
//! assert!(this_month.assets.iter().any(|line| line.asset == "USDC"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod activity;
pub mod calendar;
pub mod contacts;
pub mod history;
mod index;
mod kind;
pub mod links;
pub mod live;
mod names;
pub mod payout;
mod progress;
pub mod refusals;
mod spreadsheet;
pub mod statement;
mod subtree;
mod units;
pub mod watch;

pub use kind::Kind;
