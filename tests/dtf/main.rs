//! The basket program, and a vault's use of it, on bytecode.

mod accounts;
mod factory;
mod fairness;
mod floors;
mod formats;
mod fund;
mod launch;
mod loans;
mod manager;
mod positions;
mod rebalance;
mod rounding;
mod shares;
mod size;
mod stranded;
mod vault;
mod worst_case;
mod zaps;
