//! The lamports that a transaction locked in accounts, or got back from them.

use std::collections::HashSet;

use fuin_sdk::{
    Programs, Pubkey, Token,
    chain::{Executed, Record},
    token::{ASSOCIATED_TOKEN_PROGRAM, SYSTEM_PROGRAM},
};

/// What the vault program paid into the vault for its rent. Agents cannot spend that.
pub fn into_vault(programs: &Programs, vault: &Pubkey, record: &Record) -> i128 {
    let payments = payments(record, &[programs.fuin]);
    payments.iter().filter(|(to, _)| to == vault).map(|(_, lamports)| i128::from(*lamports)).sum()
}

/// The rent of all accounts but the vault: positive where they were opened or grew, and negative where
/// they were closed.
pub fn elsewhere(programs: &Programs, vault: &Pubkey, record: &Record) -> i128 {
    let funded = payments(record, &[programs.fuin, programs.dtf, ASSOCIATED_TOKEN_PROGRAM]);
    let funded: HashSet<_> = funded.into_iter().map(|(to, _)| to).collect();
    let holding_rent = record.balances.iter().filter(|it| {
        let closed = it.lamports.after == 0 && it.address != record.fee_payer;
        it.address != *vault && (closed || funded.contains(&it.address))
    });
    let rent = holding_rent.map(|it| {
        let wrapped = it.tokens.filter(|tokens| tokens.mint == Token::SOL.mint);
        it.lamports.difference() - wrapped.map_or(0, |tokens| tokens.units.difference())
    });
    rent.sum()
}

/// The System Program's creations and transfers that one of `programs` invoked.
fn payments(record: &Record, programs: &[Pubkey]) -> Vec<(Pubkey, u64)> {
    let (mut callers, mut payments) = (Vec::new(), Vec::new());
    for Executed { program, accounts, data, stack_height } in &record.instructions {
        callers.truncate(usize::from(*stack_height).saturating_sub(1));
        if let ([0 | 2, 0, 0, 0, rest @ ..], [_, to, ..]) = (&data[..], &accounts[..])
            && *program == SYSTEM_PROGRAM
            && callers.last().is_some_and(|caller| programs.contains(caller))
            && let Some(lamports) = rest.first_chunk()
        {
            payments.push((*to, u64::from_le_bytes(*lamports)));
        }
        callers.push(*program);
    }
    payments
}
