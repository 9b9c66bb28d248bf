//! A token whose feed has died, or which no longer moves.

use dtf::{Bid, DtfError::*, Holding};
use fuin_sdk::{Pubkey, Token, TokenAmount};
use fuin_tests::world::*;

use crate::fund::*;

/// An account that is set by hand no longer follows the clock.
pub fn stop_feed(world: &World, token: Token) {
    let address = world.client.factory().unwrap().asset(&token.mint).unwrap().price_account;
    world.sandbox.set_account(&address, &world.account(address).unwrap()).unwrap();
}

fn start(fund: &Fund, by: Pubkey, token: Token) -> Outcome {
    let basket = fund.view();
    fund.world.run([basket.start_auction(by, basket.factory.asset(&token.mint).unwrap())])
}

fn buy(fund: &Fund, buyer: Pubkey, most: TokenAmount, min_amount: u64) -> Outcome {
    let auction = fund.world.client.auction(&fund.address).unwrap().unwrap();
    let bid = Bid { max_price: most.units, min_amount, nonce: 1 };
    fund.world.run([fund.view().buy_auction(buyer, &auction, bid).unwrap()])
}

/// Sends `owner` one token of their oldest zap, which may be parked.
fn claim(fund: &Fund, owner: Pubkey, token: Token) -> Outcome {
    let client = &fund.world.client;
    let zap = client.zaps(Some(&owner)).unwrap().remove(0);
    fund.world.attempt(client.refund(&fund.view(), &zap, token, fund.cranker))
}

#[test]
fn parking_frees_an_owners_zap_and_keeps_their_claim() {
    let world = World::new();
    let fund = Fund::new(&world);
    let owner = fund.holder(usdc(100));
    let park = |by| world.run([world.client.dtf().park(&fund.zap(owner), by)]);
    fund.open_redeem(owner, 50_000_000).assert_ok();
    fund.set_frozen(ETH, true);
    park(owner).assert_refused(ZapNotStopped);
    fund.cancel(owner, owner).assert_ok();
    fund.refund(owner, JUP).assert_ok();
    let owed = fund.zap(owner).state.legs[0].held;

    park(fund.cranker).assert_refused(NotZapOwner);
    park(owner).assert_ok();
    world.warp(SECOND);
    fund.open_redeem(owner, 1_000_000).assert_ok();
    fund.set_frozen(ETH, false);
    claim(&fund, owner, ETH).assert_ok();
    fund.finish(owner);
    assert_eq!((world.balance(owner, ETH).units, world.balance(owner, SOL)), (owed, sol(10)));
}

#[test]
fn an_auction_sells_a_token_without_a_feed_and_the_basket_works_again() {
    let world = World::new();
    let (fund, buyer) = (Fund::new(&world), world.key());
    let (owner, lot) = (fund.holder(usdc(100)), fund.holding(JUP));
    world.fund(buyer, usdc(100));
    stop_feed(&world, JUP);
    world.warp(7 * DAY - SECOND);
    fund.open_redeem(owner, 1_000_000).assert_refused(StalePrice);
    start(&fund, fund.admin, JUP).assert_refused(NotStranded);

    world.warp(SECOND);
    start(&fund, fund.admin, ETH).assert_refused(NotStranded);
    start(&fund, buyer, JUP).assert_refused(NotAdmin);
    start(&fund, fund.admin, JUP).assert_ok();
    // After 38 halvings the price is 67.108863 USDC.
    world.warp(38 * 3 * 3_600 * SECOND);
    buy(&fund, buyer, usdc(67), lot).assert_refused(BidTooLow);
    buy(&fund, buyer, usdc(68), lot + 1).assert_refused(BidTooLow);
    buy(&fund, buyer, usdc(68), lot).assert_ok();

    let paid = Holding { mint: USDC.mint, weight_bps: 5_000, amount: 67_108_863 };
    assert_eq!(fund.view().state.holdings[1], paid);
    claim(&fund, buyer, JUP).assert_ok();
    assert_eq!(world.balance(buyer, JUP).units, lot);
    assert_eq!(fund.leave(owner) / 100_000, 1_170);
}

#[test]
fn one_update_of_the_feed_ends_an_auction_for_good() {
    let world = World::new();
    let (fund, buyer) = (Fund::new(&world), world.key());
    fund.holder(usdc(100));
    let lot = fund.holding(JUP);
    world.fund(buyer, usdc(1));
    stop_feed(&world, JUP);
    world.warp(7 * DAY);
    start(&fund, fund.admin, JUP).assert_ok();

    world.set_price(JUP, usd("0.5"));
    stop_feed(&world, JUP);
    world.warp(7 * DAY);

    buy(&fund, buyer, usdc(1), lot).assert_refused(NotStranded);
    assert_eq!((fund.holding(JUP), world.balance(buyer, USDC)), (lot, usdc(1)));
}

#[test]
fn a_frozen_token_is_sold_as_a_claim_and_only_while_it_is_frozen() {
    let world = World::new();
    let fund = Fund::launch(&world, launching(&[(ETH, 5_000), (USDC, 5_000)]));
    let (buyer, lot) = (fund.holder(usdc(100)), fund.holding(ETH));
    fund.set_frozen(ETH, true);
    start(&fund, fund.admin, USDC).assert_refused(WrongMint);
    start(&fund, fund.admin, ETH).assert_ok();
    world.warp(8 * DAY);

    fund.set_frozen(ETH, false);
    buy(&fund, buyer, usdc(0), lot).assert_refused(NotStranded);
    fund.set_frozen(ETH, true);
    buy(&fund, buyer, usdc(0), lot).assert_ok();

    let left = Holding { mint: USDC.mint, weight_bps: 10_000, amount: 50_000_000 };
    assert_eq!(fund.view().state.holdings, [left]);
    assert!(fund.leave(fund.holder(usdc(10))) > 9_999_000);
    fund.set_frozen(ETH, false);
    claim(&fund, buyer, ETH).assert_ok();
    assert_eq!(world.balance(buyer, ETH).units, lot);
}

#[test]
fn an_auction_that_nobody_wins_ends_and_only_the_admin_cancels_it() {
    let world = World::new();
    let hooked = world.token_with_dormant_hook();
    let fund = Fund::launch(&world, launching(&[(hooked, 10_000)]));
    let buyer = fund.holder(usdc(100));
    start(&fund, fund.admin, hooked).assert_refused(NotStranded);
    world.wake_hook(hooked);
    start(&fund, fund.admin, hooked).assert_ok();
    let auction = world.client.auction(&fund.address).unwrap().unwrap();

    world.warp(9 * DAY);
    buy(&fund, buyer, usdc(0), 0).assert_refused(AuctionOver);
    world.run([fund.view().cancel_auction(buyer, &auction)]).assert_refused(NotAdmin);
    world.run([fund.view().cancel_auction(fund.admin, &auction)]).assert_ok();
    start(&fund, fund.admin, hooked).assert_ok();
}
