//! Listing and searching, newest first, a page at a time.

use rusqlite::{Connection, Row, params};

use crate::database::{self, COLUMNS};
use crate::sealed::Head;
use crate::{Entry, Error, Kind, Record, Result, Store, TagQuery};

const DEFAULT_PAGE: usize = 50;
const MAX_PAGE: usize = 500;

#[derive(Clone, Copy, Debug)]
pub struct Page {
    limit: usize,
    before: i64,
}

impl Default for Page {
    fn default() -> Self {
        Self { limit: DEFAULT_PAGE, before: i64::MAX }
    }
}

impl Page {
    /// `cursor` is the [`Listing::next`] of the page before.
    pub fn new(limit: Option<usize>, cursor: Option<&str>) -> Result<Self> {
        let limit = limit.unwrap_or(DEFAULT_PAGE);
        if !(1..=MAX_PAGE).contains(&limit) {
            return Err(Error::Invalid(format!("A page holds 1 to {MAX_PAGE} records.")));
        }
        let before = cursor.map_or(Ok(i64::MAX), |cursor| cursor.trim().parse()).map_err(|_| {
            Error::Invalid("The cursor is not one that an earlier page returned.".into())
        })?;
        Ok(Self { limit, before })
    }
}

#[derive(Debug)]
pub struct Listing<T> {
    pub items: Vec<T>,
    /// The cursor of the next page, if there is one.
    pub next: Option<String>,
    /// Records on this page that could not be decrypted, and so may have matched. At most a page.
    pub damaged: Vec<String>,
}

#[derive(Debug)]
pub struct Hit {
    pub entry: Entry,
    pub label: String,
    pub tags: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counts {
    pub data: usize,
    pub strategies: usize,
    pub deleted: usize,
}

impl Store {
    /// Decrypts nothing.
    pub fn list(&mut self, kind: Kind, page: Page) -> Result<Listing<Entry>> {
        self.read(|db, _| scan(db, kind, false, page, entry_alone))
    }

    pub fn list_deleted(&mut self, kind: Kind, page: Page) -> Result<Listing<Entry>> {
        self.read(|db, _| scan(db, kind, true, page, entry_alone))
    }

    /// Decrypts the label and tags of the records whose marks fit, and no body.
    pub fn search(&mut self, kind: Kind, query: &TagQuery, page: Page) -> Result<Listing<Hit>> {
        self.read(|db, key| {
            let may_match = query.sieve(&key.master);
            scan(db, kind, false, page, |row| {
                if !may_match(database::head(row)?) {
                    return Ok(None);
                }
                let entry = database::entry(row)?;
                let head = Head::open(key, &entry, database::head(row)?)?;
                let (label, tags) = head.names(&entry)?;
                let names = query
                    .matches(tags.clone())
                    .then(|| (label.into(), tags.map(String::from).collect()));
                Ok(names.map(|(label, tags)| Hit { entry: entry.clone(), label, tags }))
            })
        })
    }

    /// Decrypts every record in turn, deleted ones included, and stops at one that is damaged.
    pub fn for_each(&mut self, mut visit: impl FnMut(Record)) -> Result<()> {
        self.read(|db, key| {
            let mut statement = db.prepare(&database::select_sealed("ORDER BY seq"))?;
            let mut rows = statement.query_map([], database::sealed)?;
            rows.try_for_each(|sealed| sealed?.open(key).map(&mut visit))
        })
    }

    pub fn counts(&mut self) -> Result<Counts> {
        self.read(|db, _| {
            let sql = "SELECT count(*) FILTER (WHERE kind = ? AND NOT deleted),
                              count(*) FILTER (WHERE kind = ? AND NOT deleted),
                              count(*) FILTER (WHERE deleted) FROM records";
            Ok(db.query_row(sql, [Kind::Data as u8, Kind::Strategy as u8], |row| {
                Ok(Counts { data: row.get(0)?, strategies: row.get(1)?, deleted: row.get(2)? })
            })?)
        })
    }
}

fn entry_alone(row: &Row) -> Result<Option<Entry>> {
    Ok(Some(database::entry(row)?))
}

fn scan<T>(
    db: &Connection,
    kind: Kind,
    deleted: bool,
    page: Page,
    mut pick: impl FnMut(&Row) -> Result<Option<T>>,
) -> Result<Listing<T>> {
    let mut statement = db.prepare_cached(&format!(
        "SELECT {COLUMNS} FROM records WHERE kind = ? AND deleted = ? AND seq < ? ORDER BY seq DESC"
    ))?;
    let mut rows = statement.query(params![kind as u8, deleted, page.before])?;
    let mut listing = Listing { items: Vec::new(), next: None, damaged: Vec::new() };
    while let Some(row) = rows.next()? {
        match pick(row) {
            Ok(None) => {}
            Ok(Some(item)) if listing.items.len() < page.limit => listing.items.push(item),
            Err(Error::Damaged(id)) if listing.damaged.len() < page.limit => {
                listing.damaged.push(id);
            }
            Ok(Some(_)) | Err(Error::Damaged(_)) => {
                listing.next = Some(database::seq(row)?.saturating_add(1).to_string());
                break;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(listing)
}
