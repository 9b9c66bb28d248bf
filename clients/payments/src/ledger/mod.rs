//! `x402.db`: each draw and payment, written down before it is sent.
//!
//! The database is never locked while waiting on a seller or the chain. A row carries a revision, and a change
//! that was worked out from a stale copy is dropped.

mod answers;
mod channels;
mod draws;
mod entry;
mod loss;
mod payments;
mod row;
mod schema;
#[cfg(test)]
mod tests;
mod version_1;

use fuin_io::{files, sqlite};
use fuin_session::{Code, Error, Result, Session};
use rusqlite::{Connection, Transaction, TransactionBehavior::Immediate};
use serde::{Serialize, de::DeserializeOwned};

pub use self::{
    channels::{ChannelEntry, ChannelStage},
    draws::{Draw, DrawStage},
    entry::{Entry, PaymentStatus, PaymentView, Price, Share, Stage, Trace},
    loss::{check_ledger, reset_ledger},
    row::Row,
};

const FILE: &str = "x402.db";

/// The journal's name for a call, which every retry of it shares.
pub type CallId = [u8; 16];

/// One user's ledger, seen by one key on one cluster.
pub struct Ledger {
    pub session: Session,
    connection: Connection,
    cluster: String,
    /// The cluster, and the key whose draws these are.
    owner: String,
    /// The same for the agent whose ceiling applies. A sub-agent shares its maker's.
    agent: String,
}

impl Ledger {
    /// Whether this user has ever tried to pay.
    pub fn exists(session: &Session) -> bool {
        [FILE, answers::FOLDER].iter().any(|name| session.folder().join(name).exists())
    }

    /// The ledger of `session`'s key, which is `agent`'s own or that of one of its sub-agents.
    pub fn open(session: &Session, agent: &Session) -> Result<Self> {
        let (path, answers) = (session.folder().join(FILE), session.folder().join(answers::FOLDER));
        check_ledger(session.folder())?;
        let connection = sqlite::open(&path, &schema::SCHEMA)?.connection;
        connection.pragma_update(None, "secure_delete", true)?;
        files::create_folder(&answers)?;

        let cluster = session.genesis()?;
        let [owner, agent] = [session, agent].map(|session| {
            let key = session.agent().map(|key| key.address().to_string());
            format!("{cluster} {}", key.unwrap_or_default())
        });
        let ledger = Self { session: session.clone(), connection, cluster, owner, agent };
        ledger.encrypt_plain_answers()?;
        ledger.expire_answers()?;
        Ok(ledger)
    }

    /// Runs `steps` as one transaction, or as part of the one that is under way.
    pub fn atomically<T>(&self, steps: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.connection.is_autocommit() {
            return steps();
        }
        let transaction = Transaction::new_unchecked(&self.connection, Immediate)?;
        let outcome = steps()?;
        transaction.commit()?;
        Ok(outcome)
    }

    /// Runs `steps` without waiting for the disk, for a change that a power cut may safely undo. The
    /// next commit that does wait takes it along.
    pub fn without_sync<T>(&self, steps: impl FnOnce() -> Result<T>) -> Result<T> {
        self.connection.pragma_update(None, "synchronous", "NORMAL")?;
        let outcome = steps();
        self.connection.pragma_update(None, "synchronous", "FULL")?;
        outcome
    }

    /// The sandbox's clock there, and the wall clock elsewhere.
    pub fn now(&self) -> Result<i64> {
        self.session.journal_time()
    }

    pub fn owner(&self) -> &str {
        &self.owner
    }
}

fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

fn from_json<T: DeserializeOwned>(json: String) -> Result<T> {
    serde_json::from_str(&json)
        .map_err(|cause| Error::new(Code::Database, format!("{FILE} is damaged: {cause}.")))
}
