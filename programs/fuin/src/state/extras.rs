//! What only some intents need, and so only they pay rent for.

use anchor_lang::prelude::*;
use bytemuck::{Pod, Zeroable};
use fuin_common::same;

use super::{Intent, IntentAccount, NO_LIMIT, PERIOD_DAY, STATUS_OPEN, Window};
use crate::error::{Checked, FuinError};

/// The most assets that one intent holds at a time.
pub const MAX_POSITIONS: usize = 8;
/// The last slot is kept for the home asset, so that a sale into it always has room.
const HOME_SLOT: usize = MAX_POSITIONS - 1;
/// `Extras::home` before the first trade.
#[constant]
pub const NO_HOME: u8 = u8::MAX;

/// A second cap, a daily approval threshold, and the totals of trading. Amounts are in the tree's unit.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Extras {
    pub second_cap: u64,
    pub second_period_seconds: u32,
    /// The row of the asset that selling into is always allowed. The first trade fixes it: in a tree
    /// that counts in dollars, one with a fixed price if the intent may use any, and otherwise the
    /// one that was sold.
    pub home: u8,
    /// 1 while `loss` may be out of date: the intent holds a position in any other asset, or the
    /// guardian made its last sale.
    pub exposed: u8,
    pub padding: [u8; 2],
    pub second_window: Window,
    pub approve_above_daily: u64,
    /// What the subtree has spent without approval in a UTC day.
    pub unapproved: Window,
    pub max_loss: u64,
    /// What this intent's own trades were charged.
    pub invested: u64,
    /// Its own loss before its last trade, up to its limit, plus all the slippage that trade allowed.
    pub loss: u64,
    /// `loss`, and that of every descendant.
    pub subtree_loss: u64,
    /// The part of `max_loss` that children hold, or had lost when they ended.
    pub loss_handed_down: u64,
    /// What this intent adds to its parent's `loss_handed_down`.
    pub loss_taken: u64,
    pub spare: [u8; 24],
}

impl Extras {
    /// What an intent without extras behaves as.
    pub const NONE: Self = Self {
        second_cap: NO_LIMIT,
        second_period_seconds: PERIOD_DAY,
        home: NO_HOME,
        approve_above_daily: NO_LIMIT,
        exposed: 0,
        padding: [0; 2],
        second_window: Window::FRESH,
        unapproved: Window::FRESH,
        max_loss: 0,
        invested: 0,
        loss: 0,
        subtree_loss: 0,
        loss_handed_down: 0,
        loss_taken: 0,
        spare: [0; 24],
    };

    /// The part of the loss limit that can still be handed to children.
    pub fn loss_left(&self) -> u64 {
        self.max_loss.saturating_sub(self.loss_handed_down).saturating_sub(self.loss)
    }
}

/// Something that an intent bought. The tokens stay in the vault, with all its others.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Position {
    /// A listed mint, or a basket.
    pub asset: Pubkey,
    /// Base units of the mint.
    pub units: u64,
    /// Base units of the basket's shares. A slot holds one or the other, and with neither is free.
    pub shares: u64,
}

impl Position {
    pub const EMPTY: Self = Self { asset: Pubkey::new_from_array([0; 32]), units: 0, shares: 0 };

    fn is_free(&self) -> bool {
        self.units == 0 && self.shares == 0
    }
}

impl IntentAccount {
    #[inline(always)]
    pub fn extras(&self) -> Option<&Extras> {
        self.list(Intent::EXTRAS).first()
    }

    #[inline(always)]
    pub fn extras_mut(&mut self) -> Option<&mut Extras> {
        self.list_mut(Intent::EXTRAS).first_mut()
    }

    /// Those in tokens.
    pub fn positions(&self) -> impl Iterator<Item = &Position> {
        self.list(Intent::POSITIONS).iter().filter(|position| position.units > 0)
    }

    /// How much of a mint the intent holds.
    #[inline(never)]
    pub fn position(&self, asset: &Pubkey) -> u64 {
        self.positions().find(|it| same(&it.asset, asset)).map_or(0, |it| it.units)
    }

    /// The position in `asset`, which takes a free slot if it is new.
    #[inline(never)]
    pub fn position_mut(&mut self, asset: &Pubkey, is_home: bool) -> Checked<&mut Position> {
        let free = if is_home { Some(HOME_SLOT) } else { self.free_slot() };
        let slots = self.list_mut(Intent::POSITIONS);
        let held = slots.iter().position(|it| it.units > 0 && same(&it.asset, asset));
        let position = held.or(free).and_then(|slot| slots.get_mut(slot));
        let position = position.ok_or(FuinError::TooManyPositions)?;
        position.asset = *asset;
        Ok(position)
    }

    /// One for anything but the home asset.
    pub fn free_slot(&self) -> Option<usize> {
        self.list(Intent::POSITIONS).iter().take(HOME_SLOT).position(Position::is_free)
    }

    /// Its positions in baskets.
    pub fn share_positions(&self) -> impl Iterator<Item = &Position> {
        self.list(Intent::POSITIONS).iter().filter(|position| position.shares > 0)
    }

    /// How many of a basket's shares the intent holds.
    pub fn shares(&self, basket: &Pubkey) -> u64 {
        self.share_positions().find(|it| same(&it.asset, basket)).map_or(0, |it| it.shares)
    }

    /// Without a slot for them the shares are only the vault's, since a deposit must still close.
    pub fn add_shares(&mut self, basket: &Pubkey, shares: u64) {
        let free = self.free_slot();
        let slots = self.list_mut(Intent::POSITIONS);
        let held = slots.iter().position(|it| it.shares > 0 && same(&it.asset, basket));
        if let Some(slot) = held.or(free) {
            slots[slot].asset = *basket;
            slots[slot].shares = slots[slot].shares.saturating_add(shares);
        }
    }

    /// A redemption takes the intent's own shares first.
    pub fn remove_shares(&mut self, basket: &Pubkey, shares: u64) {
        for slot in self.list_mut(Intent::POSITIONS) {
            if same(&slot.asset, basket) {
                slot.shares = slot.shares.saturating_sub(shares);
            }
        }
    }

    /// Brings what `parent` counts of this intent's loss limit up to date: all of it while the
    /// intent is open, and afterwards what its subtree lost or could still lose. No price is read
    /// here, so an intent that ends with a position open gives nothing back.
    #[inline(never)]
    pub fn account_loss_to(&mut self, parent: &mut Self) {
        let open = self.status == STATUS_OPEN;
        if let (Some(child), Some(parent)) = (self.extras_mut(), parent.extras_mut()) {
            let taken = match open || child.exposed != 0 {
                true => child.max_loss,
                false => child.loss.saturating_add(child.loss_handed_down),
            };
            let taken = taken.max(child.subtree_loss);
            parent.loss_handed_down =
                parent.loss_handed_down.saturating_sub(child.loss_taken).saturating_add(taken);
            child.loss_taken = taken;
        }
    }
}
