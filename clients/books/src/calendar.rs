//! Days and months in the caller's time zone.

use fuin_session::{
    Code, Error, Result,
    text::{given, quoted},
};
use jiff::{Timestamp, civil::Date, tz::TimeZone};

/// A zone by its IANA name or its offset, or `local` for this machine's. UTC if none is given.
pub fn time_zone(text: Option<&str>) -> Result<TimeZone> {
    let Some(text) = given(text) else { return Ok(TimeZone::UTC) };
    if text.eq_ignore_ascii_case("local") {
        return Ok(TimeZone::system());
    }
    jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(text).map_err(|_| {
        let text = quoted(text);
        Error::invalid(format!(
            "{text} is no time zone. Write it like Europe/Dublin, +05:30 or local."
        ))
    })
}

/// The zone's name, or else its offset at `time`.
pub fn zone_name(zone: &TimeZone, time: i64) -> String {
    zone.iana_name().map_or_else(|| zone.to_offset(instant(time)).to_string(), Into::into)
}

pub fn instant(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap_or_default()
}

pub fn day_of(zone: &TimeZone, seconds: i64) -> Date {
    zone.to_datetime(instant(seconds)).date()
}

/// The first second of a day.
pub fn start_of(zone: &TimeZone, day: Date) -> Result<i64> {
    Ok(day.to_zoned_datetime(zone.clone()).map_err(Error::invalid)?.timestamp().as_second())
}

/// The first second after a day.
pub fn end_of(zone: &TimeZone, day: Date) -> Result<i64> {
    start_of(zone, day.tomorrow().map_err(Error::invalid)?)
}

/// A day such as `2027-01-31`.
pub fn date(text: &str) -> Result<Date> {
    Date::strptime("%Y-%m-%d", text.trim()).map_err(|_| malformed(text, "date", "2027-01-31"))
}

/// The first day of a month.
pub(crate) fn month(text: &str) -> Result<Date> {
    date(&format!("{}-01", text.trim())).map_err(|_| malformed(text, "month", "2027-01"))
}

fn malformed(text: &str, what: &str, example: &str) -> Error {
    Error::new(
        Code::InvalidDuration,
        format!("{} is no {what}. Write it like {example}.", quoted(text)),
    )
}
