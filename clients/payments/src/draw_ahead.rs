//! While calls to one seller keep coming, one draw covers many of them.
//!
//! Money that is drawn ahead is charged to the budget at once, and a return refunds none of it. So
//! it starts only after several calls, grows with their number, and stays small beside every limit.

use fuin_sdk::{FuinError::*, Signed};
use fuin_session::Result;

use crate::{
    ledger::Price,
    quote::{FromVault, Quote, Source},
    recovery::Payer,
};

/// Calls keep coming once this many have been paid within [`RECENT_SECONDS`].
const STEADY_CALLS: u64 = 5;
const RECENT_SECONDS: i64 = 60;
/// What is drawn ahead is at most one part in this many of what any budget or cap has left.
const HEADROOM: u64 = 10;

impl Payer {
    /// Signs and records a draw for the calls after this one, if the next would find no money.
    pub fn draw_ahead(&self, quote: &Quote) -> Result<Option<Signed>> {
        let (Source::Vault(vault, _), price) = (&quote.source, &quote.price) else {
            return Ok(None);
        };
        let is_covered = || {
            let draws = self.ledger.open_draws()?;
            let mut own = draws.iter().filter(|it| it.ahead && vault.is_source_of(it, price));
            Result::<_>::Ok(own.any(|draw| draw.unspent >= price.units))
        };
        let recent = self.steady_calls(&price.pay_to)?;
        if recent == 0 || is_covered()? || self.pays_directly(quote.offer, vault) {
            return Ok(None);
        }
        let calls = self.calls_allowed_ahead(price, vault, recent)?;
        if calls < 2 {
            return Ok(None);
        }
        let (mut draw, signed) = self.sign_draw(price.scaled(price.units * calls), vault)?;
        (draw.ahead, draw.unspent) = (true, draw.price.units);
        self.ledger.atomically(|| {
            // Another process may have drawn ahead meanwhile.
            if is_covered()? || self.room_ahead(vault)? < draw.price.micro_usd {
                return Ok(None);
            }
            self.ledger.add_draw(&mut draw).map(|()| Some(signed))
        })
    }

    /// How many calls this seller has just been paid for, or zero if they are too few to go by.
    pub fn steady_calls(&self, pay_to: &str) -> Result<u64> {
        let recent = self.ledger.recent_payments(pay_to, RECENT_SECONDS)?;
        Ok(if recent < STEADY_CALLS { 0 } else { recent })
    }

    /// How many calls at `price`, up to `wanted`, one draw may cover.
    pub fn calls_allowed_ahead(
        &self,
        price: &Price,
        vault: &FromVault,
        wanted: u64,
    ) -> Result<u64> {
        if vault.counts_uses() {
            return Ok(0);
        }
        let running_low =
            [IntentBudgetExceeded, DailyLimitExceeded, AssetDailyCapExceeded, InsufficientFunds];
        let is_allowed = |calls: u64| {
            let units = price.units.saturating_mul(calls);
            let with_headroom = vault.findings(units.saturating_mul(HEADROOM), true);
            vault.findings(units, false).is_empty()
                && !with_headroom.iter().any(|it| running_low.contains(&it.error))
        };
        let most = wanted.min(self.room_ahead(vault)? / price.micro_usd.max(1));
        let counts: Vec<u64> = (1..=most).collect();
        Ok(counts.partition_point(|&calls| is_allowed(calls)) as u64)
    }

    /// In micro-dollars: the operator's limit less what the intent holds ahead, within today's ceiling.
    fn room_ahead(&self, vault: &FromVault) -> Result<u64> {
        let intent = vault.context.intent().address;
        let draws = self.ledger.open_draws()?;
        let ahead = draws.iter().filter(|draw| draw.ahead && draw.intent == intent);
        let held: u64 = ahead.map(|draw| draw.unspent_price().micro_usd).sum();
        let channels = self.ledger.open_channels()?.into_iter().filter(|it| it.intent == intent);
        let deposited: u64 = channels.map(|it| it.deposit.scaled(it.unpromised()).micro_usd).sum();
        let today = self.settings.per_day.0.saturating_sub(self.ledger.spent_today()?.0);
        Ok(self.settings.draw_ahead.0.min(today).saturating_sub(held + deposited))
    }
}
