//! The vault program's bytecode, with honest and hostile callers.

mod approvals;
mod caps;
mod costs;
mod formats;
mod garbage;
mod guards;
mod history;
mod model;
mod predicates;
mod prices;
mod swaps;
mod trees;
mod vaults;
mod verified;
