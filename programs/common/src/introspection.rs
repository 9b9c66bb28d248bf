//! Reads a transaction's top-level instructions from the instructions sysvar, without copying.

use anchor_lang::prelude::{Pubkey, pubkey};

use crate::bytes::{key_at, try_u16_at};
use crate::same;

pub const INSTRUCTIONS_SYSVAR: Pubkey = pubkey!("Sysvar1nstructions1111111111111111111111111");

/// A byte of flags, then the address.
const META_LEN: usize = 33;

/// Whether the running instruction is one of the transaction's own. Under CPI the sysvar describes
/// the caller, so nothing read from it says anything about the running instruction.
#[inline]
pub fn at_top_level() -> bool {
    use anchor_lang::solana_program::instruction::{
        TRANSACTION_LEVEL_STACK_HEIGHT, get_stack_height,
    };
    get_stack_height() == TRANSACTION_LEVEL_STACK_HEIGHT
}

/// The instructions after the running one, in order.
#[derive(Clone)]
pub struct Siblings<'a> {
    sysvar: &'a [u8],
    indices: core::ops::Range<usize>,
}

impl<'a> Siblings<'a> {
    /// `None` unless `address` is the instructions sysvar.
    #[inline]
    pub fn after_current(address: &Pubkey, sysvar: &'a [u8]) -> Option<Self> {
        let count = try_u16_at(sysvar, 0)?;
        let current = try_u16_at(sysvar, sysvar.len() - 2)?;
        same(address, &INSTRUCTIONS_SYSVAR).then_some(Self { sysvar, indices: current + 1..count })
    }
}

impl<'a> Iterator for Siblings<'a> {
    type Item = Sibling<'a>;

    #[inline]
    fn next(&mut self) -> Option<Sibling<'a>> {
        let start = try_u16_at(self.sysvar, 2 + 2 * self.indices.next()?)?;
        let metas_len = try_u16_at(self.sysvar, start)? * META_LEN;
        let (metas, rest) = self.sysvar[start + 2..].split_at_checked(metas_len)?;
        let data_len = try_u16_at(rest, 32)?;
        Some(Sibling { program: key_at(rest, 0), data: rest[34..].get(..data_len)?, metas })
    }
}

#[derive(Clone, Copy)]
pub struct Sibling<'a> {
    pub program: &'a Pubkey,
    pub data: &'a [u8],
    metas: &'a [u8],
}

impl<'a> Sibling<'a> {
    #[inline]
    pub fn account(&self, index: usize) -> Option<&'a Pubkey> {
        let start = index * META_LEN;
        self.metas.get(start..start + META_LEN).map(|meta| key_at(meta, 1))
    }

    /// Whether `address` is this instruction's account number `index`.
    #[inline]
    pub fn has(&self, index: usize, address: &Pubkey) -> bool {
        self.account(index).is_some_and(|account| same(account, address))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        /// Small bytes make offsets and lengths that point inside the data.
        #[test]
        fn any_bytes_yield_only_what_they_hold(
            sysvar in prop::collection::vec(prop_oneof![4 => Just(0u8), 4 => 0..8u8, 1 => any::<u8>()], 0..300),
        ) {
            for sibling in Siblings::after_current(&INSTRUCTIONS_SYSVAR, &sysvar).into_iter().flatten() {
                let accounts = (0..).map_while(|index| sibling.account(index)).count();
                prop_assert!(accounts * META_LEN + 32 + sibling.data.len() < sysvar.len());
            }
        }
    }
}
