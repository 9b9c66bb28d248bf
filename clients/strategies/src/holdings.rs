//! Which of a vault's tokens are whose, so that no strategy undoes another's trades.

use std::collections::{BTreeMap, HashMap};

use fuin_common::{Rounding, mul_div};
use fuin_sdk::{
    IntentContext, IntentView, Token, TokenAmount, VaultView, program::state::CAN_TRADE,
};
use fuin_session::Result;

use super::{
    Outcome, Params,
    params::{Dca, Rebalance, Yield},
    saved::Position,
    store::{Saved, StrategyStore},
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
        if matches!(params, Params::Rebalance(Rebalance { whole_vault: true, .. })) {
            return Ok(others);
        }
        let tokens = |params: &Params| -> Vec<Token> {
            params.assets().into_iter().filter_map(|name| vault.token(name).ok()).collect()
        };
        let (own, mut holders) = (tokens(params), HashMap::new());
        for mut saved in shelf.sharing(vault)?.into_iter().filter(|it| Some(&*it.entry.id) != id) {
            catch_up(shelf, &mut saved, vault, &mut holders)?;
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
        let intent = context.intent();
        let trader = intent.state.limits.can(CAN_TRADE).then(|| intent.address.to_string());
        let holder = (self.under.is_some() && self.under == trader).then_some(intent);
        self.trim(context.vault.balance(token), holder);
        self.under = trader.filter(|it| self.bought == 0 || self.under.as_ref() == Some(it));
    }

    /// `holder` is the intent that it is `under`.
    fn trim(&mut self, balance: TokenAmount, holder: Option<&IntentView>) {
        self.bought = self.bought.min(balance.units);
        let position = holder.map(|it| it.state.position(&balance.token.mint));
        if let Some(position) = position {
            self.bought = self.bought.min(position.saturating_add(self.displaced));
        }
        self.displaced = self.displaced.min(self.bought.saturating_sub(position.unwrap_or(0)));
    }
}

/// Reconciles a strategy on another's turn, since one that is paused or has expired takes none.
/// `holders` keeps the intents that have been read, by address.
fn catch_up(
    shelf: &mut StrategyStore,
    saved: &mut Saved,
    vault: &VaultView,
    holders: &mut HashMap<String, Option<IntentContext>>,
) -> Result<()> {
    let strategy = &mut saved.strategy;
    let (position, is_settled) = (&mut strategy.position, strategy.in_flight.is_none());
    let before = (position.bought, position.displaced);
    let token = bought_token(&strategy.params, vault).filter(|_| is_settled && position.bought > 0);
    let Some(token) = token else { return Ok(()) };

    let client = shelf.session.client()?;
    let read = |address: &String| client.context(address.parse().ok()?).ok();
    let holder = position.under.clone().map(|it| holders.entry(it).or_insert_with_key(read));
    let holder = holder.and_then(|it| it.as_ref()).map(IntentContext::intent);
    position.trim(vault.balance(token), holder.filter(|it| it.state.limits.can(CAN_TRADE)));
    if shelf.is_locked() && before != (position.bought, position.displaced) {
        shelf.save(saved)?;
    }
    Ok(())
}

/// After the strategy `id` has sold some of its own under `context`. The program takes any sale out of
/// the intent's position first, whichever strategy bought that.
pub fn note_sale(
    shelf: &mut StrategyStore,
    id: &str,
    context: &IntentContext,
    sold: TokenAmount,
) -> Result<()> {
    let (vault, intent) = (&context.vault, context.intent());
    let (mint, under) = (&sold.token.mint, Some(intent.address.to_string()));
    if intent.state.position(mint) == 0 {
        return Ok(());
    }
    for mut saved in shelf.sharing(vault)?.into_iter().filter(|it| it.entry.id != id) {
        let (params, position) = (&saved.strategy.params, &mut saved.strategy.position);
        if position.under == under && bought_token(params, vault) == Some(sold.token) {
            let now = shelf.session.client()?.context(intent.address)?;
            let missing = position.bought.saturating_sub(now.intent().state.position(mint));
            position.displaced = position.displaced.saturating_add(sold.units).min(missing);
            shelf.save(&mut saved)?;
        }
    }
    Ok(())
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
