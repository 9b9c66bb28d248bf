use fuin::FuinError;
use fuin::policy::Prices;
use fuin::state::{Asset, Owned, UNIT_USD, Vault};
use fuin_common::{Price, Rounding, Usd};

use super::{Snapshot, read_packed};
use crate::amount::format_usd;
use crate::chain::Chain;
use crate::text::printable;
use crate::token::{NATIVE_MINT, units_in};
use crate::{Amount, Error, Limit, Pubkey, Refusal, Result, Token, TokenAmount, presets};

/// A vault, with the balances and prices of its listed assets.
#[derive(Clone, Debug)]
pub struct VaultView {
    pub address: Pubkey,
    pub state: Owned<Vault>,
    pub accounts: Snapshot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Holding {
    /// What can be spent. For SOL that includes wrapped SOL, and leaves out the vault's rent.
    pub tokens: TokenAmount,
    /// At the fixed price or else the feed's mid price, rounded down. `None` without a usable one.
    pub usd: Option<Usd>,
}

impl VaultView {
    /// Asks `chain` for whatever `accounts` lacks.
    pub fn read(
        chain: &dyn Chain,
        program: &Pubkey,
        address: Pubkey,
        mut accounts: Snapshot,
    ) -> Result<Self> {
        accounts.load(chain, [address])?;
        let state = read_packed(program, address, accounts.get(&address), "vault")?;
        let mut vault = Self { address, state, accounts };
        let related: Vec<_> = vault.related().collect();
        vault.accounts.load(chain, related)?;
        Ok(vault)
    }

    /// The vault and each account that its balances, prices and transfer fees are read from.
    pub(crate) fn related(&self) -> impl Iterator<Item = Pubkey> {
        let of_asset = |asset: &Asset| {
            let (feed, mint) = (
                asset.has_feed().then_some(asset.price_account),
                (asset.token_2022 != 0).then_some(asset.mint),
            );
            [Some(asset.token_account), feed, mint].into_iter().flatten()
        };
        [self.address, Token::SOL.account_of(&self.address)]
            .into_iter()
            .chain(self.state.listed().iter().flat_map(of_asset))
    }

    pub fn now(&self) -> i64 {
        self.accounts.now()
    }

    pub fn asset(&self, mint: &Pubkey) -> Option<&Asset> {
        self.state.row_of(mint).map(|row| self.state.asset(row))
    }

    /// A listed token, by its symbol in any letter case or by its mint.
    pub fn token(&self, symbol_or_mint: &str) -> Result<Token> {
        let wanted = symbol_or_mint.trim();
        let (mint, preset) = (wanted.parse::<Pubkey>().ok(), presets::by_symbol(wanted));
        let named = |asset: &&Asset| {
            Some(asset.mint) == mint
                || (preset.is_some() && presets::by_mint(&asset.mint) == preset)
        };
        self.state
            .listed()
            .iter()
            .find(named)
            .map(Token::from)
            .ok_or_else(|| Error::Refused(self.not_listed(wanted)))
    }

    pub(crate) fn not_listed(&self, asset: &str) -> Refusal {
        let enabled = self.state.listed().iter().filter(|asset| asset.enabled != 0);
        let symbols: Vec<_> = enabled.map(|asset| Token::from(asset).symbol()).collect();
        let listed = if symbols.is_empty() { "none".into() } else { symbols.join(", ") };
        let named = |it: &Asset| Token::from(it).symbol() == asset || it.mint.to_string() == asset;
        let message = match self.state.listed().iter().any(|it| it.enabled == 0 && named(it)) {
            true => format!(
                "The guardian has disabled {asset} in this vault, and can enable it with `fuin vault asset {asset}`. Agents may use: {listed}."
            ),
            false => format!(
                "\"{}\" is not among the assets that this vault lets agents use: {listed}. Only the guardian can list another.",
                printable(asset, 44)
            ),
        };
        Refusal { message, ..FuinError::AssetNotListed.into() }
    }

    /// The tokens whose rows are set in a predicate's asset mask.
    pub fn tokens_in(&self, mask: u32) -> impl Iterator<Item = Token> {
        let rows = self.state.listed().iter().enumerate();
        rows.filter(move |(row, _)| mask >> row & 1 == 1).map(|(_, asset)| asset.into())
    }

    /// An amount of a listed token.
    pub fn tokens(&self, amount: &Amount) -> Result<TokenAmount> {
        match amount {
            Amount::Token { number, asset } => self.token(asset)?.whole(number),
            _ => Err(Error::Invalid(format!(
                "\"{amount}\" names no token to move. Write it like 20USDC or 1.5SOL."
            ))),
        }
    }

    /// SOL that the vault holds unwrapped, beyond its rent.
    pub fn spare_lamports(&self) -> u64 {
        self.accounts.get(&self.address).map_or(0, |account| {
            account.lamports.saturating_sub(self.accounts.rent.minimum_balance(account.data.len()))
        })
    }

    /// What can be spent of SOL or of a listed token.
    pub fn balance(&self, token: Token) -> TokenAmount {
        let tokens = units_in(self.accounts.get(&token.account_of(&self.address)));
        token.units(if token.is_sol() {
            tokens.saturating_add(self.spare_lamports())
        } else {
            tokens
        })
    }

    /// Each listed asset in table order, after SOL if that is not listed.
    pub fn holdings(&self) -> Vec<Holding> {
        let unlisted_sol = self.asset(&NATIVE_MINT).is_none().then_some(Token::SOL);
        let tokens = unlisted_sol.into_iter().chain(self.state.listed().iter().map(Token::from));
        tokens
            .map(|token| self.balance(token))
            .map(|amount| Holding { tokens: amount, usd: self.worth(amount) })
            .collect()
    }

    /// At the fixed price or else the feed's mid price, rounded down.
    pub fn worth(&self, amount: TokenAmount) -> Option<Usd> {
        let asset = self.asset(&amount.token.mint)?;
        self.spending_price(asset).ok()?.value(asset.tokens(amount.units), Rounding::Down)
    }

    /// The [`worth`](Self::worth) of one whole token.
    pub fn price(&self, token: Token) -> Option<Usd> {
        self.worth(token.units(10u64.checked_pow(token.decimals.into())?))
    }

    /// What arrives when `amount` of a listed token are sent, after its transfer fee if it has one.
    pub fn after_fee(&self, amount: TokenAmount) -> TokenAmount {
        amount.after_fee(self.accounts.get(&amount.token.mint), self.accounts.clock.epoch)
    }

    /// The token that a tree with this unit counts in. `None` for dollars.
    pub fn unit_token(&self, unit: u8) -> Option<Token> {
        (unit != UNIT_USD).then(|| self.state.asset(unit).into())
    }

    /// A budget, cap or charge in a tree's unit: `$4.00`, `1.5 SOL` or `unlimited`.
    pub fn show(&self, value: u64, unit: u8) -> String {
        let shown = Limit::new(value).map(|value| match self.unit_token(unit) {
            Some(token) => token.units(value).to_string(),
            None => format_usd(Usd(value)),
        });
        shown.to_string()
    }
}

impl Prices for VaultView {
    fn feed_price(&self, asset: &Asset) -> std::result::Result<Price, FuinError> {
        let account = self.accounts.get(&asset.price_account).ok_or(FuinError::InvalidPrice)?;
        asset.read_price(&account.owner, &account.data, self.now())
    }
}
