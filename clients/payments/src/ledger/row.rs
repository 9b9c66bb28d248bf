//! What the tables of payments, draws and channels have in common.

use fuin_session::{Error, Result};
use rusqlite::{Params, ToSql, params_from_iter};
use serde::{Serialize, de::DeserializeOwned};

use super::{Ledger, from_json, to_json};

/// Where a record is kept, and which state of it this copy is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    pub id: i64,
    /// How often the row has changed, so that a stale copy cannot overwrite it.
    revision: i64,
    /// By the cluster's clock.
    pub touched_at: i64,
}

pub(super) type Column<'a> = (&'static str, &'a dyn ToSql);

/// A value that is kept as JSON in a row.
pub(super) trait Record: Serialize + DeserializeOwned {
    const TABLE: &str;
    const JSON: &str;

    fn row(&mut self) -> &mut Row;

    /// Reads what is kept outside the JSON.
    fn read_columns(&mut self, _: &rusqlite::Row) -> Result<()> {
        Ok(())
    }
}

impl Ledger {
    pub(super) fn insert<T: Record>(&self, record: &mut T, columns: &[Column]) -> Result<()> {
        let (touched_at, json) = (self.now()?, to_json(record)?);
        let own: [Column; 3] = [("revision", &0), ("touched_at", &touched_at), (T::JSON, &json)];
        let (names, marks, values) = listed(&own, columns);
        let insert = format!("INSERT INTO {} ({names}) VALUES ({marks})", T::TABLE);
        self.connection.execute(&insert, params_from_iter(values))?;
        *record.row() = Row { id: self.connection.last_insert_rowid(), revision: 0, touched_at };
        Ok(())
    }

    /// Saves `next`, a changed copy of `record`. If someone else has changed the row since `record`
    /// was read, it returns false. Either way `record` is then what the row holds.
    pub(super) fn try_replace<T: Record>(
        &self,
        record: &mut T,
        mut next: T,
        columns: &[Column],
    ) -> Result<bool> {
        let Row { id, revision: read, .. } = *record.row();
        next.row().revision = read + 1;
        let (Row { revision, touched_at, .. }, json) = (*next.row(), to_json(&next)?);
        let own: [Column; 3] =
            [("revision", &revision), ("touched_at", &touched_at), (T::JSON, &json)];
        let (names, marks, mut values) = listed(&own, columns);
        values.extend([&id as &dyn ToSql, &read]);
        let update =
            format!("UPDATE {} SET ({names}) = ({marks}) WHERE id = ? AND revision = ?", T::TABLE);
        let is_saved = self.connection.execute(&update, params_from_iter(values))? == 1;
        *record = if is_saved { next } else { self.by_id(id)? };
        Ok(is_saved)
    }

    pub(super) fn by_id<T: Record>(&self, id: i64) -> Result<T> {
        let found = self.select("id = ?1", [id])?.pop();
        found
            .ok_or_else(|| Error::internal(format!("Row {id} has left the ledger's {}.", T::TABLE)))
    }

    pub(super) fn select<T: Record>(&self, condition: &str, values: impl Params) -> Result<Vec<T>> {
        let query = format!("SELECT * FROM {} WHERE {condition}", T::TABLE);
        self.connection.prepare(&query)?.query_and_then(values, read)?.collect()
    }
}

/// The columns' names, a placeholder for each, and their values.
fn listed<'a>(own: &[Column<'a>], others: &[Column<'a>]) -> (String, String, Vec<&'a dyn ToSql>) {
    let (names, values): (Vec<_>, Vec<_>) = own.iter().chain(others).copied().unzip();
    (names.join(", "), vec!["?"; names.len()].join(", "), values)
}

fn read<T: Record>(row: &rusqlite::Row) -> Result<T> {
    let mut record: T = from_json(row.get(T::JSON)?)?;
    *record.row() = Row {
        id: row.get("id")?,
        revision: row.get("revision")?,
        touched_at: row.get("touched_at")?,
    };
    record.read_columns(row)?;
    Ok(record)
}
