//! What each view of the page shows. `web/js/types.d.ts` describes the same shapes to the page.

mod activity;
mod agent;
mod chart;
mod inbox;
mod lists;
mod node;
mod overview;
mod standing;
mod statement;
mod tree;

pub use activity::{activity, csv};
pub use agent::agent;
pub use inbox::inbox;
pub use lists::lists;
pub use overview::overview;
pub use statement::{statement, statement_csv};
pub use tree::tree;

/// The text with a capital first letter.
fn sentence(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}
