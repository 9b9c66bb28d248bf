//! The parameters of each kind of strategy, and what can be checked without a chain.

use std::collections::BTreeMap;

use fuin_common::{BPS, Usd};
use fuin_sdk::{
    Pubkey,
    amount::{Amount, AmountError, parse_units},
};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value};

use super::Cadence;
use fuin_session::{Code, Decimal, Error, Result, text::given};

const MAX_ASSETS: usize = 16;
const MAX_SLIPPAGE_BPS: u16 = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Dca,
    Rebalance,
    Yield,
}

/// Assets are symbols or mints that the vault lists.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Params {
    Dca(Dca),
    Rebalance(Rebalance),
    Yield(Yield),
}

/// For `dca`: buy a fixed amount once a period.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Dca {
    pub from_asset: String,
    pub to_asset: String,
    /// Whole units of `fromAsset` ("50"), or dollars' worth of it ("$50").
    pub amount_per_run: Decimal,
    #[serde(default = "weekly", deserialize_with = "any_case")]
    pub cadence: Cadence,
    #[serde(default = "bps::<50>")]
    pub max_slippage_bps: u16,
    /// A Meteora DLMM pool to trade in. Without one, Jupiter finds the route.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pool_address: Option<String>,
    /// No run starts from this moment on: "2027-12-31T09:00:00Z", or a date for its midnight UTC.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<String>,
}

/// For `rebalance`: keep holdings of some assets at fixed weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Rebalance {
    /// Basis points for each of 2 to 16 assets, summing to 10000.
    pub target_weights: BTreeMap<String, u16>,
    /// How far a weight may drift, in basis points of the whole, before any trade.
    #[serde(default = "bps::<200>")]
    pub tolerance: u16,
    #[serde(default = "daily", deserialize_with = "any_case")]
    pub cadence: Cadence,
    #[serde(default = "bps::<50>")]
    pub max_slippage_bps: u16,
    /// Also weigh and sell what other strategies bought. Set it only if the user asks for that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub whole_vault: bool,
}

/// For `yield`: hold a yield-bearing token while it grows fast enough against its base asset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Yield {
    /// The base asset, such as SOL.
    pub asset: String,
    /// The yield-bearing token, such as a liquid staking token's mint.
    pub protocol: String,
    #[serde(default = "bps::<300>")]
    pub min_apr_bps: u16,
    /// The most to hold, in whole units of `asset` ("10") or in dollars ("$1000").
    pub max_allocation: Decimal,
    #[serde(default = "daily", deserialize_with = "any_case")]
    pub cadence: Cadence,
    #[serde(default = "bps::<50>")]
    pub max_slippage_bps: u16,
    /// A Meteora DLMM pool to trade in. Without one, Jupiter finds the route.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pool_address: Option<String>,
}

impl Params {
    /// A field that is null counts as left out.
    pub fn parse(kind: Kind, mut fields: Map<String, Value>) -> Result<Self> {
        fields.retain(|_, value| !value.is_null());
        let fields = Value::Object(fields);
        let params = match kind {
            Kind::Dca => serde_path_to_error::deserialize(fields).map(Self::Dca),
            Kind::Rebalance => serde_path_to_error::deserialize(fields).map(Self::Rebalance),
            Kind::Yield => serde_path_to_error::deserialize(fields).map(Self::Yield),
        };
        let params = params.map_err(|cause| invalid(format!("{cause}.")))?;
        params.check()?;
        Ok(params)
    }

    /// These parameters, with `changes` in place of the fields that it names.
    pub fn with(&self, changes: Map<String, Value>) -> Result<Self> {
        let fields = serde_json::to_value(self).and_then(serde_json::from_value::<Map<_, _>>);
        let mut fields = fields.map_err(Error::internal)?;
        fields.extend(changes);
        Self::parse(self.kind(), fields)
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Dca(_) => Kind::Dca,
            Self::Rebalance(_) => Kind::Rebalance,
            Self::Yield(_) => Kind::Yield,
        }
    }

    pub fn cadence(&self) -> Cadence {
        match *self {
            Self::Dca(Dca { cadence, .. })
            | Self::Rebalance(Rebalance { cadence, .. })
            | Self::Yield(Yield { cadence, .. }) => cadence,
        }
    }

    pub fn max_slippage_bps(&self) -> u16 {
        match *self {
            Self::Dca(Dca { max_slippage_bps, .. })
            | Self::Rebalance(Rebalance { max_slippage_bps, .. })
            | Self::Yield(Yield { max_slippage_bps, .. }) => max_slippage_bps,
        }
    }

    pub fn pool_address(&self) -> Option<&str> {
        match self {
            Self::Dca(Dca { pool_address, .. }) | Self::Yield(Yield { pool_address, .. }) => {
                given(pool_address.as_deref())
            }
            Self::Rebalance(_) => None,
        }
    }

    pub fn target_weights(&self) -> Option<&BTreeMap<String, u16>> {
        let Self::Rebalance(basket) = self else { return None };
        Some(&basket.target_weights)
    }

    pub fn assets(&self) -> Vec<&str> {
        match self {
            Self::Dca(dca) => vec![&dca.from_asset, &dca.to_asset],
            Self::Rebalance(basket) => basket.target_weights.keys().map(String::as_str).collect(),
            Self::Yield(position) => vec![&position.asset, &position.protocol],
        }
    }

    pub fn expires_at(&self) -> Result<Option<i64>> {
        let Self::Dca(Dca { expires_at: Some(text), .. }) = self else { return Ok(None) };
        let Some(text) = given(Some(text)) else { return Ok(None) };
        let moment = if text.len() == "2027-12-31".len() {
            text.parse()
                .and_then(|date: Date| date.to_zoned_datetime(TimeZone::UTC))
                .map(Timestamp::from)
        } else {
            text.parse()
        };
        moment.map(|moment| Some(moment.as_second())).map_err(|_| {
            invalid("expiresAt must be a date, or a time with its zone: 2027-12-31T09:00:00Z.")
        })
    }

    fn check(&self) -> Result<()> {
        let require = |holds: bool, rule: String| if holds { Ok(()) } else { Err(invalid(rule)) };
        require(
            self.max_slippage_bps() <= MAX_SLIPPAGE_BPS,
            format!("maxSlippageBps must be at most {MAX_SLIPPAGE_BPS}."),
        )?;
        let named = |asset: &&str| (1..=44).contains(&asset.trim().len());
        require(self.assets().iter().all(named), "an asset must be a symbol or a mint.".into())?;
        let is_address = |pool: &str| pool.parse::<Pubkey>().is_ok();
        require(self.pool_address().is_none_or(is_address), "poolAddress is no address.".into())?;
        self.expires_at()?;
        match self {
            Self::Dca(dca) => Size::parse("amountPerRun", &dca.amount_per_run).map(drop),
            Self::Yield(position) => {
                Size::parse("maxAllocation", &position.max_allocation).map(drop)
            }
            Self::Rebalance(Rebalance { target_weights, tolerance, .. }) => {
                let sum: u64 = target_weights.values().copied().map(u64::from).sum();
                require(
                    (2..=MAX_ASSETS).contains(&target_weights.len()),
                    format!("targetWeights needs 2 to {MAX_ASSETS} assets."),
                )?;
                require(
                    sum == u64::from(BPS),
                    format!("targetWeights are basis points and must sum to {BPS}, not {sum}."),
                )?;
                require(*tolerance < BPS, format!("tolerance must be below {BPS}."))
            }
        }
    }
}

/// An amount of a strategy's base asset.
pub enum Size {
    Usd(Usd),
    /// Whole tokens, and the asset if the amount named one.
    Tokens {
        number: String,
        asset: Option<String>,
    },
}

impl Size {
    pub fn parse(field: &str, text: &Decimal) -> Result<Self> {
        let size = match text.as_str().parse() {
            Ok(Amount::Usd(usd)) => Self::Usd(usd),
            Ok(Amount::Token { number, asset }) => Self::Tokens { number, asset: Some(asset) },
            Err(AmountError::NoUnit(number)) => Self::Tokens { number, asset: None },
            Ok(Amount::Unlimited) => return Err(invalid(format!("{field} must be a number."))),
            Err(cause) => return Err(invalid(format!("{field}: {cause}"))),
        };
        let is_zero = match &size {
            Self::Usd(usd) => usd.0 == 0,
            Self::Tokens { number, .. } => parse_units(number, 0) == Ok(0),
        };
        if is_zero { Err(invalid(format!("{field} must be more than zero."))) } else { Ok(size) }
    }
}

pub fn invalid(why: impl std::fmt::Display) -> Error {
    Error::new(Code::InvalidStrategy, format!("Invalid strategy: {why}"))
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(bound = "T: Deserialize<'de>")]
pub struct AnyCase<T>(#[serde(deserialize_with = "any_case")] pub T);

impl<T: de::DeserializeOwned> std::str::FromStr for AnyCase<T> {
    type Err = de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        any_case(de::value::StrDeserializer::new(name)).map(Self)
    }
}

/// Reads one of an enum's lower-case names, however it was typed.
fn any_case<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<T, D::Error> {
    let name = String::deserialize(from)?.trim().to_lowercase();
    T::deserialize(de::value::StringDeserializer::new(name))
}

fn bps<const DEFAULT: u16>() -> u16 {
    DEFAULT
}

fn weekly() -> Cadence {
    Cadence::Weekly
}

fn daily() -> Cadence {
    Cadence::Daily
}
