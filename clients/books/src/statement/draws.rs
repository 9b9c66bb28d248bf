//! How much of each draw reached its seller. The rest was returned, or is still with the agent.

use std::collections::HashMap;

use fuin_payments::DrawSummary;
use fuin_sdk::Pubkey;
use fuin_session::Result;

use crate::index::{Entry, Index, Leg, Posting};

pub struct Draws {
    /// This machine's, by their transactions' ids.
    local: HashMap<i64, DrawSummary>,
    /// By intent and mint.
    made: HashMap<(Pubkey, Pubkey), Made>,
}

#[derive(Default)]
struct Made {
    /// What this machine gave back, and so needs no matching to a draw.
    returned_locally: u64,
    /// Oldest first.
    draws: Vec<Draw>,
    /// The places of other machines' draws that no return has used up.
    open: Vec<usize>,
}

pub struct Draw {
    pub entry: Entry,
    pub seller: Option<Pubkey>,
    paid: u64,
    unpaid: u64,
    /// How many API calls it paid for, if it is this machine's.
    calls: Option<u64>,
}

impl Draws {
    pub fn new(index: &Index) -> Result<Self> {
        let mut local = HashMap::new();
        for draw in fuin_payments::draws(&index.session)? {
            let position = draw.signature.parse().ok().map(|it| index.position(&it)).transpose()?;
            local.extend(position.flatten().map(|position| (position.id, draw)));
        }
        Ok(Self { local, made: HashMap::new() })
    }

    pub fn add(&mut self, entry: &Entry) {
        let Some((intent, leg)) = entry.posting.intent.zip(entry.posting.sent) else { return };
        let (made, local) =
            (self.made.entry((intent, leg.mint)).or_default(), self.local.get(&entry.position.id));
        let (paid, unpaid) = local.map_or((leg.units, 0), |it| (it.paid, it.unpaid));
        made.returned_locally += leg.units.saturating_sub(paid).saturating_sub(unpaid);
        made.open.extend(local.is_none().then_some(made.draws.len()));
        let seller = entry.posting.counterparty.or_else(|| local?.seller.as_ref()?.parse().ok());
        let calls = local.map(|it| it.calls);
        made.draws.push(Draw { entry: entry.clone(), seller, paid, unpaid, calls });
    }

    /// A return does not name its draw, so another machine's is taken from the intent's latest ones.
    pub fn give_back(&mut self, posting: &Posting) {
        let Some((intent, leg)) = posting.intent.zip(posting.received) else { return };
        let made = self.made.entry((intent, leg.mint)).or_default();
        let known = leg.units.min(made.returned_locally);
        made.returned_locally -= known;
        let mut left = leg.units - known;
        while let Some(&place) = made.open.last().filter(|_| left > 0) {
            let draw = &mut made.draws[place];
            let part = left.min(draw.paid);
            (draw.paid, left) = (draw.paid - part, left - part);
            made.open.pop_if(|_| draw.paid == 0);
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Draw> {
        self.made.values().flat_map(|made| &made.draws)
    }
}

impl Draw {
    /// The draw, cut down to what its seller got. `None` if that is nothing.
    pub fn paid(&self) -> Option<Posting> {
        self.entry.posting.cut_to(self.paid)
    }

    /// The chain does not show calls, so another machine's draw counts as one.
    pub fn calls(&self) -> u64 {
        self.calls.unwrap_or(u64::from(self.paid > 0))
    }

    pub fn unpaid(&self) -> Option<Leg> {
        self.entry
            .posting
            .sent
            .filter(|_| self.unpaid > 0)
            .map(|leg| Leg { units: self.unpaid, ..leg })
    }
}
