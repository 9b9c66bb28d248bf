//! `users.db`: who may use the hosted server, and the hashes of their tokens.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use fuin_io::sqlite::{self, Migration, Schema};
use fuin_session::{Code, Error, Home, text::quoted};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row, ToSql, params, types::Type};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::{Tier, secret};

const SCHEMA: Schema = Schema::new(&[Migration::Sql(V1)]);
const V1: &str = "
    CREATE TABLE users (
        name TEXT PRIMARY KEY, tier TEXT NOT NULL, agent TEXT NOT NULL, wallet TEXT,
        issuer TEXT, subject TEXT, revoked INTEGER NOT NULL
    );
    CREATE UNIQUE INDEX users_by_wallet ON users (wallet) WHERE NOT revoked;
    CREATE UNIQUE INDEX users_by_subject ON users (issuer, subject) WHERE NOT revoked;
    CREATE TABLE tokens (
        hash TEXT PRIMARY KEY, user TEXT NOT NULL REFERENCES users, method TEXT NOT NULL, expires INTEGER NOT NULL
    );
    CREATE INDEX tokens_by_user ON tokens (user)";
const COLUMNS: &str = "name, tier, agent, wallet, issuer, subject, revoked";

/// Lets secret scanners, and this server, tell our tokens from others.
pub(crate) const TOKEN_PREFIX: &str = "fuin_";
/// How a token was obtained.
pub(crate) const BY_OPERATOR: &str = "bearer";
pub(crate) const BY_WALLET: &str = "solana";
/// A token's id is the start of its hash.
const ID_LENGTH: usize = 12;

#[derive(Clone, Debug, Serialize)]
pub struct User {
    pub name: String,
    pub tier: Tier,
    /// The address of the agent key that the server holds for this user.
    pub address: String,
    /// The wallet that may sign in as this user.
    pub wallet: Option<String>,
    /// The OAuth identity that may sign in as this user.
    pub issuer: Option<String>,
    pub subject: Option<String>,
    pub revoked: bool,
}

/// What is known of a token once it has been handed out.
#[derive(Clone, Debug, Serialize)]
pub struct TokenInfo {
    pub id: String,
    pub expires: Timestamp,
}

/// Every request reads this afresh, so a change from the command line holds at once.
pub(crate) struct Store(Mutex<Connection>);

impl Store {
    pub fn open(home: &Home) -> Result<Self, Error> {
        Ok(Self(Mutex::new(sqlite::open(&home.join("users.db"), &SCHEMA)?.connection)))
    }

    pub fn all(&self) -> Result<Vec<User>, Error> {
        let query = format!("SELECT {COLUMNS} FROM users ORDER BY name");
        Ok(self.db().prepare(&query)?.query_map([], user)?.collect::<Result<_, _>>()?)
    }

    pub fn named(&self, name: &str) -> Result<Option<User>, Error> {
        self.find("name = ?", &[&name])
    }

    pub fn with_wallet(&self, wallet: &str) -> Result<Option<User>, Error> {
        self.find("wallet = ? AND NOT revoked", &[&wallet])
    }

    pub fn with_subject(&self, issuer: &str, subject: &str) -> Result<Option<User>, Error> {
        self.find("issuer = ? AND subject = ? AND NOT revoked", &[&issuer, &subject])
    }

    /// The holder of a live token, and how they obtained it.
    pub fn with_token(&self, token: &str) -> Result<Option<(User, String)>, Error> {
        let query = format!(
            "SELECT {COLUMNS}, method FROM tokens JOIN users ON name = user WHERE hash = ? AND expires > ? AND NOT revoked"
        );
        let (db, holder) = (self.db(), |row: &Row| Ok((user(row)?, row.get("method")?)));
        Ok(db
            .prepare_cached(&query)?
            .query_row(params![hash(token), Timestamp::now().as_second()], holder)
            .optional()?)
    }

    /// Adds or changes a user. Tokens that a former wallet obtained end with it.
    pub fn save(&self, user: &User) -> Result<(), Error> {
        let User { name, tier, address, wallet, issuer, subject, revoked } = user;
        let mut db = self.db();
        let change = db.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        change.execute(
            "DELETE FROM tokens WHERE user = ?1 AND (?3 OR method = ?4 AND ?2 IS NOT (SELECT wallet FROM users WHERE name = ?1))",
            params![name, wallet, revoked, BY_WALLET],
        )?;
        change.execute(
            "INSERT INTO users VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (name)
             DO UPDATE SET tier = ?2, wallet = ?4, issuer = ?5, subject = ?6, revoked = revoked OR ?7",
            params![name, tier.name(), address, wallet, issuer, subject, revoked],
        )?;
        Ok(change.commit()?)
    }

    /// Returns the token, which is stored only as a hash and cannot be shown again.
    pub fn issue(
        &self,
        name: &str,
        method: &str,
        lasts: Duration,
    ) -> Result<(String, TokenInfo), Error> {
        let (token, now) =
            (format!("{TOKEN_PREFIX}{}", secret::random()), Timestamp::now().as_second());
        let (db, hash, expires) =
            (self.db(), hash(&token), now.saturating_add_unsigned(lasts.as_secs()));
        db.execute("DELETE FROM tokens WHERE user = ? AND expires <= ?", params![name, now])?;
        db.execute("INSERT INTO tokens VALUES (?, ?, ?, ?)", params![hash, name, method, expires])?;
        Ok((token, token_info(hash, expires)))
    }

    pub fn tokens(&self, name: &str) -> Result<Vec<TokenInfo>, Error> {
        let db = self.db();
        let mut query = db.prepare_cached(
            "SELECT hash, expires FROM tokens WHERE user = ? AND expires > ? ORDER BY expires",
        )?;
        let rows = query.query_map(params![name, Timestamp::now().as_second()], |row| {
            Ok(token_info(row.get(0)?, row.get(1)?))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub fn revoke_token(&self, name: &str, id: &str) -> Result<(), Error> {
        let delete = "DELETE FROM tokens WHERE user = ? AND substr(hash, 1, ?) = lower(?)";
        if self.db().execute(delete, params![name, ID_LENGTH, id.trim()])? == 0 {
            let message = format!(
                "{} is not the id of a token of {name}. `fuin user list` shows the ids.",
                quoted(id)
            );
            return Err(Error::new(Code::TokenNotFound, message));
        }
        Ok(())
    }

    fn find(&self, condition: &str, values: &[&dyn ToSql]) -> Result<Option<User>, Error> {
        let query = format!("SELECT {COLUMNS} FROM users WHERE {condition}");
        Ok(self.db().prepare_cached(&query)?.query_row(values, user).optional()?)
    }

    fn db(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn user(row: &Row) -> rusqlite::Result<User> {
    let tier = row.get::<_, String>("tier")?.parse::<Tier>();
    Ok(User {
        name: row.get("name")?,
        tier: tier.map_err(|cause| {
            rusqlite::Error::FromSqlConversionFailure(1, Type::Text, cause.into())
        })?,
        address: row.get("agent")?,
        wallet: row.get("wallet")?,
        issuer: row.get("issuer")?,
        subject: row.get("subject")?,
        revoked: row.get("revoked")?,
    })
}

fn token_info(mut hash: String, expires: i64) -> TokenInfo {
    hash.truncate(ID_LENGTH);
    TokenInfo { id: hash, expires: Timestamp::from_second(expires).unwrap_or(Timestamp::MAX) }
}

/// A token is 256 random bits, so a fast hash is enough.
fn hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}
