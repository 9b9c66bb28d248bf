//! Limits as a person states them, and how what they leave out is filled in.

use std::time::Duration;

use fuin::instructions::RootGrant;
use fuin::state::*;
use fuin_common::{BPS, Usd};

use crate::{Amount, Error, IntentView, Pubkey, Result, VaultView};

pub const DEFAULT_SLIPPAGE_BPS: u16 = 100;

/// What is left out comes from the parent when deriving, and stays as it is when updating. A new
/// root needs a budget and an expiry, and by default may only transfer, with no other cap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grant {
    /// A label of at most 32 bytes.
    pub name: String,
    /// A root's budget sets the unit of its whole tree: dollars, or the one token that it names.
    pub budget: Option<Amount>,
    /// When updating: raises what is left of the budget by exactly this much.
    pub top_up: Option<Amount>,
    pub expires_in: Option<Duration>,
    pub per_action: Option<Amount>,
    pub per_period: Option<Amount>,
    /// For a new root only. A day by default.
    pub period: Option<Duration>,
    pub max_uses: Option<u64>,
    pub approve_above: Option<Amount>,
    /// `CAN_*` bits.
    pub permissions: Option<u8>,
    pub levels_below: Option<u8>,
    pub max_slippage_bps: Option<u16>,
    pub read_only: Option<bool>,
    pub price: Option<PriceBounds>,
    pub opens_in: Option<Duration>,
    pub closes_in: Option<Duration>,
    pub exchanges: Option<Vec<Pubkey>>,
    pub recipients: Option<Vec<Pubkey>>,
    /// Symbols or mints of listed assets.
    pub assets: Option<Vec<String>>,
}

/// Actions are allowed only while one whole token costs from `min` to `max`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PriceBounds {
    /// The symbol or mint of a listed asset.
    pub asset: String,
    pub min: Option<Usd>,
    pub max: Option<Usd>,
}

impl Grant {
    pub fn new(name: &str, budget: Amount, expires_in: Duration) -> Self {
        Self {
            name: name.into(),
            budget: Some(budget),
            expires_in: Some(expires_in),
            ..Self::default()
        }
    }

    pub fn for_root(&self, vault: &VaultView) -> Result<RootGrant> {
        let (Some(budget), Some(_)) = (&self.budget, self.expires_in) else {
            return Err(invalid("A root needs a budget and an expiry."));
        };
        let unit = match budget {
            Amount::Token { asset, .. } => row(vault, asset)?,
            Amount::Usd(_) | Amount::Unlimited => UNIT_USD,
        };
        let period =
            self.period.map_or(Some(SECONDS_PER_DAY), |period| period.as_secs().try_into().ok());
        let period_seconds = period
            .filter(|&seconds| seconds > 0)
            .ok_or_else(|| invalid("A period lasts from a second to 136 years."))?;
        let defaults = Terms {
            budget: 0,
            per_action: NO_LIMIT,
            per_period: NO_LIMIT,
            max_uses: NO_LIMIT,
            approve_above: NO_LIMIT,
            expires_at: 0,
            permissions: CAN_TRANSFER,
            levels_below: 0,
            predicate: GoalPredicate {
                max_slippage_bps: DEFAULT_SLIPPAGE_BPS,
                ..GoalPredicate::default()
            },
        };
        Ok(RootGrant {
            name: self.name.clone(),
            unit,
            period_seconds,
            terms: self.over(defaults, unit, vault)?,
        })
    }

    /// Nothing is clamped: terms wider than the parent's are left for the program to refuse.
    pub fn for_child(&self, vault: &VaultView, parent: &IntentView) -> Result<Terms> {
        if self.budget.is_none() {
            return Err(invalid("A child needs a budget, which is taken out of its parent's."));
        }
        let mut inherited = parent.state.limits.terms();
        inherited.levels_below = inherited.levels_below.saturating_sub(1);
        self.within(inherited, &parent.state, vault)
    }

    pub fn for_update(&self, vault: &VaultView, root: &IntentView) -> Result<Terms> {
        let mut terms = self.within(root.state.limits.terms(), &root.state, vault)?;
        if let Some(top_up) = &self.top_up {
            // A tightened budget may stand below what is spent, and that gap must not eat the top-up.
            terms.budget = terms.budget.max(root.state.spent).saturating_add(in_unit(
                top_up,
                root.state.unit,
                vault,
            )?);
        }
        Ok(terms)
    }

    fn within(&self, base: Terms, tree: &Intent, vault: &VaultView) -> Result<Terms> {
        if self.period.is_some_and(|period| period.as_secs() != u64::from(tree.period_seconds)) {
            let period = crate::text::span(tree.period_seconds.into());
            return Err(invalid(format!(
                "A tree has one period length, fixed when its root is signed. This one's is {period}."
            )));
        }
        self.over(base, tree.unit, vault)
    }

    fn over(&self, base: Terms, unit: u8, vault: &VaultView) -> Result<Terms> {
        if self.name.len() > MAX_NAME_LEN {
            return Err(invalid(format!("A name is at most {MAX_NAME_LEN} bytes long.")));
        }
        if self.levels_below.is_some_and(|levels| levels >= MAX_LEVELS) {
            return Err(invalid(format!(
                "A tree has at most {MAX_LEVELS} levels, the root's included."
            )));
        }
        let cap = |amount: &Option<Amount>, base| {
            amount.as_ref().map_or(Ok(base), |amount| in_unit(amount, unit, vault))
        };
        Ok(Terms {
            budget: cap(&self.budget, base.budget)?,
            per_action: cap(&self.per_action, base.per_action)?,
            per_period: cap(&self.per_period, base.per_period)?,
            max_uses: self.max_uses.unwrap_or(base.max_uses),
            approve_above: cap(&self.approve_above, base.approve_above)?,
            expires_at: after(vault, self.expires_in).unwrap_or(base.expires_at),
            permissions: self.permissions.unwrap_or(base.permissions),
            levels_below: self.levels_below.unwrap_or(base.levels_below),
            predicate: self.predicate_over(base.predicate, vault)?,
        })
    }

    fn predicate_over(
        &self,
        mut predicate: GoalPredicate,
        vault: &VaultView,
    ) -> Result<GoalPredicate> {
        predicate.max_slippage_bps = self.max_slippage_bps.unwrap_or(predicate.max_slippage_bps);
        if predicate.max_slippage_bps >= BPS {
            return Err(invalid("Slippage is in basis points, below 10000. 100 is 1%."));
        }
        if let Some(read_only) = self.read_only {
            predicate.flags =
                predicate.flags & !FLAG_READ_ONLY | if read_only { FLAG_READ_ONLY } else { 0 };
        }
        if let Some(bounds) = &self.price {
            let asset = row(vault, &bounds.asset)?;
            if predicate.flags & FLAG_PRICE == 0 || predicate.price_asset != asset {
                (predicate.price_asset, predicate.min_price, predicate.max_price) =
                    (asset, 0, NO_LIMIT);
            }
            predicate.flags |= FLAG_PRICE;
            predicate.min_price = bounds.min.map_or(predicate.min_price, |min| min.0);
            predicate.max_price = bounds.max.map_or(predicate.max_price, |max| max.0);
        }
        if self.opens_in.or(self.closes_in).is_some() {
            if predicate.flags & FLAG_TIME == 0 {
                (predicate.opens_at, predicate.closes_at) = (0, i64::MAX);
            }
            predicate.flags |= FLAG_TIME;
            predicate.opens_at = after(vault, self.opens_in).unwrap_or(predicate.opens_at);
            predicate.closes_at = after(vault, self.closes_in).unwrap_or(predicate.closes_at);
        }
        if let Some(exchanges) = &self.exchanges {
            predicate.flags |= FLAG_DEX;
            predicate.exchanges = short_list(exchanges, "exchanges")?;
        }
        if let Some(recipients) = &self.recipients {
            predicate.flags |= FLAG_RECIPIENT;
            predicate.recipients = short_list(recipients, "recipients")?;
        }
        if let Some(assets) = &self.assets {
            predicate.flags |= FLAG_ASSET;
            predicate.assets = assets
                .iter()
                .try_fold(0, |mask, asset| row(vault, asset).map(|row| mask | 1 << row))?;
        }
        Ok(predicate)
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::Invalid(message.into())
}

fn after(vault: &VaultView, duration: Option<Duration>) -> Option<i64> {
    duration.map(|duration| vault.now().saturating_add_unsigned(duration.as_secs()))
}

fn row(vault: &VaultView, asset: &str) -> Result<u8> {
    let mint = vault.token(asset)?.mint;
    Ok(vault.state.row_of(&mint).expect("`token` finds only listed assets"))
}

fn short_list(addresses: &[Pubkey], kind: &str) -> Result<Vec<Pubkey>> {
    let set = Addresses::new(addresses)
        .map_err(|_| invalid(format!("An intent lists at most {MAX_ADDRESSES} {kind}.")))?;
    Ok(set.as_slice().to_vec())
}

/// Dollars and tokens are never converted into each other here.
fn in_unit(amount: &Amount, unit: u8, vault: &VaultView) -> Result<u64> {
    match (amount, vault.unit_token(unit)) {
        (Amount::Unlimited, _) => Ok(NO_LIMIT),
        (Amount::Usd(usd), None) => Ok(usd.0),
        (Amount::Token { number, asset }, Some(token))
            if vault.token(asset).is_ok_and(|named| named == token) =>
        {
            Ok(token.whole(number)?.units)
        }
        (_, token) => {
            let unit = token.map_or("USD".into(), |token| token.symbol());
            Err(invalid(format!(
                "This tree counts in {unit}, as its root's budget does, so write {amount} in {unit}."
            )))
        }
    }
}
