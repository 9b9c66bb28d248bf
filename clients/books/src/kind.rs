//! The kinds of entry and of event.

use std::{fmt, str::FromStr};

use borsh::{BorshDeserialize, BorshSerialize};
use fuin_session::{Error, text::quoted};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

macro_rules! kinds {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// What an entry of history, or an event, is. It is written as its name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(BorshSerialize, BorshDeserialize, JsonSchema)]
        #[schemars(with = "String", inline, description = "")]
        pub enum Kind {
            $($(#[$doc])* $variant,)*
        }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

kinds! {
    Transfer = "transfer",
    /// A draw for an API payment.
    Payment = "payment",
    Swap = "swap",
    BasketDeposit = "basket-deposit",
    BasketRedemption = "basket-redemption",
    /// Shares, proceeds or a refund from a basket.
    BasketProceeds = "basket-proceeds",
    Deposit = "deposit",
    /// An agent gave back what it had drawn.
    Return = "return",
    Withdrawal = "withdrawal",
    /// Tokens left by no instruction of the vault's, as when their issuer takes them back.
    Outflow = "outflow",
    Proof = "proof",
    Create = "create",
    Freeze = "freeze",
    Unfreeze = "unfreeze",
    Freezer = "freezer",
    Asset = "asset",
    Program = "program",
    BasketListing = "basket-listing",
    Issue = "issue",
    Derive = "derive",
    Update = "update",
    Rotate = "rotate",
    Ban = "ban",
    Unban = "unban",
    Guardian = "guardian",
    Upgrade = "upgrade",
    Pause = "pause",
    Resume = "resume",
    Revoke = "revoke",
    Sweep = "sweep",
    Close = "close",
    Request = "request",
    Approve = "approve",
    Reject = "reject",
    Refusal = "refusal",
    RepeatedRefusals = "repeated-refusals",
    BudgetLow = "budget-low",
    Expiring = "expiring",
}

impl Kind {
    /// Whether an agent's budget paid for it.
    pub fn is_spend(self) -> bool {
        use Kind::*;
        matches!(self, Transfer | Payment | Swap | BasketDeposit | BasketRedemption)
    }

    /// Whether only a guardian can do it. The vault may have another guardian by now.
    pub(crate) fn needs_guardian(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Create
                | Withdrawal
                | Unfreeze
                | Freezer
                | Asset
                | Program
                | BasketListing
                | Issue
                | Unban
                | Guardian
                | Approve
                | Reject
        )
    }

    /// What a webhook hears of unless it is told otherwise.
    pub fn is_notable(self) -> bool {
        use Kind::*;
        self.is_spend() || matches!(self, Request | RepeatedRefusals | BudgetLow | Expiring)
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let wanted = text.trim().to_lowercase().replace('_', "-");
        Self::ALL.iter().copied().find(|kind| kind.name() == wanted).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|kind| kind.name()).collect();
            Error::invalid(format!("{} is no kind. They are: {}.", quoted(text), names.join(", ")))
        })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
