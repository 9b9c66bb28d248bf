//! One Meteora DLMM pool. Layouts follow version 0.12 of its IDL.

use fuin_sdk::chain::{Account, Chain};
use fuin_sdk::{AccountMeta, Instruction, Pubkey};

use super::{Exchange, Order, Pool, Route, RouteError};

const MEMO_PROGRAM: Pubkey = Pubkey::from_str_const("MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr");
const SWAP2: [u8; 8] = 0x414b_3f4c_eb5b_5b88_u64.to_be_bytes();
const PAIR: [u8; 8] = 0x210b_3162_b565_b10d_u64.to_be_bytes();
const PAIR_LEN: usize = 904;

const BINS_PER_ARRAY: i32 = 70;
/// The pair's own bitmap covers this many arrays on each side of zero.
const NEAR: i32 = 512;
/// The bitmap's extension covers this many more on each side.
const FAR: i32 = 12 * 512;
/// Two full arrays are at least 1.4% of price, and far more at usual bin steps.
const ARRAYS_PER_SWAP: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Meteora {
    pub pool: Pubkey,
}

impl Meteora {
    pub const PROGRAM: Pubkey =
        Pubkey::from_str_const("LBUZKhRxPF3XUpBCjp4YzTKgLccjZhTSDM9YuVaPwxo");

    pub(super) fn open(address: &Pubkey, account: &Account) -> Option<Pool> {
        let mints = Pair::parse(account)?.mints();
        Some(Pool { exchange: Box::new(Self { pool: *address }), mints })
    }

    /// The address of the array that holds bins `70 * index` and the 69 above it.
    pub fn bin_array(&self, index: i32) -> Pubkey {
        address(&[b"bin_array", self.pool.as_ref(), &i64::from(index).to_le_bytes()])
    }

    fn no_route(&self, reason: &str) -> RouteError {
        RouteError::NoRoute { exchange: self.name(), reason: reason.to_owned() }
    }
}

impl Exchange for Meteora {
    fn name(&self) -> &'static str {
        "Meteora DLMM"
    }

    fn program(&self) -> Pubkey {
        Self::PROGRAM
    }

    /// The output depends on dynamic fees and limit orders, so it is left to a simulation.
    fn route(&self, chain: &dyn Chain, order: &Order) -> Result<Route, RouteError> {
        let bitmap = address(&[b"bitmap", self.pool.as_ref()]);
        let ([input, output], read) = order.read(chain, &[self.pool, bitmap])?;
        let pair =
            read.get(&self.pool).and_then(Pair::parse).ok_or(RouteError::NotAPool(self.pool))?;
        let far = read.get(&bitmap).filter(|it| it.owner == Self::PROGRAM).map(|it| &it.data[..]);
        let sells_x = order.sells_first(&self.pool, pair.mints())?;
        let (x, y) = if sells_x { (input, output) } else { (output, input) };
        if pair.is_disabled() {
            return Err(self.no_route("the pool is disabled"));
        }
        let arrays = pair.arrays(sells_x, far.unwrap_or_default());
        if arrays.is_empty() {
            return Err(self.no_route("the pool has no liquidity on that side"));
        }

        let writable = |address| AccountMeta::new(address, false);
        let readonly = |address| AccountMeta::new_readonly(address, false);
        let absent = readonly(Self::PROGRAM);
        let [reserve_x, reserve_y] = pair.reserves();
        let mut accounts = vec![
            writable(self.pool),
            if far.is_some() { writable(bitmap) } else { absent.clone() },
            writable(reserve_x),
            writable(reserve_y),
            writable(input.account_of(&order.taker)),
            writable(output.account_of(&order.taker)),
            readonly(x.mint),
            readonly(y.mint),
            writable(pair.oracle()),
            absent, // No host takes a fee.
            AccountMeta::new_readonly(order.taker, true),
            readonly(x.program),
            readonly(y.program),
            readonly(MEMO_PROGRAM),
            readonly(address(&[b"__event_authority"])),
            readonly(Self::PROGRAM),
        ];
        accounts.extend(arrays.into_iter().map(|index| writable(self.bin_array(index))));
        let no_hooks = 0u32.to_le_bytes();
        let (amount, min_out) = (order.amount.to_le_bytes(), order.min_out.to_le_bytes());
        let data = [&SWAP2[..], &amount, &min_out, &no_hooks].concat();
        Ok(Route::direct(Instruction { program_id: Self::PROGRAM, accounts, data }, None))
    }
}

fn address(seeds: &[&[u8]]) -> Pubkey {
    Pubkey::find_program_address(seeds, &Meteora::PROGRAM).0
}

/// An `LbPair` account.
struct Pair<'a>(&'a [u8; PAIR_LEN]);

impl<'a> Pair<'a> {
    fn parse(account: &'a Account) -> Option<Self> {
        let ours = account.owner == Meteora::PROGRAM && account.data.starts_with(&PAIR);
        account.data.first_chunk().filter(|_| ours).map(Self)
    }

    fn bytes<const N: usize>(&self, at: usize) -> [u8; N] {
        std::array::from_fn(|index| self.0[at + index])
    }

    fn active_bin(&self) -> i32 {
        i32::from_le_bytes(self.bytes(76))
    }

    fn is_disabled(&self) -> bool {
        self.0[82] != 0
    }

    fn mints(&self) -> [Pubkey; 2] {
        [88, 120].map(|at| self.bytes(at).into())
    }

    fn reserves(&self) -> [Pubkey; 2] {
        [152, 184].map(|at| self.bytes(at).into())
    }

    fn oracle(&self) -> Pubkey {
        self.bytes(552).into()
    }

    /// The first arrays with liquidity that a swap meets: downward selling X, upward selling Y.
    fn arrays(&self, sells_x: bool, extension: &[u8]) -> Vec<i32> {
        let step = if sells_x { -1 } else { 1 };
        let active = self.active_bin().div_euclid(BINS_PER_ARRAY);
        std::iter::successors(Some(active), |index| Some(index + step))
            .take_while(|index| (-NEAR - FAR..NEAR + FAR).contains(index))
            .filter(|&index| self.has_liquidity(index, extension))
            .take(ARRAYS_PER_SWAP)
            .collect()
    }

    /// The extension has a discriminator and the pair's address, then a bitmap for each sign, both
    /// counted away from zero.
    fn has_liquidity(&self, index: i32, extension: &[u8]) -> bool {
        let (bytes, start, bit) = match index {
            NEAR.. => (extension, 40, index - NEAR),
            _ if index >= -NEAR => (&self.0[..], 584, index + NEAR),
            _ => (extension, 40 + FAR / 8, -index - 1 - NEAR),
        };
        bytes.get((start + bit / 8) as usize).is_some_and(|byte| byte >> (bit % 8) & 1 == 1)
    }
}
