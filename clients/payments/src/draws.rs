//! What only this machine knows about each draw, for the books.

use fuin_sdk::Pubkey;
use fuin_session::{Result, Session};

use crate::ledger::{DrawStage, Ledger};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DrawSummary {
    pub signature: String,
    pub vault: Pubkey,
    pub intent: Pubkey,
    pub mint: Pubkey,
    /// The base units that the agent still holds, with no payment out for them.
    pub unpaid: u64,
    /// What it was drawn to pay for, without its query.
    pub url: Option<String>,
    /// The payee.
    pub seller: Option<String>,
}

/// Every draw in this user's ledger, by any key. It makes no ledger if there is none.
pub fn draws(session: &Session) -> Result<Vec<DrawSummary>> {
    if !Ledger::exists(session) {
        return Ok(Vec::new());
    }
    let draws = Ledger::open(session, session)?.all_draws()?.into_iter();
    let summaries =
        draws.filter(|draw| !matches!(draw.stage, DrawStage::Failed)).map(|draw| DrawSummary {
            signature: draw.signature,
            vault: draw.vault,
            intent: draw.intent,
            mint: draw.mint,
            unpaid: draw.unspent,
            url: draw.url,
            seller: Some(draw.price.pay_to),
        });
    Ok(summaries.collect())
}
