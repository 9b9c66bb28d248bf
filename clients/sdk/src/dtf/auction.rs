//! The sale of a holding that a basket can no longer price or move.

use ::dtf::seeds::AUCTION_SEED;
use ::dtf::{Asset, Auction, Bid, Evidence, accounts, instruction as args};
use anchor_lang::{Discriminator, system_program};

use super::{BasketView, Dtf};
use crate::chain::Filter;
use crate::{Client, Instruction, Pubkey, Result};

impl Dtf {
    pub fn auction_address(&self, basket: &Pubkey) -> Pubkey {
        self.address(&[AUCTION_SEED, basket.as_ref()])
    }
}

impl Client {
    /// A basket has at most one. It stays on chain after it is over, until somebody cancels it.
    pub fn auction(&self, basket: &Pubkey) -> Result<Option<Auction>> {
        self.read_dtf(self.dtf().auction_address(basket), "auction")
    }

    /// Every auction on the cluster.
    pub fn auctions(&self) -> Result<Vec<Auction>> {
        let filters = [Filter::at(0, Auction::DISCRIMINATOR)];
        let found = self.chain().scan(&self.programs().dtf, &filters)?;
        found.iter().map(|(address, it)| self.decode(*address, Some(it), "auction")).collect()
    }

    /// Reads what the program would of the basket's holding of `mint`, and hands it to `judge`.
    pub fn judge_holding<T>(
        &self,
        basket: &BasketView,
        mint: &Pubkey,
        judge: impl FnOnce(&Evidence) -> T,
    ) -> Result<T> {
        let asset = basket.factory.asset(mint)?;
        let addresses = [asset.mint, asset.custody(&basket.address), asset.price_account];
        let accounts = self.snapshot(addresses)?;
        let [mint, custody, price] = addresses.map(|it| accounts.get(&it));
        let price_owner = &price.map(|it| it.owner).unwrap_or_default();
        let [mint, custody, price] =
            [mint, custody, price].map(|it| it.map_or(&[][..], |it| &it.data));
        Ok(judge(&Evidence { asset, mint, custody, price_owner, price }))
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

    pub fn witness_auction(&self, auction: &Auction) -> Result<Instruction> {
        let accounts = accounts::WitnessAuction {
            lot: self.lot(self.factory.asset(&auction.mint)?),
            auction: self.dtf().auction_address(&self.address),
        };
        Ok(self.dtf().instruction(accounts, args::WitnessAuction {}))
    }

    /// `authority` is the admin, or anyone once the auction has lapsed.
    pub fn cancel_auction(&self, authority: Pubkey, auction: &Auction) -> Result<Instruction> {
        let accounts = accounts::CancelAuction {
            authority,
            lot: self.lot(self.factory.asset(&auction.mint)?),
            auction: self.dtf().auction_address(&self.address),
            rent_payer: auction.rent_payer,
        };
        Ok(self.dtf().instruction(accounts, args::CancelAuction {}))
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
