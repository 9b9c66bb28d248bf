//! Realised trading profit, at average cost.

use std::collections::HashMap;

use fuin_sdk::Pubkey;

use crate::{Kind, index::Posting};

/// What each intent has bought and not sold, by mint: the base units, and their cost in micro-dollars.
#[derive(Default)]
pub struct Lots(HashMap<(Pubkey, Pubkey), (u128, u128)>);

impl Lots {
    /// The profit on the part of a trade's input that its intent had bought. The vault's other holdings
    /// have no known cost. A trade with no dollar value carries its cost over, and realises nothing.
    ///
    /// A basket's posting must be [settled](crate::index::Escrows::settled).
    pub fn add(&mut self, posting: &Posting) -> i128 {
        let worth = match posting.kind {
            Kind::Swap | Kind::BasketDeposit => posting.usd,
            // Its stated worth is a ceiling, from before the exit fee. Its proceeds are USDC.
            Kind::BasketRedemption => posting.received.map(|usdc| usdc.units),
            _ => return 0,
        };
        let Some((intent, sent)) = posting.intent.zip(posting.sent) else { return 0 };
        let (held, cost) = self.0.entry((intent, sent.mint)).or_default();
        let sold = u128::from(sent.units).min(*held);
        let basis = cost.saturating_mul(sold) / (*held).max(1);
        (*held, *cost) = (*held - sold, *cost - basis);

        // An escrow that never closed gave back tokens at no known price.
        let Some(received) = posting.received else { return 0 };
        let worth = worth.map(u128::from);
        if worth.is_some() || sold == sent.units.into() {
            let (held, cost) = self.0.entry((intent, received.mint)).or_default();
            *held += u128::from(received.units);
            *cost += worth.unwrap_or(basis);
        }
        let proceeds = worth.map_or(basis, |worth| worth * sold / u128::from(sent.units).max(1));
        proceeds.cast_signed() - basis.cast_signed()
    }
}
