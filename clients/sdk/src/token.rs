//! Mints and token accounts of both token programs.

pub use anchor_lang::system_program::ID as SYSTEM_PROGRAM;
use anchor_spl::associated_token::get_associated_token_address_with_program_id;
use anchor_spl::associated_token::spl_associated_token_account::instruction::create_associated_token_account_idempotent;
use anchor_spl::token_2022::spl_token_2022::extension::transfer_fee::TransferFeeConfig;
use anchor_spl::token_2022::spl_token_2022::extension::{
    BaseStateWithExtensions, StateWithExtensions,
};
use anchor_spl::token_2022::spl_token_2022::state;
use fuin::state::Asset;
pub use fuin_common::token::{
    ASSOCIATED_TOKEN_PROGRAM, MEMO_PROGRAM, Mint, NATIVE_MINT, TOKEN_2022_PROGRAM, TOKEN_PROGRAM,
    TokenAccount,
};

use crate::amount::{format_units, parse_units};
use crate::chain::Account;
use crate::{AccountMeta, Error, Instruction, Pubkey, Result, presets, text};

/// A mint, with what is needed to move and show it. Wrapped SOL's mint stands for SOL too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub mint: Pubkey,
    pub program: Pubkey,
    pub decimals: u8,
}

/// An exact amount of one token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TokenAmount {
    pub token: Token,
    pub units: u64,
}

/// A preset's symbol, or else the shortened mint. A token's own metadata is never trusted.
pub fn symbol(mint: &Pubkey) -> String {
    presets::by_mint(mint).map_or_else(|| text::short(mint), |preset| preset.symbol.into())
}

impl Token {
    pub const SOL: Self = Self { mint: NATIVE_MINT, program: TOKEN_PROGRAM, decimals: 9 };

    /// Reads the account at `mint`.
    pub fn read(mint: Pubkey, account: Option<&Account>) -> Result<Self> {
        let token = account.and_then(|account| {
            let decimals = Mint::parse(&account.owner, &account.data)?.decimals();
            Some(Self { mint, program: account.owner, decimals })
        });
        token.ok_or_else(|| Error::NotFound(format!("{mint} is not a token mint on this cluster.")))
    }

    pub fn is_sol(&self) -> bool {
        self.mint == NATIVE_MINT
    }

    /// See [`symbol`].
    pub fn symbol(&self) -> String {
        symbol(&self.mint)
    }

    pub fn units(self, units: u64) -> TokenAmount {
        TokenAmount { token: self, units }
    }

    /// A decimal number of whole tokens, such as `"1.5"`.
    pub fn whole(self, number: &str) -> Result<TokenAmount> {
        Ok(self.units(parse_units(number, self.decimals)?))
    }

    /// `owner`'s associated token account.
    pub fn account_of(&self, owner: &Pubkey) -> Pubkey {
        get_associated_token_address_with_program_id(owner, &self.mint, &self.program)
    }

    /// Creates `owner`'s associated token account, unless it exists.
    pub fn create_account(&self, payer: &Pubkey, owner: &Pubkey) -> Instruction {
        create_associated_token_account_idempotent(payer, owner, &self.mint, &self.program)
    }
}

impl From<&Asset> for Token {
    fn from(asset: &Asset) -> Self {
        let program = if asset.token_2022 == 0 { TOKEN_PROGRAM } else { TOKEN_2022_PROGRAM };
        Self { mint: asset.mint, program, decimals: asset.decimals }
    }
}

impl TokenAmount {
    /// In whole tokens, without the symbol.
    pub fn number(&self) -> String {
        format_units(self.units, self.token.decimals)
    }

    /// A plain `TransferChecked` between two token accounts.
    pub fn transfer(
        &self,
        source: &Pubkey,
        destination: &Pubkey,
        authority: &Pubkey,
    ) -> Instruction {
        let accounts = vec![
            AccountMeta::new(*source, false),
            AccountMeta::new_readonly(self.token.mint, false),
            AccountMeta::new(*destination, false),
            AccountMeta::new_readonly(*authority, true),
        ];
        let data = [
            &[fuin::gate::token_tag::TRANSFER_CHECKED][..],
            &self.units.to_le_bytes(),
            &[self.token.decimals],
        ];
        Instruction { program_id: self.token.program, accounts, data: data.concat() }
    }

    /// What arrives once the mint has taken its transfer fee, if it has one.
    pub fn after_fee(self, mint: Option<&Account>, epoch: u64) -> Self {
        let fee = mint.and_then(|mint| {
            let mint = StateWithExtensions::<state::Mint>::unpack(&mint.data).ok()?;
            mint.get_extension::<TransferFeeConfig>().ok()?.calculate_epoch_fee(epoch, self.units)
        });
        self.token.units(self.units - fee.unwrap_or(0))
    }
}

impl std::fmt::Display for TokenAmount {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} {}", self.number(), self.token.symbol())
    }
}

/// What a token account holds. Nothing, if it does not exist.
pub fn units_in(account: Option<&Account>) -> u64 {
    account
        .and_then(|account| TokenAccount::parse(&account.owner, &account.data))
        .map_or(0, TokenAccount::amount)
}
