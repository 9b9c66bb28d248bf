//! What became of each basket deposit and redemption. One opens an escrow, and later transactions close
//! it, refund it, or park it at another address.

use std::collections::HashMap;

use anchor_lang::Discriminator;
use borsh::{BorshDeserialize, BorshSerialize};
use fuin_sdk::{
    Programs, Pubkey,
    chain::{Executed, Record},
    dtf::Dtf,
    dtf::program::instruction::{
        CloseDeposit, CloseRedeem, OpenDeposit, OpenRedeem, ParkZap, Refund,
    },
    program::gate::token_tag::TRANSFER_CHECKED,
};
use fuin_session::Result;
use rusqlite::Connection;

use super::{
    Details, Entry, Index, Leg, Position, Posting, position,
    schema::{decode, encode},
};
use crate::Kind;

const MINT_TO: u8 = 7;

#[derive(BorshSerialize, BorshDeserialize)]
enum Step {
    /// By this entry of the transaction. A deposit's escrow holds the `deposited` mint.
    Opened {
        number: u32,
        deposited: Option<Pubkey>,
    },
    /// It brought the vault shares, or a redemption's USDC.
    Closed(Leg),
    Refunded(Leg),
    /// It has left its address, where a later one may stand.
    Parked {
        to: Pubkey,
    },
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
        for (place, call) in calls(programs, record) {
            let is = |name| call.data.starts_with(name);
            let step = if is(OpenDeposit::DISCRIMINATOR) || is(OpenRedeem::DISCRIMINATOR) {
                let opening = (call.accounts.first() == Some(vault)).then(|| openings.next());
                opening.flatten().and_then(|(number, (posting, _))| {
                    let deposited = posting.sent.filter(|_| posting.kind == Kind::BasketDeposit);
                    let deposited = deposited.map(|leg| leg.mint);
                    let zap =
                        Dtf { program: programs.dtf }.zap_address(&posting.counterparty?, vault);
                    Some((zap, Step::Opened { number, deposited }))
                })
            } else if let Some((from, to)) = parking(call) {
                Some((from, Step::Parked { to }))
            } else if let ([zap, ..], Some(leg)) =
                (&call.accounts[..], paid_to(vault, record, place))
            {
                if is(CloseDeposit::DISCRIMINATOR) || is(CloseRedeem::DISCRIMINATOR) {
                    Some((*zap, Step::Closed(leg)))
                } else {
                    is(Refund::DISCRIMINATOR).then_some((*zap, Step::Refunded(leg)))
                }
            } else {
                None
            };
            if let Some((zap, step)) = step {
                sql.prepare_cached("INSERT INTO escrow_steps VALUES (?, ?, ?, ?, ?)")?
                    .execute((slot, id, place, zap.as_array(), encode(&step)))?;
            }
        }
        Ok(())
    }
}

impl Index {
    /// As far as the posted transactions show them.
    pub fn escrows(&self) -> Result<Escrows> {
        let text = "SELECT slot, id, zap, step FROM escrow_steps ORDER BY slot, id, place";
        let mut query = self.sql.prepare_cached(text)?;
        let steps = query.query_map([], |row| {
            let zap = Pubkey::from(row.get::<_, [u8; 32]>(2)?);
            Ok((position(row)?, zap, decode::<Step>(row, 3)?))
        })?;
        let mut steps = steps.collect::<rusqlite::Result<Vec<_>>>()?;
        // A parking is heard of late, so its place in its slot is unknown. It is put first, and the
        // escrow answers to both addresses until the next one opens.
        steps.sort_by_key(|(at, _, step)| (at.slot, !matches!(step, Step::Parked { .. })));

        let (mut all, mut places) = (Vec::<Escrow>::new(), HashMap::<Pubkey, usize>::new());
        for (at, zap, step) in steps {
            match (step, places.get(&zap).copied()) {
                (Step::Opened { number, deposited }, _) => {
                    places.insert(zap, all.len());
                    let opened_by = (at.id, number);
                    all.push(Escrow { opened_by, deposited, refunded: 0, proceeds: None });
                }
                (Step::Closed(leg), Some(place)) => all[place].proceeds = Some(leg),
                (Step::Refunded(leg), Some(place)) if all[place].deposited == Some(leg.mint) => {
                    all[place].refunded += leg.units;
                }
                (Step::Parked { to }, Some(place)) => {
                    places.insert(to, place);
                }
                // A refund of what it bought, or a step of one that the posted history does not open.
                _ => {}
            }
        }
        Ok(Escrows(all.into_iter().map(|it| (it.opened_by, it)).collect()))
    }

    /// Parking does not name the vault. So a refund from a parked escrow is traced back through each
    /// address that the escrow has had.
    pub(super) fn hear_of_parkings(&self, records: &[Record]) -> Result<()> {
        let (programs, vault) = (self.session.client()?.programs(), &self.vault.address);
        for record in records {
            for (place, call) in calls(&programs, record) {
                if let Some((from, _)) = parking(call) {
                    let known = "SELECT slot, id FROM escrow_steps WHERE zap = ? LIMIT 1";
                    if self.positions(known, [from.as_array()])?.is_empty() {
                        self.hear_of(&from)?;
                    }
                } else if let [zap, basket, ..] = &call.accounts[..]
                    && call.data.starts_with(Refund::DISCRIMINATOR)
                    && paid_to(vault, record, place).is_some()
                    && *zap != (Dtf { program: programs.dtf }).zap_address(basket, vault)
                {
                    self.hear_of(zap)?;
                }
            }
        }
        Ok(())
    }
}

/// The rent of the vault's escrows that a transaction ended.
pub(super) fn rent_freed(programs: &Programs, vault: &Pubkey, record: &Record) -> i128 {
    let calls = calls(programs, record);
    let paid_out = |zap: &Pubkey| {
        calls.iter().any(|(place, call)| {
            call.accounts.first() == Some(zap) && paid_to(vault, record, *place).is_some()
        })
    };
    let ended = record.balances.iter().filter(|it| it.lamports.after == 0 && paid_out(&it.address));
    ended.map(|it| i128::from(it.lamports.before)).sum()
}

/// A transaction's calls of the basket program, with their places.
fn calls<'a>(programs: &Programs, record: &'a Record) -> Vec<(usize, &'a Executed)> {
    record.instructions.iter().enumerate().filter(|(_, it)| it.program == programs.dtf).collect()
}

/// The addresses that a call parks an escrow from and at.
fn parking(call: &Executed) -> Option<(Pubkey, Pubkey)> {
    let [_, from, _, to, ..] = call.accounts[..] else { return None };
    call.data.starts_with(ParkZap::DISCRIMINATOR).then_some((from, to))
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
