use anchor_lang::prelude::Pubkey;

use crate::state::{Ask, CAN_LP, CAN_PAY, CAN_SWAP, CAN_TRANSFER};

/// `amount` base units of `mint` leave the vault.
#[derive(Clone, Copy, Debug)]
pub struct Action<'a> {
    pub mint: &'a Pubkey,
    pub amount: u64,
    pub purpose: Purpose<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Purpose<'a> {
    /// To a wallet: for tokens, the owner of the account that is credited.
    Transfer {
        recipient: &'a Pubkey,
    },
    /// To the agent, who passes it on to a payee that the chain cannot see.
    Payment,
    Swap {
        exchange: &'a Pubkey,
        output_mint: &'a Pubkey,
        slippage_bps: u16,
    },
    Basket {
        basket: &'a Pubkey,
        slippage_bps: u16,
    },
}

impl Action<'_> {
    #[inline(always)]
    pub fn permission(&self) -> u8 {
        match self.purpose {
            Purpose::Transfer { .. } => CAN_TRANSFER,
            Purpose::Payment => CAN_PAY,
            Purpose::Swap { .. } => CAN_SWAP,
            Purpose::Basket { .. } => CAN_LP,
        }
    }

    /// What a request must say for its approval to cover this action.
    pub fn ask(&self) -> Ask {
        let (mint, amount) = (*self.mint, self.amount);
        match self.purpose {
            Purpose::Transfer { recipient } => {
                Ask::Transfer { mint, amount, recipient: *recipient }
            }
            Purpose::Payment => Ask::Payment { mint, amount },
            Purpose::Swap { output_mint, .. } => {
                Ask::Swap { mint, amount, output_mint: *output_mint }
            }
            Purpose::Basket { basket, .. } => Ask::Basket { mint, amount, basket: *basket },
        }
    }
}
