//! Reads what was typed into a form, field by field, so that an error can name its field.

use fuin_core::{exchanges, seller};
use fuin_sdk::{Amount, Permissions, program::state::MAX_LEVELS};
use fuin_session::{Error, Result, amounts, duration, text::quoted};
use serde::Serialize;
use serde_json::Value;

use crate::{money::ungrouped, visit::Visit};

/// An error, and the field that caused it if one did.
#[derive(Serialize)]
pub struct Problem {
    pub error: Error,
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<&'static str>,
}

#[derive(Clone, Copy)]
enum Kind {
    /// Of a token, to move.
    Tokens,
    /// A budget or a cap.
    Limit,
    Price,
    Duration,
    /// A whole number up to this.
    Count(u64),
    Seller,
    Exchange,
    ListedAsset,
}

/// Each by its path in the arguments. A list's kind is that of its items.
const FIELDS: &[(&str, Kind)] = &[
    ("amount", Kind::Tokens),
    ("budget", Kind::Limit),
    ("top_up", Kind::Limit),
    ("daily_cap", Kind::Limit),
    ("per_action", Kind::Limit),
    ("per_day", Kind::Limit),
    ("per_week", Kind::Limit),
    ("per_month", Kind::Limit),
    ("per_period", Kind::Limit),
    ("approve_above", Kind::Limit),
    ("approve_above_daily", Kind::Limit),
    ("max_loss", Kind::Limit),
    ("expires_in", Kind::Duration),
    ("period", Kind::Duration),
    ("uses", Kind::Count(u64::MAX)),
    ("levels_below", Kind::Count(MAX_LEVELS as u64 - 1)),
    ("max_slippage_bps", Kind::Count(9_999)),
    ("predicate.opens_in", Kind::Duration),
    ("predicate.closes_in", Kind::Duration),
    ("predicate.price_token", Kind::ListedAsset),
    ("predicate.min_price_usd", Kind::Price),
    ("predicate.max_price_usd", Kind::Price),
    ("predicate.sellers", Kind::Seller),
    ("predicate.dex", Kind::Exchange),
    ("predicate.assets", Kind::ListedAsset),
];

pub fn pointer(field: &str) -> String {
    format!("/{}", field.replace('.', "/"))
}

/// Checks each field of `args` that is text, and rewrites it as core takes it.
pub fn read(visit: &Visit, args: &mut Value) -> Result<(), Problem> {
    for &(field, kind) in FIELDS {
        let items = match args.pointer_mut(&pointer(field)) {
            Some(Value::Array(items)) => &mut items[..],
            Some(value) => std::slice::from_mut(value),
            None => continue,
        };
        for item in items {
            if let Some(text) = item.as_str() {
                *item = kind.read(visit, text).map_err(|error| Problem::at(field, error))?;
            }
        }
    }
    check_units(args)?;
    check_windows(&args["predicate"])?;
    check_loss_limit(args)
}

impl Kind {
    fn read(self, visit: &Visit, text: &str) -> Result<Value> {
        let (session, amount) = (&visit.session, ungrouped(text));
        match self {
            Self::Tokens if amount.trim().to_lowercase().starts_with("all ") => {}
            Self::Tokens => return session.tokens(&amount).map(|_| amount.into()),
            Self::Limit => return Ok(amount.parse::<Amount>().map(|_| amount.into())?),
            Self::Price => return amounts::price(&amount).map(|_| amount.into()),
            Self::Count(most) => return count(&amount, most).map(Value::from),
            Self::Duration => duration::parse(text).map(drop)?,
            Self::Seller => {
                if let Err(error) = seller::parse(text) {
                    return Ok(session.contact(text)?.ok_or(error)?.to_string().into());
                }
            }
            Self::Exchange => exchanges::parse(text).map(drop)?,
            Self::ListedAsset => session.vault()?.token(text).map(drop)?,
        }
        Ok(text.into())
    }
}

fn count(text: &str, most: u64) -> Result<u64> {
    let has_no_bound = most == u64::MAX;
    if has_no_bound && text.trim().eq_ignore_ascii_case("unlimited") {
        return Ok(most);
    }
    text.trim().parse().ok().filter(|number| *number <= most).ok_or_else(|| {
        let range = if has_no_bound { String::new() } else { format!(" from 0 to {most}") };
        Error::invalid(format!("{} is not a whole number{range}.", quoted(text)))
    })
}

/// Core refuses this too, and cannot say where.
fn check_units(args: &Value) -> Result<(), Problem> {
    let in_dollars = |field: &str| match args[field].as_str()?.parse().ok()? {
        Amount::Unlimited => None,
        amount => Some(matches!(amount, Amount::Usd(_))),
    };
    let Some(budget) = in_dollars("budget") else { return Ok(()) };
    let mut limits = FIELDS.iter().filter(|(_, kind)| matches!(kind, Kind::Limit));
    match limits.find(|(field, _)| in_dollars(field) == Some(!budget)) {
        Some((field, _)) => {
            let unit = if budget { "USD" } else { "that token" };
            let message =
                format!("Every limit counts in the budget's unit, so write this in {unit}.");
            Err(Problem::at(field, Error::invalid(message)))
        }
        None => Ok(()),
    }
}

/// The program refuses an empty window, in words that fit any contradiction.
fn check_windows(predicate: &Value) -> Result<(), Problem> {
    let price = |field: &str| Some(amounts::price(predicate[field].as_str()?).ok()?.0);
    let time = |field: &str| duration::parse(predicate[field].as_str()?).ok();
    if price("min_price_usd").zip(price("max_price_usd")).is_some_and(|(min, max)| min > max) {
        let error = Error::invalid("This is under the least price, so no price would do.");
        return Err(Problem::at("predicate.max_price_usd", error));
    }
    if time("opens_in").zip(time("closes_in")).is_some_and(|(opens, closes)| opens >= closes) {
        let error = Error::invalid("It must stop later than it starts. Both count from now.");
        return Err(Problem::at("predicate.closes_in", error));
    }
    Ok(())
}

/// An update may keep the loss limit that is there, so this is for a new grant.
fn check_loss_limit(args: &Value) -> Result<(), Problem> {
    let names = args["permissions"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let trades = Permissions::parse(names).is_ok_and(|it| it.contains(Permissions::TRADE));
    if trades && args["intent"].is_null() && args["max_loss"].is_null() {
        return Err(Problem::at("max_loss", Error::invalid("An agent that trades needs one.")));
    }
    Ok(())
}

impl Problem {
    pub fn at(field: &'static str, error: Error) -> Self {
        Self { error, field: Some(field) }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self { error, field: None }
    }
}
