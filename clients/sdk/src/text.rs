//! Addresses, times and other people's words, as messages show them.

use fuin::state::{MAX_HOST_LEN, PERIOD_DAY, PERIOD_MONTH, PERIOD_WEEK, SellerId};

use crate::Pubkey;
use crate::amount::format_units;
pub use crate::printable::{is_unprintable, printable};

/// `7xKX…9fQa`.
pub fn short(address: &Pubkey) -> String {
    let text = address.to_string();
    format!("{}…{}", &text[..4], &text[text.len() - 4..])
}

/// Basis points as a percentage: `1.5%`.
pub fn percent(bps: u16) -> String {
    format!("{}%", format_units(bps.into(), 2))
}

/// The two largest units: `3h 12m`, `7d`, `45s`.
pub fn span(seconds: u64) -> String {
    let parts = [
        (seconds / 86_400, 'd'),
        (seconds / 3600 % 24, 'h'),
        (seconds / 60 % 60, 'm'),
        (seconds % 60, 's'),
    ];
    let leading = parts.into_iter().skip_while(|&(count, unit)| count == 0 && unit != 's').take(2);
    let shown = leading.enumerate().filter(|&(place, (count, _))| place == 0 || count > 0);
    shown.map(|(_, (count, unit))| format!("{count}{unit}")).collect::<Vec<_>>().join(" ")
}

/// A cap's period: `day`, `week`, `month` or `6h`. 0 stands for one that is not known.
pub fn period(seconds: u32) -> String {
    match seconds {
        0 => "period".into(),
        PERIOD_DAY => "day".into(),
        PERIOD_WEEK => "week".into(),
        PERIOD_MONTH => "month".into(),
        _ => span(seconds.into()),
    }
}

/// A host, or a payee's whole address.
pub fn seller(seller: &SellerId) -> String {
    match seller {
        SellerId::Payee(payee) => payee.to_string(),
        SellerId::Host(host) => printable(host, MAX_HOST_LEN),
    }
}

/// `00:00 UTC (in 3h 12m)`, with the date too when it is a day or more away.
pub fn moment(time: i64, now: i64) -> String {
    let distance = time.abs_diff(now);
    let Ok(timestamp) = jiff::Timestamp::from_second(time) else {
        return if time > now { "the end of time" } else { "the start of time" }.into();
    };
    let clock = timestamp.strftime(if distance >= 86_400 { "%Y-%m-%d %H:%M" } else { "%H:%M" });
    if time > now {
        format!("{clock} UTC (in {})", span(distance))
    } else {
        format!("{clock} UTC ({} ago)", span(distance))
    }
}

/// What to try after a swap of `input` base units paid less than `floor`.
pub fn below_floor_advice(input: u64, floor: u64, slippage_bps: u16) -> &'static str {
    // A few base units of rounding, in the fee and the output, then use up all the slippage.
    match input.min(floor).saturating_mul(slippage_bps.max(1).into()) < 40_000 {
        true => "The amount is too small to fill after rounding. Try a larger one.",
        false => "Try a smaller amount or another pool.",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_shows_its_two_largest_units() {
        assert_eq!([0, 45, 11_520, 604_800, 86_460].map(span), ["0s", "45s", "3h 12m", "7d", "1d"]);
    }

    #[test]
    fn a_moment_says_how_far_away_it_is() {
        assert_eq!(moment(86_400, 74_880), "00:00 UTC (in 3h 12m)");
        assert_eq!(moment(0, 172_800), "1970-01-01 00:00 UTC (2d ago)");
    }
}
