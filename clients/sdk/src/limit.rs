//! Limits that may be lifted.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use fuin::state::NO_LIMIT;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const UNLIMITED: &str = "unlimited";

/// A budget, a cap, or what is left of one. `Unlimited` is the greatest, and is written "unlimited".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit<T = u64> {
    Of(T),
    Unlimited,
}

impl Limit {
    /// From a limit as accounts and views hold it.
    pub const fn new(stored: u64) -> Self {
        if stored == NO_LIMIT { Self::Unlimited } else { Self::Of(stored) }
    }

    pub fn stored(self) -> u64 {
        self.bound().unwrap_or(NO_LIMIT)
    }

    /// What is left after `used`. Nothing wears down a limit that is lifted.
    pub fn less(self, used: u64) -> Self {
        self.map(|limit| limit.saturating_sub(used))
    }
}

impl<T> Limit<T> {
    pub fn is_unlimited(&self) -> bool {
        matches!(self, Self::Unlimited)
    }

    pub fn bound(self) -> Option<T> {
        match self {
            Self::Of(limit) => Some(limit),
            Self::Unlimited => None,
        }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Limit<U> {
        self.bound().map_or(Limit::Unlimited, |limit| Limit::Of(change(limit)))
    }
}

impl<T: fmt::Display> fmt::Display for Limit<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Of(limit) => limit.fmt(f),
            Self::Unlimited => f.write_str(UNLIMITED),
        }
    }
}

impl<T: Serialize> Serialize for Limit<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Of(limit) => limit.serialize(serializer),
            Self::Unlimited => serializer.serialize_str(UNLIMITED),
        }
    }
}

impl<'de, T: FromStr<Err: fmt::Display>> Deserialize<'de> for Limit<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.as_str() {
            UNLIMITED => Ok(Self::Unlimited),
            text => text.parse().map(Self::Of).map_err(de::Error::custom),
        }
    }
}

/// For a `T` that is written as a string, as amounts are.
impl<T> JsonSchema for Limit<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Limit".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lifted_limit_is_unlimited_and_spending_leaves_it_so() {
        assert_eq!(Limit::new(NO_LIMIT).less(5).to_string(), "unlimited");
        assert_eq!(Limit::new(NO_LIMIT - 1).less(5), Limit::Of(NO_LIMIT - 6));
        assert_eq!(Limit::new(NO_LIMIT).min(Limit::new(3)), Limit::Of(3));
    }
}
