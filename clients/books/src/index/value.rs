//! What a spend was worth in dollars when it happened. Today's price never stands in for that.

use fuin_sdk::{Signature, Usd, program::state::UNIT_USD};
use fuin_session::{Result, notes::Notes};

use super::{Index, Leg, Posting};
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

    /// `None` for a tree that counts in a token, if this machine saw no price at the time.
    pub fn worth(
        &mut self,
        posting: &Posting,
        signature: &Signature,
        slot: i64,
    ) -> Result<Option<u64>> {
        let Some(intent) = posting.intent.filter(|_| posting.kind.is_spend()) else {
            return Ok(None);
        };
        let legs = [posting.sent, posting.received].into_iter().flatten();
        let at_face_value = legs.clone().find_map(|leg| self.at_fixed_price(leg));
        let in_dollars = self.index.intents.unit(&intent, slot) == Some(UNIT_USD);
        let charged = posting.charged.filter(|&charged| in_dollars && charged > 0);
        // A trade is charged only for what it took beyond the intent's own positions.
        let known = match posting.kind {
            Kind::Swap => at_face_value.or(charged),
            _ => charged.or(at_face_value),
        };
        match posting.sent {
            Some(sent) if known.is_none() => self.at_noted_price(sent, posting.time, signature),
            _ => Ok(known),
        }
    }

    fn at_fixed_price(&self, leg: Leg) -> Option<u64> {
        let vault = &self.index.vault;
        vault.asset(&leg.mint).filter(|asset| asset.fixed_price > 0)?;
        vault.worth(leg.tokens()).map(|usd| usd.0)
    }

    fn at_noted_price(
        &mut self,
        leg: Leg,
        time: i64,
        signature: &Signature,
    ) -> Result<Option<u64>> {
        let Index { session, vault, .. } = self.index;
        let noted = self.notes.as_ref().map(|notes| notes.price(signature, &leg.mint));
        let mut price = noted.transpose()?.flatten();
        if price.is_none()
            && vault.now() - time <= FRESH_SECONDS
            && let Some(now) = vault.price(leg.tokens().token)
        {
            let notes = self.notes.take().map_or_else(|| Notes::open(session), Ok)?;
            self.notes.insert(notes).note_price(signature, &leg.mint, now)?;
            price = Some(now);
        }
        Ok(price.and_then(|Usd(price)| {
            let whole = 10u128.checked_pow(leg.decimals.into())?;
            (u128::from(leg.units) * u128::from(price)).div_ceil(whole).try_into().ok()
        }))
    }
}
