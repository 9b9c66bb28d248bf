//! The basket program, and a vault's use of it, on bytecode.

mod accounts;
mod factory;
mod fairness;
mod formats;
mod fund;
mod launch;
mod loans;
mod manager;
mod rebalance;
mod shares;
mod size;
mod vault;
mod zaps;
