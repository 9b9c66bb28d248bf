//! Time, slots and blockhashes.

use std::time::{Duration, SystemTime};

use anchor_lang::prelude::Clock;
use fuin_sdk::chain::{Hash, RecentBlockhash};
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};

/// How long a blockhash is good for, in seconds of the sandbox's clock.
const BLOCKHASH_SECONDS: i64 = 90;
const EPOCH_SECONDS: i64 = 2 * 86_400;
/// The year 9000, which leaves date libraries room for an expiry after it.
const END_OF_TIME: i64 = 221_845_392_000;
/// How many slots the SlotHashes sysvar remembers.
const RECENT_SLOTS: u64 = 512;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Timeline {
    /// Random, and new after each reset.
    pub genesis: [u8; 32],
    pub started: i64,
    /// Seconds since the Unix epoch. Stored at every write, so that it never goes back.
    pub now: i64,
    /// Seconds ahead of wall time. `None` while the clock is frozen.
    pub lead: Option<i64>,
    /// Moves with writes, not with time.
    pub slot: u64,
}

impl Timeline {
    pub fn new(genesis: [u8; 32], frozen_at: Option<i64>) -> Self {
        let now = frozen_at.unwrap_or_else(wall_time);
        let lead = frozen_at.is_none().then_some(0);
        Self { genesis, started: now, now, lead, slot: RECENT_SLOTS }
    }

    pub fn caught_up(self) -> Self {
        let now = self.lead.map_or(self.now, |lead| self.now.max(wall_time() + lead));
        Self { now, ..self }
    }

    pub fn warp(&mut self, by: Duration) -> Result<()> {
        let now = self.now.checked_add_unsigned(by.as_secs()).filter(|&now| now < END_OF_TIME);
        self.now = now.ok_or(Error::TooLate)?;
        self.lead = self.lead.map(|_| self.now - wall_time());
        Ok(())
    }

    pub fn clock(&self) -> Clock {
        let epoch = (self.now - self.started) / EPOCH_SECONDS;
        Clock {
            slot: self.slot,
            epoch_start_timestamp: self.started + epoch * EPOCH_SECONDS,
            epoch: epoch as u64,
            leader_schedule_epoch: epoch as u64 + 1,
            unix_timestamp: self.now,
        }
    }

    /// The slots before this one, newest first.
    pub fn recent_slots(&self) -> impl Iterator<Item = u64> {
        (self.slot - RECENT_SLOTS..self.slot).rev()
    }

    /// Block heights here are seconds, so that a busy sandbox expires nothing early.
    pub fn recent_blockhash(&self) -> RecentBlockhash {
        let last_valid = self.now + BLOCKHASH_SECONDS;
        let blockhash = self.blockhash(last_valid.to_le_bytes(), self.slot.to_le_bytes());
        RecentBlockhash { blockhash, last_valid_height: last_valid as u64 }
    }

    /// Whether a transaction that carries `blockhash` can still land. Once false, it stays false.
    pub fn accepts(&self, blockhash: &Hash) -> bool {
        let (words, _) = blockhash.as_bytes().as_chunks();
        *blockhash == self.blockhash(words[0], words[1]) && self.now <= i64::from_le_bytes(words[0])
    }

    /// A blockhash carries its own deadline and a checksum that ties it to this chain, so handing
    /// one out writes nothing.
    fn blockhash(&self, last_valid: [u8; 8], slot: [u8; 8]) -> Hash {
        let checksum = Sha256::digest([&self.genesis[..], &last_valid, &slot].concat());
        let mut bytes: [u8; 32] = checksum.into();
        bytes[..8].copy_from_slice(&last_valid);
        bytes[8..16].copy_from_slice(&slot);
        Hash::new_from_array(bytes)
    }
}

fn wall_time() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() as i64)
}
