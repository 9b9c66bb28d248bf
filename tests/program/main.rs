//! The vault program's bytecode, with honest and hostile callers.

mod caps;
mod prices;
mod vaults;
