//! A fee payer for agents that hold no SOL. [`Relay`] checks and signs, and [`serve`] puts it on HTTP.
//!
//! [`fuin_session::relay`] has the protocol and the agent's side.

mod inspect;
mod quota;
mod server;
mod service;

use fuin_session::{Code, Error};
pub use server::serve;
pub use service::{Relay, Settings};

fn refuse(code: Code, why: impl std::fmt::Display) -> Error {
    Error::new(code, format!("The relay will not pay for this: {why}."))
}
