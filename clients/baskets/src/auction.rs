//! Sells a holding that a basket can no longer price or move.

use std::fmt;

use fuin_core::swap::Quantity;
use fuin_sdk::{
    Client, Plan,
    dtf::{BasketView, Dtf, program, refusal},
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
    /// For the whole lot. It halves every three hours, down to a floor if the token has a feed.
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
        let (client, now) = (session.client()?, basket.now());
        let running = client.auction(&basket.address)?;
        let cancel = running.as_ref().map(|it| basket.cancel_auction(admin, it)).transpose()?;
        let Some(asset) = given(args.asset.as_deref()) else {
            return Ok(Change::new("The basket has no auction now.", cancel));
        };
        let asset = basket.factory.find(asset)?;
        let (has_feed, is_running) = client.judge_holding(basket, &asset.mint, |lot| {
            let has_feed = lot.dead_feed(now).is_none();
            let same = running.filter(|it| it.mint == asset.mint && !it.has_lapsed(lot, now));
            (has_feed, same.is_some_and(|it| has_feed || it.feed_stayed_dead(lot)))
        })?;
        let end = match has_feed {
            true => {
                "down to its worth by the oracle. While a keeper runs and the token cannot move, \
                 that floor falls to nothing over a week"
            }
            false => "one USDC on day 5.5, and nothing on day 8",
        };
        let summary = format!(
            "The basket's {} is for sale. The price halves every three hours: about a million USDC \
             on day 3, {end}.",
            asset.listing.symbol
        );
        // Starting it again would put the price back.
        if is_running {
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
        let auction = Auction::of(&client, &basket, &running)??;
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
    /// The inner error says why nobody can buy now.
    pub(crate) fn of(
        client: &Client,
        basket: &BasketView,
        auction: &program::Auction,
    ) -> Result<fuin_sdk::Result<Self>> {
        let factory = &basket.factory;
        let lot = factory.token(&auction.mint)?.units(basket.holding(&auction.mint));
        let ask = |evidence: &program::Evidence| auction.price(evidence, lot.units, basket.now());
        Ok(client.judge_holding(basket, &auction.mint, ask)?.map_err(refusal).map(|price| Self {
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
