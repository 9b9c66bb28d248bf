use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;

/// What a session may sign. Each mode includes those before it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Writes {
    /// Nothing.
    None,
    /// Only what the chain polices.
    #[default]
    Vault,
    /// Also what spends outside a vault, such as basket management and EVM payments.
    All,
}

impl FromStr for Writes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        [Self::None, Self::Vault, Self::All]
            .into_iter()
            .find(|mode| mode.to_string().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| Error::invalid("The write mode is none, vault or all."))
    }
}

impl fmt::Display for Writes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::None => "none",
            Self::Vault => "vault",
            Self::All => "all",
        })
    }
}
