//! Amounts as a test writes them: `usd(100)`, `usdc(6)`, `sol("0.6")`.

use std::fmt::Display;

use anchor_spl::token_2022::spl_token_2022::extension::{
    ExtensionType, transfer_fee, transfer_hook,
};
use anchor_spl::token_2022::spl_token_2022::{instruction, state};
use fuin_common::Usd;
use fuin_common::token::{TOKEN_2022_PROGRAM, TOKEN_PROGRAM};
use fuin_sdk::chain::Account;
use fuin_sdk::presets::{self, Preset};
use fuin_sdk::{AccountMeta, Amount, Instruction, Listing, Pubkey, Token, TokenAmount};

use super::World;

pub const SOL: Token = Token::SOL;
pub const USDC: Token = classic(presets::USDC);
pub const JUP: Token = classic(presets::JUP);
pub const ETH: Token = classic(presets::ETH);

const fn classic(preset: Preset) -> Token {
    Token { mint: preset.mint, program: TOKEN_PROGRAM, decimals: preset.decimals }
}

pub fn usd(dollars: impl Display) -> Amount {
    format!("{dollars} USD").parse().unwrap()
}

pub fn sol(whole: impl Display) -> TokenAmount {
    tokens(whole, SOL)
}

pub fn usdc(whole: impl Display) -> TokenAmount {
    tokens(whole, USDC)
}

pub fn tokens(whole: impl Display, token: Token) -> TokenAmount {
    token.whole(&whole.to_string()).unwrap()
}

pub fn dollars(amount: Amount) -> Usd {
    let Amount::Usd(usd) = amount else { panic!("{amount} is not in dollars") };
    usd
}

/// Dollars, or an amount of the one token that a tree counts in.
pub trait Budget {
    fn amount(self) -> Amount;
}

impl Budget for Amount {
    fn amount(self) -> Amount {
        self
    }
}

impl Budget for TokenAmount {
    fn amount(self) -> Amount {
        Amount::Token { number: self.number(), asset: self.token.mint.to_string() }
    }
}

impl World {
    /// A Token-2022 mint with six decimals and one extension, which `configure` sets up.
    pub fn extended_mint(
        &self,
        extension: ExtensionType,
        configure: impl FnOnce(&Pubkey) -> Instruction,
    ) -> Token {
        let token = Token { mint: Pubkey::new_unique(), program: TOKEN_2022_PROGRAM, decimals: 6 };
        let size = ExtensionType::try_calculate_account_len::<state::Mint>(&[extension]).unwrap();
        let blank = Account::new(sol(1).units, size, &token.program);
        self.sandbox.set_account(&token.mint, &blank).unwrap();
        let finish = instruction::initialize_mint2(
            &token.program,
            &token.mint,
            &self.guardian,
            None,
            token.decimals,
        );
        self.run([configure(&token.mint), finish.unwrap()]).assert_ok();
        token
    }

    /// A listed token at $1 that takes a fee on each transfer. It has pools, and the vault has 1,000.
    pub fn token_with_fee(&self, bps: u16) -> Token {
        let token = self.extended_mint(ExtensionType::TransferFeeConfig, |mint| {
            let configure = transfer_fee::instruction::initialize_transfer_fee_config;
            configure(&TOKEN_2022_PROGRAM, mint, None, None, bps, u64::MAX).unwrap()
        });
        self.stock(token, usd(1));
        self.fund(self.vault, tokens(1_000, token));
        token
    }

    /// A token like [`World::token_with_fee`]'s, whose issuer may yet turn on a transfer hook.
    pub fn token_with_dormant_hook(&self) -> Token {
        let token = self.extended_mint(ExtensionType::TransferHook, |mint| {
            transfer_hook::instruction::initialize(
                &TOKEN_2022_PROGRAM,
                mint,
                Some(self.guardian),
                None,
            )
            .unwrap()
        });
        self.stock(token, usd(1));
        self.fund(self.vault, tokens(1_000, token));
        token
    }

    /// A listed token at $1, which `delegate` can take from any holder.
    pub fn token_with_permanent_delegate(&self, delegate: Pubkey) -> Token {
        let token = self.extended_mint(ExtensionType::PermanentDelegate, |mint| {
            instruction::initialize_permanent_delegate(&TOKEN_2022_PROGRAM, mint, &delegate)
                .unwrap()
        });
        self.stock(token, usd(1));
        token
    }

    /// Turns the hook on, and returns the account that every transfer then needs.
    pub fn wake_hook(&self, token: Token) -> AccountMeta {
        self.deploy_hostile_exchange();
        let hook = Some(hostile_exchange::ID);
        let wake = transfer_hook::instruction::update(
            &token.program,
            &token.mint,
            &self.guardian,
            &[],
            hook,
        );
        self.run([wake.unwrap()]).assert_ok();
        AccountMeta::new_readonly(hostile_exchange::ID, false)
    }

    /// Gives a token a feed and pools, and lists it in the vault. Its mint is made if need be.
    pub fn stock(&self, token: Token, price: Amount) {
        let classic = fuin_sandbox::Token::new(token.mint, token.decimals, dollars(price));
        self.sandbox.add_token(&fuin_sandbox::Token { program: token.program, ..classic }).unwrap();
        let feed = fuin::instructions::Feed { id: classic.feed_id, max_age_seconds: 60 };
        self.list(Listing { feed: Some(feed), ..Listing::new(token.mint) }).assert_ok();
    }
}
