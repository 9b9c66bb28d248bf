use std::sync::Arc;

use ::dtf::limits::DECIMALS;
use ::dtf::rules::{Priced, Prices};
use ::dtf::{Asset, Basket, DtfError, Factory, FeedChange, Zap};

use super::{Dtf, refusal};
use crate::token::TOKEN_PROGRAM;
use crate::{Error, Pubkey, Result, Rounding, Snapshot, Token, TokenAmount, Usd, text};

/// The registry, with every price account in it as it stood.
#[derive(Clone, Debug)]
pub struct FactoryView {
    pub dtf: Dtf,
    pub state: Factory,
    pub accounts: Snapshot,
}

#[derive(Clone, Debug)]
pub struct BasketView {
    pub address: Pubkey,
    /// With the management fee accrued up to now. `name` is its creator's own words.
    pub state: Basket,
    pub factory: Arc<FactoryView>,
}

#[derive(Clone, Debug)]
pub struct ZapView {
    pub address: Pubkey,
    pub state: Zap,
}

impl From<&Asset> for Token {
    fn from(asset: &Asset) -> Self {
        Self { mint: asset.mint, program: asset.token_program, decimals: asset.decimals }
    }
}

impl FactoryView {
    pub fn usdc(&self) -> Token {
        self.state.usdc().into()
    }

    pub fn asset(&self, mint: &Pubkey) -> Result<&Asset> {
        self.state.asset(mint).map_err(|_| self.not_registered(&mint.to_string()))
    }

    pub fn token(&self, mint: &Pubkey) -> Result<Token> {
        self.asset(mint).map(Token::from)
    }

    /// The token's new price account or maximum age, if one is proposed.
    pub fn feed_change(&self, mint: &Pubkey) -> Option<FeedChange> {
        self.state.feed_changes.iter().find(|change| change.mint == *mint).copied()
    }

    /// A registered token by its mint, or by a symbol that no other has.
    pub fn find(&self, symbol_or_mint: &str) -> Result<&Asset> {
        let text = symbol_or_mint.trim();
        if let Ok(mint) = text.parse() {
            return self.asset(&mint);
        }
        let is_named = |asset: &&Asset| asset.listing.symbol.eq_ignore_ascii_case(text);
        match self.state.assets.iter().filter(is_named).collect::<Vec<_>>()[..] {
            [] => Err(self.not_registered(text)),
            [only] => Ok(only),
            _ => Err(Error::Invalid(format!("Several tokens are called {text}. Give the mint."))),
        }
    }

    /// The registry's name for a token.
    pub fn symbol(&self, mint: &Pubkey) -> String {
        self.state.asset(mint).map_or_else(|_| text::short(mint), |it| it.listing.symbol.clone())
    }

    /// As `TokenAmount` displays itself, but with the registry's symbol.
    pub fn show(&self, tokens: TokenAmount) -> String {
        format!("{} {}", tokens.number(), self.symbol(&tokens.token.mint))
    }

    /// Fails as the program would, and names the token.
    pub fn price(&self, mint: &Pubkey) -> Result<Priced> {
        let asset = self.asset(mint)?;
        let account = self.accounts.get(&asset.price_account);
        let price = account.ok_or(DtfError::InvalidPrice.into()).and_then(|account| {
            asset.parse_price(&account.owner, &account.data, self.accounts.now())
        });
        price.map_err(refusal).map_err(|error| Error::Failed {
            code: error.code(),
            message: format!("{}: {error}", asset.listing.symbol),
        })
    }

    fn not_registered(&self, name: &str) -> Error {
        let enabled = self.state.assets.iter().filter(|asset| asset.listing.enabled);
        let symbols: Vec<_> = enabled.map(|asset| &*asset.listing.symbol).collect();
        let (name, symbols) = (text::printable(name, 44), symbols.join(", "));
        Error::Failed {
            code: DtfError::AssetNotRegistered.name(),
            message: format!(
                "{name} is not in the factory's registry. Baskets may hold: {symbols}."
            ),
        }
    }
}

impl BasketView {
    pub fn now(&self) -> i64 {
        self.factory.accounts.now()
    }

    pub fn share(&self) -> Token {
        Token { mint: self.state.share_mint, program: TOKEN_PROGRAM, decimals: DECIMALS }
    }

    /// What shareholders own of a token, in base units.
    pub fn holding(&self, mint: &Pubkey) -> u64 {
        self.state.position(mint).map_or(0, |at| self.state.holdings[at].amount)
    }

    pub fn prices(&self) -> Result<Prices> {
        let holdings = self.state.holdings.iter().map(|holding| self.factory.price(&holding.mint));
        Ok(Prices {
            usdc: self.factory.price(&self.factory.usdc().mint)?,
            holdings: holdings.collect::<Result<_>>()?,
        })
    }

    /// What the holdings are worth at mid prices.
    pub fn nav(&self) -> Result<Usd> {
        self.prices()?.nav(&self.state, Rounding::Down).map_err(refusal)
    }

    /// What `shares` are worth at mid prices, before the exit fee. `None` without usable prices, and
    /// before the first deposit.
    pub fn value(&self, shares: u64) -> Option<Usd> {
        self.prices().ok()?.value(&self.state, shares, Rounding::Down).ok()
    }
}
