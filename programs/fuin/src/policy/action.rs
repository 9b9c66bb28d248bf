use anchor_lang::prelude::Pubkey;

use crate::state::*;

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
    /// To the agent, who passes it on. The chain sees only the seller that the agent declares.
    Payment {
        seller: Option<&'a Seller>,
    },
    Swap {
        exchange: &'a Pubkey,
        output_mint: &'a Pubkey,
        slippage_bps: u16,
    },
    /// A deposit.
    Basket {
        basket: &'a Pubkey,
        slippage_bps: u16,
    },
    /// `shares` leave the vault, and the action's amount is their worth.
    Redeem {
        basket: &'a Pubkey,
        shares: u64,
        slippage_bps: u16,
    },
}

impl Action<'_> {
    /// What an intent that does not trade needs.
    #[inline(always)]
    pub fn permission(&self) -> u8 {
        match self.purpose {
            Purpose::Transfer { .. } => CAN_TRANSFER,
            Purpose::Payment { .. } => CAN_PAY,
            Purpose::Swap { .. } => CAN_SWAP,
            Purpose::Basket { .. } | Purpose::Redeem { .. } => CAN_LP,
        }
    }

    /// `None` unless the action exchanges one thing for another.
    #[inline(always)]
    pub fn slippage_bps(&self) -> Option<u16> {
        match self.purpose {
            Purpose::Transfer { .. } | Purpose::Payment { .. } => None,
            Purpose::Swap { slippage_bps, .. }
            | Purpose::Basket { slippage_bps, .. }
            | Purpose::Redeem { slippage_bps, .. } => Some(slippage_bps),
        }
    }

    /// What to file to have this action approved.
    pub fn ask(&self) -> Ask {
        let (mint, amount) = (*self.mint, self.amount);
        match self.purpose {
            Purpose::Transfer { recipient } => {
                Ask::Transfer { mint, amount, recipient: *recipient }
            }
            Purpose::Payment { seller: None } => Ask::Payment { mint, amount },
            Purpose::Payment { seller: Some(seller) } => {
                Ask::PaymentTo { mint, amount, seller: SellerId::Payee(seller.payee) }
            }
            Purpose::Swap { output_mint, .. } => {
                Ask::Swap { mint, amount, output_mint: *output_mint }
            }
            Purpose::Basket { basket, .. } => Ask::Basket { mint, amount, basket: *basket },
            Purpose::Redeem { basket, .. } => Ask::Redeem { mint, amount, basket: *basket },
        }
    }

    /// Whether `request` asks for this action, whatever has become of it since.
    pub fn is_asked_by(&self, request: &Request) -> bool {
        let moves = |mint, &amount| mint == self.mint && amount == self.amount;
        match (&request.ask, self.purpose) {
            (Ask::Payment { mint, amount }, Purpose::Payment { .. }) => moves(mint, amount),
            (Ask::PaymentTo { mint, amount, seller: id }, Purpose::Payment { seller }) => {
                moves(mint, amount) && seller.is_some_and(|seller| id.names(seller))
            }
            // A request of version 1 could not say which way it went.
            (Ask::Basket { mint, amount, basket: asked }, Purpose::Redeem { basket, .. }) => {
                request.serial == 0 && moves(mint, amount) && asked == basket
            }
            (ask, _) => *ask == self.ask(),
        }
    }
}
