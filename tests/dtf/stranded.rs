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

pub fn buy(fund: &Fund, buyer: Pubkey, most: TokenAmount, min_amount: u64) -> Outcome {
    let auction = fund.world.client.auction(&fund.address).unwrap().unwrap();
    let bid = Bid { max_price: most.units, min_amount, nonce: 1 };
    fund.world.run([fund.view().buy_auction(buyer, &auction, bid).unwrap()])
}

fn end(fund: &Fund, by: Pubkey) -> Outcome {
    let auction = fund.world.client.auction(&fund.address).unwrap().unwrap();
    fund.world.run([fund.view().cancel_auction(by, &auction).unwrap()])
}

/// Sends `owner` one token of their oldest zap, which may be parked.
pub fn claim(fund: &Fund, owner: Pubkey, token: Token) -> Outcome {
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
    fund.set_frozen(ETH, false);
    fund.open_redeem(owner, 1_000_000).assert_ok();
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
fn a_feed_that_comes_back_puts_a_floor_under_a_token_that_is_then_frozen() {
    let world = World::new();
    let (fund, buyer) = (Fund::new(&world), world.key());
    fund.holder(usdc(100));
    let lot = fund.holding(JUP);
    world.fund(buyer, usdc(49));
    stop_feed(&world, JUP);
    world.warp(7 * DAY);
    start(&fund, fund.admin, JUP).assert_ok();
    end(&fund, buyer).assert_refused(NotAdmin);

    world.warp(8 * DAY);
    world.set_price(JUP, usd("0.5"));
    fund.set_frozen(JUP, true);
    buy(&fund, buyer, usdc(49), lot).assert_refused(BidTooLow);
    stop_feed(&world, JUP);
    world.warp(3_600 * SECOND);
    buy(&fund, buyer, usdc(49), lot).assert_refused(StalePrice);

    assert_eq!((fund.holding(JUP), world.balance(buyer, USDC)), (lot, usdc(49)));
    fund.set_frozen(JUP, false);
    end(&fund, buyer).assert_ok();
}

#[test]
fn a_price_of_zero_is_no_dead_feed_until_a_week_has_passed() {
    let world = World::new();
    let fund = Fund::new(&world);
    let (buyer, lot) = (fund.holder(usdc(100)), fund.holding(JUP));
    let publish_zero = || {
        let address = world.client.factory().unwrap().asset(&JUP.mint).unwrap().price_account;
        let mut account = world.account(address).unwrap();
        account.data[73..81].fill(0);
        world.sandbox.set_account(&address, &account).unwrap();
    };
    publish_zero();
    start(&fund, fund.admin, JUP).assert_refused(NotStranded);
    world.warp(7 * DAY);
    start(&fund, fund.admin, JUP).assert_ok();
    world.set_price(JUP, usd("0.5"));
    world.warp(8 * DAY);
    publish_zero();

    buy(&fund, buyer, usdc(0), lot).assert_refused(NotStranded);
    assert_eq!(fund.holding(JUP), lot);
}

#[test]
fn a_frozen_token_is_sold_as_a_claim_only_while_frozen_and_time_alone_lowers_no_floor() {
    let world = World::new();
    let fund = Fund::launch(&world, launching(&[(ETH, 5_000), (USDC, 5_000)]));
    let (buyer, lot) = (fund.holder(usdc(100)), fund.holding(ETH));
    let oracle = fund.view().factory.price(&ETH.mint).unwrap();
    let worth = USDC.units(oracle.price.charge(oracle.tokens(lot)).unwrap().0);
    assert_eq!(worth.units / 100_000, 499);
    world.fund(buyer, worth);
    fund.set_frozen(ETH, true);
    start(&fund, fund.admin, USDC).assert_refused(WrongMint);
    start(&fund, fund.admin, ETH).assert_ok();
    fund.set_frozen(ETH, false);
    world.warp(8 * DAY);

    buy(&fund, buyer, worth, lot).assert_refused(NotStranded);
    fund.set_frozen(ETH, true);
    buy(&fund, buyer, USDC.units(worth.units - 1), lot).assert_refused(BidTooLow);
    assert_eq!((fund.holding(ETH), world.balance(buyer, USDC)), (lot, worth));
    buy(&fund, buyer, worth, lot).assert_ok();

    let left = Holding { mint: USDC.mint, weight_bps: 10_000, amount: 50_000_000 + worth.units };
    assert_eq!(fund.view().state.holdings, [left]);
    assert!(fund.leave(fund.holder(usdc(10))) > 9_999_000);
    fund.set_frozen(ETH, false);
    claim(&fund, buyer, ETH).assert_ok();
    assert_eq!(world.balance(buyer, ETH).units, lot);
}

#[test]
fn a_token_that_is_seen_frozen_each_hour_loses_its_floor_in_a_week() {
    let world = World::new();
    let fund = Fund::new(&world);
    let (buyer, lot, hour) = (fund.holder(usdc(100)), fund.holding(JUP), 3_600 * SECOND);
    world.fund(buyer, usdc(10));
    fund.set_frozen(JUP, true);
    start(&fund, fund.admin, JUP).assert_ok();
    let auction = world.client.auction(&fund.address).unwrap().unwrap();
    let witness = |mint| {
        let auction = dtf::Auction { mint, ..auction.clone() };
        world.run([fund.view().witness_auction(&auction).unwrap()])
    };
    let watch = |hours| {
        for _ in 0..hours {
            world.warp(hour);
            witness(JUP.mint).assert_ok();
        }
    };

    world.warp(hour - SECOND);
    witness(JUP.mint).assert_refused(SightingNotDue);
    world.warp(SECOND);
    fund.set_frozen(JUP, false);
    witness(JUP.mint).assert_refused(NotStranded);
    fund.set_frozen(ETH, true);
    witness(ETH.mint).assert_refused(WrongMint);
    fund.set_frozen(ETH, false);
    fund.set_frozen(JUP, true);

    // An eighth of just under $50 is left.
    watch(147);
    witness(JUP.mint).assert_refused(SightingNotDue);
    buy(&fund, buyer, USDC.units(6_240_000), lot).assert_refused(BidTooLow);
    assert_eq!((fund.holding(JUP), world.balance(buyer, USDC)), (lot, usdc(10)));
    watch(21);
    world.warp(DAY);
    witness(JUP.mint).assert_refused(SightingNotDue);
    buy(&fund, buyer, usdc(0), lot).assert_ok();
    assert!(fund.leave(fund.holder(usdc(10))) > 9_900_000);
}

#[test]
fn the_admin_cancels_an_auction_at_any_time_and_anyone_once_it_has_lapsed() {
    let world = World::new();
    let hooked = world.token_with_dormant_hook();
    let fund = Fund::launch(&world, launching(&[(hooked, 5_000), (ETH, 5_000)]));
    let buyer = fund.holder(usdc(100));
    start(&fund, fund.admin, hooked).assert_refused(NotStranded);
    world.wake_hook(hooked);
    start(&fund, fund.admin, hooked).assert_ok();
    end(&fund, buyer).assert_refused(NotAdmin);
    end(&fund, fund.admin).assert_ok();

    start(&fund, fund.admin, hooked).assert_ok();
    let auction = world.client.auction(&fund.address).unwrap().unwrap();
    let of_another = dtf::Auction { mint: ETH.mint, ..auction };
    world.run([fund.view().cancel_auction(buyer, &of_another).unwrap()]).assert_refused(WrongMint);
    world.warp(9 * DAY);
    buy(&fund, buyer, usdc(0), 0).assert_refused(AuctionOver);
    end(&fund, buyer).assert_ok();

    fund.set_frozen(ETH, true);
    start(&fund, fund.admin, ETH).assert_ok();
    fund.set_frozen(ETH, false);
    end(&fund, buyer).assert_ok();
    assert!(world.client.auction(&fund.address).unwrap().is_none());
}

#[test]
fn no_zap_opens_on_a_token_that_cannot_move_but_holders_leave_in_kind() {
    let world = World::new();
    let hooked = world.token_with_dormant_hook();
    let fund = Fund::launch(&world, launching(&[(hooked, 5_000), (ETH, 5_000)]));
    let owner = fund.holder(usdc(100));
    world.fund(owner, usdc(10));
    let assert_refused = || {
        fund.open_deposit(owner, usdc(10), slipping(100)).assert_refused(TokenImmobile);
        fund.open_redeem(owner, 1_000_000).assert_refused(TokenImmobile);
    };

    fund.set_frozen(ETH, true);
    assert_refused();
    fund.set_frozen(ETH, false);
    fund.set_frozen(USDC, true);
    fund.open_redeem(owner, 1_000_000).assert_refused(TokenImmobile);
    fund.set_frozen(USDC, false);
    world.wake_hook(hooked);
    assert_refused();
    let mut unseen = fund.view().open_redeem(owner, 1_000_000, slipping(100));
    unseen.accounts.truncate(unseen.accounts.len() - 4);
    world.run([unseen]).assert_refused(NotInspected);

    assert_eq!((world.balance(owner, USDC), fund.shares(owner)), (usdc(10), 99_999_000));
    world.run([fund.view().redeem_in_kind(owner, 1_000_000, 0)]).assert_ok();
}

#[test]
fn a_large_basket_opens_zaps_for_two_minutes_after_an_inspection_of_every_part() {
    let world = World::new();
    let weights = fifteen(&world);
    let (fund, last) = (Fund::launch(&world, launching(&weights)), weights[14].0);
    let owner = fund.holder(usdc(100));
    let open = || world.run([fund.view().open_redeem(owner, 50_000_000, slipping(100))]);

    world.warp(121 * SECOND);
    open().assert_refused(NotInspected);
    world.run([fund.view().inspections().remove(0)]).assert_ok();
    open().assert_refused(NotInspected);
    fund.set_frozen(last, true);
    let mut of_another = fund.view().inspections().remove(1);
    of_another.accounts.last_mut().unwrap().pubkey = USDC.account_of(&fund.address);
    world.run([of_another]).assert_refused(WrongCustody);
    fund.inspect();
    open().assert_refused(TokenImmobile);
    assert_eq!(fund.shares(owner), 99_999_000);

    fund.set_frozen(last, false);
    fund.inspect();
    world.warp(120 * SECOND);
    open().assert_ok();
}
