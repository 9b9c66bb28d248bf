//! The name and value of each limit, in words.

use fuin::policy::Limit;
use fuin::state::*;
use fuin_common::Usd;

use crate::amount::format_usd;
use crate::text::{moment, percent, period, seller};
use crate::{Permissions, Token, VaultView};

/// The most items of a list that a message spells out.
const MAX_SHOWN: usize = 8;

pub(super) fn listed(items: &[impl ToString]) -> String {
    let mut shown: Vec<_> = items.iter().take(MAX_SHOWN).map(ToString::to_string).collect();
    shown
        .extend((items.len() > MAX_SHOWN).then(|| format!("and {} more", items.len() - MAX_SHOWN)));
    if shown.is_empty() { "none".into() } else { shown.join(", ") }
}

pub(super) fn cap_name(cap: &PeriodCap) -> String {
    match cap.period_seconds {
        PERIOD_DAY => "daily cap".into(),
        PERIOD_WEEK => "weekly cap".into(),
        PERIOD_MONTH => "monthly cap".into(),
        seconds => format!("{} cap", period(seconds)),
    }
}

impl VaultView {
    /// What differs between two sets of terms in a tree with this unit: `budget: $10.00 to $20.00`.
    pub fn changes(&self, unit: u8, old: &Terms, new: &Terms) -> Vec<String> {
        let pairs =
            self.limits_in_words(unit, old).into_iter().zip(self.limits_in_words(unit, new));
        let recipients = |terms: &Terms| sorted::set_of(&terms.predicate.recipients);
        let changed = pairs.filter(|((limit, _, before), (_, _, after))| {
            before != after || (*limit == Limit::Recipients && recipients(old) != recipients(new))
        });
        changed
            .map(|((_, name, before), (_, _, after))| format!("{name}: {before} to {after}"))
            .collect()
    }

    /// Each limit, its name and its value.
    pub fn limits_in_words(&self, unit: u8, terms: &Terms) -> Vec<(Limit, &'static str, String)> {
        let Terms {
            budget,
            per_action,
            caps,
            max_uses,
            approve_above,
            approve_above_daily,
            max_loss,
            expires_at,
            permissions,
            levels_below,
            predicate:
                GoalPredicate {
                    flags,
                    max_slippage_bps,
                    price_asset,
                    min_price,
                    max_price,
                    opens_at,
                    closes_at,
                    assets,
                    ref exchanges,
                    ref sellers,
                    ref recipients,
                },
        } = *terms;
        let (show, at) = (|value| self.show(value, unit), |time| moment(time, self.now()));
        let under = |flag: u8, value: &dyn Fn() -> String| {
            if flags & flag != 0 { value() } else { "any".into() }
        };
        let caps = caps.iter().filter(|cap| cap.is_limited());
        let caps: Vec<_> = caps
            .map(|cap| format!("{} each {}", show(cap.amount), period(cap.period_seconds)))
            .collect();
        let price = || {
            let asset = self.state.listed().get(usize::from(price_asset));
            let symbol = asset.map_or("an asset".into(), |asset| Token::from(asset).symbol());
            let most = crate::Limit::new(max_price)
                .bound()
                .map(|most| format!(" to {}", format_usd(Usd(most))));
            format!("{symbol} from {}{}", format_usd(Usd(min_price)), most.unwrap_or_default())
        };
        let recipients = match flags & FLAG_PARENT_RECIPIENTS {
            0 => under(FLAG_RECIPIENT, &|| listed(recipients)),
            _ => "its parent's".into(),
        };
        let sellers: Vec<_> = sellers.iter().map(seller).collect();
        let assets: Vec<_> = self.tokens_in(assets).map(|token| token.symbol()).collect();
        let uses = crate::Limit::new(max_uses).to_string();

        use Limit::*;
        vec![
            (Budget, "budget", show(budget)),
            (MaxLoss, "loss limit", show(max_loss)),
            (Levels, "levels below", levels_below.to_string()),
            (Expiry, "expiry", at(expires_at)),
            (Permissions, "permissions", self::Permissions::from(permissions).to_string()),
            (PerAction, "per-action cap", show(per_action)),
            (Caps, "period cap", listed(&caps)),
            (MaxUses, "uses", uses),
            (ApproveAbove, "approval threshold", show(approve_above)),
            (ApproveAboveDaily, "daily approval threshold", show(approve_above_daily)),
            (Slippage, "slippage", percent(max_slippage_bps)),
            (Price, "price bounds", under(FLAG_PRICE, &price)),
            (Exchanges, "exchanges", under(FLAG_DEX, &|| listed(exchanges))),
            (
                Time,
                "time window",
                under(FLAG_TIME, &|| format!("{} until {}", at(opens_at), at(closes_at))),
            ),
            (
                ReadOnly,
                "read-only flag",
                if flags & FLAG_READ_ONLY != 0 { "on" } else { "off" }.into(),
            ),
            (Recipients, "recipients", recipients),
            (Sellers, "sellers", under(FLAG_SELLER, &|| listed(&sellers))),
            (Assets, "assets", under(FLAG_ASSET, &|| listed(&assets))),
        ]
    }
}
