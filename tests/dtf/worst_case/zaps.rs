//! Agents with `lp`, and the crankers that they share their takings with.

use fuin::state::{CAN_LP, CAN_TRADE};
use fuin_sdk::dtf::{Next, ZapParams, ZapView};
use fuin_sdk::token::units_in;
use fuin_tests::dice::Dice;
use fuin_tests::world::*;

use super::market::{Market, Seen, TOKENS};
use crate::fund::*;

/// In micro-dollars.
const BUDGET: u64 = 1_000_000_000;
const ROUNDING_BPS: u64 = 50;

pub struct Agents<'w> {
    fund: &'w Fund<'w>,
    /// A root and its child.
    tree: [Holder<'w>; 2],
    slippage_bps: u16,
    open: Option<Opened>,
    trades: bool,
    /// The shares that each agent's deposits minted, less what it has redeemed.
    own: [u64; 2],
    /// What those were worth when they were redeemed, in micro-dollars.
    uncharged: u64,
    /// By all the zaps that have ended, in micro-dollars.
    lost: u64,
}

/// How things stood when the vault's zap opened. The zap is valued at those prices to its end.
struct Opened {
    by: usize,
    market: Market,
    nav: u64,
    total_shares: u64,
    wealth: u64,
    may_lose: u64,
    open_to_all_at: i64,
}

impl<'w> Agents<'w> {
    pub fn new(fund: &'w Fund<'w>, dice: &mut Dice, trades: bool) -> Self {
        let slippage_bps = dice.pick(&[100, 100, 300, 1_000]);
        let allow = |draft: Draft<'w>, max_loss: u64| match trades {
            true => draft.trading(usd(max_loss)).can(CAN_LP | CAN_TRADE),
            false => draft.can(CAN_LP),
        };
        let root = allow(fund.world.root(usd(BUDGET / 1_000_000)), 100);
        let root = root.expires_in(3_650 * DAY);
        let root = root.with(|grant| grant.max_slippage_bps = Some(slippage_bps)).sign();
        let child = allow(root.child(usd(300)), 30).derive();
        let tree = [root, child];
        Self { fund, tree, slippage_bps, open: None, trades, own: [0; 2], uncharged: 0, lost: 0 }
    }

    pub fn act(&mut self, market: &Market, dice: &mut Dice, seen: &mut Seen) {
        let vault = self.fund.world.vault;
        let Some(zap) = self.fund.try_zap(vault) else { return self.open(market, dice, seen) };
        let held = self.fund.shares(vault);
        self.crank(&zap, dice, seen);
        if self.trades {
            self.own[self.open.as_ref().unwrap().by] += self.fund.shares(vault) - held;
        }
        assert_eq!(self.tree.each_ref().map(|it| it.state().shares(&self.fund.address)), self.own);
        if self.fund.try_zap(vault).is_none() {
            self.settle();
        }
    }

    fn open(&mut self, market: &Market, dice: &mut Dice, seen: &mut Seen) {
        let (fund, world, basket) = (self.fund, self.fund.world, self.fund.view());
        let (by, first_turn, limit) = (dice.index(2), dice.one_in(5), self.slippage_bps);
        let slippage_bps = dice.pick(&[10, limit / 2, limit, limit, limit, limit + 1]);
        let params = ZapParams { first_turn, ..slipping(slippage_bps) };
        let mut opened = Opened {
            by,
            market: *market,
            nav: market.nav(&basket),
            total_shares: basket.state.total_shares,
            wealth: 0,
            may_lose: 0,
            open_to_all_at: world.now() + if first_turn { 150 } else { 0 },
        };
        opened.wealth = opened.wealth_of(fund);

        let (agent, held) = (self.tree[by].builder(&[]), fund.shares(world.vault));
        let mut own = 0;
        let (kind, size, fee_bps, instruction) = if held > 0 && dice.one_in(2) {
            let shares = dice.pick(&[held, held / 3, held / 3, held.min(4_000)]).max(1);
            own = shares.min(self.own[by]);
            let worth = basket.prices().unwrap().ceiling_in_usdc(&basket.state, shares).unwrap();
            let declared = worth.saturating_sub(dice.pick(&[0, 0, 0, 1])).max(1);
            let redeem = agent.basket_redeem(&basket, shares, declared, params);
            ("redeem", opened.value_of(shares), basket.state.fees.exit_bps, redeem)
        } else {
            let amount = dice.within(1_000_000..4_000_000) * dice.pick(&[1, 20, 100]);
            ("deposit", amount, 0, agent.basket_deposit(&basket, amount, params))
        };
        let refusals = "SlippageTooHigh IntentBudgetExceeded \
            WorthMoreThanDeclared DepositTooSmall RedemptionTooSmall";
        let spent_before = self.tree[0].state().spent;
        if !seen.landed(kind, world.run([instruction]), refusals) {
            return;
        }

        let spent = self.tree[0].state().spent;
        assert!(spent <= BUDGET && slippage_bps <= limit);
        let uncharged = opened.value_of(own);
        (self.own[by], self.uncharged) = (self.own[by] - own, self.uncharged + uncharged);
        // A micro-dollar for each token is this test's own rounding.
        assert!(spent - spent_before + uncharged + 4 >= size, "it was charged too little");
        opened.may_lose = size * (u64::from(limit + fee_bps) + ROUNDING_BPS) / 10_000;
        self.open = Some(opened);
    }

    fn crank(&self, zap: &ZapView, dice: &mut Dice, seen: &mut Seen) {
        let (fund, world, opened) = (self.fund, self.fund.world, self.open.as_ref().unwrap());
        let (agent, vault) = (self.tree[opened.by].builder(&[]), world.vault);
        match (zap.next(&fund.view()).unwrap(), dice.index(20)) {
            (Next::Refund(held), _) => {
                seen.landed("refund", fund.refund(vault, dice.pick(&held).token), "");
            }
            (Next::Cancel, _) => _ = seen.landed("expire", fund.cancel(vault, fund.cranker), ""),
            (_, 0) => _ = seen.landed("cancel", world.run([agent.basket_cancel(zap.address)]), ""),
            (_, 1) => {
                let recall = world.as_guardian().basket_recall(zap.address);
                seen.landed("recall", world.run([recall]), "");
            }
            (Next::Close, _) => {
                if !seen.landed("close", fund.close(vault), "SharesBelowMinimum") {
                    world.run([agent.basket_cancel(zap.address)]).assert_ok();
                }
            }
            (Next::Trade(_), 2..4) => {
                let loosen =
                    agent.basket_loosen(zap.address, self.slippage_bps + dice.pick(&[0, 1]));
                seen.landed("loosen", world.run([loosen]), "SlippageTooHigh NotLooser");
            }
            (Next::Trade(legs), _) => {
                let (leg, trade) = dice.pick(&legs);
                let floor = trade.floor.units;
                let fill = match dice.index(8) {
                    0 => fund.leg(vault, leg),
                    1 => fund.leg_paying(vault, leg, floor.saturating_sub(1)),
                    _ => fund.leg_paying(vault, leg, floor),
                };
                let outcome = world.run(fill);
                let waits = outcome.name() == "OwnersTurn";
                if seen.landed("leg", outcome, "BelowFloor OwnersTurn") {
                    assert!(world.now() >= opened.open_to_all_at, "a stranger had the first turn");
                } else if waits {
                    world.warp(75 * SECOND);
                }
            }
        }
    }

    fn settle(&mut self) {
        let opened = self.open.take().unwrap();
        let lost = opened.wealth.saturating_sub(opened.wealth_of(self.fund));
        assert!(lost <= opened.may_lose + 10, "a zap lost {lost}, not {}", opened.may_lose);

        self.lost += lost;
        let exit_bps = self.fund.view().state.fees.exit_bps;
        let rate = u64::from(self.slippage_bps + exit_bps) + ROUNDING_BPS;
        assert!(self.lost <= (BUDGET + self.uncharged) * rate / 10_000, "lost {}", self.lost);
    }
}

impl Opened {
    fn value_of(&self, shares: u64) -> u64 {
        (u128::from(shares) * u128::from(self.nav) / u128::from(self.total_shares)) as u64
    }

    /// The vault's tokens and shares.
    fn wealth_of(&self, fund: &Fund) -> u64 {
        let (world, vault) = (fund.world, fund.world.vault);
        let tokens = TOKENS.map(|token| {
            self.market
                .value(token.units(units_in(world.account(token.account_of(&vault)).as_ref())))
        });
        tokens.iter().sum::<u64>() + self.value_of(fund.shares(vault))
    }
}
