//! The vault program's bytecode, with honest and hostile callers.

mod approvals;
mod calendar;
mod caps;
mod costs;
mod findings;
mod formats;
mod garbage;
mod guards;
mod history;
mod keys;
mod model;
mod positions;
mod predicates;
mod prices;
mod recipients;
mod sellers;
mod sequence;
mod swaps;
mod trees;
mod updates;
mod upgrades;
mod vaults;
mod verified;
