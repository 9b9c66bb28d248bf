//! End-to-end suites on real bytecode, and the harness that they share.

pub mod agent;
pub mod bench;
pub mod cli;
pub mod costs;
pub mod dashboard;
pub mod dice;
pub mod hosted;
pub mod server;
pub mod validator;
pub mod wire;
pub mod world;
