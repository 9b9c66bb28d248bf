//! Test tokens: their Pyth accounts, and a pool for each pair that agrees with them.

use anchor_lang::AccountSerialize;
use fuin_common::pyth::{PUSH_ORACLES, RECEIVERS, Update, push_account};
use fuin_common::{Price, Tokens, swap_floor};
use mock_amm::Pool;
use mock_amm::client::{HOUSE, HOUSE_FEE_BPS, find_pool};

use crate::error::{Error, Result};
use crate::ledger::{Ledger, key};
use crate::programs::rent_exempt;
use crate::tokens::{self, Token};

/// The larger reserve of each pool, in base units: $10 billion of SOL at $100.
const DEPTH: u64 = 100_000_000_000_000_000;
/// With a smaller reserve, rounding alone would put the pool's price off by a part in a million.
const SHALLOWEST: u64 = 1_000_000;
/// Pools grow with the square of this, and each adds up to `DEPTH` to a token's supply.
const MAX_TOKENS: usize = 64;

pub(crate) fn tokens(ledger: &Ledger) -> Result<Vec<Token>> {
    let mut query = ledger.sql.prepare_cached("SELECT * FROM tokens ORDER BY rowid")?;
    let rows = query.query_map([], |row| {
        Ok(Token {
            mint: key(row, 0)?,
            program: key(row, 1)?,
            decimals: row.get(2)?,
            feed_id: row.get(3)?,
            price: Price { mid: row.get(4)?, confidence: row.get(5)?, exponent: row.get(6)? },
        })
    })?;
    Ok(rows.collect::<rusqlite::Result<_>>()?)
}

/// Adds a token, or changes its price.
pub(crate) fn list(ledger: &Ledger, token: &Token) -> Result<()> {
    let Token { mint, program, decimals, feed_id, price } = *token;
    let Price { mid, confidence, exponent } = price;
    if mid == 0 || i64::try_from(mid.max(confidence)).is_err() {
        return Err(Error::PriceOutOfRange);
    }
    let mut others = tokens(ledger)?;
    others.retain(|other| other.mint != mint);
    if others.len() >= MAX_TOKENS {
        return Err(Error::TooManyTokens(MAX_TOKENS));
    }
    tokens::ensure_mint(ledger, token)?;
    ledger.sql.execute(
        "INSERT INTO tokens VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
         ON CONFLICT DO UPDATE SET feed = ?4, mid = ?5, confidence = ?6, exponent = ?7",
        (mint.as_array(), program.as_array(), decimals, feed_id, mid, confidence, exponent),
    )?;

    let data = Update { price, published_at: ledger.timeline.now }.to_account_data(&feed_id);
    for (oracle, receiver) in PUSH_ORACLES.iter().zip(RECEIVERS) {
        let address = push_account(oracle, &feed_id);
        ledger.put(&address, &rent_exempt(receiver, data.to_vec()))?;
        ledger.set_feed(&address, Some(&feed_id))?;
    }
    crate::factory::register(ledger, token, None)?;
    others.iter().try_for_each(|other| fill_pool(ledger, token, other))
}

fn fill_pool(ledger: &Ledger, a: &Token, b: &Token) -> Result<()> {
    let (a, b) = if a.mint < b.mint { (a, b) } else { (b, a) };
    let (units_a, units_b) = (counterweight(a, b).map(|units| (DEPTH, units)))
        .or_else(|| counterweight(b, a).map(|units| (units, DEPTH)))
        .ok_or(Error::PriceOutOfRange)?;
    let (address, bump) = find_pool(&HOUSE, &a.mint, &b.mint);
    let reserves = [
        tokens::set_token_balance(ledger, &address, &a.mint, units_a)?,
        tokens::set_token_balance(ledger, &address, &b.mint, units_b)?,
    ];
    let pool =
        Pool { creator: HOUSE, mints: [a.mint, b.mint], reserves, fee_bps: HOUSE_FEE_BPS, bump };
    let mut data = Vec::new();
    pool.try_serialize(&mut data).expect("writing to a vector cannot fail");
    ledger.put(&address, &rent_exempt(mock_amm::ID, data))
}

/// The units of `dear` that are worth `DEPTH` units of `cheap`, if that makes a usable reserve.
fn counterweight(cheap: &Token, dear: &Token) -> Option<u64> {
    let depth = Tokens { units: DEPTH, decimals: cheap.decimals };
    let units = swap_floor(depth, &cheap.price, dear.decimals, &dear.price, 0)?.units;
    (SHALLOWEST..=DEPTH).contains(&units).then_some(units)
}
