//! Choosing a cluster, and setting up and checking Fuin on it.

mod choose;

pub use choose::{ChooseArgs, Chosen, choose};
