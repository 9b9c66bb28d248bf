//! The built-in toolsets. Each is one file here, with its `mod` line and its line in the table.

mod books;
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

#[rustfmt::skip]
pub(crate) fn built_in() -> Vec<Toolset> {
    vec![
        vault::toolset().by_default(),
        intents::toolset().by_default(),
        markets::toolset(),
        dtf::toolset(),
        guard::toolset().by_default(),
        x402::toolset().by_default(),
        strategies::toolset(),
        data::toolset(),
        wallet::toolset(),
        books::toolset(),
    ]
}
