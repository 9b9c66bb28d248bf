//! What the chain says of a channel.

use fuin_sdk::chain::{
    Chain, ChainError, Executed, Hash, Page, RecentBlockhash, Record, TransactionStatus,
};
use fuin_sdk::program::gate::token_tag::TRANSFER_CHECKED;
use fuin_sdk::{Pubkey, Signature, Snapshot};
use serde::{Deserialize, Serialize};

use super::{Channel, DISTRIBUTE, PROGRAM};

const ACCOUNT_BYTES: usize = 256;
const STATUS_AT: usize = 3;
const SETTLED_AT: usize = 20;
const CLOSING_SINCE_AT: usize = 36;
const REFUNDED_AT: usize = 44;
/// A paid-out channel keeps its address this long after its open slot.
const RECLAIM_SLOTS: u64 = 1_500;
/// The token program's instruction that holds several others.
const BATCH: u8 = 255;

/// What is needed to learn that an opening transaction can no longer land.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opening {
    /// The payer's own signature.
    pub(super) signature: Signature,
    pub(super) blockhash: Hash,
    pub(super) last_valid_height: u64,
}

/// `settled` is what the seller has taken, in base units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// The seller has not sent the opening transaction, and still may. Or the node cannot tell yet.
    Unopened,
    Open,
    Closing {
        grace_is_over: bool,
    },
    Sealed {
        settled: u64,
        refunded: bool,
    },
    /// Everyone has been paid, and only its rent is left.
    Distributed {
        settled: u64,
        reclaimable: bool,
    },
    /// It never opened and never can, or has been paid out and removed.
    Gone {
        settled: u64,
    },
}

impl Channel {
    pub fn state(&self, chain: &dyn Chain, opening: &Opening) -> fuin_sdk::Result<State> {
        if let Some(state) = self.stored_state(chain)? {
            return Ok(state);
        }
        let Opening { signature, blockhash, last_valid_height } = *opening;
        // Expiry comes first: asked last, it could miss an opening that landed in between.
        let status = chain.status(&signature, &RecentBlockhash { blockhash, last_valid_height })?;
        let history = self.history(chain)?;
        let is_open = |it: &Executed| it.program == PROGRAM && *it.data == self.open().data;
        let is_payout = |it: &Executed| it.program == PROGRAM && it.data.starts_with(&[DISTRIBUTE]);
        let ran = || history.iter().flat_map(|record| &record.instructions);
        Ok(match self.stored_state(chain)? {
            Some(state) => state,
            None if ran().any(is_open) && ran().any(is_payout) => {
                let refunded: u64 = ran().map(|it| self.refund_in(it)).sum();
                State::Gone { settled: self.deposit.saturating_sub(refunded) }
            }
            // The node's history is behind its accounts, or the reverse.
            None if ran().any(is_open) => State::Unopened,
            None if matches!(status, TransactionStatus::Unknown) => State::Unopened,
            None if matches!(status, TransactionStatus::Landed { .. }) => State::Unopened,
            None => State::Gone { settled: 0 },
        })
    }

    /// `None` if there is no account.
    pub fn stored_state(&self, chain: &dyn Chain) -> fuin_sdk::Result<Option<State>> {
        let address = self.address();
        let snapshot = Snapshot::read(chain, [address])?;
        let account = snapshot.get(&address);
        let Some(account) =
            account.filter(|it| it.owner == PROGRAM && it.data.len() >= ACCOUNT_BYTES)
        else {
            return Ok(None);
        };
        let word = |at: usize| u64::from_le_bytes(std::array::from_fn(|i| account.data[at + i]));
        let settled = word(SETTLED_AT).min(self.deposit);
        let grace_ends = word(CLOSING_SINCE_AT) as i64 + i64::from(self.grace_secs);
        let reclaimable = snapshot.clock.slot > self.open_slot + RECLAIM_SLOTS;
        Ok(Some(match account.data[STATUS_AT] {
            0 => State::Open,
            1 => State::Sealed { settled, refunded: word(REFUNDED_AT) != 0 },
            2 => State::Closing { grace_is_over: snapshot.now() >= grace_ends },
            _ => State::Distributed { settled, reclaimable },
        }))
    }

    pub(super) fn history(&self, chain: &dyn Chain) -> Result<Vec<Record>, ChainError> {
        let (mut records, mut page) = (Vec::new(), Page::newest(25));
        loop {
            let found = chain.transactions(&self.address(), &page)?;
            let is_last = found.len() < page.limit;
            page.before = found.last().map(|record| record.signature);
            records.extend(found);
            if is_last {
                return Ok(records);
            }
        }
    }

    /// What an instruction moved from the escrow to the payer.
    fn refund_in(&self, ran: &Executed) -> u64 {
        if ran.program != self.token_program {
            return 0;
        }
        let wanted = (self.account_of(&self.address()), self.account_of(&self.payer));
        let refund = |(accounts, data): (&[Pubkey], &[u8])| match (accounts, data) {
            (&[from, _, to, ..], [TRANSFER_CHECKED, rest @ ..]) if (from, to) == wanted => {
                rest.first_chunk().map(|units| u64::from_le_bytes(*units))
            }
            _ => None,
        };
        unbatched(ran).into_iter().filter_map(refund).sum()
    }
}

/// Each part of a batch starts with its number of accounts and the length of its data.
fn unbatched(ran: &Executed) -> Vec<(&[Pubkey], &[u8])> {
    let Some((&BATCH, mut data)) = ran.data.split_first() else {
        return vec![(&ran.accounts, &ran.data)];
    };
    let mut accounts = &ran.accounts[..];
    let next = || {
        let (&[count, length], rest) = data.split_first_chunk()?;
        let (own_accounts, own_data);
        (own_accounts, accounts) = accounts.split_at_checked(count.into())?;
        (own_data, data) = rest.split_at_checked(length.into())?;
        Some((own_accounts, own_data))
    };
    std::iter::from_fn(next).collect()
}
