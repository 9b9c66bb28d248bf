//! Exact arithmetic on dollars, tokens and prices. `None` always means overflow or division by zero.

/// Basis points in a whole.
pub const BPS: u16 = 10_000;

/// Micro-dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Usd(pub u64);

impl Usd {
    pub const DECIMALS: u8 = 6;
}

/// An amount of some token, in its base units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tokens {
    pub units: u64,
    pub decimals: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Down,
    Up,
}

/// What one whole token costs: `(mid ± confidence) × 10^exponent` dollars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Price {
    pub mid: u64,
    pub confidence: u64,
    pub exponent: i32,
}

impl Price {
    pub const fn fixed(price: Usd) -> Self {
        Self { mid: price.0, confidence: 0, exponent: -(Usd::DECIMALS as i32) }
    }

    /// What spending `tokens` is charged: the top of the confidence interval, rounded up, so that
    /// neither doubt nor dust is ever free.
    #[inline]
    pub fn charge(&self, tokens: Tokens) -> Option<Usd> {
        self.value_at(self.mid.checked_add(self.confidence)?, tokens, Rounding::Up)
    }

    /// What `tokens` are worth at the mid price.
    pub fn value(&self, tokens: Tokens, rounding: Rounding) -> Option<Usd> {
        self.value_at(self.mid, tokens, rounding)
    }

    /// How many tokens `usd` buys at the mid price.
    pub fn tokens(&self, usd: Usd, decimals: u8, rounding: Rounding) -> Option<Tokens> {
        let shift = self.shift_to_usd(decimals)?.checked_neg()?;
        Some(Tokens { units: scale(usd.0.into(), self.mid.into(), shift, rounding)?, decimals })
    }

    /// Whether the mid price of one whole token lies in `min..=max`.
    pub fn is_within(&self, min: Usd, max: Usd) -> bool {
        let one = Tokens { units: 1, decimals: 0 };
        self.value(one, Rounding::Down).is_some_and(|low| low >= min)
            && self.value(one, Rounding::Up).is_some_and(|high| high <= max)
    }

    /// Whether the confidence interval is at most `bps` of the mid price.
    #[inline]
    pub fn is_certain_within(&self, bps: u16) -> bool {
        let (confidence, mid) = (self.confidence, self.mid);
        // On chain a checked product costs a 128-bit one. Below 2^48, neither of these overflows.
        if (confidence | mid) >> 48 == 0 {
            return confidence.wrapping_mul(BPS.into()) <= mid.wrapping_mul(bps.into());
        }
        u128::from(confidence) * u128::from(BPS) <= u128::from(mid) * u128::from(bps)
    }

    #[inline]
    fn value_at(&self, price: u64, tokens: Tokens, rounding: Rounding) -> Option<Usd> {
        let product = u128::from(tokens.units) * u128::from(price);
        scale(product, 1, self.shift_to_usd(tokens.decimals)?, rounding).map(Usd)
    }

    /// The power of ten that turns `base units × mid` into micro-dollars.
    #[inline]
    fn shift_to_usd(&self, decimals: u8) -> Option<i32> {
        self.exponent.checked_add(i32::from(Usd::DECIMALS) - i32::from(decimals))
    }
}

/// The least that a swap of `input` may return: its worth at both mid prices, less the slippage,
/// rounded up once.
pub fn swap_floor(
    input: Tokens,
    input_price: &Price,
    output_decimals: u8,
    output_price: &Price,
    slippage_bps: u16,
) -> Option<Tokens> {
    let kept = u64::from(BPS.checked_sub(slippage_bps)?);
    let worth = (u128::from(input.units) * u128::from(input_price.mid)).checked_mul(kept.into())?;
    let shift = input_price
        .shift_to_usd(input.decimals)?
        .checked_sub(output_price.shift_to_usd(output_decimals)?)?
        .checked_sub(BPS.ilog10() as i32)?;
    let units = scale(worth, output_price.mid.into(), shift, Rounding::Up)?;
    Some(Tokens { units, decimals: output_decimals })
}

/// `a × b ÷ divisor`, with no overflow in between.
pub fn mul_div(a: u64, b: u64, divisor: u64, rounding: Rounding) -> Option<u64> {
    divide(u128::from(a) * u128::from(b), divisor.into(), rounding)
}

const POWERS_OF_TEN: [u128; 39] = {
    let mut powers = [1; 39];
    let mut i = 1;
    while i < powers.len() {
        powers[i] = powers[i - 1] * 10;
        i += 1;
    }
    powers
};

/// `numerator ÷ denominator × 10^shift`.
#[inline]
fn scale(numerator: u128, denominator: u128, shift: i32, rounding: Rounding) -> Option<u64> {
    let power = *POWERS_OF_TEN.get(shift.unsigned_abs() as usize)?;
    if shift >= 0 {
        divide(numerator.checked_mul(power)?, denominator, rounding)
    } else {
        divide(numerator, denominator.checked_mul(power)?, rounding)
    }
}

#[inline]
fn divide(numerator: u128, denominator: u128, rounding: Rounding) -> Option<u64> {
    // One division serves both roundings: a 128-bit remainder would cost as much again.
    let quotient = match rounding {
        Rounding::Up if numerator > 0 => (numerator - 1).checked_div(denominator)? + 1,
        _ => numerator.checked_div(denominator)?,
    };
    quotient.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOL: Price = Price { mid: 100_0000_0000, confidence: 0, exponent: -8 };
    const USDC: Price = Price::fixed(Usd(1_000_000));

    fn sol(units: u64) -> Tokens {
        Tokens { units, decimals: 9 }
    }

    #[test]
    fn a_charge_adds_the_confidence_and_rounds_up() {
        assert_eq!(SOL.charge(sol(600_000_000)), Some(Usd(60_000_000)));
        assert_eq!(SOL.charge(sol(1)), Some(Usd(1)));
        assert_eq!(SOL.charge(sol(0)), Some(Usd(0)));
        let unsure = Price { confidence: 1_0000_0000, ..SOL };
        assert_eq!(unsure.charge(sol(1_000_000_000)), Some(Usd(101_000_000)));
    }

    #[test]
    fn a_value_too_large_for_u64_is_none() {
        assert_eq!(SOL.charge(Tokens { units: u64::MAX, decimals: 0 }), None);
        assert_eq!(Price { exponent: i32::MAX, ..SOL }.charge(sol(1)), None);
        assert_eq!(Price { exponent: i32::MIN, ..SOL }.charge(sol(1)), None);
    }

    #[test]
    fn dollars_buy_tokens_at_the_mid_price() {
        assert_eq!(SOL.tokens(Usd(50_000_000), 9, Rounding::Down), Some(sol(500_000_000)));
    }

    #[test]
    fn a_floor_takes_off_the_slippage_and_rounds_up() {
        let floor = |units, bps| swap_floor(sol(units), &SOL, 6, &USDC, bps).map(|out| out.units);
        assert_eq!(floor(1_000_000_000, 100), Some(99_000_000));
        assert_eq!(floor(1, 100), Some(1));
        assert_eq!(floor(1_000_000_000, BPS + 1), None);
        let back = swap_floor(Tokens { units: 50_000_000, decimals: 6 }, &USDC, 9, &SOL, 50);
        assert_eq!(back, Some(sol(497_500_000)));
    }

    #[test]
    fn bounds_include_their_ends_and_nothing_beyond() {
        let hundred = Usd(100_000_000);
        assert!(SOL.is_within(hundred, hundred));
        assert!(!Price { mid: SOL.mid + 1, ..SOL }.is_within(hundred, hundred));
        assert!(!Price { mid: SOL.mid - 1, ..SOL }.is_within(hundred, hundred));
    }
}
