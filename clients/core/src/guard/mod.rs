//! SpendGuard: checks to make before spending. Nothing here signs, and no verdict binds the chain.

mod evaluate;
mod inline;
mod swap;
mod token;
mod verdict;

pub use evaluate::{EvaluateArgs, Kind, evaluate};
pub use inline::{Context, InlinePolicy};
pub use token::{PreviewArgs, TokenPreview, preview_token};
pub use verdict::{Decision, Evaluation, Finding};
