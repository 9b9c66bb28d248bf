//! Tokens. Their mints and balances are written straight into the ledger, running no program.

use anchor_lang::prelude::ProgramError;
use anchor_lang::solana_program::program_pack::Pack;
use anchor_spl::associated_token::get_associated_token_address_with_program_id;
use anchor_spl::token_2022::spl_token_2022::extension::{
    BaseStateWithExtensions, BaseStateWithExtensionsMut, ExtensionType, StateWithExtensions,
    StateWithExtensionsMut,
};
use anchor_spl::token_2022::spl_token_2022::state::{self, AccountState};
use fuin_common::pyth::{PUSH_ORACLES, push_account};
use fuin_common::token::{Mint, NATIVE_MINT, TOKEN_PROGRAM, TokenAccount, is_token_program};
use fuin_common::{Price, Usd};
use fuin_sdk::Pubkey;
use fuin_sdk::chain::Account;
use fuin_sdk::presets::Preset;

use crate::error::{Error, Result};
use crate::ledger::{Ledger, Trace};
use crate::programs::{minimum_balance, rent_exempt};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub mint: Pubkey,
    /// The token program that owns the mint.
    pub program: Pubkey,
    pub decimals: u8,
    /// The feed is published at its push account under each of Pyth's two oracles.
    pub feed_id: [u8; 32],
    pub price: Price,
}

impl Token {
    /// A well-known token, at its mainnet address.
    pub fn preset(preset: &Preset, price: Usd) -> Self {
        let Preset { mint, decimals, feed_id, .. } = *preset;
        Self { mint, program: TOKEN_PROGRAM, decimals, feed_id, price: Price::fixed(price) }
    }

    /// A made-up token, whose feed id is its mint's address.
    pub fn new(mint: Pubkey, decimals: u8, price: Usd) -> Self {
        let feed_id = mint.to_bytes();
        Self { mint, program: TOKEN_PROGRAM, decimals, feed_id, price: Price::fixed(price) }
    }

    /// The account that holds its price under Pyth's original programs.
    pub fn price_account(&self) -> Pubkey {
        push_account(&PUSH_ORACLES[0], &self.feed_id)
    }
}

pub(crate) fn ensure_mint(ledger: &Ledger, token: &Token) -> Result<()> {
    let fits = match ledger.account(&token.mint)? {
        Some(Account { owner, data, .. }) => {
            owner == token.program
                && Mint::parse(&owner, &data).is_some_and(|mint| mint.decimals() == token.decimals)
        }
        None => {
            let mut data = vec![0; state::Mint::LEN];
            state::Mint { decimals: token.decimals, is_initialized: true, ..Default::default() }
                .pack_into_slice(&mut data);
            ledger.put(&token.mint, &rent_exempt(token.program, data))?;
            is_token_program(&token.program)
        }
    };
    if fits { Ok(()) } else { Err(Error::NotThatMint(token.mint)) }
}

/// What a vault is given is filed as a transaction with no instructions, so that its books add up.
pub(crate) fn fund(ledger: &Ledger, owner: &Pubkey, mint: &Pubkey, units: u64) -> Result<u64> {
    if ledger.stored(owner)?.is_none_or(|account| account.owner != fuin_sdk::program::ID) {
        return add(ledger, owner, mint, units);
    }
    let mut keys = vec![Pubkey::default(), *owner];
    if *mint != NATIVE_MINT {
        keys.push(holder(ledger, owner, mint, &load_mint(ledger, mint)?.owner)?);
    }
    let balances = ledger.measure(&keys[1..], || add(ledger, owner, mint, units).map(drop))?;
    let signature = fuin_sdk::build::random::<64>().into();
    ledger.file(&signature, &keys, Trace { balances, ..Trace::default() }, None)?;
    balance(ledger, owner, mint)
}

fn add(ledger: &Ledger, owner: &Pubkey, mint: &Pubkey, units: u64) -> Result<u64> {
    let total = balance(ledger, owner, mint)?.checked_add(units).ok_or(Error::Overflow)?;
    if *mint != NATIVE_MINT {
        return set_token_balance(ledger, owner, mint, total).map(|_| total);
    }
    let account = Account { lamports: total, ..ledger.account(owner)?.unwrap_or_default() };
    let rent = minimum_balance(account.data.len());
    if total < rent {
        return Err(Error::BelowRent(rent));
    }
    ledger.put(owner, &account).map(|()| total)
}

pub(crate) fn balance(ledger: &Ledger, owner: &Pubkey, mint: &Pubkey) -> Result<u64> {
    if *mint == NATIVE_MINT {
        return Ok(ledger.account(owner)?.map_or(0, |account| account.lamports));
    }
    let address = holder(ledger, owner, mint, &load_mint(ledger, mint)?.owner)?;
    let account = ledger.account(&address)?.unwrap_or_default();
    Ok(TokenAccount::parse(&account.owner, &account.data).map_or(0, TokenAccount::amount))
}

/// Keeps the mint's supply true, and returns the token account's address. SOL is held wrapped.
pub(crate) fn set_token_balance(
    ledger: &Ledger,
    owner: &Pubkey,
    mint: &Pubkey,
    amount: u64,
) -> Result<Pubkey> {
    let mut mint_account = load_mint(ledger, mint)?;
    let address = holder(ledger, owner, mint, &mint_account.owner)?;
    let cannot_hold = |_| Error::CannotHold { address, mint: *mint };
    let mut account = match ledger.account(&address)? {
        Some(account) if account.owner == mint_account.owner => account,
        _ => open(owner, mint, &mint_account).map_err(cannot_hold)?,
    };
    let mut held = state::Account::unpack_from_slice(&account.data).map_err(cannot_hold)?;

    if let Some(rent) = Option::<u64>::from(held.is_native) {
        account.lamports = rent.checked_add(amount).ok_or(Error::Overflow)?;
    } else {
        let mut issued = state::Mint::unpack_from_slice(&mint_account.data).map_err(cannot_hold)?;
        let others = issued.supply.saturating_sub(held.amount);
        issued.supply = others.checked_add(amount).ok_or(Error::Overflow)?;
        issued.pack_into_slice(&mut mint_account.data);
        ledger.put(mint, &mint_account)?;
    }
    held.amount = amount;
    held.pack_into_slice(&mut account.data);
    ledger.put(&address, &account).map(|()| address)
}

fn load_mint(ledger: &Ledger, mint: &Pubkey) -> Result<Account> {
    let is_mint = |account: &Account| Mint::parse(&account.owner, &account.data).is_some();
    ledger.account(mint)?.filter(is_mint).ok_or(Error::UnknownToken(*mint))
}

/// The token account that stands for `owner`.
fn holder(ledger: &Ledger, owner: &Pubkey, mint: &Pubkey, program: &Pubkey) -> Result<Pubkey> {
    let Some(account) = ledger.stored(owner)?.filter(|account| is_token_program(&account.owner))
    else {
        return Ok(get_associated_token_address_with_program_id(owner, mint, program));
    };
    match TokenAccount::parse(&account.owner, &account.data) {
        Some(held) if held.mint() == mint => Ok(*owner),
        _ => Err(Error::CannotHold { address: *owner, mint: *mint }),
    }
}

/// An empty token account, with the extensions that its mint demands.
fn open(
    owner: &Pubkey,
    mint: &Pubkey,
    mint_account: &Account,
) -> std::result::Result<Account, ProgramError> {
    let issued = StateWithExtensions::<state::Mint>::unpack(&mint_account.data)?;
    let needed =
        ExtensionType::get_required_init_account_extensions(&issued.get_extension_types()?);
    let mut data = vec![0; ExtensionType::try_calculate_account_len::<state::Account>(&needed)?];
    let is_native = (*mint == NATIVE_MINT).then(|| minimum_balance(data.len())).into();

    let mut held = StateWithExtensionsMut::<state::Account>::unpack_uninitialized(&mut data)?;
    for extension in needed {
        held.init_account_extension_from_type(extension)?;
    }
    let state = AccountState::Initialized;
    held.base =
        state::Account { mint: *mint, owner: *owner, state, is_native, ..Default::default() };
    held.pack_base();
    held.init_account_type()?;
    Ok(rent_exempt(mint_account.owner, data))
}
