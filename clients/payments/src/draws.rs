//! What only this machine knows about each draw, for the books.

use std::collections::HashMap;

use fuin_sdk::Pubkey;
use fuin_session::{Code, Result, Session};

use crate::ledger::{DrawStage, Ledger, Stage};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DrawSummary {
    pub signature: String,
    pub vault: Pubkey,
    pub intent: Pubkey,
    pub mint: Pubkey,
    /// The base units that payments have taken of it.
    pub paid: u64,
    /// How many calls have been paid from it.
    pub calls: u64,
    /// The base units that the agent or a channel still holds, with no payment out for them.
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
    let ledger = match Ledger::open(session, session) {
        // The books come from the chain, so they do without it.
        Err(error) if error.code == Code::PaymentLedgerLost => return Ok(Vec::new()),
        ledger => ledger?,
    };
    let [mut paid, mut calls] = [(); 2].map(|()| HashMap::<i64, u64>::new());
    for payment in ledger.all_payments()? {
        if let Some(share) = &payment.draw {
            *paid.entry(share.id).or_default() += payment.units_taken();
            *calls.entry(share.id).or_default() +=
                u64::from(!matches!(payment.stage, Stage::Closed));
        }
    }
    let mut in_channels = HashMap::<i64, u64>::new();
    for channel in ledger.all_channels()? {
        for (draw, taken, rest) in channel.by_draw() {
            *paid.entry(draw).or_default() += taken;
            *in_channels.entry(draw).or_default() += rest.min(channel.unpromised());
        }
    }
    let draws = ledger.all_draws()?.into_iter();
    let summaries =
        draws.filter(|draw| !matches!(draw.stage, DrawStage::Failed)).map(|draw| DrawSummary {
            signature: draw.signature,
            vault: draw.vault,
            intent: draw.intent,
            mint: draw.mint,
            paid: paid.get(&draw.row.id).copied().unwrap_or(0),
            calls: calls.get(&draw.row.id).copied().unwrap_or(0),
            unpaid: draw.unspent + in_channels.get(&draw.row.id).unwrap_or(&0),
            url: draw.url,
            seller: Some(draw.price.pay_to),
        });
    Ok(summaries.collect())
}
