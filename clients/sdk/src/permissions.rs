//! Permission bits and their names.

pub use fuin::state::{CAN_LP, CAN_PAY, CAN_SWAP, CAN_TRANSFER};

use crate::text::printable;
use crate::{Error, Result};

const NAMED: [(u8, &str); 4] =
    [(CAN_TRANSFER, "transfer"), (CAN_SWAP, "swap"), (CAN_LP, "lp"), (CAN_PAY, "pay")];

pub fn list(bits: u8) -> Vec<&'static str> {
    NAMED.into_iter().filter(|(bit, _)| bits & bit != 0).map(|(_, name)| name).collect()
}

/// `transfer, swap`, or `none`.
pub fn names(bits: u8) -> String {
    if bits == 0 { "none".into() } else { list(bits).join(", ") }
}

/// Reads names such as `transfer` or `CAN_SWAP`, in any letter case.
pub fn parse(names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<u8> {
    names.into_iter().try_fold(0, |bits, name| {
        let name = name.as_ref().trim().to_ascii_lowercase();
        let known = NAMED
            .into_iter()
            .chain([(0, "none")])
            .find(|(_, known)| *known == name.trim_start_matches("can_"));
        let unknown = || {
            Error::Invalid(format!(
                "\"{}\" is not a permission. Choose from transfer, swap, lp and pay.",
                printable(&name, 32)
            ))
        };
        Ok(bits | known.ok_or_else(unknown)?.0)
    })
}
