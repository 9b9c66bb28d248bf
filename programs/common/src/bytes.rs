use anchor_lang::prelude::Pubkey;

/// `a == b`, in about half the compute units of the `memcmp` syscall that `==` becomes on chain.
#[inline(always)]
pub fn same(a: &Pubkey, b: &Pubkey) -> bool {
    let (a, b) = (a.as_array(), b.as_array());
    let word = |at| u64_at(a, at) == u64_at(b, at);
    word(0) && word(8) && word(16) && word(24)
}

// These readers panic past the end of `data`, so callers check its length first.

#[inline(always)]
pub(crate) fn u64_at(data: &[u8], at: usize) -> u64 {
    u64::from_le(bytemuck::pod_read_unaligned(&data[at..at + 8]))
}

#[inline(always)]
pub(crate) fn key_at(data: &[u8], at: usize) -> &Pubkey {
    bytemuck::from_bytes(&data[at..at + 32])
}

#[inline(always)]
pub(crate) fn try_u16_at(data: &[u8], at: usize) -> Option<usize> {
    data.get(at..)?.first_chunk().map(|bytes| u16::from_le_bytes(*bytes).into())
}
