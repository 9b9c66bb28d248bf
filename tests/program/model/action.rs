//! What an agent can do with the vault's money.

use fuin::state::Ask;
use fuin_sdk::{Pubkey, Token};
use fuin_tests::world::{JUP, SOL, USDC};

/// The first rows of the vault's asset table.
pub const ASSETS: [Token; 3] = [SOL, USDC, JUP];
pub const USDC_ROW: usize = 1;
pub const SHOPS: [Pubkey; 2] = [Pubkey::new_from_array([1; 32]), Pubkey::new_from_array([2; 32])];

#[derive(Clone, Copy, Debug)]
pub struct Action {
    pub asset: usize,
    pub amount: u64,
    pub act: Act,
}

#[derive(Clone, Copy, Debug)]
pub enum Act {
    Transfer {
        shop: usize,
    },
    VerifiedTransfer {
        shop: usize,
    },
    Draw,
    /// The agent trades only `traded` of what it is lent, and keeps the rest.
    Swap {
        output: usize,
        slippage_bps: u16,
        traded: u64,
    },
}

impl Action {
    /// What a request for this action says.
    pub fn ask(self) -> Ask {
        let (mint, amount) = (ASSETS[self.asset].mint, self.amount);
        match self.act {
            Act::Transfer { shop } | Act::VerifiedTransfer { shop } => {
                Ask::Transfer { mint, amount, recipient: SHOPS[shop] }
            }
            Act::Draw => Ask::Payment { mint, amount },
            Act::Swap { output, .. } => {
                Ask::Swap { mint, amount, output_mint: ASSETS[output].mint }
            }
        }
    }
}

/// Base units in one token.
pub fn whole(asset: usize) -> u128 {
    10u128.pow(ASSETS[asset].decimals.into())
}
