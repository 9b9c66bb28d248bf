use anchor_lang::prelude::*;
use fuin_common::same;

use super::{ACCOUNT_VERSION, Limits, Terms, Vault, Window};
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

/// A grant to one agent key. Seeds: `["intent", guardian, agent, nonce]`.
#[account(zero_copy)]
#[derive(Debug, PartialEq, Eq)]
pub struct Intent {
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
    pub window: Window,
    /// The length of a period. The same in the whole tree.
    pub period_seconds: u32,
    pub more_padding: [u8; 4],
    pub created_at: i64,
    /// Paid the rent, and gets it back.
    pub payer: Pubkey,
    /// A label chosen by whoever made the intent: UTF-8, padded with zeros.
    pub name: [u8; MAX_NAME_LEN],
    pub limits: Limits,
}

pub struct Parties {
    pub vault: Pubkey,
    pub agent: Pubkey,
    pub payer: Pubkey,
}

/// Names one intent for all time, where an address alone could be closed and used again.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub address: &'a Pubkey,
    pub vault: &'a Pubkey,
    pub serial: u64,
}

impl Intent {
    pub const LEN: usize = 8 + size_of::<Self>();

    /// Fills in a new, zeroed account as a root. A child's place in its tree is set afterwards.
    pub fn open(
        &mut self,
        vault: &mut Vault,
        parties: Parties,
        name: &str,
        terms: &Terms,
        now: i64,
    ) -> Checked {
        ensure(name.len() <= MAX_NAME_LEN, FuinError::InvalidTerms)?;
        ensure(terms.expires_at > now, FuinError::IntentExpired)?;
        self.version = ACCOUNT_VERSION;
        self.paused_by = NOT_PAUSED;
        Parties { vault: self.vault, agent: self.agent, payer: self.payer } = parties;
        self.serial = vault.next_serial();
        self.created_at = now;
        self.name[..name.len()].copy_from_slice(name.as_bytes());
        self.limits = Limits::new(terms, vault)?;
        Ok(())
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
