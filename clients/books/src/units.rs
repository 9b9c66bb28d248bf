//! Totals in whole units.

use fuin_sdk::amount::format_units;

/// Base units as whole ones. A total can be negative, or more than any one balance.
pub(crate) fn whole(units: i128, decimals: u8) -> String {
    let (sign, size) = (if units < 0 { "-" } else { "" }, units.unsigned_abs());
    let one = 10u128.pow(decimals.min(19).into());
    match u64::try_from(size) {
        Ok(size) => format!("{sign}{}", format_units(size, decimals)),
        Err(_) => format!(
            "{sign}{}{}",
            size / one,
            &format_units((size % one) as u64, decimals.min(19))[1..]
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::whole;

    #[test]
    fn a_total_is_exact_when_negative_or_beyond_a_u64() {
        assert_eq!([whole(-1_500, 3), whole(0, 6)], ["-1.5", "0"]);
        assert_eq!(whole(i128::from(u64::MAX) + 5, 2), "184467440737095516.2");
    }
}
