//! What a spend was worth in dollars when it happened. Today's price never stands in for that.

use fuin_sdk::{Rounding, Signature, Usd, program::state::UNIT_USD};
use fuin_session::{Result, notes::Notes};

use super::{Index, Leg, Position, Posting};
use crate::Kind;

/// A transaction that is indexed this soon is valued at the price of the moment.
const FRESH_SECONDS: i64 = 30;

pub struct Valuer<'a> {
    index: &'a Index,
    notes: Option<Notes>,
}

impl<'a> Valuer<'a> {
    pub fn new(index: &'a Index) -> Result<Self> {
        Ok(Self { index, notes: Notes::existing(&index.session)? })
    }

    /// What a tree that counts in dollars was charged, or else the worth at the price that this
    /// machine saw at the time.
    pub fn worth(
        &mut self,
        posting: &Posting,
        signature: &Signature,
        slot: i64,
    ) -> Result<Option<u64>> {
        let Some(intent) = posting.intent.filter(|_| posting.kind.is_spend()) else {
            return Ok(None);
        };
        // Its instruction states the shares' worth in USDC, whatever part of that was charged.
        if posting.kind == Kind::BasketRedemption {
            return Ok(posting.usd);
        }
        let in_dollars = self.index.intents.unit(&intent, slot) == Some(UNIT_USD);
        let charged = posting.charged.filter(|&charged| in_dollars && charged > 0);
        match posting.sent {
            Some(sent) if charged.is_none() => self.at_noted_price(sent, posting.time, signature),
            // A trade is charged only for what it took beyond the intent's own position.
            Some(sent) if posting.kind == Kind::Swap => {
                let noted = self.noted(&sent, signature)?;
                Ok(charged.max(noted.and_then(|price| value(sent, price, Rounding::Up))))
            }
            _ => Ok(charged),
        }
    }

    fn noted(&self, leg: &Leg, signature: &Signature) -> Result<Option<Usd>> {
        let noted = self.notes.as_ref().map(|notes| notes.price(signature, &leg.mint));
        Ok(noted.transpose()?.flatten())
    }

    fn at_noted_price(
        &mut self,
        leg: Leg,
        time: i64,
        signature: &Signature,
    ) -> Result<Option<u64>> {
        let Index { session, vault, .. } = self.index;
        let mut price = self.noted(&leg, signature)?;
        if price.is_none()
            && vault.asset(&leg.mint).is_some_and(|asset| asset.fixed_price == 0)
            && vault.now() - time <= FRESH_SECONDS
            && let Some(now) = vault.price(leg.tokens().token)
        {
            let notes = self.notes.take().map_or_else(|| Notes::open(session), Ok)?;
            self.notes.insert(notes).note_price(signature, &leg.mint, now)?;
            price = Some(now);
        }
        Ok(price.and_then(|price| value(leg, price, Rounding::Up)))
    }
}

impl Index {
    /// The worth that was posted, or the face value of a token that had a fixed price at the time.
    pub(super) fn worth(&self, posting: &Posting, position: Position) -> Option<u64> {
        posting.intent.filter(|_| posting.kind.is_spend())?;
        let at_face_value = || {
            [posting.sent, posting.received].into_iter().flatten().find_map(|leg| {
                value(leg, self.fixed_prices.at(&self.vault, &leg.mint, position)?, Rounding::Down)
            })
        };
        match posting.kind {
            // A trade is charged only for what it took beyond the intent's own positions.
            Kind::Swap => at_face_value().or(posting.usd),
            _ => posting.usd.or_else(at_face_value),
        }
    }
}

fn value(leg: Leg, Usd(price): Usd, rounding: Rounding) -> Option<u64> {
    let whole = 10u128.checked_pow(leg.decimals.into())?;
    let exact = u128::from(leg.units) * u128::from(price);
    let micros = match rounding {
        Rounding::Up => exact.div_ceil(whole),
        Rounding::Down => exact / whole,
    };
    micros.try_into().ok()
}
