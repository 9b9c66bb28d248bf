//! The stable names of Fuin's errors, on which scripts and models may branch.
//!
//! ```
//! use fuin_codes::Code;
//!
//! assert_eq!(Code::named("NoVault"), Code::NoVault);
//! assert_eq!(Code::named("VaultFrozen").as_str(), "VaultFrozen");
//! ```

use std::{borrow::Cow, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// One section of the manual's list of codes.
pub struct Topic {
    pub title: &'static str,
    /// Each code's name and cause.
    pub codes: &'static [(&'static str, &'static str)],
}

macro_rules! codes {
    ($($title:literal { $($name:ident: $cause:literal,)* })*) => {
        /// Why an operation did not happen. It is written as its name.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum Code {
            $($(#[doc = $cause] $name,)*)*
            /// The name that an on-chain program, the runtime or another server gave. Make one with
            /// [`Code::named`], so that each name has one value.
            Foreign(Box<str>),
        }

        pub const TOPICS: &[crate::Topic] = &[
            $(crate::Topic { title: $title, codes: &[$((stringify!($name), $cause),)*] },)*
        ];

        impl Code {
            pub fn named(name: impl AsRef<str>) -> Self {
                match name.as_ref() {
                    $($(stringify!($name) => Self::$name,)*)*
                    other => Self::Foreign(other.into()),
                }
            }

            pub fn as_str(&self) -> &str {
                match self {
                    $($(Self::$name => stringify!($name),)*)*
                    Self::Foreign(name) => name,
                }
            }
        }
    };
}

mod list;

pub use list::{Code, TOPICS};

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Code {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::named)
    }
}

impl JsonSchema for Code {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Code".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}
