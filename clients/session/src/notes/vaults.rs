//! The vaults in which each user has traded.

use fuin_sdk::Pubkey;

use super::Notes;
use crate::{Result, Session};

impl Session {
    /// Notes that this user trades in `vault`, and so has [chosen](Self::has_chosen) it. A failure is
    /// only logged, since it must not keep a position from being sold.
    pub fn note_trading_in(&self, vault: &Pubkey) {
        let note = || -> Result<_> {
            let values = (self.genesis()?, self.user_name(), vault.as_array());
            let insert = "INSERT OR IGNORE INTO traded_vaults VALUES (?, ?, ?)";
            Ok(Notes::open(self)?.0.execute(insert, values)?)
        };
        if let Err(cause) = note() {
            tracing::warn!("The vault {vault} could not be noted: {cause}");
        }
    }

    /// Those that [`note_trading_in`](Self::note_trading_in) was given, on this cluster.
    pub fn traded_vaults(&self) -> Result<Vec<Pubkey>> {
        let Some(notes) = Notes::existing(self)? else { return Ok(Vec::new()) };
        let mut query =
            notes.0.prepare("SELECT vault FROM traded_vaults WHERE genesis = ? AND user = ?")?;
        let rows = query.query_map((self.genesis()?, self.user_name()), |row| {
            row.get::<_, [u8; 32]>(0).map(Pubkey::from)
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// One hosted user's choice must not bind another. The home's own user has the empty name.
    fn user_name(&self) -> &str {
        self.caller().map_or("", |caller| &caller.name)
    }
}
