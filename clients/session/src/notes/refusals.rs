//! What agents were refused. A refusal is found before anything is sent, so the chain never hears of it.

use fuin_sdk::{FuinError, Pubkey};

use super::Notes;
use crate::{Code, Error, Result, Session};

/// How many are kept for each key, so that one agent cannot fill the disk or push out another's.
const KEPT: u32 = 1_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RefusalNote {
    /// Later refusals have greater ones.
    pub id: i64,
    /// By the chain's clock, in Unix seconds.
    pub time: i64,
    pub agent: Pubkey,
    pub intent: Option<Pubkey>,
    pub rule: Code,
    /// What the agent was told. It may repeat the agent's own words.
    pub message: String,
}

impl Notes {
    /// A vault's refusals with an id above `after`, oldest first.
    pub fn refusals(&self, genesis: &str, vault: &Pubkey, after: i64) -> Result<Vec<RefusalNote>> {
        let mut query = self.0.prepare_cached(
            "SELECT id, time, agent, intent, rule, message FROM refusals
             WHERE genesis = ? AND vault = ? AND id > ? ORDER BY id",
        )?;
        let rows = query.query_map((genesis, vault.as_array(), after), |row| {
            Ok(RefusalNote {
                id: row.get(0)?,
                time: row.get(1)?,
                agent: row.get::<_, [u8; 32]>(2)?.into(),
                intent: row.get::<_, Option<[u8; 32]>>(3)?.map(Pubkey::from),
                rule: Code::named(row.get::<_, String>(4)?),
                message: row.get(5)?,
            })
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}

impl Session {
    /// Records `error` if it is one of the vault's rules refusing the agent. A stale sequence is no fault
    /// of the agent's.
    pub fn note_refusal(&self, error: &Error, intent: Option<Pubkey>) {
        let mut rules = FuinError::ALL.iter().filter(|it| **it != FuinError::StaleSequence);
        if rules.any(|rule| rule.name() == error.code.as_str())
            && let Err(cause) = self.record(error, intent)
        {
            tracing::warn!("A refusal could not be recorded: {cause}");
        }
    }

    fn record(&self, error: &Error, intent: Option<Pubkey>) -> Result<()> {
        let (client, agent) = (self.client()?, self.agent()?.address());
        let context = intent.map_or_else(|| self.intent(None), |it| Ok(client.context(it)?));
        let (vault, intent) = match context {
            Ok(context) => (context.vault.clone(), Some(context.intent().address)),
            Err(_) => (self.vault()?, None),
        };
        let (notes, intent) = (Notes::open(self)?, intent.map(|it| it.to_bytes()));
        let (address, agent) = (vault.address.as_array(), agent.as_array());
        notes.0.execute(
            "INSERT INTO refusals VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (
                self.genesis()?,
                address,
                vault.now(),
                agent,
                intent,
                error.code.as_str(),
                &error.message,
            ),
        )?;
        notes.0.execute(
            "DELETE FROM refusals WHERE agent = ?1 AND id <=
                 (SELECT id FROM refusals WHERE agent = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
            (agent, KEPT),
        )?;
        Ok(())
    }
}
