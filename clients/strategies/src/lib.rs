//! Trading strategies: kept encrypted, and run through the vault's swap.
//!
//! A strategy adds no authority. It decides what to swap and when, and the program judges each swap
//! as it would any other by the same agent.

mod growth;
mod holdings;
mod leg;
mod manage;
mod params;
mod plan;
mod reply;
mod round;
mod run;
mod saved;
mod schedule;
mod steps;
mod stop_loss;
mod store;
mod weights;

pub use manage::{CreateArgs, UpdateArgs, create, delete, get, list, restore, update};
pub use params::{AnyCase, Kind, Params};
pub use reply::{Created, Deleted, Details, Outcome, Overview, Run, Strategies};
pub use round::{Reported, Round, run_due, run_due_with_sub_agents};
pub use run::{RunArgs, run};
pub use saved::{Status, Trade, Turn, paused};
pub use schedule::Cadence;
