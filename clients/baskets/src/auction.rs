//! Sells a holding that a basket can no longer price or move.

use std::fmt;

use fuin_core::swap::Quantity;
use fuin_sdk::{
    Plan,
    dtf::{BasketView, Dtf, DtfError, program, refusal},
};
use fuin_session::{Call, Code, Decimal, Error, Receipt, Result, Session, text::given};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    amounts,
    change::{Change, Changed, Managed, change_basket},
    crank::Crank,
    own_key, quantity, trusted_basket,
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AuctionArgs {
    #[serde(flatten)]
    pub basket: Managed,
    /// The holding's mint or symbol. Leave it out to cancel the auction.
    pub asset: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BidArgs {
    #[serde(flatten)]
    pub basket: Managed,
    /// The most to pay for the whole lot, such as "50 USDC".
    pub max_usdc: Decimal,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Auction {
    /// All that the basket has of the token.
    pub lot: Quantity,
    /// For the whole lot. It halves every three hours.
    pub price: Quantity,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Bought {
    #[serde(flatten)]
    pub auction: Auction,
    /// Holds the tokens for the buyer until they can move.
    pub escrow_pda: String,
}

/// Starts an auction in place of any other, or cancels it.
pub fn auction(session: &Session, args: AuctionArgs) -> Result<Changed> {
    change_basket(session, "auction", &args, &args.basket, |admin, basket| {
        let running = session.client()?.auction(&basket.address)?;
        let cancel = running.as_ref().map(|auction| basket.cancel_auction(admin, auction));
        let Some(asset) = given(args.asset.as_deref()) else {
            return Ok(Change::new("The basket has no auction now.", cancel));
        };
        let asset = basket.factory.find(asset)?;
        let summary = format!(
            "The basket's {} is for sale. The price halves every three hours: about a million USDC \
             on day 3, one USDC on day 5.5, and nothing on day 8.",
            asset.listing.symbol
        );
        // Starting it again would put the price back.
        if running.is_some_and(|it| it.mint == asset.mint && it.price(0, basket.now()).is_some()) {
            return Ok(Change::new(summary, None));
        }
        Ok(Change::new(summary, cancel.into_iter().chain([basket.start_auction(admin, asset)])))
    })
}

/// Pays from the agent's own wallet, and takes the tokens if they can move.
pub fn buy_auction(session: &Session, args: BidArgs) -> Result<Receipt<Bought>> {
    let (client, buyer) = (session.client()?, own_key(session)?);
    let basket = trusted_basket(session, &args.basket.vault)?;
    let max_price = amounts::usdc(&basket, "maxUsdc", &args.max_usdc)?;
    let call = Call::new("buy_auction", &args).key(args.basket.idempotency_key.as_deref());
    let bought = session.once(call, || {
        let none = || Error::new(Code::NotFound, "This basket has nothing for sale.");
        let running = client.auction(&basket.address)?.ok_or_else(none)?;
        let auction =
            Auction::of(&basket, &running)?.ok_or_else(|| refusal(DtfError::AuctionOver.into()))?;
        let (min_amount, nonce) = (basket.holding(&running.mint), Dtf::nonce());
        let bid = program::Bid { max_price, min_amount, nonce };
        let open = client.open_accounts(buyer, &[(basket.factory.usdc(), basket.address)])?;
        let buy = basket.buy_auction(buyer, &running, bid)?;
        let escrow_pda = client.dtf().parked_address(&buyer, nonce).to_string();
        Ok((Plan::unique(buyer, open.into_iter().chain([buy])), Bought { auction, escrow_pda }))
    })?;
    if let Some(zap) = client.zap_at(session.address(&bought.details.escrow_pda)?)? {
        Crank::owners(session).run(&basket, &zap, |plan| session.as_agent(plan))?;
    }
    Ok(bought)
}

impl Auction {
    /// `None` once it is over.
    pub(crate) fn of(basket: &BasketView, auction: &program::Auction) -> Result<Option<Self>> {
        let factory = &basket.factory;
        let lot = factory.token(&auction.mint)?.units(basket.holding(&auction.mint));
        Ok(auction.price(lot.units, basket.now()).map(|price| Self {
            lot: quantity(factory, lot),
            price: quantity(factory, factory.usdc().units(price)),
        }))
    }
}

impl fmt::Display for Bought {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { auction: Auction { lot, price }, escrow_pda } = self;
        write!(
            f,
            "Bought {lot} for at most {price}. While it cannot move, it waits in escrow {escrow_pda}."
        )
    }
}
