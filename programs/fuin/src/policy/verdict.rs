use core::ops::{BitOr, BitOrAssign};

use crate::error::{Checked, FuinError};

/// Declares the rules and, from the same list, the error that each is reported as.
macro_rules! rules {
    ($($name:ident,)*) => {
        /// What an action or a grant can break, the most basic first. A rule's number is its bit in
        /// a [`Verdict`] and is stored nowhere, so a new one can go wherever it ranks.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Rule {
            $($name,)*
        }

        const ERRORS: &[FuinError] = &[$(FuinError::$name,)*];
        const _: () = assert!(ERRORS.len() <= u64::BITS as usize);
    };
}

rules! {
    AccountOutdated,
    UnknownVersion,
    VaultFrozen,
    BrokenAncestorChain,
    IntentRevoked,
    IntentExpired,
    DelegateInactive,
    DepthLimitExceeded,
    ReadOnlyViolation,
    PermissionDenied,
    ActionExceedsScope,
    ProgramNotAllowed,
    BasketNotListed,
    AddressNotWhitelisted,
    SellerNotAllowed,
    OutsideAllowedTime,
    PriceOutOfBounds,
    SlippageTooHigh,
    LossLimitReached,
    MaxUsesExceeded,
    PerTxLimitExceeded,
    IntentBudgetExceeded,
    DailyLimitExceeded,
    AssetDailyCapExceeded,
    RequiresGuardianCosign,
    InvalidPrice,
    StalePrice,
    UncertainPrice,
    PriceSourceMissing,
    ChildBudgetTooLarge,
    ChildExpiresAfterParent,
    ChildCapTooWide,
    PermissionsNotSubset,
    ChildLossTooLarge,
    PredicateNotSubset,
}

impl Rule {
    /// Where the rule that is reported as `error` ranks: 0 is the most basic.
    pub fn rank_of(error: FuinError) -> Option<usize> {
        ERRORS.iter().position(|&rule| rule == error)
    }
}

/// The set of rules that something breaks. The program reports the first; a client can list all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Verdict(u64);

impl Verdict {
    pub const ALLOWED: Self = Self(0);

    /// Adds `rule` unless it `holds`.
    #[inline(always)]
    pub fn require(&mut self, holds: bool, rule: Rule) {
        if !holds {
            // Keeps the compiler from trading this branch for longer, branch-free code.
            core::hint::cold_path();
            *self |= rule.into();
        }
    }

    #[inline(always)]
    pub fn is_allowed(self) -> bool {
        self == Self::ALLOWED
    }

    /// The broken rules, the most basic first.
    pub fn broken(self) -> impl Iterator<Item = FuinError> {
        let bits = (0..).zip(ERRORS);
        bits.filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, &error)| error)
    }

    #[inline(always)]
    pub fn into_result(self) -> Checked {
        if self.is_allowed() { Ok(()) } else { self.first() }
    }

    #[cold]
    #[inline(never)]
    fn first(self) -> Checked {
        self.broken().next().map_or(Ok(()), Err)
    }
}

impl From<Rule> for Verdict {
    #[inline(always)]
    fn from(rule: Rule) -> Self {
        Self(1 << rule as u32)
    }
}

impl BitOr for Verdict {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Verdict {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}
