//! What a caller asked for, and how the journal knows it again.

use fuin_sdk::{
    Pubkey,
    dtf::{Mode, ZapView},
};
use fuin_session::{Call, text::given};
use serde::{Deserialize, Serialize};

/// In base units.
#[derive(Clone, Copy, Serialize)]
pub(super) enum Order {
    Deposit {
        usdc: u64,
    },
    /// `None` is all that the owner has.
    Redeem {
        shares: Option<u64>,
        in_kind: bool,
    },
}

impl Order {
    pub fn mode(self) -> Mode {
        if matches!(self, Self::Deposit { .. }) { Mode::Deposit } else { Mode::Redeem }
    }

    pub fn amount(self) -> Option<u64> {
        match self {
            Self::Deposit { usdc } => Some(usdc),
            Self::Redeem { shares, .. } => shares,
        }
    }
}

/// All that makes two calls the same. Slippage and the other options are not part of it.
pub(super) struct Request<'a> {
    basket: Pubkey,
    user: Pubkey,
    intent: Option<&'a str>,
    order: Order,
}

impl<'a> Request<'a> {
    pub fn new(basket: Pubkey, user: Pubkey, intent: Option<&'a str>, order: Order) -> Self {
        Self { basket, user, intent: given(intent), order }
    }

    /// Each request that could have opened `zap`.
    pub fn behind(zap: &ZapView, intent: Option<&'a str>) -> impl Iterator<Item = Self> {
        let zap = &zap.state;
        let in_kind = zap.quoted_out() == Some(0);
        let orders = match zap.mode {
            Mode::Deposit => vec![Order::Deposit { usdc: zap.amount }],
            Mode::Redeem => {
                [Some(zap.amount), None].map(|shares| Order::Redeem { shares, in_kind }).into()
            }
        };
        orders.into_iter().map(move |order| Self::new(zap.basket, zap.owner, intent, order))
    }

    /// Journals hold its hash, so its form cannot change.
    pub fn call(&self) -> Call {
        let Self { basket, user, intent, order } = self;
        Call::new("zap", &("", basket, user, intent, order))
            .about(&("zap", basket, user))
            .direction(&(order.mode() == Mode::Deposit))
    }
}

/// What the journal keeps of a zap.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Opening {
    pub amount: u64,
    /// Zero for a zap of version 1, as on chain.
    #[serde(default)]
    pub nonce: u64,
    /// To an intent's budget, in its tree's unit.
    #[serde(default)]
    pub charged: Option<u64>,
}

impl Opening {
    pub fn made(&self, zap: &ZapView) -> bool {
        (self.amount, self.nonce) == (zap.state.amount, zap.state.nonce)
    }
}
