//! What an intent may do, and the names for it.

use std::fmt;

use fuin::state::{CAN_LP, CAN_PAY, CAN_SWAP, CAN_TRADE, CAN_TRANSFER};

use crate::text::printable;
use crate::{Error, Result};

bitflags::bitflags! {
    /// Displays as `transfer, swap`, or `none`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Permissions: u8 {
        const TRANSFER = CAN_TRANSFER;
        const SWAP = CAN_SWAP;
        /// Swaps in which what the intent bought is not charged again. It needs a loss limit.
        const TRADE = CAN_TRADE;
        /// Entering and leaving baskets.
        const LP = CAN_LP;
        /// Drawing money for x402 payments.
        const PAY = CAN_PAY;
    }
}

const NAMED: [(Permissions, &str); 5] = [
    (Permissions::TRANSFER, "transfer"),
    (Permissions::SWAP, "swap"),
    (Permissions::TRADE, "trade"),
    (Permissions::LP, "lp"),
    (Permissions::PAY, "pay"),
];

impl Permissions {
    pub fn names(self) -> Vec<&'static str> {
        NAMED.into_iter().filter(|(flag, _)| self.contains(*flag)).map(|(_, name)| name).collect()
    }

    /// Reads names such as `transfer` or `CAN_SWAP`, in any letter case.
    pub fn parse(names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        names.into_iter().try_fold(Self::empty(), |flags, name| {
            let name = name.as_ref().trim().to_ascii_lowercase();
            let known = NAMED
                .into_iter()
                .chain([(Self::empty(), "none")])
                .find(|(_, known)| *known == name.trim_start_matches("can_"));
            let unknown = || {
                Error::Invalid(format!(
                    "\"{}\" is not a permission. Choose from {}.",
                    printable(&name, 32),
                    Self::all()
                ))
            };
            Ok(flags | known.ok_or_else(unknown)?.0)
        })
    }
}

/// From the program's `CAN_*` bits. One that is unknown is kept, for the program to refuse.
impl From<u8> for Permissions {
    fn from(bits: u8) -> Self {
        Self::from_bits_retain(bits)
    }
}

impl fmt::Display for Permissions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&if self.is_empty() { "none".into() } else { self.names().join(", ") })
    }
}
