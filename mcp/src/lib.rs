//! Fuin's MCP server, over stdio or hosted over HTTP.
//!
//! A [`Tool`] is a short declaration around an operation of `fuin_core`; its schemas, annotations
//! and results all follow from the operation's types. A [`Toolbox`] holds the loaded [`Toolset`]s,
//! decides who may list and call what, and can be served or called in process.
//!
//! ```
//! use fuin_core::data;
//! use fuin_mcp::{Tool, Toolbox, Toolset};
//! use fuin_session::{Home, Key, Session};
//! use serde_json::json;
//!
//! let folder = tempfile::tempdir()?;
//! let session = Session::open(Home::at(folder.path()), Some("sandbox"))?;
//! let notes = Toolset::new("notes", "Notes.", vec![Tool::read("notes", "Lists them.", data::list)]);
//! let toolbox = Toolbox::with_toolsets(session.with_agent(Key::generate()), vec![notes])?;
//!
//! assert_eq!(toolbox.call("notes", json!({"limit": 5})).data["cluster"], "sandbox");
//! assert_eq!(toolbox.call("notes", json!({"limti": 5})).code(), Some("InvalidArgument"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod auth;
mod cancellation;
mod client;
mod config;
mod confirm;
mod content;
mod http;
mod lane;
mod message;
mod mount;
mod outcome;
mod reference;
mod revision;
mod scheduler;
mod schema;
mod secret;
mod server;
mod stdio;
mod tier;
mod tool;
mod toolbox;
mod toolset;
mod toolsets;
pub mod users;

pub use client::Client;
pub use config::check_config;
pub use content::{Attachment, Resource};
pub use http::{Admission, HttpServer};
pub use mount::serve_bridge;
pub use outcome::Outcome;
pub use reference::{reference, schemas};
pub use rmcp::model::ProtocolVersion;
pub use stdio::serve_stdio;
pub use tier::Tier;
pub use tool::Tool;
pub use toolbox::Toolbox;
pub use toolset::Toolset;
