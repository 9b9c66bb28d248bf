//! Reads the token accounts and mints of both token programs in place.

use anchor_lang::prelude::{Pubkey, pubkey};

use crate::bytes::{key_at, try_u16_at, u64_at};
use crate::same;

pub const TOKEN_PROGRAM: Pubkey = pubkey!("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA");
pub const TOKEN_2022_PROGRAM: Pubkey = pubkey!("TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb");
pub const ASSOCIATED_TOKEN_PROGRAM: Pubkey =
    pubkey!("ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL");
pub const MEMO_PROGRAM: Pubkey = pubkey!("MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr");
/// Wrapped SOL's mint, which also stands for SOL itself.
pub const NATIVE_MINT: Pubkey = pubkey!("So11111111111111111111111111111111111111112");

const ACCOUNT_LEN: usize = 165;
const MINT_LEN: usize = 82;
const MULTISIG_LEN: usize = 355;
const EXTENDED_MINT: u8 = 1;
const EXTENDED_ACCOUNT: u8 = 2;

const TRANSFER_HOOK: usize = 14;
/// Token-2022's numbers for the extensions that a listed mint may have.
const PLAIN_EXTENSIONS: [usize; 15] = [
    0,  // Unused space
    1,  // TransferFeeConfig
    3,  // MintCloseAuthority
    4,  // ConfidentialTransferMint
    6,  // DefaultAccountState
    12, // PermanentDelegate
    TRANSFER_HOOK,
    16, // ConfidentialTransferFeeConfig
    18, // MetadataPointer
    19, // TokenMetadata
    20, // GroupPointer
    21, // TokenGroup
    22, // GroupMemberPointer
    23, // TokenGroupMember
    26, // Pausable
];

#[inline(always)]
pub fn is_token_program(program: &Pubkey) -> bool {
    same(program, &TOKEN_PROGRAM) || same(program, &TOKEN_2022_PROGRAM)
}

/// Token-2022 pads what it extends to an account's length, then adds a byte that says which it is.
#[inline(always)]
fn is_extended(data: &[u8], kind: u8) -> bool {
    data.len() != MULTISIG_LEN && data.get(ACCOUNT_LEN) == Some(&kind)
}

/// An initialised token account.
#[derive(Clone, Copy)]
pub struct TokenAccount<'a>(&'a [u8; ACCOUNT_LEN]);

impl<'a> TokenAccount<'a> {
    #[inline(always)]
    pub fn parse(program: &Pubkey, data: &'a [u8]) -> Option<Self> {
        let base: &[u8; ACCOUNT_LEN] = data.first_chunk()?;
        let shaped = data.len() == ACCOUNT_LEN || is_extended(data, EXTENDED_ACCOUNT);
        let initialised = base[108] != 0;
        (shaped && initialised && is_token_program(program)).then_some(Self(base))
    }

    #[inline(always)]
    pub fn mint(self) -> &'a Pubkey {
        key_at(self.0, 0)
    }

    #[inline(always)]
    pub fn owner(self) -> &'a Pubkey {
        key_at(self.0, 32)
    }

    #[inline(always)]
    pub fn amount(self) -> u64 {
        u64_at(self.0, 64)
    }

    pub fn is_frozen(self) -> bool {
        self.0[108] == 2
    }
}

/// An initialised mint.
#[derive(Clone, Copy)]
pub struct Mint<'a>(&'a [u8]);

impl<'a> Mint<'a> {
    pub fn parse(program: &Pubkey, data: &'a [u8]) -> Option<Self> {
        let shaped = data.len() == MINT_LEN || is_extended(data, EXTENDED_MINT);
        (shaped && data[45] != 0 && is_token_program(program)).then_some(Self(data))
    }

    pub fn supply(self) -> u64 {
        u64_at(self.0, 36)
    }

    pub fn decimals(self) -> u8 {
        self.0[44]
    }

    /// Whether every extension is one known to run no foreign code in a transfer, and to leave base
    /// units times price as the token's worth. An extension that is added later is refused.
    pub fn is_plain(self) -> bool {
        !self.has_transfer_hook()
            && self.extensions().all(|(kind, _)| PLAIN_EXTENSIONS.contains(&kind))
    }

    /// Whether a hook is turned on now.
    pub fn has_transfer_hook(self) -> bool {
        // The hook's authority comes first, then its program: all zeros while there is none.
        self.extensions().any(|(kind, value)| {
            kind == TRANSFER_HOOK && value.iter().skip(32).any(|&byte| byte != 0)
        })
    }

    /// Whether the issuer has paused every transfer.
    pub fn is_paused(self) -> bool {
        const PAUSABLE: usize = 26;
        // The authority comes first, then the switch.
        self.extensions().any(|(kind, value)| kind == PAUSABLE && value.get(32) == Some(&1))
    }

    fn extensions(self) -> impl Iterator<Item = (usize, &'a [u8])> {
        let mut rest = self.0.get(ACCOUNT_LEN + 1..).unwrap_or_default();
        core::iter::from_fn(move || {
            let (kind, len) = (try_u16_at(rest, 0)?, try_u16_at(rest, 2)?);
            let value;
            (value, rest) = rest[4..].split_at_checked(len)?;
            Some((kind, value))
        })
    }
}
