//! How a zap ended, read from the instructions that ran.

use ::dtf::instruction as args;
use anchor_lang::Discriminator;

use crate::chain::{Page, Record};
use crate::{Client, Pubkey, Result, Signature};

/// Covers a zap of 20 legs several times over.
const PAGE: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// With the shares minted, or the USDC paid.
    Closed(u64),
    Cancelled,
    /// A redemption in kind, which trades nothing.
    InKind,
}

impl Client {
    /// How the zap at `address` that `opened` began came to its end, or else how the latest one did.
    pub fn ending(&self, address: &Pubkey, opened: Option<Signature>) -> Result<Option<Ending>> {
        let opening = opened.map(|opened| self.chain().transaction(&opened)).transpose()?.flatten();
        if let Some(ending) = opening.and_then(|record| self.ending_in(&record, address)) {
            return Ok(Some(ending));
        }
        // Pages come newest first, and the zap that `opened` began is the oldest among them.
        let (mut page, mut oldest) = (Page { before: None, until: opened, limit: PAGE }, None);
        loop {
            let records = self.chain().transactions(address, &page)?;
            let mut endings = records.iter().filter_map(|record| self.ending_in(record, address));
            if opened.is_none() {
                return Ok(endings.next());
            }
            oldest = endings.next_back().or(oldest);
            match records.last().filter(|_| records.len() == PAGE) {
                Some(last) => page.before = Some(last.signature),
                None => return Ok(oldest),
            }
        }
    }

    pub fn ending_in(&self, record: &Record, zap: &Pubkey) -> Option<Ending> {
        record.instructions.iter().enumerate().find_map(|(index, it)| {
            let is = |discriminator: &[u8], position: usize| {
                it.program == self.programs().dtf
                    && it.data.starts_with(discriminator)
                    && it.accounts.get(position) == Some(zap)
            };
            if is(args::CloseDeposit::DISCRIMINATOR, 0) || is(args::CloseRedeem::DISCRIMINATOR, 0) {
                // Its one inner instruction mints or transfers, and both put the amount after a tag.
                let amount = record.instructions.get(index + 1)?.data.get(1..)?.first_chunk()?;
                return Some(Ending::Closed(u64::from_le_bytes(*amount)));
            }
            if is(args::RedeemInKind::DISCRIMINATOR, 4) {
                return Some(Ending::InKind);
            }
            is(args::CancelZap::DISCRIMINATOR, 1).then_some(Ending::Cancelled)
        })
    }
}
