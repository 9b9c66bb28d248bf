//! Money that has left a vault for the agent's account, and how much of it is still there.

use fuin_sdk::{Pubkey, Signed, VersionedTransaction, chain::RecentBlockhash};
use fuin_session::Result;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Ledger, PaymentStatus, PaymentView, Price, Row, Share, row::Record};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Draw {
    pub vault: Pubkey,
    pub intent: Pubkey,
    pub mint: Pubkey,
    pub signature: String,
    pub payer: String,
    /// The whole of it, and the seller that it was drawn for.
    pub price: Price,
    /// Of the call that it was drawn for, without its query. Version 1 kept none.
    pub url: Option<String>,
    /// It was drawn for calls that had not been made yet.
    pub ahead: bool,
    pub stage: DrawStage,
    /// The base units that no payment has taken.
    #[serde(skip)]
    pub unspent: u64,
    #[serde(skip)]
    pub row: Row,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "lowercase")]
pub enum DrawStage {
    Sending(InFlight),
    Held,
    /// `units` of what is unspent are on their way back to the vault.
    Returning {
        sent: InFlight,
        units: u64,
    },
    /// It never landed.
    Failed,
}

/// A signed transaction of the agent's own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InFlight {
    transaction: VersionedTransaction,
    last_valid_height: u64,
}

impl From<Signed> for InFlight {
    fn from(Signed { transaction, recent }: Signed) -> Self {
        Self { transaction, last_valid_height: recent.last_valid_height }
    }
}

impl InFlight {
    pub fn signed(&self) -> Signed {
        let blockhash = *self.transaction.message.recent_blockhash();
        let recent = RecentBlockhash { blockhash, last_valid_height: self.last_valid_height };
        Signed { transaction: self.transaction.clone(), recent }
    }
}

impl Draw {
    pub fn share(&self, reused: bool) -> Share {
        Share { id: self.row.id, signature: self.signature.clone(), reused }
    }

    /// Whether it was drawn for one call of this price, and so brings its own use and approval.
    pub fn is_for_one_call(&self, units: u64) -> bool {
        !self.ahead && [self.unspent, self.price.units] == [units; 2]
    }

    pub fn is_on_its_way(&self) -> bool {
        matches!(self.stage, DrawStage::Sending(_) | DrawStage::Returning { .. })
    }

    pub fn unspent_price(&self) -> Price {
        self.price.scaled(self.unspent)
    }

    /// What is unspent, as a payment that was never made.
    pub fn view(&self) -> PaymentView {
        let view = self.unspent_price().view(PaymentStatus::Unpaid, &self.payer);
        PaymentView { draw: Some(self.signature.clone()), ..view }
    }
}

impl Ledger {
    pub fn add_draw(&self, draw: &mut Draw) -> Result<()> {
        let unspent = draw.unspent;
        self.insert(draw, &[("owner", &self.owner), ("unspent", &unspent)])
    }

    pub fn draw(&self, id: i64) -> Result<Draw> {
        self.by_id(id)
    }

    /// The owner's draws that are on their way, or hold money. Oldest first.
    pub fn open_draws(&self) -> Result<Vec<Draw>> {
        let open = "stage = 'sending' OR stage = 'returning' OR (stage = 'held' AND unspent > 0)";
        self.select(&format!("owner = ?1 AND ({open}) ORDER BY id"), [&self.owner])
    }

    pub fn all_draws(&self) -> Result<Vec<Draw>> {
        self.select("true ORDER BY id", [])
    }

    /// Returns false, changing nothing, if the draw has changed since it was read.
    pub fn try_save_draw(&self, draw: &mut Draw, stage: DrawStage, unspent: u64) -> Result<bool> {
        let mut next = Draw { stage, unspent, ..draw.clone() };
        next.row.touched_at = self.now()?;
        self.try_replace(draw, next, &[("unspent", &unspent)])
    }

    /// Sets money aside for a payment. Returns false if the draw no longer holds that much.
    pub fn take(&self, draw: i64, units: u64) -> Result<bool> {
        let changed = self.connection.execute(
            "UPDATE draws SET revision = revision + 1, unspent = unspent - ?2, touched_at = ?3
             WHERE id = ?1 AND stage = 'held' AND unspent >= ?2",
            params![draw, units, self.now()?],
        )?;
        Ok(changed == 1)
    }

    /// Hands back what a payment turned out not to need.
    pub fn put_back(&self, draw: i64, units: u64) -> Result<()> {
        self.connection.execute(
            "UPDATE draws SET revision = revision + 1, unspent = unspent + ?2, touched_at = ?3
             WHERE id = ?1",
            params![draw, units, self.now()?],
        )?;
        Ok(())
    }
}

impl Record for Draw {
    const TABLE: &str = "draws";
    const JSON: &str = "draw";

    fn row(&mut self) -> &mut Row {
        &mut self.row
    }

    fn read_columns(&mut self, row: &rusqlite::Row) -> Result<()> {
        self.unspent = row.get("unspent")?;
        Ok(())
    }
}
