//! The plumbing that Fuin's other crates share. It knows nothing of vaults or of Solana.
//!
//! | Module | Feature | Job |
//! |---|---|---|
//! | [`files`] | `files` | Private files that appear whole or not at all, and locks |
//! | [`sqlite`] | `sqlite` | Databases that many processes share, with ordered migrations |
//! | [`http`] | `http` | A bounded HTTP client for blocking and asynchronous code |
//! | [`retry`], [`pace`] | | When to try again, and how fast to ask |
//!
//! ```
//! use fuin_io::sqlite::{self, Migration::Sql, Schema};
//!
//! const NOTES: Schema = Schema::new(&[
//!     Sql("CREATE TABLE notes (text TEXT)"),
//!     Sql("ALTER TABLE notes ADD COLUMN id BLOB"),
//! ]);
//!
//! let folder = tempfile::tempdir()?;
//! let notes = sqlite::open(&folder.path().join("notes.db"), &NOTES)?.connection;
//! notes.execute("INSERT INTO notes VALUES ('hello', ?)", [fuin_io::random::<16>()])?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "files")]
pub mod files;
#[cfg(feature = "http")]
pub mod http;
pub mod pace;
pub mod retry;
#[cfg(feature = "sqlite")]
pub mod sqlite;

/// Bytes from the operating system's generator, fit for keys.
///
/// # Panics
/// If the system has no generator, as the standard library's `HashMap` does.
pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system provides randomness");
    bytes
}
