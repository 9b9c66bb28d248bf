//! Turns Jupiter's reply into a route, if it does what was ordered and no more.
//!
//! The vault is safe whatever the reply says, since the program checks what comes back. These checks
//! are for the agent's own funds, which its signature on the route could move.

use fuin_common::BPS;
use fuin_common::token::{ASSOCIATED_TOKEN_PROGRAM, TokenAccount, is_token_program};
use fuin_sdk::chain::Chain;
use fuin_sdk::{Instruction, Pubkey, Token};

use super::reply::Build;
use super::{Jupiter, MAX_ACCOUNTS};
use crate::route::{Order, Route, RouteError};

/// Each costs the agent rent, and real routes pass through one or two tokens.
const MAX_NEW_ACCOUNTS: usize = 3;
const MAX_TABLES: usize = 16;

/// Where an exact-in instruction keeps what we check.
struct Layout {
    discriminator: u64,
    /// Offset of the amount in, the quoted amount out, the slippage, the platform's fee, and its
    /// share of what the route yields above the quote.
    terms: usize,
    authority: usize,
    source: usize,
    destination: usize,
    /// An optional account that takes the output in place of the destination.
    diversion: Option<usize>,
}

const LAYOUTS: [Layout; 2] = [
    // route_v2
    Layout {
        discriminator: 0xbb64_facc_31c4_af14,
        terms: 8,
        authority: 0,
        source: 1,
        destination: 2,
        diversion: Some(7),
    },
    // shared_accounts_route_v2
    Layout {
        discriminator: 0xd198_5393_7cfe_d8e9,
        terms: 9,
        authority: 1,
        source: 2,
        destination: 5,
        diversion: None,
    },
];

pub fn route(chain: &dyn Chain, order: &Order, build: Build) -> Result<Route, RouteError> {
    let mut swap = Instruction::from(build.swap_instruction);
    require(swap.program_id == Jupiter::PROGRAM, || format!("calls program {}", swap.program_id))?;
    let others = build.other_instructions.into_iter().flatten();
    if let Some(extra) = others.chain(build.cleanup_instruction).chain(build.tip_instruction).next()
    {
        return Err(stray(&extra.into()));
    }
    let tables = build.addresses_by_lookup_table_address.unwrap_or_default();
    require(tables.len() <= MAX_TABLES, || format!("names {} lookup tables", tables.len()))?;

    let layout = LAYOUTS.iter().find(|it| swap.data.starts_with(&it.discriminator.to_be_bytes()));
    let layout = layout.ok_or_else(|| RouteError::Unsafe("is not an exact-in swap".to_owned()))?;
    let expected = bind_terms(order, layout, &mut swap.data)?;
    check_accounts(chain, order, layout, &swap)?;
    let setup = build.setup_instructions.into_iter().flatten().map(Instruction::from);
    Ok(Route {
        setup: passing_accounts(order, &swap, setup)?,
        lookup_tables: tables.into_keys().map(|address| address.0).collect(),
        ..Route::direct(swap, Some(expected))
    })
}

/// Checks the amounts, and sets the terms so that Jupiter's program enforces `min_out` and hands over
/// all that it gets.
fn bind_terms(order: &Order, layout: &Layout, data: &mut [u8]) -> Result<u64, RouteError> {
    let terms: Option<&mut [u8; 22]> =
        data.get_mut(layout.terms..).and_then(<[_]>::first_chunk_mut);
    let terms = terms.ok_or_else(|| RouteError::Unsafe("is cut short".to_owned()))?;
    let [amount, quoted] =
        [0, 8].map(|at| u64::from_le_bytes(std::array::from_fn(|i| terms[at + i])));
    require(amount == order.amount, || format!("sells {amount} base units, not {}", order.amount))?;
    require(terms[18..20] == [0, 0], || "pays a platform fee".to_owned())?;
    order.check_quote(quoted)?;
    let slippage_bps = u128::from(quoted - order.min_out) * u128::from(BPS) / u128::from(quoted);
    terms[16..18].copy_from_slice(&(slippage_bps as u16).to_le_bytes());
    terms[20..].fill(0);
    Ok(quoted)
}

fn check_accounts(
    chain: &dyn Chain,
    order: &Order,
    layout: &Layout,
    swap: &Instruction,
) -> Result<(), RouteError> {
    if let Some(other) = swap.accounts.iter().find(|it| it.is_signer && it.pubkey != order.taker) {
        return Err(RouteError::Unsafe(format!("wants the signature of {}", other.pubkey)));
    }
    let mut written: Vec<_> =
        swap.accounts.iter().filter(|meta| meta.is_writable).map(|meta| meta.pubkey).collect();
    written.sort_unstable();
    written.dedup();
    require(written.len() <= MAX_ACCOUNTS.into(), || format!("writes {} accounts", written.len()))?;

    let (tokens, accounts) = order.read(chain, &written)?;
    let [source, destination] = tokens.map(|token| token.account_of(&order.taker));
    let is = |index: usize, key| swap.accounts.get(index).is_some_and(|meta| meta.pubkey == key);
    let sells = is(layout.authority, order.taker) && is(layout.source, source);
    require(sells, || "sells from another account than the agent's for the input".to_owned())?;
    let diverts = |index| !is(index, Jupiter::PROGRAM) && !is(index, destination);
    let buys = is(layout.destination, destination) && !layout.diversion.is_some_and(diverts);
    require(buys, || "sends the output to another account than the agent's".to_owned())?;

    for address in &written {
        let held = accounts.get(address).and_then(|it| TokenAccount::parse(&it.owner, &it.data));
        let at_risk = held.is_some_and(|held| *held.owner() == order.taker && held.amount() > 0);
        require(!at_risk || [source, destination].contains(address), || {
            format!("could move the agent's other tokens, in {address}")
        })?;
    }
    Ok(())
}

/// Setup may only open the taker's own token accounts for the swap. Ours replace Jupiter's.
fn passing_accounts(
    order: &Order,
    swap: &Instruction,
    setup: impl Iterator<Item = Instruction>,
) -> Result<Vec<Instruction>, RouteError> {
    let mut opened = Vec::new();
    for step in setup {
        let token = opens(&step).filter(|token| {
            let account = token.account_of(&order.taker);
            step.accounts[1].pubkey == account
                && swap.accounts.iter().any(|it| it.pubkey == account)
        });
        let token = token.ok_or_else(|| stray(&step))?;
        if ![order.input, order.output].contains(&token.mint) {
            opened.push(token.create_account(&order.taker, &order.taker));
        }
    }
    require(opened.len() <= MAX_NEW_ACCOUNTS, || format!("opens {} accounts", opened.len()))?;
    Ok(opened)
}

/// The token for which an instruction opens an associated account, if that is what it does.
fn opens(step: &Instruction) -> Option<Token> {
    let key = |index: usize| -> Option<Pubkey> { Some(step.accounts.get(index)?.pubkey) };
    let creates = step.program_id == ASSOCIATED_TOKEN_PROGRAM && matches!(*step.data, [] | [0 | 1]);
    // Decimals have no bearing on an account's address.
    let token = Token { mint: key(3)?, program: key(5)?, decimals: 0 };
    (creates && is_token_program(&token.program)).then_some(token)
}

fn stray(step: &Instruction) -> RouteError {
    RouteError::Unsafe(format!(
        "adds a call to program {} that the swap does not need",
        step.program_id
    ))
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), RouteError> {
    if holds { Ok(()) } else { Err(RouteError::Unsafe(otherwise())) }
}
