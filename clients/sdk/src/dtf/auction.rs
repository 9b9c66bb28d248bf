//! The sale of a holding that a basket can no longer price or move.

use ::dtf::seeds::AUCTION_SEED;
use ::dtf::{Asset, Auction, Bid, accounts, instruction as args};
use anchor_lang::system_program;

use super::{BasketView, Dtf};
use crate::{Client, Instruction, Pubkey, Result};

impl Dtf {
    pub fn auction_address(&self, basket: &Pubkey) -> Pubkey {
        self.address(&[AUCTION_SEED, basket.as_ref()])
    }
}

impl Client {
    /// A basket has at most one. It stays on chain after it is over, until the admin cancels it.
    pub fn auction(&self, basket: &Pubkey) -> Result<Option<Auction>> {
        self.read_dtf(self.dtf().auction_address(basket), "auction")
    }
}

impl BasketView {
    pub fn start_auction(&self, admin: Pubkey, asset: &Asset) -> Instruction {
        let accounts = accounts::StartAuction {
            admin,
            lot: self.lot(asset),
            auction: self.dtf().auction_address(&self.address),
            system_program: system_program::ID,
        };
        self.dtf().instruction(accounts, args::StartAuction {})
    }

    pub fn cancel_auction(&self, admin: Pubkey, auction: &Auction) -> Instruction {
        let accounts = accounts::CancelAuction {
            admin,
            basket: self.address,
            auction: self.dtf().auction_address(&self.address),
            rent_payer: auction.rent_payer,
        };
        self.dtf().instruction(accounts, args::CancelAuction {})
    }

    /// Pays from `buyer`'s associated account. The basket's own for USDC must exist.
    pub fn buy_auction(&self, buyer: Pubkey, auction: &Auction, bid: Bid) -> Result<Instruction> {
        let (dtf, usdc) = (self.dtf(), self.factory.usdc());
        let accounts = accounts::BuyAuction {
            buyer,
            lot: self.lot(self.factory.asset(&auction.mint)?),
            auction: dtf.auction_address(&self.address),
            rent_payer: auction.rent_payer,
            parked: dtf.parked_address(&buyer, bid.nonce),
            source: usdc.account_of(&buyer),
            usdc: self.custody(usdc),
            system_program: system_program::ID,
        };
        Ok(dtf.instruction(accounts, args::BuyAuction { bid }))
    }

    fn lot(&self, asset: &Asset) -> accounts::Lot {
        accounts::Lot {
            basket: self.address,
            factory: self.dtf().factory_address(),
            mint: asset.mint,
            tokens: asset.custody(&self.address),
            price: asset.price_account,
        }
    }
}
