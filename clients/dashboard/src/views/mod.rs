//! What each view of the page shows. `web/js/types.d.ts` describes the same shapes to the page.

mod activity;
mod chart;
mod inbox;
mod overview;
mod tree;

pub use activity::{activity, csv};
pub use inbox::inbox;
pub use overview::overview;
pub use tree::tree;

/// The text with a capital first letter.
fn sentence(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}
