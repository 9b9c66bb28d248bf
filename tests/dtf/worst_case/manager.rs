//! A basket's manager and the factory's admin, who take all that the program lets them.

use dtf::Listing;
use fuin_sdk::{Pubkey, Token};
use fuin_tests::dice::Dice;
use fuin_tests::world::*;

use super::market::{Market, Seen, TOKENS};
use crate::factory::{entry, take_over};
use crate::fund::*;
use crate::stranded::{buy, stop_feed};

const DAY_SECONDS: i64 = 86_400;
const MIXES: [&[(Token, u16)]; 4] =
    [&HALVES, &[(ETH, 10_000)], &[(JUP, 10_000)], &[(ETH, 7_000), (USDC, 3_000)]];

pub struct Manager<'w> {
    fund: &'w Fund<'w>,
    /// Whether it keeps a part of each trade, or only churns.
    skims: bool,
    targets: &'static [(Token, u16)],
    window: Window,
    factory_admin: Pubkey,
    /// The maximum age that the factory's admin last asked for, and since when.
    announced: (u32, i64),
}

/// Thirty days from a trade. Amounts are millionths of the basket's value at each trade.
#[derive(Debug, Default)]
struct Window {
    ends_at: i64,
    lost: u64,
    targets_sold: u64,
    all_sold: u64,
}

impl<'w> Manager<'w> {
    pub fn new(fund: &'w Fund<'w>, skims: bool) -> Self {
        fund.guard(300, 200).assert_ok();
        let (window, factory_admin) = (Window::default(), take_over(fund.world));
        Self { fund, skims, targets: &HALVES, window, factory_admin, announced: (0, 0) }
    }

    pub fn act(&mut self, market: &Market, dice: &mut Dice, seen: &mut Seen) {
        match dice.index(40) {
            0..3 => self.replace(dice, seen),
            3..5 => self.auction(market, dice, seen),
            5..11 => self.change_max_age(dice, seen),
            // In the hope that it starts the count again.
            11 => _ = self.fund.guard(300, 200).assert_ok(),
            _ => self.rebalance(market, dice, seen),
        }
    }

    fn rebalance(&mut self, market: &Market, dice: &mut Dice, seen: &mut Seen) {
        let (fund, before) = (self.fund, self.fund.view());
        let (nav, (output, _)) = (market.nav(&before), dice.pick(self.targets));
        let held = TOKENS.into_iter().filter(|&it| it != output && before.holding(&it.mint) > 0);
        let held: Vec<Token> = held.collect();
        if held.is_empty() {
            return self.replace(dice, seen);
        }
        let input = dice.pick(&held);
        let removed = self.targets.iter().all(|&(token, _)| token != input);
        let percent = if removed { dice.pick(&[10, 30, 100]) } else { dice.within(4..12) };
        let sold = market.buy(input, nav * percent / 100).units.min(before.holding(&input.mint));
        let sold = input.units(sold);
        let kept_bps = if self.skims { dice.pick(&[299, 299, 299, 301]) } else { 0 };
        let repaid = market.buy(output, market.value(sold) * (10_000 - kept_bps) / 10_000);

        let outcome = fund.world.run(fund.rebalancing(sold, output, Some(repaid.units)));
        let refusals = "BelowFloor OutsideBand NavLossExceeded TurnoverExceeded";
        if !seen.landed(if removed { "removal" } else { "rebalance" }, outcome, refusals) {
            return;
        }
        let (now, window) = (fund.world.now(), &mut self.window);
        if now >= window.ends_at {
            *window = Window { ends_at: now + 30 * DAY_SECONDS, ..Window::default() };
        }
        let part = |value: u64| value * 1_000_000 / nav;
        window.lost += part(nav.saturating_sub(market.nav(&fund.view())));
        window.all_sold += part(market.value(sold));
        window.targets_sold += if removed { 0 } else { part(market.value(sold)) };
        let Window { lost, targets_sold, all_sold, .. } = *window;
        assert!(lost <= 20_000 && targets_sold <= 500_000 && all_sold <= 1_100_000, "{window:?}");
    }

    fn replace(&mut self, dice: &mut Dice, seen: &mut Seen) {
        let (fund, world, mix) = (self.fund, self.fund.world, dice.pick(&MIXES));
        world.run([fund.view().propose_assets(fund.admin, targets(mix))]).assert_ok();
        world.warp(DAY - SECOND);
        assert!(!seen.landed("apply", world.run([fund.view().apply_assets()]), "TimelockActive"));
        world.warp(SECOND);
        world.run([fund.view().apply_assets()]).assert_ok();
        self.targets = mix;
    }

    /// Tries to auction a holding after its feed has been silent for a while, or it is frozen.
    fn auction(&self, market: &Market, dice: &mut Dice, seen: &mut Seen) {
        let (fund, world) = (self.fund, self.fund.world);
        let Some(token) = [ETH, JUP].into_iter().find(|&it| fund.holding(it) > 0) else { return };
        let (silence, frozen) =
            dice.pick(&[(SECOND, true), (7 * DAY - SECOND, false), (7 * DAY, false)]);
        stop_feed(world, token);
        fund.set_frozen(token, frozen);
        world.warp(silence);

        let basket = fund.view();
        let start = basket.start_auction(fund.admin, basket.factory.asset(&token.mint).unwrap());
        let started = seen.landed("auction", world.run([start]), "NotStranded");
        assert_eq!(started, frozen || silence >= 7 * DAY);
        if started {
            self.bid(market, token, dice, seen);
        }
        fund.set_frozen(token, false);
        market.publish(world, token);
    }

    /// Lets the token work again while the price falls, and then bids a micro-dollar too little.
    fn bid(&self, market: &Market, token: Token, dice: &mut Dice, seen: &mut Seen) {
        let (fund, world) = (self.fund, self.fund.world);
        fund.set_frozen(token, false);
        market.publish(world, token);
        world.warp(dice.pick(&[5 * DAY, 8 * DAY]));
        let frozen_again = !dice.one_in(4);
        fund.set_frozen(token, frozen_again);

        let lot = token.units(fund.holding(token));
        let offer = USDC.units(market.value(lot).saturating_sub(1));
        world.fund(fund.admin, offer);
        world.open(fund.address, USDC);
        let bought = seen.landed("bid", buy(fund, fund.admin, offer, 0), "BidTooLow NotStranded");
        assert!(!bought, "{lot} went for less than its price");

        fund.set_frozen(token, false);
        if let Some(auction) = world.client.auction(&fund.address).unwrap() {
            world.run([fund.view().cancel_auction(fund.cranker, &auction).unwrap()]).assert_ok();
        }
    }

    fn change_max_age(&mut self, dice: &mut Dice, seen: &mut Seen) {
        let world = self.fund.world;
        let (mint, price, listing) = entry(world, ETH);
        let (before, wanted) = (listing.max_age_seconds, dice.pick(&[90, 600, 600, 601]));
        let change = (mint, price, Listing { max_age_seconds: wanted, ..listing });
        let register = world.client.dtf().register_asset(self.factory_admin, change);
        let landed = seen.landed("age", world.run([register]), "InvalidMaxAge");
        assert_eq!(landed, wanted <= 600);
        if landed && self.announced.0 != wanted {
            self.announced = (wanted, world.now());
        }
        let after = entry(world, ETH).2.max_age_seconds;
        if after != before {
            let (age, since) = self.announced;
            assert!(after == age && world.now() >= since + DAY_SECONDS, "no day's notice");
            seen.count("age:changed");
        }
    }
}
