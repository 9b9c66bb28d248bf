//! [`Terms`] as an intent stores them, and the two conversions.

use anchor_lang::prelude::*;
use bytemuck::{Pod, Zeroable, cast_slice};

use super::*;
use crate::error::Checked;

/// The part of [`Terms`] that every intent has room for. The rest is in [`Extras`] and the lists.
#[derive(
    AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable,
)]
#[repr(C)]
pub struct Limits {
    pub budget: u64,
    pub per_action: u64,
    /// The first cap, whose period is `Intent::period_seconds`.
    pub per_period: u64,
    pub max_uses: u64,
    pub approve_above: u64,
    pub expires_at: i64,
    pub min_price: u64,
    pub max_price: u64,
    pub opens_at: i64,
    pub closes_at: i64,
    pub assets: u32,
    pub max_slippage_bps: u16,
    pub permissions: u8,
    pub levels_below: u8,
    pub flags: u8,
    pub price_asset: u8,
    /// 1 if the intent has a flag or `Extras`, so that a plain spend skips them in one test.
    pub further: u8,
    pub spare: [u8; 5],
}

impl Limits {
    #[inline(always)]
    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    #[inline(always)]
    pub fn can(&self, permission: u8) -> bool {
        self.permissions & permission != 0
    }
}

impl IntentAccount {
    pub fn terms(&self) -> Terms {
        let mut terms = self.terms_without_recipients();
        terms.predicate.recipients = self.recipients().to_vec();
        terms
    }

    /// The recipients can be more than the program's heap holds.
    #[inline(never)]
    pub fn terms_without_recipients(&self) -> Terms {
        let (limits, extras) = (&self.limits, self.extras().unwrap_or(&Extras::NONE));
        Terms {
            budget: limits.budget,
            per_action: limits.per_action,
            caps: self.stored_caps().map(|(cap, _)| cap),
            max_uses: limits.max_uses,
            approve_above: limits.approve_above,
            approve_above_daily: extras.approve_above_daily,
            max_loss: extras.max_loss,
            expires_at: limits.expires_at,
            permissions: limits.permissions,
            levels_below: limits.levels_below,
            predicate: GoalPredicate {
                flags: limits.flags,
                max_slippage_bps: limits.max_slippage_bps,
                price_asset: limits.price_asset,
                min_price: limits.min_price,
                max_price: limits.max_price,
                opens_at: limits.opens_at,
                closes_at: limits.closes_at,
                assets: limits.assets,
                exchanges: self.exchanges().to_vec(),
                sellers: self.sellers().iter().map(StoredSeller::id).collect(),
                recipients: Vec::new(),
            },
        }
    }

    /// Each cap that limits, with the window that `now` falls in.
    pub fn caps_at(&self, now: i64) -> impl Iterator<Item = (PeriodCap, Window)> + use<> {
        let limited = self.stored_caps().into_iter().filter(|(cap, _)| cap.is_limited());
        limited.map(move |(cap, window)| (cap, window.at(now, cap.period_seconds)))
    }

    /// This intent under other terms. Its totals and positions stay, and so does what it has spent
    /// in a period that is still capped.
    #[inline(never)]
    pub fn with_terms(&self, terms: &Terms) -> Checked<Owned<Intent>> {
        let Terms {
            budget,
            per_action,
            caps: [first, second],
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
        let before = self.stored_caps();
        let window = |cap: PeriodCap| {
            let same_period =
                before.iter().find(|(old, _)| old.period_seconds == cap.period_seconds);
            same_period.map_or(Window::FRESH, |(_, window)| *window)
        };
        let extras = Extras {
            second_cap: second.amount,
            second_period_seconds: second.period_seconds,
            second_window: window(second),
            approve_above_daily,
            max_loss,
            ..*self.extras().unwrap_or(&Extras::NONE)
        };
        let trades = permissions & CAN_TRADE != 0;
        let extended = self.extras().is_some()
            || trades
            || second.is_limited()
            || approve_above_daily != NO_LIMIT;
        let limits = Limits {
            budget,
            per_action,
            per_period: first.amount,
            max_uses,
            approve_above,
            expires_at,
            min_price,
            max_price,
            opens_at,
            closes_at,
            assets,
            max_slippage_bps,
            permissions,
            levels_below,
            flags,
            price_asset,
            further: (extended || flags != 0).into(),
            spare: [0; 5],
        };
        let header = Intent {
            limits,
            period_seconds: first.period_seconds,
            window: window(first),
            ..**self
        };

        // A swap has no payer for rent, so an intent that trades has all its slots from the start.
        let slots = match self.list(Intent::POSITIONS) {
            [] if trades => &[Position::EMPTY; MAX_POSITIONS],
            slots => slots,
        };
        let mut stored = Vec::with_capacity(sellers.len());
        for seller in sellers {
            stored.push(seller.stored()?);
        }
        let recipients = sorted::set_of(recipients);
        let lists = [
            if extended { bytemuck::bytes_of(&extras) } else { &[] },
            cast_slice(slots),
            cast_slice(exchanges),
            cast_slice(&stored),
            cast_slice(&recipients),
        ];
        Ok(Owned::new(&header, &lists))
    }

    fn stored_caps(&self) -> [(PeriodCap, Window); 2] {
        let extras = self.extras().unwrap_or(&Extras::NONE);
        let cap = |amount, period_seconds| PeriodCap { amount, period_seconds };
        [
            (cap(self.limits.per_period, self.period_seconds), self.window),
            (cap(extras.second_cap, extras.second_period_seconds), extras.second_window),
        ]
    }
}
