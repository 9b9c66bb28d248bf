//! Addresses and instructions, for callers.

use anchor_lang::InstructionData;
use anchor_lang::prelude::*;
use anchor_lang::solana_program::instruction::Instruction;
use anchor_spl::associated_token::get_associated_token_address_with_program_id;
use anchor_spl::associated_token::spl_associated_token_account::instruction::create_associated_token_account_idempotent;
use anchor_spl::token_interface::Mint;

use crate::{ID, POOL_SEED, accounts, instruction};

/// The creator of the pools that a sandbox starts with. Nobody has its key.
pub const HOUSE: Pubkey = ID;

/// The fee of those pools.
pub const HOUSE_FEE_BPS: u16 = 5;

/// A mint, with the token program that owns it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub mint: Pubkey,
    pub program: Pubkey,
}

impl Token {
    pub(crate) fn of(mint: &InterfaceAccount<Mint>) -> Self {
        Self { mint: mint.key(), program: *mint.to_account_info().owner }
    }
}

/// The address and bump of `creator`'s pool for two mints, given in either order.
pub fn find_pool(creator: &Pubkey, a: &Pubkey, b: &Pubkey) -> (Pubkey, u8) {
    let seeds = [POOL_SEED, creator.as_ref(), a.min(b).as_ref(), a.max(b).as_ref()];
    Pubkey::find_program_address(&seeds, &ID)
}

/// The sandbox's own pool for two mints, given in either order.
pub fn house_pool(a: &Pubkey, b: &Pubkey) -> Pubkey {
    find_pool(&HOUSE, a, b).0
}

/// The token account in which a pool keeps `token`.
pub fn reserve(pool: &Pubkey, token: &Token) -> Pubkey {
    get_associated_token_address_with_program_id(pool, &token.mint, &token.program)
}

/// Creates an empty pool and its two reserves.
pub fn create_pool(creator: Pubkey, a: Token, b: Token, fee_bps: u16) -> [Instruction; 3] {
    let (a, b) = if a.mint < b.mint { (a, b) } else { (b, a) };
    let (pool, _) = find_pool(&creator, &a.mint, &b.mint);
    let open = |token: Token| {
        create_associated_token_account_idempotent(&creator, &pool, &token.mint, &token.program)
    };
    let accounts = accounts::CreatePool {
        creator,
        pool,
        mint_a: a.mint,
        mint_b: b.mint,
        reserve_a: reserve(&pool, &a),
        reserve_b: reserve(&pool, &b),
        system_program: System::id(),
    };
    [open(a), open(b), build(accounts, instruction::CreatePool { fee_bps })]
}

/// An exact-in swap. Both of the trader's token accounts must exist.
#[derive(Clone, Copy, Debug)]
pub struct Swap {
    pub pool: Pubkey,
    /// Signs, as the owner or delegate of `source`.
    pub trader: Pubkey,
    pub input: Token,
    pub output: Token,
    pub source: Pubkey,
    /// May belong to anyone.
    pub destination: Pubkey,
    pub amount_in: u64,
    pub minimum_out: u64,
}

impl Swap {
    pub fn instruction(&self) -> Instruction {
        let accounts = accounts::Swap {
            trader: self.trader,
            pool: self.pool,
            mint_in: self.input.mint,
            mint_out: self.output.mint,
            source: self.source,
            destination: self.destination,
            reserve_in: reserve(&self.pool, &self.input),
            reserve_out: reserve(&self.pool, &self.output),
            token_program_in: self.input.program,
            token_program_out: self.output.program,
        };
        let Self { amount_in, minimum_out, .. } = *self;
        build(accounts, instruction::Swap { amount_in, minimum_out })
    }
}

fn build(accounts: impl ToAccountMetas, data: impl InstructionData) -> Instruction {
    Instruction { program_id: ID, accounts: accounts.to_account_metas(None), data: data.data() }
}
