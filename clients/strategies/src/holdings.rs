//! Which of a vault's tokens are whose, so that no strategy undoes another's trades.

use std::collections::BTreeMap;

use fuin_common::{Rounding, mul_div};
use fuin_sdk::{IntentContext, Token, TokenAmount, VaultView, program::state::CAN_TRADE};
use fuin_session::Result;

use super::{
    Outcome, Params,
    params::{Dca, Rebalance, Yield},
    saved::Position,
    store::StrategyStore,
    weights::SMALLEST_SWAP,
};

/// What the other strategies in a vault hold, in base units by mint.
#[derive(Default)]
pub struct Others {
    bought: BTreeMap<String, u64>,
    weighed: BTreeMap<String, u64>,
    /// One that may still take a turn trades an asset of this one's.
    trade_here: bool,
}

impl Others {
    /// All in `vault` but the strategy `id`, which has these `params`.
    pub fn beside(
        shelf: &mut StrategyStore,
        id: Option<&str>,
        params: &Params,
        vault: &VaultView,
    ) -> Result<Self> {
        let mut others = Self::default();
        if matches!(params, Params::Dca(_) | Params::Rebalance(Rebalance { whole_vault: true, .. }))
        {
            return Ok(others);
        }
        let tokens = |params: &Params| -> Vec<Token> {
            params.assets().into_iter().filter_map(|name| vault.token(name).ok()).collect()
        };
        let own = tokens(params);
        for saved in shelf.sharing(vault)?.into_iter().filter(|it| Some(&*it.entry.id) != id) {
            let other = saved.strategy;
            let is_live = matches!(other.obstacle(vault.now())?, None | Some((Outcome::NotDue, _)));
            others.trade_here |= is_live && tokens(&other.params).iter().any(|it| own.contains(it));
            if let Some(token) = bought_token(&other.params, vault) {
                add(&mut others.bought, token.mint.to_string(), other.position.bought);
            }
            for (mint, units) in other.position.weighed {
                add(&mut others.weighed, mint, units);
            }
        }
        Ok(others)
    }

    /// The vault's balance, less what other strategies bought to keep.
    pub fn spendable(&self, vault: &VaultView, token: Token) -> TokenAmount {
        token.units(vault.balance(token).units.saturating_sub(units(&self.bought, token)))
    }

    /// The vault's balance, less all that other strategies hold.
    pub fn unclaimed(&self, vault: &VaultView, token: Token) -> TokenAmount {
        token.units(self.spendable(vault, token).units.saturating_sub(units(&self.weighed, token)))
    }

    /// What a rebalancer takes for its own when it starts. Any other strategy starts with nothing.
    pub fn left_for(&self, params: &Params, vault: &VaultView) -> Result<BTreeMap<String, u64>> {
        Ok(match params {
            Params::Rebalance(basket) if !basket.whole_vault => {
                by_mint(&self.unclaimed_of(basket, vault)?)
            }
            _ => BTreeMap::new(),
        })
    }

    /// What a rebalancer weighs, in the order of its weights.
    ///
    /// Alone, that is all that is unclaimed. Beside another strategy it is what it last held, resized
    /// as a whole to what is unclaimed, so that the other's spending moves no weight.
    pub fn to_weigh(
        &self,
        basket: &Rebalance,
        position: &Position,
        vault: &VaultView,
    ) -> Result<Vec<TokenAmount>> {
        let unclaimed = self.unclaimed_of(basket, vault)?;
        let last = |free: &TokenAmount| free.token.units(units(&position.weighed, free.token));
        let counts = |free: &&TokenAmount| {
            last(free).units > 0 && vault.worth(last(free)).is_none_or(|usd| usd >= SMALLEST_SWAP)
        };
        let cross =
            |a: &TokenAmount, b: &TokenAmount| u128::from(a.units) * u128::from(last(b).units);
        let scarcest = unclaimed.iter().filter(counts).min_by(|a, b| cross(a, b).cmp(&cross(b, a)));
        let Some(scarcest) = scarcest.filter(|_| self.trade_here).copied() else {
            return Ok(unclaimed);
        };
        let resized = |free: &TokenAmount| {
            let units =
                mul_div(last(free).units, scarcest.units, last(&scarcest).units, Rounding::Down);
            free.token.units(units.unwrap_or(u64::MAX).min(free.units))
        };
        Ok(unclaimed.iter().map(resized).collect())
    }

    fn unclaimed_of(&self, basket: &Rebalance, vault: &VaultView) -> Result<Vec<TokenAmount>> {
        basket
            .target_weights
            .keys()
            .map(|name| Ok(self.unclaimed(vault, vault.token(name)?)))
            .collect()
    }
}

impl Position {
    /// Forgets what has been withdrawn since it was bought, or sold out of its intent's position.
    pub fn reconcile(&mut self, params: &Params, context: &IntentContext) {
        let Some(token) = bought_token(params, &context.vault) else { return };
        let (state, address) = (&context.intent().state, context.intent().address.to_string());
        let trader = state.limits.can(CAN_TRADE).then_some(address);
        self.bought = self.bought.min(context.vault.balance(token).units);
        if self.under.is_some() && self.under == trader {
            self.bought = self.bought.min(state.position(&token.mint));
        }
        self.under = trader.filter(|it| self.bought == 0 || self.under.as_ref() == Some(it));
    }
}

pub fn by_mint(holdings: &[TokenAmount]) -> BTreeMap<String, u64> {
    holdings.iter().map(|held| (held.token.mint.to_string(), held.units)).collect()
}

/// The token that [`Position::bought`] counts.
fn bought_token(params: &Params, vault: &VaultView) -> Option<Token> {
    match params {
        Params::Dca(Dca { to_asset: name, .. }) | Params::Yield(Yield { protocol: name, .. }) => {
            vault.token(name).ok()
        }
        Params::Rebalance(_) => None,
    }
}

fn units(holdings: &BTreeMap<String, u64>, token: Token) -> u64 {
    holdings.get(&token.mint.to_string()).copied().unwrap_or(0)
}

fn add(holdings: &mut BTreeMap<String, u64>, mint: String, units: u64) {
    let total = holdings.entry(mint).or_default();
    *total = total.saturating_add(units);
}
