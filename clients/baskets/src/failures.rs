//! How often each leg has failed to trade from this folder, which the chain cannot say.

use fuin_io::sqlite::{self, Migration, Schema};
use fuin_sdk::dtf::ZapView;
use rusqlite::{Connection, OptionalExtension};
use schemars::JsonSchema;
use serde::Serialize;

use fuin_session::{Error, Result, Session};

const SCHEMA: Schema = Schema::new(&[Migration::Sql(V1)]);
const V1: &str = "CREATE TABLE leg_failures (
    zap TEXT NOT NULL,
    leg INTEGER NOT NULL,
    opened_at INTEGER NOT NULL,
    count INTEGER NOT NULL,
    last_error TEXT NOT NULL,
    PRIMARY KEY (zap, leg)
)";
/// Far longer than any zap trades for.
const KEEP_SECONDS: i64 = 24 * 60 * 60;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LegFailure {
    pub count: u32,
    pub last_error: Option<String>,
}

pub(super) fn record(session: &Session, zap: &ZapView, leg: u8, error: &Error) -> Result<()> {
    let (database, opened_at) = (open(session)?, zap.state.opened_at);
    database
        .execute("DELETE FROM leg_failures WHERE opened_at < ?1", [opened_at - KEEP_SECONDS])?;
    database.execute(
        "INSERT INTO leg_failures VALUES (?1, ?2, ?3, 1, ?4)
         ON CONFLICT DO UPDATE SET count = count + 1, last_error = ?4",
        (name(zap), leg, opened_at, &error.message),
    )?;
    Ok(())
}

/// One entry for each leg.
pub(super) fn of(session: &Session, zap: &ZapView) -> Result<Vec<LegFailure>> {
    if !path(session).exists() {
        return Ok(vec![LegFailure::default(); zap.state.legs.len()]);
    }
    let (database, name) = (open(session)?, name(zap));
    let mut query = database
        .prepare("SELECT count, last_error FROM leg_failures WHERE zap = ?1 AND leg = ?2")?;
    let read = |leg| {
        let failure = query.query_row((&name, leg), |row| {
            Ok(LegFailure { count: row.get(0)?, last_error: row.get(1)? })
        });
        Ok(failure.optional()?.unwrap_or_default())
    };
    (0..zap.state.legs.len()).map(read).collect()
}

/// An owner's zaps in one basket all have the same address.
fn name(zap: &ZapView) -> String {
    format!("{} {} {}", zap.address, zap.state.opened_at, zap.state.nonce)
}

fn path(session: &Session) -> std::path::PathBuf {
    session.folder().join("zaps.sqlite")
}

fn open(session: &Session) -> Result<Connection> {
    Ok(sqlite::open_cache(&path(session), &SCHEMA)?.connection)
}
