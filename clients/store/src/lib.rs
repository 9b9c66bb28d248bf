//! Encrypted records in SQLite, and the master key that opens them.
//!
//! A store is two files in one folder: `master.key` and `store.db`. The database shows how many
//! records there are, their kind, size and times, and nothing else. Many processes may share it.
//!
//! ```
//! use fuin_store::{Content, Kind, Page, Store, TagQuery};
//!
//! # let folder = tempfile::tempdir()?;
//! let mut store = Store::open(folder.path())?;
//! let note = Content::new("Q3 thesis", &["Research"], "Buy the dip.")?;
//! let id = store.insert(Kind::Data, &note)?.id;
//!
//! let found = store.search(Kind::Data, &TagQuery::all(&["research"])?, Page::default())?;
//! assert_eq!(found.items[0].label, "Q3 thesis");
//! assert_eq!(store.fetch(Kind::Data, &id)?.content.body(), b"Buy the dip.");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backup;
mod blind_index;
mod cipher;
mod copy;
mod database;
mod error;
mod key;
mod nested;
mod paths;
mod query;
mod record;
mod retired;
mod rotation;
mod sealed;
mod store;
mod tag_query;
mod tags;

pub use backup::{KeyExport, WrappedKey};
pub use cipher::Cipher;
pub use copy::{Exported, Merged};
pub use error::{Error, Result};
pub use key::{MasterKey, Secret};
pub use query::{Counts, Hit, Listing, Page};
pub use record::{Content, Entry, Kind, MAX_BODY_BYTES, Record};
pub use rotation::{Installed, Rotated};
pub use store::Store;
pub use tag_query::TagQuery;
