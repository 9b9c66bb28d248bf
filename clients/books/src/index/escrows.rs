//! What became of each basket deposit and redemption. One opens an escrow, and later transactions close
//! it or refund it.

use std::collections::HashMap;

use anchor_lang::Discriminator;
use borsh::{BorshDeserialize, BorshSerialize};
use fuin_sdk::{
    Programs, Pubkey,
    chain::{Executed, Record},
    dtf::Dtf,
    dtf::program::instruction::{CloseDeposit, CloseRedeem, OpenDeposit, OpenRedeem, Refund},
    program::gate::token_tag::TRANSFER_CHECKED,
};
use fuin_session::Result;
use rusqlite::Connection;

use super::{
    Details, Entry, Index, Leg, Position, Posting,
    schema::{decode, encode},
};
use crate::Kind;

const MINT_TO: u8 = 7;

#[derive(BorshSerialize, BorshDeserialize)]
enum Step {
    /// By this entry of the transaction. A deposit's escrow holds the `deposited` mint.
    Opened { number: u32, deposited: Option<Pubkey> },
    /// It brought the vault shares, or a redemption's USDC.
    Closed(Leg),
    /// A parked escrow has left its address, where a later one may stand.
    Refunded { leg: Leg, is_parked: bool },
}

struct Escrow {
    /// The transaction's id, and the entry's number.
    opened_by: (i64, u32),
    deposited: Option<Pubkey>,
    /// Base units of `deposited`.
    refunded: u64,
    proceeds: Option<Leg>,
}

pub struct Escrows(HashMap<(i64, u32), Escrow>);

impl Escrows {
    /// The entry's posting as it turned out. An escrow's gains what closing it brought in, and a deposit's
    /// loses what came back unspent. `None` if that is all of it.
    pub fn settled(&self, entry: &Entry) -> Option<Posting> {
        let posting = &entry.posting;
        let escrow = matches!(posting.kind, Kind::BasketDeposit | Kind::BasketRedemption)
            .then(|| self.0.get(&(entry.position.id, entry.number)));
        let Some((escrow, sent)) = escrow.flatten().zip(posting.sent) else {
            return Some(posting.clone());
        };
        let spent = posting.cut_to(sent.units.saturating_sub(escrow.refunded))?;
        Some(Posting { received: escrow.proceeds, ..spent })
    }

    /// Keeps what one transaction did to the vault's escrows.
    pub(super) fn note(
        sql: &Connection,
        Position { slot, id }: Position,
        (programs, vault): (&Programs, &Pubkey),
        record: &Record,
        postings: &[(Posting, Details)],
    ) -> Result<()> {
        let is_opening =
            |it: &Posting| matches!(it.kind, Kind::BasketDeposit | Kind::BasketRedemption);
        let mut openings = (0..).zip(postings).filter(|(_, (it, _))| is_opening(it));
        let calls = record.instructions.iter().enumerate();
        for (place, call) in calls.filter(|(_, it)| it.program == programs.dtf) {
            let is = |name| call.data.starts_with(name);
            let step = if is(OpenDeposit::DISCRIMINATOR) || is(OpenRedeem::DISCRIMINATOR) {
                let opening = (call.accounts.first() == Some(vault)).then(|| openings.next());
                opening.flatten().and_then(|(number, (posting, _))| {
                    let deposited = posting.sent.filter(|_| posting.kind == Kind::BasketDeposit);
                    let deposited = deposited.map(|leg| leg.mint);
                    Some((posting.counterparty?, Step::Opened { number, deposited }))
                })
            } else if let ([zap, basket, ..], Some(leg)) =
                (&call.accounts[..], paid_to(vault, record, place))
            {
                if is(CloseDeposit::DISCRIMINATOR) || is(CloseRedeem::DISCRIMINATOR) {
                    Some((*basket, Step::Closed(leg)))
                } else {
                    is(Refund::DISCRIMINATOR).then(|| {
                        let standing = Dtf { program: programs.dtf }.zap_address(basket, vault);
                        (*basket, Step::Refunded { leg, is_parked: *zap != standing })
                    })
                }
            } else {
                None
            };
            if let Some((basket, step)) = step {
                sql.prepare_cached("INSERT INTO escrow_steps VALUES (?, ?, ?, ?, ?)")?
                    .execute((slot, id, place, basket.as_array(), encode(&step)))?;
            }
        }
        Ok(())
    }
}

impl Index {
    /// As far as the posted transactions show them. A vault has one at a time in each basket, besides
    /// any that are parked.
    pub fn escrows(&self) -> Result<Escrows> {
        let mut baskets = HashMap::<[u8; 32], Vec<Escrow>>::new();
        let text = "SELECT id, basket, step FROM escrow_steps ORDER BY slot, id, place";
        let mut query = self.sql.prepare_cached(text)?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let all = baskets.entry(row.get(1)?).or_default();
            match (decode(row, 2)?, all.split_last_mut()) {
                (Step::Opened { number, deposited }, _) => {
                    let opened_by = (row.get(0)?, number);
                    all.push(Escrow { opened_by, deposited, refunded: 0, proceeds: None });
                }
                (Step::Closed(leg), Some((newest, _))) => newest.proceeds = Some(leg),
                (Step::Refunded { leg, is_parked }, Some((newest, older))) => {
                    let holds = |it: &Escrow| it.deposited == Some(leg.mint) && it.refunded == 0;
                    let parked = (older.iter_mut().filter(|_| is_parked))
                        .rfind(|it| holds(it) && it.proceeds.is_none());
                    if let Some(escrow) = parked.or(holds(newest).then_some(newest)) {
                        escrow.refunded = leg.units;
                    }
                }
                // It was opened before the posted history begins.
                (_, None) => {}
            }
        }
        Ok(Escrows(baskets.into_values().flatten().map(|it| (it.opened_by, it)).collect()))
    }
}

/// What the instruction at `place` had a token program send or mint to the vault.
fn paid_to(vault: &Pubkey, record: &Record, place: usize) -> Option<Leg> {
    let (caller, later) = record.instructions[place..].split_first()?;
    let mut invoked = later.iter().take_while(|it| it.stack_height > caller.stack_height);
    invoked.find_map(|Executed { data, accounts, .. }| {
        let (amount, to) = match (&data[..], &accounts[..]) {
            ([TRANSFER_CHECKED, amount @ ..], [_, _, to, ..])
            | ([MINT_TO, amount @ ..], [_, to, ..]) => (amount, to),
            _ => return None,
        };
        let held = record.balances.iter().find(|it| it.address == *to)?.tokens?;
        let units = u64::from_le_bytes(*amount.first_chunk()?);
        (held.owner == *vault).then_some(Leg { mint: held.mint, decimals: held.decimals, units })
    })
}
