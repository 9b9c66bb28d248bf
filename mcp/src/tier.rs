//! How far the operator trusts a caller.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// A caller may use the tools of their own tier and of every tier below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", try_from = "String")]
pub enum Tier {
    /// Reads only.
    Guest,
    /// Spends within an intent, and keeps records.
    Member,
    /// Signs outside a vault, and uses mounted servers.
    Pro,
    /// Uses the sandbox's own tools.
    Dev,
    /// The operator. Whoever starts the server over stdio has this tier.
    Internal,
}

impl Tier {
    pub const ALL: [Self; 5] = [Self::Guest, Self::Member, Self::Pro, Self::Dev, Self::Internal];

    pub fn name(self) -> &'static str {
        match self {
            Self::Guest => "guest",
            Self::Member => "member",
            Self::Pro => "pro",
            Self::Dev => "dev",
            Self::Internal => "internal",
        }
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Tier {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found =
            Self::ALL.into_iter().find(|tier| text.trim().eq_ignore_ascii_case(tier.name()));
        found.ok_or_else(|| {
            format!("{text:?} is not a tier. Use one of: {}.", Self::ALL.map(Self::name).join(", "))
        })
    }
}

impl TryFrom<String> for Tier {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
