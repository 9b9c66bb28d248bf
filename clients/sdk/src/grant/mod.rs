//! Limits as a person states them, and how what they leave out is filled in.

mod caps;
mod predicate;

use std::time::Duration;

use fuin::instructions::{Revision, RootGrant, Update};
use fuin::state::*;
use fuin_common::Usd;

use crate::{Amount, Error, IntentView, Permissions, Pubkey, Result, VaultView};

pub const DEFAULT_SLIPPAGE_BPS: u16 = 100;

/// What is left out comes from the parent when deriving, and stays as it is when updating. A new
/// root needs a budget and an expiry, and by default may only transfer, with no other cap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grant {
    /// A label of at most 32 bytes. An update keeps the one there is.
    pub name: String,
    /// A root's budget sets the unit of its whole tree: dollars, or the one token that it names.
    pub budget: Option<Amount>,
    /// When updating: adds to the budget, or to what has been spent if that is more.
    pub top_up: Option<Amount>,
    pub expires_in: Option<Duration>,
    pub per_action: Option<Amount>,
    /// An intent has up to two caps. These three follow the UTC calendar, with weeks from Monday.
    pub per_day: Option<Amount>,
    pub per_week: Option<Amount>,
    pub per_month: Option<Amount>,
    pub per_period: Option<Amount>,
    /// The period of `per_period`. By default that of the first cap there is, or else a day.
    pub period: Option<Duration>,
    pub max_uses: Option<u64>,
    pub approve_above: Option<Amount>,
    /// Past this total in a UTC day, each action needs approval.
    pub approve_above_daily: Option<Amount>,
    /// Needed with [`Permissions::TRADE`]. A child's is taken out of its parent's, and a child that
    /// is given none does not inherit that permission.
    pub max_loss: Option<Amount>,
    pub permissions: Option<Permissions>,
    pub levels_below: Option<u8>,
    pub max_slippage_bps: Option<u16>,
    pub read_only: Option<bool>,
    pub price: Option<PriceBounds>,
    pub opens_in: Option<Duration>,
    pub closes_in: Option<Duration>,
    pub exchanges: Option<Vec<Pubkey>>,
    /// Up to 1,000. More than about twenty take several transactions: see
    /// [`Client::sign_root_in_steps`](crate::Client::sign_root_in_steps).
    pub recipients: Option<Vec<Pubkey>>,
    /// Whom x402 payments may go to.
    pub sellers: Option<Vec<SellerId>>,
    /// Symbols or mints of listed assets.
    pub assets: Option<Vec<String>>,
    /// When updating: the revision that the change was decided on. By default, the one just read.
    pub revision: Option<u32>,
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
        self.refuse_update_fields()?;
        let unit = match budget {
            Amount::Token { asset, .. } => row(vault, asset)?,
            Amount::Usd(_) | Amount::Unlimited => UNIT_USD,
        };
        let defaults = Terms {
            budget: 0,
            per_action: NO_LIMIT,
            caps: [PeriodCap::NONE; 2],
            max_uses: NO_LIMIT,
            approve_above: NO_LIMIT,
            approve_above_daily: NO_LIMIT,
            max_loss: 0,
            expires_at: 0,
            permissions: CAN_TRANSFER,
            levels_below: 0,
            predicate: GoalPredicate {
                max_slippage_bps: DEFAULT_SLIPPAGE_BPS,
                ..GoalPredicate::default()
            },
        };
        let terms = self.over(defaults, unit, vault, false)?;
        Ok(RootGrant { name: self.name.clone(), unit, terms })
    }

    /// Nothing is clamped: terms wider than the parent's are left for the program to refuse.
    pub fn for_child(&self, vault: &VaultView, parent: &IntentView) -> Result<Terms> {
        if self.budget.is_none() {
            return Err(invalid("A child needs a budget, which is taken out of its parent's."));
        }
        self.refuse_update_fields()?;
        let mut inherited = parent.state.terms();
        inherited.levels_below = inherited.levels_below.saturating_sub(1);
        if self.max_loss.is_none() {
            inherited.permissions &= !CAN_TRADE;
        }
        let goal = &mut inherited.predicate;
        if goal.recipients.len() > MAX_ADDRESSES {
            goal.flags = goal.flags & !FLAG_RECIPIENT | FLAG_PARENT_RECIPIENTS;
            goal.recipients.clear();
        }
        self.over(inherited, parent.state.unit, vault, true)
    }

    /// The program refuses it with `StaleRevision` if the intent changes before it lands.
    pub fn for_update(&self, vault: &VaultView, intent: &IntentView) -> Result<Update> {
        let state = &intent.state;
        let terms = self.over(state.terms_without_recipients(), state.unit, vault, false)?;
        let top_up = self.top_up.as_ref().map(|amount| in_unit(amount, state.unit, vault));
        Ok(Update {
            of: Revision {
                serial: state.serial,
                revision: self.revision.unwrap_or(state.revision),
            },
            terms,
            top_up: top_up.transpose()?.unwrap_or(0),
            keep_recipients: self.recipients.is_none() && state.limits.has(FLAG_RECIPIENT),
        })
    }

    fn refuse_update_fields(&self) -> Result<()> {
        match (&self.top_up, self.revision) {
            (None, None) => Ok(()),
            _ => Err(invalid("A top-up and a revision are for an update, not for a new intent.")),
        }
    }

    /// `inherited` says that `base` is a parent's, whose limits go on binding whatever the result is.
    fn over(&self, base: Terms, unit: u8, vault: &VaultView, inherited: bool) -> Result<Terms> {
        // Whole, so that a new field does not compile until it is used here or named below.
        #[rustfmt::skip]
        let Self {
            ref name, ref budget, expires_in, ref per_action, max_uses, ref approve_above,
            ref approve_above_daily, ref max_loss, permissions, levels_below,
            // `for_update` reads these,
            top_up: _, revision: _,
            // `caps_over` these,
            per_day: _, per_week: _, per_month: _, per_period: _, period: _,
            // and `predicate_over` these.
            max_slippage_bps: _, read_only: _, price: _, opens_in: _, closes_in: _, exchanges: _,
            recipients: _, sellers: _, assets: _,
        } = *self;
        if name.len() > MAX_NAME_LEN {
            return Err(invalid(format!("A name is at most {MAX_NAME_LEN} bytes long.")));
        }
        if levels_below.is_some_and(|levels| levels >= MAX_LEVELS) {
            return Err(invalid(format!(
                "A tree has at most {MAX_LEVELS} levels, the root's included."
            )));
        }
        let cap = |amount: &Option<Amount>, base| {
            amount.as_ref().map_or(Ok(base), |amount| in_unit(amount, unit, vault))
        };
        let permissions = permissions.map_or(base.permissions, |flags| flags.bits());
        let had_limit = base.permissions & CAN_TRADE != 0;
        let stated = max_loss;
        let max_loss = cap(stated, if had_limit { base.max_loss } else { NO_LIMIT })?;
        let max_loss = match (permissions & CAN_TRADE != 0, stated) {
            (true, _) if crate::Limit::new(max_loss).is_unlimited() => {
                return Err(crate::Error::NoLossLimit);
            }
            (true, _) => max_loss,
            (false, Some(_)) => return Err(invalid("A loss limit needs the trade permission.")),
            (false, None) => 0,
        };
        Ok(Terms {
            budget: cap(budget, base.budget)?,
            per_action: cap(per_action, base.per_action)?,
            caps: self.caps_over(base.caps, unit, vault, inherited)?,
            max_uses: max_uses.unwrap_or(base.max_uses),
            approve_above: cap(approve_above, base.approve_above)?,
            approve_above_daily: cap(approve_above_daily, base.approve_above_daily)?,
            max_loss,
            expires_at: after(vault, expires_in).unwrap_or(base.expires_at),
            permissions,
            levels_below: levels_below.unwrap_or(base.levels_below),
            predicate: self.predicate_over(base.predicate, vault)?,
        })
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
