//! The words for each rule: which intent refused, the limit, what is left and when it resets.

use fuin::FuinError::{self, *};
use fuin::policy::{Prices, Purpose, Spend};
use fuin::state::*;
use fuin_common::{Rounding, Tokens, Usd};

use super::limits::{cap_name, listed};
use crate::amount::format_usd;
use crate::text::{moment, percent, seller, short};
use crate::{IntentContext, Permissions, Refusal, Token, TokenAmount};

pub(crate) fn insufficient(wanted: TokenAmount, held: TokenAmount) -> Refusal {
    let rent = if wanted.token.is_sol() { ", since it always keeps its rent" } else { "" };
    let message =
        format!("The vault cannot pay {wanted}. The most that it can send is {held}{rent}.");
    Refusal { message, ..InsufficientFunds.into() }
}

impl IntentContext {
    pub(super) fn frozen(&self) -> Refusal {
        let message = format!(
            "The vault {} is frozen. Only its guardian can unfreeze it.",
            short(&self.vault.address)
        );
        Refusal { message, ..VaultFrozen.into() }
    }

    pub(super) fn vault_rule(&self, error: FuinError, spend: &Spend) -> Refusal {
        let vault = &self.vault.state;
        let message = match (error, spend.action.purpose) {
            (VaultFrozen, _) => return self.frozen(),
            (ProgramNotAllowed, Purpose::Swap { exchange, .. }) => format!(
                "The vault does not allow the exchange {exchange}. It allows: {}. Ask the guardian with request-program.",
                listed(vault.programs())
            ),
            (BasketNotListed, Purpose::Basket { basket, .. } | Purpose::Redeem { basket, .. }) => {
                format!(
                    "The vault does not list the basket {basket}. It lists: {}.",
                    listed(vault.baskets())
                )
            }
            (AssetDailyCapExceeded, _) => {
                let (asset, tokens) = (vault.asset(spend.row), self.tokens(spend));
                let today = asset.today.at(spend.now, SECONDS_PER_DAY);
                format!(
                    "{tokens} is over the vault's daily cap for all agents together. {} of {} is left until {}. Send less, or wait.",
                    tokens.token.units(today.left(asset.daily_cap)),
                    tokens.token.units(asset.daily_cap),
                    moment(today.ends_at, spend.now)
                )
            }
            _ => return error.into(),
        };
        Refusal { message, ..error.into() }
    }

    /// `"orchestrator" (7xKX…9fQa), this intent's parent`, to end a sentence with.
    fn who(&self, distance: u8) -> String {
        let intent = &self.lineage[usize::from(distance)];
        match distance {
            0 => intent.to_string(),
            1 => format!("{intent}, this intent's parent"),
            _ => format!("{intent}, {distance} levels above this intent"),
        }
    }

    pub(super) fn stopped(&self, error: FuinError, distance: u8) -> String {
        let (who, intent) = (self.who(distance), &self.lineage[usize::from(distance)].state);
        let subject = if distance == 0 { who } else { who + "," };
        match error {
            IntentRevoked => {
                format!("{subject} is revoked for good. Only a new grant can replace it.")
            }
            IntentExpired => format!(
                "{subject} expired at {}. Only a new grant can replace it.",
                moment(intent.limits.expires_at, self.now())
            ),
            DelegateInactive if intent.paused_by == RANK_GUARDIAN => {
                format!("{subject} is paused. Only the guardian can resume it.")
            }
            DelegateInactive => format!(
                "{subject} is paused by the agent at level {} of its tree, who can resume it, as can anyone above.",
                intent.paused_by
            ),
            DepthLimitExceeded if intent.limits.levels_below == 0 => {
                format!("{subject} may have no sub-agents.")
            }
            DepthLimitExceeded => format!(
                "{subject} allows only {} more level(s) under it.",
                intent.limits.levels_below
            ),
            _ => format!("{error}."),
        }
    }

    fn loss_limit(&self, distance: u8, spend: &Spend) -> String {
        let extras = self.lineage[usize::from(distance)].state.extras().unwrap_or(&Extras::NONE);
        let counted = spend.trade.map_or(0, |trade| trade.loss_counted(extras, distance));
        let shared = distance == 0 && extras.loss_handed_down > 0;
        let advice = match self.vault.home(self.intent()) {
            Some(home) => format!("It may only sell its positions into {}.", home.symbol()),
            None => "Ask for a higher limit.".into(),
        };
        format!(
            "The loss limit of {} is reached: {} of {} is lost{}. {advice}",
            self.who(distance) + if distance == 0 { "" } else { "," },
            self.show(counted),
            self.show(extras.max_loss),
            if shared { " or handed to sub-agents" } else { "" }
        )
    }

    pub(super) fn intent_rule(&self, error: FuinError, distance: u8, spend: &Spend) -> String {
        let (who, intent) = (self.who(distance), &self.lineage[usize::from(distance)].state);
        let (limits, tokens, now) = (&intent.limits, self.tokens(spend), spend.now);
        let amount = if intent.unit == UNIT_USD {
            format!("{tokens} ({})", self.show(spend.worth()))
        } else {
            tokens.to_string()
        };
        match (error, spend.action.purpose) {
            (ReadOnlyViolation, _) => format!("No money can move under {who}. It is read-only."),
            (PermissionDenied, _) => format!(
                "This needs the {} permission, which was not given to {who}. It has: {}.",
                Permissions::from(spend.permission),
                Permissions::from(limits.permissions)
            ),
            (ActionExceedsScope, _) => {
                let allowed: Vec<_> =
                    self.vault.tokens_in(limits.assets).map(|token| token.symbol()).collect();
                let allowed = if allowed.is_empty() { "none".into() } else { allowed.join(", ") };
                format!("This uses an asset outside the scope of {who}. It allows: {allowed}.")
            }
            (ProgramNotAllowed, Purpose::Swap { exchange, .. }) => {
                format!(
                    "The exchange {exchange} is outside the scope of {who}. It allows: {}.",
                    listed(intent.exchanges())
                )
            }
            (AddressNotWhitelisted, Purpose::Transfer { recipient }) => {
                format!(
                    "{recipient} is not among the recipients of {who}. It may pay: {}.",
                    listed(intent.recipients())
                )
            }
            (AddressNotWhitelisted, _) => format!(
                "The chain cannot see an x402 payee, so none can be paid under the recipient list of {who}."
            ),
            (SellerNotAllowed, Purpose::Payment { seller: declared }) => {
                let allowed: Vec<_> = intent.sellers().iter().map(|it| seller(&it.id())).collect();
                let problem = match declared {
                    Some(Seller { payee, host }) => {
                        format!("{} (payee {payee}) is not", seller(&SellerId::Host(host.clone())))
                    }
                    None => "A draw that names no seller is not".into(),
                };
                format!("{problem} among the sellers of {who}. It may pay: {}.", listed(&allowed))
            }
            (LossLimitReached, _) => self.loss_limit(distance, spend),
            (OutsideAllowedTime, _) if now < limits.opens_at => format!(
                "It is too early for {who}. Its window opens at {}.",
                moment(limits.opens_at, now)
            ),
            (OutsideAllowedTime, _) => format!(
                "It is too late for {who}. Its window closed at {}.",
                moment(limits.closes_at, now)
            ),
            (PriceOutOfBounds, _) => {
                let asset = self.vault.state.asset(limits.price_asset);
                let price = self.vault.feed_price(asset).ok().and_then(|price| {
                    price.value(Tokens { units: 1, decimals: 0 }, Rounding::Down)
                });
                let (min, max) =
                    (format_usd(Usd(limits.min_price)), format_usd(Usd(limits.max_price)));
                let bounds = if crate::Limit::new(limits.max_price).is_unlimited() {
                    format!("at least {min}")
                } else {
                    format!("from {min} to {max}")
                };
                let price = price.map_or("too much to show".into(), format_usd);
                format!(
                    "{} costs {price}, outside the bounds of {who}. It must cost {bounds}.",
                    Token::from(asset).symbol()
                )
            }
            (
                SlippageTooHigh,
                Purpose::Swap { slippage_bps, .. }
                | Purpose::Basket { slippage_bps, .. }
                | Purpose::Redeem { slippage_bps, .. },
            ) => {
                format!(
                    "A slippage of {} is over the limit of {who}. Ask for at most {}.",
                    percent(slippage_bps),
                    percent(limits.max_slippage_bps)
                )
            }
            (MaxUsesExceeded, _) => format!(
                "No uses are left to {who}. It has used {} of {}, and they do not reset.",
                intent.uses, limits.max_uses
            ),
            (PerTxLimitExceeded, _) => format!(
                "{amount} is over the per-action cap of {who}. Send at most {} at a time.",
                self.show(limits.per_action)
            ),
            (IntentBudgetExceeded, _) => format!(
                "{amount} is over the budget of {who}. {} of {} is left, and it does not reset. Send less, or ask for more budget.",
                self.show(Spend::budget_left(intent, distance)),
                self.show(limits.budget)
            ),
            (DailyLimitExceeded, _) => {
                // Of two that refuse, the one that resets later.
                let over =
                    intent.caps_at(now).filter(|(cap, it)| spend.value > it.left(cap.amount));
                let Some((cap, window)) = over.max_by_key(|(_, window)| window.ends_at) else {
                    return format!("{error}.");
                };
                format!(
                    "{amount} is over the {} of {who}. {} of {} is left until {}. Send less, or wait.",
                    cap_name(&cap),
                    self.show(window.left(cap.amount)),
                    self.show(cap.amount),
                    moment(window.ends_at, now)
                )
            }
            (RequiresGuardianCosign, _) if spend.worth() <= limits.approve_above => {
                let extras = intent.extras().unwrap_or(&Extras::NONE);
                let today = extras.unapproved.at(now, PERIOD_DAY);
                format!(
                    "{amount} is over the daily approval threshold of {who}. {} of {} is left until {}. Ask for this exact action with request-approval, and repeat it once the guardian has approved.",
                    self.show(today.left(extras.approve_above_daily)),
                    self.show(extras.approve_above_daily),
                    moment(today.ends_at, now)
                )
            }
            (RequiresGuardianCosign, _) => format!(
                "{amount} is over the {} approval threshold of {who}. Ask for this exact action with request-approval, and repeat it once the guardian has approved.",
                self.show(limits.approve_above)
            ),
            _ => self
                .unusable_price(error, spend.action)
                .unwrap_or_else(|| self.stopped(error, distance)),
        }
    }
}
