//! Words for what the policy finds: which limit, what is left, and what to do next.

mod findings;
mod limits;
mod narrowing;
mod rules;

pub(crate) use rules::insufficient;
