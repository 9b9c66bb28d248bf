//! The transfers inside transactions, from wallet to wallet.

use fuin_sdk::{
    Client, Programs, Pubkey, Token, TokenAmount,
    chain::{Executed, Record},
    history::{Call, Operation},
    token::{NATIVE_MINT, SYSTEM_PROGRAM, TOKEN_2022_PROGRAM, TOKEN_PROGRAM, TokenAccount},
};

use fuin_session::Result;

/// A closed token account stands for itself, since its owner is no longer on chain.
#[derive(Clone, Copy)]
pub struct Movement {
    pub from: Pubkey,
    pub to: Pubkey,
    pub tokens: TokenAmount,
}

/// A transfer as its instruction gives it.
struct Raw {
    from: Pubkey,
    to: Pubkey,
    mint: Option<Pubkey>,
    units: u64,
}

/// Each record's transfers. One whose mint can no longer be found is left out.
pub fn read(client: &Client, records: &[Record]) -> Result<Vec<Vec<Movement>>> {
    let decode_all = |record: &Record| -> Vec<Raw> {
        let instructions = &record.instructions;
        (0..instructions.len())
            .filter_map(|at| decode(&client.programs(), &instructions[at..]))
            .collect()
    };
    let raw: Vec<_> = records.iter().map(decode_all).collect();
    let mut accounts = client.snapshot(raw.iter().flatten().flat_map(|it| [it.from, it.to]))?;
    let holder = |accounts: &fuin_sdk::Snapshot, address: &Pubkey| {
        let account = accounts.get(address)?;
        TokenAccount::parse(&account.owner, &account.data).map(|it| (*it.owner(), *it.mint()))
    };
    let mint_of = |accounts: &_, it: &Raw| {
        it.mint.or_else(|| Some(holder(accounts, &it.from).or(holder(accounts, &it.to))?.1))
    };
    let mints: Vec<_> = raw.iter().flatten().filter_map(|it| mint_of(&accounts, it)).collect();
    accounts.load(client.chain(), mints)?;

    let wallet = |address| holder(&accounts, &address).map_or(address, |(owner, _)| owner);
    let movement = |it: &Raw| {
        let mint = mint_of(&accounts, it)?;
        let tokens = Token::read(mint, accounts.get(&mint)).ok()?.units(it.units);
        Some(Movement { from: wallet(it.from), to: wallet(it.to), tokens })
    };
    // Wrapping SOL moves it between two accounts of one wallet, which is no transfer.
    let between_wallets = |it: &Movement| it.from != it.to;
    Ok(raw
        .iter()
        .map(|all| all.iter().filter_map(movement).filter(between_wallets).collect())
        .collect())
}

fn decode(programs: &Programs, instructions: &[Executed]) -> Option<Raw> {
    let Executed { program, accounts, data, .. } = instructions.first()?;
    let (from, to, mint, amount) = match (*program, &data[..], &accounts[..]) {
        (SYSTEM_PROGRAM, [2, 0, 0, 0, amount @ ..], &[from, to, ..]) => {
            (from, to, Some(NATIVE_MINT), amount)
        }
        (TOKEN_PROGRAM | TOKEN_2022_PROGRAM, data, accounts) => match (data, accounts) {
            // Transfer, TransferChecked and UnwrapLamports.
            ([3, amount @ ..], &[from, to, ..]) => (from, to, None, amount),
            ([12, amount @ ..], &[from, mint, to, ..]) => (from, to, Some(mint), amount),
            ([45, 1, amount @ ..], &[from, to, ..]) => (from, to, Some(NATIVE_MINT), amount),
            _ => return None,
        },
        _ => return paid_by_vault(Call::decode(programs, instructions)?),
    };
    Some(Raw { from, to, mint, units: u64::from_le_bytes(*amount.first_chunk()?) })
}

/// A vault pays SOL by changing balances itself, so no inner instruction shows it.
fn paid_by_vault(call: Call) -> Option<Raw> {
    let (to, units) = match call.operation {
        Operation::Transfer { mint: NATIVE_MINT, amount, recipient } => (recipient, amount),
        Operation::Withdrawal { mint: NATIVE_MINT, amount, destination } => (destination, amount),
        Operation::Swap { mint: NATIVE_MINT, amount, .. } => (call.signer?, amount),
        _ => return None,
    };
    Some(Raw { from: call.vault, to, mint: Some(NATIVE_MINT), units })
}
