//! An agent asks, and the guardian decides.

mod close_request;
mod decide_request;
mod file_request;

pub use close_request::*;
pub use decide_request::*;
pub use file_request::*;
