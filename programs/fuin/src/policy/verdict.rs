use core::ops::{BitOr, BitOrAssign};

use crate::error::{Checked, FuinError};

/// The set of rules that something breaks. The program reports the first; a client can list all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Verdict(u64);

impl Verdict {
    pub const ALLOWED: Self = Self(0);

    /// Adds `rule` unless it `holds`. Only the first 64 errors can be rules.
    #[inline(always)]
    pub fn require(&mut self, holds: bool, rule: FuinError) {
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
        FuinError::ALL.iter().take(64).copied().filter(move |&rule| self.0 >> rule as u32 & 1 == 1)
    }

    #[inline(always)]
    pub fn into_result(self) -> Checked {
        if self.is_allowed() { Ok(()) } else { self.first() }
    }

    #[cold]
    fn first(self) -> Checked {
        self.broken().next().map_or(Ok(()), Err)
    }
}

impl From<FuinError> for Verdict {
    #[inline(always)]
    fn from(rule: FuinError) -> Self {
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
