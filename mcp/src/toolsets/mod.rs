//! The built-in toolsets. Each is one file here, with its `mod` line and its line in the table.

mod data;
mod dtf;
mod guard;
mod intents;
mod markets;
mod strategies;
mod vault;
mod wallet;
mod x402;

use crate::Toolset;

/// The toolsets that load when `--tools` is not given.
pub(crate) const DEFAULT: [&str; 4] = ["vault", "intents", "guard", "x402"];

#[rustfmt::skip]
pub(crate) fn built_in() -> Vec<Toolset> {
    vec![
        vault::toolset(),
        intents::toolset(),
        markets::toolset(),
        dtf::toolset(),
        guard::toolset(),
        x402::toolset(),
        strategies::toolset(),
        data::toolset(),
        wallet::toolset(),
    ]
}
