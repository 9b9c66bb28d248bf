//! Which transactions a relay pays for, judged without asking the chain.

use anchor_lang::{Discriminator, prelude::pubkey, system_program};
use fuin_sdk::{
    Programs, Pubkey,
    chain::Executed,
    plan::{LAMPORTS_PER_SIGNATURE, MAX_COMPUTE_UNITS},
    program::instruction::{AdvanceSequence, SettleSwap, UnwrapSol, UpgradeAccounts},
    token::{ASSOCIATED_TOKEN_PROGRAM, TOKEN_2022_PROGRAM, TOKEN_PROGRAM},
};

use super::refuse;
use fuin_session::{Code, Result, relay::actions};

const COMPUTE_BUDGET: Pubkey = pubkey!("ComputeBudget111111111111111111111111111111");

/// The one vault that the instructions act on. None of them may name the fee payer: that is the only
/// way for its signature to authorise anything but the fee.
pub fn vault(programs: &Programs, fee_payer: &Pubkey, instructions: &[Executed]) -> Result<Pubkey> {
    if instructions.iter().any(|it| it.accounts.contains(fee_payer)) {
        return Err(refuse(Code::RelayKeyMisused, "an instruction names the relay's own account"));
    }
    let mut vaults = actions(programs, instructions).flatten();
    let vault =
        vaults.next().ok_or_else(|| refuse(Code::NotAFuinAction, "it holds no agent's action"))?;
    if vaults.any(|other| other != vault) {
        return Err(refuse(Code::NotAFuinAction, "it acts on more than one vault"));
    }
    Ok(vault)
}

/// Beside the action there may be only what an action needs: token plumbing, memos, plain transfers of SOL
/// and the vault's exchanges. That leaves out precompiles, whose fees [`fee`] does not count, and
/// durable nonces, with which a signature would be good for ever.
pub fn other_instructions(
    programs: &Programs,
    exchanges: &[Pubkey],
    instructions: &[Executed],
) -> Result<()> {
    const TRANSFER: [u8; 4] = 2u32.to_le_bytes();
    const OWN_PLUMBING: [&[u8]; 4] = [
        AdvanceSequence::DISCRIMINATOR,
        SettleSwap::DISCRIMINATOR,
        UnwrapSol::DISCRIMINATOR,
        UpgradeAccounts::DISCRIMINATOR,
    ];
    let plumbing = [
        ASSOCIATED_TOKEN_PROGRAM,
        COMPUTE_BUDGET,
        fuin_sdk::token::MEMO_PROGRAM,
        TOKEN_PROGRAM,
        TOKEN_2022_PROGRAM,
    ];
    let allowed = |it: &Executed| match it.program {
        id if id == programs.fuin => OWN_PLUMBING.iter().any(|name| it.data.starts_with(name)),
        system_program::ID => it.data.starts_with(&TRANSFER),
        // A guardian can list any address as an exchange, a precompile's too.
        id => plumbing.contains(&id) || (exchanges.contains(&id) && !is_precompile(&id)),
    };
    let mut all = instructions.iter().zip(actions(programs, instructions));
    match all.find(|(it, action)| action.is_none() && !allowed(it)) {
        Some((it, _)) => Err(refuse(
            Code::NotAFuinAction,
            format!("its call to {} is no part of an agent's action", it.program),
        )),
        None => Ok(()),
    }
}

fn is_precompile(program: &Pubkey) -> bool {
    [
        pubkey!("Ed25519SigVerify111111111111111111111111111"),
        pubkey!("KeccakSecp256k11111111111111111111111111111"),
        pubkey!("Secp256r1SigVerify1111111111111111111111111"),
    ]
    .contains(program)
}

/// The most that the fee payer can be charged, in lamports.
pub fn fee(signatures: usize, instructions: &[Executed]) -> u64 {
    const SET_LIMIT: u8 = 2;
    const SET_PRICE: u8 = 3;
    // The runtime ignores bytes after a setting, and refuses a transaction that repeats one.
    let setting = |tag: u8| {
        let budget = instructions.iter().filter(|it| it.program == COMPUTE_BUDGET);
        budget.filter_map(|it| it.data.strip_prefix(&[tag])).next()
    };
    let limit = setting(SET_LIMIT).and_then(<[u8]>::first_chunk).map(|it| u32::from_le_bytes(*it));
    let price = setting(SET_PRICE).and_then(<[u8]>::first_chunk).map(|it| u64::from_le_bytes(*it));
    let limit = limit.unwrap_or(MAX_COMPUTE_UNITS).min(MAX_COMPUTE_UNITS);
    let priority = (u128::from(limit) * u128::from(price.unwrap_or(0))).div_ceil(1_000_000);
    u64::try_from(priority)
        .unwrap_or(u64::MAX)
        .saturating_add(signatures as u64 * LAMPORTS_PER_SIGNATURE)
}
