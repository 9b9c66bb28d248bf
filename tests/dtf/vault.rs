//! `CAN_LP`, with every agent hostile.

use dtf::{DtfError, LaunchArgs};
use fuin::FuinError::*;
use fuin::state::{Ask, CAN_LP, CAN_TRANSFER};
use fuin_sdk::build::{Agent, Guardian};
use fuin_sdk::history::Operation;
use fuin_sdk::{Rounding, TokenAmount};
use fuin_tests::dice::Dice;
use fuin_tests::world::*;

use crate::fund::*;

pub fn listed(world: &World) -> Fund<'_> {
    let fund = Fund::launch(world, LaunchArgs { exit_fee_bps: 100, ..launching(&HALVES) });
    world.run([world.as_guardian().set_basket(fund.address, true)]).assert_ok();
    fund
}

pub fn deposit(agent: &Holder, fund: &Fund, amount: TokenAmount, slippage_bps: u16) -> Outcome {
    let (client, terms) = (&fund.world.client, slipping(slippage_bps));
    let spending = client.basket_deposit(&agent.context(), &fund.view(), amount.units, terms);
    fund.world.attempt(spending.map(|spending| spending.plan))
}

pub fn redeem(agent: &Holder, fund: &Fund, shares: u64) -> Outcome {
    let client = &fund.world.client;
    let spending = client.basket_redeem(&agent.context(), &fund.view(), shares, slipping(100));
    fund.world.attempt(spending.map(|spending| spending.plan))
}

fn loosen(agent: &Holder, fund: &Fund, slippage_bps: u16) -> Outcome {
    let (world, zap) = (fund.world, fund.zap(fund.world.vault));
    world.attempt(world.client.basket_loosen(&agent.context(), &fund.view(), &zap, slippage_bps))
}

pub fn cancel(agent: &Holder, fund: &Fund) -> Outcome {
    fund.world.run([agent.builder(&[]).basket_cancel(fund.zap(fund.world.vault).address)])
}

#[test]
fn the_vault_gets_the_shares_and_the_proceeds_and_every_level_is_charged() {
    let world = World::new();
    let fund = listed(&world);
    let root = world.root(usd(500)).can(CAN_LP).per_day(usd(250)).sign();
    let child = root.child(usd(300)).derive();
    let lamports = world.balance(world.vault, SOL);

    deposit(&child, &fund, usdc(100), 100).assert_ok();
    fund.finish(world.vault);
    assert_eq!((fund.shares(world.vault), child.remaining()), (99_999_000, usd(200)));
    redeem(&child, &fund, 99_999_000).assert_ok();
    fund.finish(world.vault);

    // Down by the exit fee of $1, and by two trades at 0.05%.
    assert_eq!(world.balance(world.vault, USDC).units.div_ceil(10_000), 999_890);
    assert_eq!(world.balance(child.agent, USDC), usdc(0));
    assert_eq!(world.balance(world.vault, SOL), lamports);
    let message = deposit(&root, &fund, usdc(51), 100).assert_refused(DailyLimitExceeded);
    assert!(message.contains("51 USDC"), "{message}");
}

#[test]
fn history_names_the_basket_and_the_spender() {
    let world = World::new();
    let fund = listed(&world);
    let agent = world.root(usd(500)).can(CAN_LP).sign();
    let signature = deposit(&agent, &fund, usdc(100), 100).assert_ok();

    let mut record = world.client.chain().transaction(&signature).unwrap().unwrap();
    // As short as the first release made it.
    let ours = record.instructions.iter_mut().find(|it| it.program == world.programs().fuin);
    ours.unwrap().data.truncate(8 + 8 + 7);
    let calls = (0..record.instructions.len()).filter_map(|at| {
        fuin_sdk::history::Call::decode(&world.programs(), &record.instructions[at..])
    });
    let (mint, basket) = (USDC.mint, fund.address);
    let operation =
        Operation::Basket { mint, amount: 100_000_000, basket, shares: None, slippage_bps: 100 };
    assert_eq!(
        calls.map(|call| (call.intent, call.operation)).collect::<Vec<_>>(),
        [(Some(agent.intent), operation)]
    );
}

#[test]
fn each_rule_refuses_a_deposit_and_a_redemption() {
    let world = World::new();
    let (fund, unlisted) = (listed(&world), Fund::new(&world));
    let agent = world.root(usd(1_000)).can(CAN_LP).sign();
    deposit(&agent, &fund, usdc(100), 100).assert_ok();
    fund.finish(world.vault);

    deposit(&agent, &unlisted, usdc(10), 100).assert_refused(BasketNotListed);
    deposit(&agent, &fund, usdc(10), 101).assert_refused(SlippageTooHigh);
    let lp = |budget| world.root(usd(budget)).can(CAN_LP);
    for (agent, error) in [
        (world.root(usd(100)).can(CAN_TRANSFER), PermissionDenied),
        (lp(19), IntentBudgetExceeded),
        (lp(100).per_action(usd(19)), PerTxLimitExceeded),
        (lp(100).approve_above(usd(19)), RequiresGuardianCosign),
        (
            lp(100).with(|grant| grant.assets = Some(vec!["USDC".into(), "ETH".into()])),
            ActionExceedsScope,
        ),
    ] {
        let agent = agent.sign();
        deposit(&agent, &fund, usdc(20), 100).assert_refused(error);
        redeem(&agent, &fund, 20_000_000).assert_refused(error);
    }
    world.freeze().assert_ok();
    redeem(&agent, &fund, 20_000_000).assert_refused(VaultFrozen);
}

#[test]
fn a_redemption_cannot_be_charged_less_than_it_is_worth() {
    let world = World::new();
    let fund = listed(&world);
    let agent = world.root(usd(1_000)).can(CAN_LP).sign();
    deposit(&agent, &fund, usdc(100), 100).assert_ok();
    fund.finish(world.vault);
    let basket = fund.view();
    let worth = basket.prices().unwrap().ceiling_in_usdc(&basket.state, 50_000_000).unwrap();
    let declare =
        |worth| agent.builder(&[]).basket_redeem(&basket, 50_000_000, worth, slipping(100));

    assert_eq!(worth / 10_000, 4_997);
    world.run([declare(worth - 1)]).assert_refused(WorthMoreThanDeclared);
    world.run([declare(worth)]).assert_ok();
}

#[test]
fn an_approval_covers_one_redemption_of_up_to_its_amount() {
    let world = World::new();
    let fund = listed(&world);
    let agent = world.root(usd(1_000)).can(CAN_LP).approve_above(usd(10)).sign();
    let ask = |amount: TokenAmount| Ask::Basket {
        mint: USDC.mint,
        amount: amount.units,
        basket: fund.address,
    };
    world.approve(agent.ask(ask(usdc(100)))).assert_ok();
    deposit(&agent, &fund, usdc(100), 100).assert_ok();
    fund.finish(world.vault);

    // An approval to enter is none to leave.
    world.approve(agent.ask(ask(usdc(45)))).assert_ok();
    redeem(&agent, &fund, 40_000_000).assert_refused(RequiresGuardianCosign);
    let leave = Ask::Redeem { mint: USDC.mint, amount: usdc(45).units, basket: fund.address };
    world.approve(agent.ask(leave)).assert_ok();
    redeem(&agent, &fund, 50_000_000).assert_refused(RequiresGuardianCosign);
    redeem(&agent, &fund, 40_000_000).assert_ok();
    fund.finish(world.vault);
    redeem(&agent, &fund, 40_000_000).assert_refused(RequiresGuardianCosign);
}

#[test]
fn an_approval_from_the_first_layout_serves_a_redemption_of_its_own_basket_and_amount() {
    let world = World::new();
    let (fund, other) = (listed(&world), listed(&world));
    let agent = world.root(usd(1_000)).can(CAN_LP).sign();
    deposit(&agent, &fund, usdc(100), 100).assert_ok();
    fund.finish(world.vault);
    agent.update(|grant| grant.approve_above = Some(usd(10))).assert_ok();
    let approved = |basket, amount: TokenAmount| {
        let request = agent.ask(Ask::Basket { mint: USDC.mint, amount: amount.units, basket });
        world.approve(request).assert_ok();
        request
    };
    let upgraded = |request| {
        world.downgrade(request);
        let Guardian { programs, guardian, vault, .. } = world.as_guardian();
        world.run([programs.upgrade_accounts(guardian, vault, guardian, [request])]).assert_ok();
        request
    };
    let redeem_with = |request| {
        let builder = Agent { approval: Some(request), ..agent.builder(&[]) };
        world.run([builder.basket_redeem(&fund.view(), 40_000_000, usdc(45).units, slipping(100))])
    };

    redeem_with(approved(fund.address, usdc(45))).assert_refused(RequestMismatch);
    redeem_with(upgraded(approved(fund.address, usdc(44)))).assert_refused(RequestMismatch);
    redeem_with(upgraded(approved(other.address, usdc(45)))).assert_refused(RequestMismatch);
    assert_eq!(fund.shares(world.vault), 99_999_000);
    redeem_with(upgraded(approved(fund.address, usdc(45)))).assert_ok();
    assert_eq!(fund.shares(world.vault), 59_999_000);
}

#[test]
fn only_the_opener_loosens_and_only_within_every_limit_above_it() {
    let world = World::new();
    let fund = listed(&world);
    let allowing =
        |bps| world.root(usd(100)).can(CAN_LP).with(|it| it.max_slippage_bps = Some(bps));
    let (root, careless) = (allowing(300).sign(), allowing(1_000).sign());
    let agent = root.child(usd(100)).derive();
    deposit(&agent, &fund, usdc(100), 100).assert_ok();

    loosen(&careless, &fund, 1_000).assert_refused(ZapOfAnotherIntent);
    cancel(&careless, &fund).assert_refused(ZapOfAnotherIntent);
    loosen(&agent, &fund, 301).assert_refused(SlippageTooHigh);
    // The budget is spent, and loosening costs none.
    loosen(&agent, &fund, 200).assert_ok();
    root.update(|grant| grant.max_slippage_bps = Some(200)).assert_ok();
    loosen(&agent, &fund, 300).assert_refused(SlippageTooHigh);
    root.pause_by(world.guardian).assert_ok();
    cancel(&agent, &fund).assert_refused(DelegateInactive);
    fund.cancel(world.vault, agent.agent).assert_refused(DtfError::NotZapOwner);
}

#[test]
fn cancelling_returns_the_money_but_not_the_budget() {
    let world = World::new();
    let fund = listed(&world);
    let agent = world.root(usd(150)).can(CAN_LP).sign();
    deposit(&agent, &fund, usdc(100), 100).assert_ok();
    cancel(&agent, &fund).assert_ok();
    fund.finish(world.vault);

    assert_eq!((world.balance(world.vault, USDC), agent.remaining()), (usdc(10_000), usd(50)));
}

#[test]
fn the_guardian_recalls_a_zap_from_a_frozen_vault() {
    let world = World::new();
    let fund = listed(&world);
    let agent = world.root(usd(150)).can(CAN_LP).sign();
    deposit(&agent, &fund, usdc(100), 100).assert_ok();
    world.freeze().assert_ok();
    agent.revoke_by(world.guardian).assert_ok();

    world.run([world.as_guardian().basket_recall(fund.zap(world.vault).address)]).assert_ok();
    fund.finish(world.vault);
    assert_eq!(world.balance(world.vault, USDC), usdc(10_000));
}

#[test]
fn the_freeze_key_recalls_a_zap_and_a_stranger_only_from_a_frozen_vault() {
    let world = World::new();
    let (fund, freezer) = (listed(&world), world.key());
    let agent = world.root(usd(200)).can(CAN_LP).sign();
    world.run([world.as_guardian().set_freezer(Some(freezer))]).assert_ok();
    let zap = world.client.dtf().zap_address(&fund.address, &world.vault);
    let recall = |by| world.run([world.programs().basket_recall(by, world.vault, zap)]);

    recall(freezer).assert_ok();
    deposit(&agent, &fund, usdc(100), 100).assert_ok();
    recall(fund.cranker).assert_refused(Unauthorized);
    recall(freezer).assert_ok();
    world.run(fund.leg(world.vault, 0)).assert_refused(DtfError::ZapStopped);
    fund.finish(world.vault);

    deposit(&agent, &fund, usdc(100), 100).assert_ok();
    world.freeze().assert_ok();
    recall(fund.cranker).assert_ok();
    fund.finish(world.vault);
    assert_eq!(world.balance(world.vault, USDC), usdc(10_000));
}

#[test]
fn no_zap_opens_with_a_leg_in_an_asset_that_the_vault_has_disabled() {
    let world = World::new();
    let fund = listed(&world);
    let agent = world.root(usd(1_000)).can(CAN_LP).sign();
    deposit(&agent, &fund, usdc(100), 100).assert_ok();
    fund.finish(world.vault);
    let held = world.balance(world.vault, USDC);
    world.run([world.as_guardian().disable_asset(JUP.mint)]).assert_ok();

    deposit(&agent, &fund, usdc(20), 100).assert_refused(AssetNotListed);
    redeem(&agent, &fund, 20_000_000).assert_refused(AssetNotListed);
    assert_eq!((world.balance(world.vault, USDC), fund.shares(world.vault)), (held, 99_999_000));
}

#[test]
fn only_the_guardian_takes_the_refund_of_an_asset_that_the_vault_has_disabled() {
    let world = World::new();
    let fund = listed(&world);
    let agent = world.root(usd(1_000)).can(CAN_LP).sign();
    deposit(&agent, &fund, usdc(100), 100).assert_ok();
    fund.finish(world.vault);
    redeem(&agent, &fund, 20_000_000).assert_ok();
    world.run([world.as_guardian().disable_asset(JUP.mint)]).assert_ok();
    cancel(&agent, &fund).assert_ok();
    world.open(world.vault, JUP);
    let (basket, zap) = (fund.view(), fund.zap(world.vault));
    let held = world.balance(world.vault, JUP);

    fund.refund(world.vault, JUP).assert_refused(AssetNotListed);
    world.run([basket.refund(&zap, JUP)]).assert_refused(DtfError::OwnerMustSign);
    fund.refund(world.vault, ETH).assert_ok();
    assert_eq!(world.balance(world.vault, JUP), held);

    world.attempt(world.client.refund(&basket, &zap, JUP, world.guardian)).assert_ok();
    assert_eq!(world.balance(world.vault, JUP).units, held.units + zap.state.legs[1].held);
}

#[test]
fn a_vault_is_not_charged_for_a_zap_in_a_frozen_token() {
    let world = World::new();
    let fund = listed(&world);
    let agent = world.root(usd(1_000)).can(CAN_LP).sign();
    deposit(&agent, &fund, usdc(100), 100).assert_ok();
    fund.finish(world.vault);
    fund.set_frozen(JUP, true);

    deposit(&agent, &fund, usdc(20), 100).assert_refused(DtfError::TokenImmobile);
    redeem(&agent, &fund, 20_000_000).assert_refused(DtfError::TokenImmobile);

    assert_eq!((agent.remaining(), fund.shares(world.vault)), (usd(900), 99_999_000));
}

#[test]
fn looping_at_the_floors_costs_at_most_slippage_and_exit_fee_of_the_budget() {
    for seed in 0..3 {
        let (world, mut dice) = (World::new(), Dice::new(seed));
        let fund = listed(&world);
        fund.holder(usdc(50));
        let agent = world.root(usd(1_000)).can(CAN_LP).sign();
        let wealth = || {
            let basket = fund.view();
            let tokens = [USDC, ETH, JUP].map(|token| {
                let price = basket.factory.price(&token.mint).unwrap();
                price.value(world.balance(world.vault, token).units, Rounding::Down).unwrap().0
            });
            tokens.iter().sum::<u64>() + basket.value(fund.shares(world.vault)).unwrap().0
        };
        let before = wealth();

        loop {
            let opened = match fund.shares(world.vault) {
                shares if shares > 0 && dice.one_in(2) => redeem(&agent, &fund, shares),
                _ => deposit(&agent, &fund, usdc(dice.within(20..200)), 100),
            };
            if opened.name() != "ok" {
                opened.assert_refused(IntentBudgetExceeded);
                break;
            }
            fund.fill_at_floors(world.vault);
            if dice.one_in(3) {
                cancel(&agent, &fund).assert_ok();
            }
            fund.finish(world.vault);
        }

        let (lost, spent) = (before - wealth(), agent.state().spent);
        assert!(spent <= 1_000_000_000);
        assert!((spent / 200..=spent * 2 / 100).contains(&lost), "lost {lost} of {spent}");
    }
}
