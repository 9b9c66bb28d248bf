//! Sets of up to 1,000 addresses, kept in order so that a spend finds one in ten steps.

use anchor_lang::prelude::Pubkey;
use fuin_common::same;

/// The most recipients of an intent, and the most banned keys of a vault.
pub const MAX_SET_LEN: usize = 1_000;

/// What a set is ordered by: an address's first eight bytes, as a little-endian number.
#[inline(always)]
pub fn rank(address: &Pubkey) -> u64 {
    bytemuck::pod_read_unaligned(&address.as_array()[..8])
}

/// Where `address` is, or else where it belongs.
#[inline(never)]
pub fn search(set: &[Pubkey], address: &Pubkey) -> Result<usize, usize> {
    let wanted = rank(address);
    // The first `below` addresses rank lower. Each step doubles the precision of that count.
    let mut below = 0;
    macro_rules! steps {
        ($($step:literal)*) => {$(
            if set.get(below + ($step - 1)).is_some_and(|probe| rank(probe) < wanted) {
                below += $step;
            }
        )*};
    }
    steps!(512 256 128 64 32 16 8 4 2 1);
    while let Some(found) = set.get(below).filter(|found| rank(found) == wanted) {
        if same(found, address) {
            return Ok(below);
        }
        below += 1;
    }
    Err(below)
}

#[inline(always)]
pub fn contains(set: &[Pubkey], address: &Pubkey) -> bool {
    search(set, address).is_ok()
}

/// `addresses` in order, each once. It takes quadratic time in moves, which is little at this size.
pub fn set_of(addresses: &[Pubkey]) -> Vec<Pubkey> {
    let mut set = Vec::with_capacity(addresses.len());
    for address in addresses {
        if let Err(place) = search(&set, address) {
            set.insert(place, *address);
        }
    }
    set
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_member_is_found_even_among_addresses_of_one_rank() {
        let address = |n: u16| {
            let mut bytes = [0; 32];
            bytes[..2].copy_from_slice(&(n / 6).wrapping_mul(40_503).to_le_bytes());
            bytes[30..].copy_from_slice(&n.to_le_bytes());
            Pubkey::new_from_array(bytes)
        };
        for len in [0, 1, 2, 511, 512, MAX_SET_LEN as u16] {
            let set = set_of(&(0..len).map(|n| address(2 * n)).collect::<Vec<_>>());
            for n in 0..2 * len + 2 {
                assert_eq!(contains(&set, &address(n)), n % 2 == 0 && n < 2 * len, "{n} of {len}");
            }
        }
    }
}
