//! The trades that bring a basket back to its weights.

use std::cmp::Reverse;

use fuin_common::{BPS, Usd};

/// Below this, rounding to a dear token's base units can alone break the slippage limit.
pub const SMALLEST_SWAP: Usd = Usd(500_000);

#[derive(Clone, Copy, Debug)]
pub struct Slice {
    pub value: Usd,
    pub target_bps: u16,
}

/// Sell `value` of the slice at `from` for the slice at `to`.
#[derive(Debug, PartialEq, Eq)]
pub struct Move {
    pub from: usize,
    pub to: usize,
    pub value: Usd,
}

/// Nothing while every weight is within `tolerance_bps` of its target. Otherwise at most one move
/// fewer than there are slices, the largest first, and no slice is both sold and bought.
pub fn rebalance(slices: &[Slice], tolerance_bps: u16) -> Vec<Move> {
    // In micro-dollars times basis points, so that nothing is rounded before the comparison.
    let total: i128 = slices.iter().map(|slice| i128::from(slice.value.0)).sum();
    let excess = |slice: &Slice| {
        i128::from(slice.value.0) * i128::from(BPS) - total * i128::from(slice.target_bps)
    };
    let mut excesses: Vec<i128> = slices.iter().map(excess).collect();
    if excesses.iter().all(|excess| excess.abs() <= total * i128::from(tolerance_bps)) {
        return Vec::new();
    }

    let mut moves = Vec::new();
    while let (Some(from), Some(to)) = (
        (0..slices.len()).min_by_key(|&index| Reverse(excesses[index])),
        (0..slices.len()).min_by_key(|&index| excesses[index]),
    ) {
        let size = excesses[from].min(-excesses[to]);
        let value = Usd(u64::try_from(size / i128::from(BPS)).unwrap_or_default());
        // Less than a basis point of the basket, or than the smallest swap, is not worth a fee.
        if size < total || value < SMALLEST_SWAP {
            break;
        }
        excesses[from] -= size;
        excesses[to] += size;
        moves.push(Move { from, to, value });
    }
    moves
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    fn basket<const N: usize>(slices: [(u64, u16); N]) -> [Slice; N] {
        slices.map(|(dollars, target_bps)| Slice { value: Usd(dollars * 1_000_000), target_bps })
    }

    #[test]
    fn a_drift_of_exactly_the_tolerance_is_left_alone() {
        assert_eq!(rebalance(&basket([(520, 5_000), (480, 5_000)]), 200), []);
        assert_eq!(
            rebalance(&basket([(521, 5_000), (479, 5_000)]), 200),
            [Move { from: 0, to: 1, value: Usd(21_000_000) }]
        );
    }

    #[test]
    fn an_empty_basket_needs_nothing() {
        assert_eq!(rebalance(&basket([(0, 5_000), (0, 5_000)]), 0), []);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_moves_restore_the_weights(parts in vec((1u64 << 30..1 << 50, 0u16..600), 2..16)) {
            let mut slices: Vec<Slice> =
                parts.iter().map(|&(value, target_bps)| Slice { value: Usd(value), target_bps }).collect();
            slices[0].target_bps += BPS - parts.iter().map(|part| part.1).sum::<u16>();

            let moves = rebalance(&slices, 0);
            prop_assert!(moves.len() < slices.len());
            for step in &moves {
                prop_assert!(moves.iter().all(|other| other.to != step.from));
                slices[step.from].value.0 -= step.value.0;
                slices[step.to].value.0 += step.value.0;
            }
            prop_assert_eq!(rebalance(&slices, slices.len() as u16), []);
        }
    }
}
