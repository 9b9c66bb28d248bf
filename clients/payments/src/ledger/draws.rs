//! Money that has left a vault for the agent's account, and how much of it is still there.

use fuin_sdk::{Pubkey, Signed, VersionedTransaction, chain::RecentBlockhash};
use fuin_session::Result;
use rusqlite::{Params, Row, params};
use serde::{Deserialize, Serialize};

use super::{Ledger, PaymentStatus, PaymentView, Price, Share, from_json, to_json};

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
    pub id: i64,
    #[serde(skip)]
    pub revision: i64,
    /// By the cluster's clock.
    #[serde(skip)]
    pub touched_at: i64,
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
        Share { id: self.id, signature: self.signature.clone(), reused }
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
        draw.touched_at = self.now()?;
        self.connection.execute(
            "INSERT INTO draws (revision, owner, unspent, touched_at, draw)
             VALUES (0, ?1, ?2, ?3, ?4)",
            params![self.owner, draw.unspent, draw.touched_at, to_json(draw)?],
        )?;
        draw.id = self.connection.last_insert_rowid();
        Ok(())
    }

    pub fn draw(&self, id: i64) -> Result<Draw> {
        self.connection.query_row_and_then("SELECT * FROM draws WHERE id = ?1", [id], read)
    }

    /// The owner's draws that are on their way, or hold money. Oldest first.
    pub fn open_draws(&self) -> Result<Vec<Draw>> {
        let open = "stage = 'sending' OR stage = 'returning' OR (stage = 'held' AND unspent > 0)";
        self.select_draws(&format!("owner = ?1 AND ({open}) ORDER BY id"), [&self.owner])
    }

    pub fn all_draws(&self) -> Result<Vec<Draw>> {
        self.select_draws("true ORDER BY id", [])
    }

    /// Returns false, changing nothing, if the draw has changed since it was read.
    pub fn try_save_draw(&self, draw: &mut Draw, stage: DrawStage, unspent: u64) -> Result<bool> {
        let (revision, touched_at) = (draw.revision + 1, self.now()?);
        let next = Draw { stage, unspent, revision, touched_at, ..draw.clone() };
        let changed = self.connection.execute(
            "UPDATE draws SET revision = ?2 + 1, unspent = ?3, touched_at = ?4, draw = ?5
             WHERE id = ?1 AND revision = ?2",
            params![draw.id, draw.revision, unspent, touched_at, to_json(&next)?],
        )?;
        *draw = if changed == 1 { next } else { self.draw(draw.id)? };
        Ok(changed == 1)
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

    fn select_draws(&self, condition: &str, values: impl Params) -> Result<Vec<Draw>> {
        let query = format!("SELECT * FROM draws WHERE {condition}");
        self.connection.prepare(&query)?.query_and_then(values, read)?.collect()
    }
}

fn read(row: &Row) -> Result<Draw> {
    Ok(Draw {
        id: row.get("id")?,
        revision: row.get("revision")?,
        unspent: row.get("unspent")?,
        touched_at: row.get("touched_at")?,
        ..from_json(row.get("draw")?)?
    })
}
