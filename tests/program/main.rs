//! The vault program's bytecode, with honest and hostile callers.

mod caps;
mod costs;
mod prices;
mod vaults;
