mod copies;
mod crashes;
mod formats;
mod keys;
mod records;

use std::fs;
use std::path::{Path, PathBuf};

use fuin_store::{Content, Kind, Page, Store, TagQuery};
use tempfile::TempDir;

/// A folder with a store in it.
struct Home(TempDir);

impl Home {
    fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn new() -> (Self, Store) {
        let home = Self::empty();
        let store = home.open();
        (home, store)
    }

    fn open(&self) -> Store {
        Store::open(self.path()).unwrap()
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn file(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    fn write_private(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let draft = tempfile::NamedTempFile::new_in(self.path()).unwrap();
        fs::write(&draft, bytes).unwrap();
        draft.persist(self.file(name)).unwrap();
        self.file(name)
    }

    fn sql(&self, file: &str, sql: &str) {
        rusqlite::Connection::open(self.file(file)).unwrap().execute_batch(sql).unwrap();
    }

    fn holds(&self, needle: &[u8]) -> bool {
        fs::read_dir(self.path()).unwrap().any(|file| {
            fs::read(file.unwrap().path()).unwrap().windows(needle.len()).any(|part| part == needle)
        })
    }
}

fn save(store: &mut Store, label: &str, tags: &[&str]) -> String {
    let content = Content::new(label, tags, format!("body of {label}")).unwrap();
    store.insert(Kind::Data, &content).unwrap().id
}

fn body(store: &mut Store, id: &str) -> String {
    String::from_utf8(store.fetch(Kind::Data, id).unwrap().content.body().into()).unwrap()
}

fn labels(store: &mut Store, query: TagQuery) -> Vec<String> {
    let found = store.search(Kind::Data, &query, Page::default()).unwrap();
    found.items.into_iter().map(|hit| hit.label).collect()
}

#[track_caller]
fn refusal<T>(result: fuin_store::Result<T>, code: &str) -> String {
    let error = result.err().expect("a refusal");
    assert_eq!(error.code().as_str(), code, "{error}");
    error.to_string()
}
