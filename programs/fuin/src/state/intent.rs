use anchor_lang::prelude::*;
use fuin_common::same;

use super::packed::packed_account;
use super::*;
use crate::error::{Checked, FuinError, ensure};

#[constant]
pub const INTENT_SEED: &[u8] = b"intent";
pub const MAX_NAME_LEN: usize = 32;

/// `Intent::unit` for micro-dollars. Any other value is a row of the asset table.
#[constant]
pub const UNIT_USD: u8 = u8::MAX;

#[constant]
pub const STATUS_OPEN: u8 = 0;
/// Final. The unspent budget has gone back to the parent.
#[constant]
pub const STATUS_REVOKED: u8 = 1;
/// Expired, and the unspent budget has gone back to the parent.
#[constant]
pub const STATUS_SWEPT: u8 = 2;

/// Ranks say who set a pause: the guardian is 0, the root's agent 1, and so on down.
#[constant]
pub const RANK_GUARDIAN: u8 = 0;
#[constant]
pub const NOT_PAUSED: u8 = u8::MAX;

packed_account! {
    /// A grant to one agent key. Seeds: `["intent", guardian, agent, nonce]`, with the guardian and
    /// the agent as they were at first.
    pub struct Intent: b"\xf7\xa2\x23\xa5\xfe\x6f\x81\x6d" {
        pub version: u8,
        /// A `STATUS_*` value.
        pub status: u8,
        /// The highest rank that paused this intent, or `NOT_PAUSED`.
        pub paused_by: u8,
        /// The number of ancestors.
        pub depth: u8,
        /// What amounts are counted in: `UNIT_USD`, or the base units of the one asset that may be
        /// spent. The same in the whole tree.
        pub unit: u8,
        pub padding: [u8; 3],
        pub vault: Pubkey,
        pub agent: Pubkey,
        /// All zeros for a root.
        pub parent: Pubkey,
        /// Tells this intent from any other that ever stands at its address.
        pub serial: u64,
        pub parent_serial: u64,
        /// Spent by this intent and all its descendants.
        pub spent: u64,
        /// `spent`, plus what children still hold and have not spent.
        pub committed: u64,
        /// Actions by this intent and all its descendants.
        pub uses: u64,
        /// Spending under the first cap.
        pub window: Window,
        /// The first cap's period.
        pub period_seconds: u32,
        /// Counts changes of terms and of key. An update names the revision that it changes.
        pub revision: u32,
        pub created_at: i64,
        /// Paid the rent, and gets it back.
        pub payer: Pubkey,
        /// A label chosen by whoever made the intent: UTF-8, padded with zeros.
        pub name: [u8; MAX_NAME_LEN],
        pub limits: Limits,
        pub spare: [u8; 16],
    }
    lists {
        /// One, or none.
        EXTRAS = 0, spare_0, extras: Extras,
        /// `MAX_POSITIONS` slots, once the intent has been allowed to trade.
        POSITIONS = 1, spare_1, positions: Position,
        EXCHANGES = 2, spare_2, exchanges: Pubkey,
        SELLERS = 3, spare_3, sellers: StoredSeller,
        /// In the order of their first eight bytes, read as a little-endian number.
        RECIPIENTS = 4, spare_4, recipients: Pubkey,
    }
}

/// An intent with its lists.
pub type IntentAccount = Packed<Intent>;

/// Names one intent for all time, where an address alone could be closed and used again.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub address: &'a Pubkey,
    pub vault: &'a Pubkey,
    pub serial: u64,
}

impl Intent {
    /// A root that allows nothing yet. Its maker fills in the parties, the terms, and a child's place
    /// in its tree.
    #[inline(never)]
    pub fn blank(name: &str, unit: u8, now: i64) -> Checked<Owned<Self>> {
        ensure(name.len() <= MAX_NAME_LEN, FuinError::InvalidTerms)?;
        let mut intent = Self {
            version: ACCOUNT_VERSION,
            paused_by: NOT_PAUSED,
            unit,
            period_seconds: PERIOD_DAY,
            created_at: now,
            ..bytemuck::Zeroable::zeroed()
        };
        intent.name[..name.len()].copy_from_slice(name.as_bytes());
        Ok(Owned::new(&intent, &[&[][..]; 5]))
    }

    #[inline(always)]
    pub fn is_root(&self) -> bool {
        self.depth == 0
    }

    /// The rank of this intent's own agent.
    pub fn rank(&self) -> u8 {
        self.depth + 1
    }

    #[inline(always)]
    pub fn is_expired(&self, now: i64) -> bool {
        now >= self.limits.expires_at || self.status == STATUS_SWEPT
    }

    /// Revoked or expired. Neither can be undone.
    pub fn is_dead(&self, now: i64) -> bool {
        self.status == STATUS_REVOKED || self.is_expired(now)
    }

    /// What the intent's own agent may still spend or hand down.
    #[inline(always)]
    pub fn remaining(&self) -> u64 {
        self.limits.budget.saturating_sub(self.committed)
    }

    /// What the whole subtree may still spend. After tightening it can be less than children hold.
    #[inline(always)]
    pub fn unspent(&self) -> u64 {
        self.limits.budget.saturating_sub(self.spent)
    }

    /// What the intent adds to its parent's `committed`. Tightening cannot take back what is spent.
    pub fn taken(&self) -> u64 {
        self.limits.budget.max(self.spent)
    }

    pub fn next_revision(&mut self) {
        self.revision = self.revision.wrapping_add(1);
    }

    /// The first cap's window.
    #[inline(always)]
    pub fn window_at(&self, now: i64) -> Window {
        self.window.at(now, self.period_seconds)
    }

    #[inline(always)]
    pub fn parent_link(&self) -> Link<'_> {
        Link { address: &self.parent, vault: &self.vault, serial: self.parent_serial }
    }

    /// Whether this intent, read from `address`, is the one that `link` names.
    #[inline(always)]
    pub fn answers_to(&self, address: &Pubkey, link: Link) -> bool {
        self.serial == link.serial && same(address, link.address) && same(&self.vault, link.vault)
    }

    /// Ends the intent for good. What its subtree did not spend goes back to `parent`.
    pub fn end(&mut self, status: u8, parent: Option<&mut Self>) -> Checked {
        ensure(self.status != STATUS_REVOKED, FuinError::IntentRevoked)?;
        ensure(self.status != STATUS_SWEPT, FuinError::IntentExpired)?;
        self.status = status;
        if let Some(parent) = parent {
            parent.committed -= self.unspent();
        }
        Ok(())
    }
}

impl IntentAccount {
    pub fn exchanges(&self) -> &[Pubkey] {
        self.list(Intent::EXCHANGES)
    }

    pub fn sellers(&self) -> &[StoredSeller] {
        self.list(Intent::SELLERS)
    }

    /// Its own list. Under `FLAG_PARENT_RECIPIENTS` the list is an ancestor's.
    pub fn recipients(&self) -> &[Pubkey] {
        self.list(Intent::RECIPIENTS)
    }

    /// Whether its own list, if it has one, holds all of `recipients`.
    #[inline(never)]
    pub fn may_pay_all(&self, recipients: &[Pubkey]) -> bool {
        let list = self.recipients();
        !self.limits.has(FLAG_RECIPIENT) || recipients.iter().all(|key| sorted::contains(list, key))
    }
}
