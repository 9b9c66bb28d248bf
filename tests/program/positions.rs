//! `CAN_TRADE`: positions, and the loss limit.

use fuin::FuinError::*;
use fuin_sdk::chain::{Account, Cluster};
use fuin_sdk::{Listing, Permissions, Pubkey, Token, TokenAmount};
use fuin_tests::world::*;

const DOLLAR: i128 = 1_000_000;

fn profit(world: &World, bot: &Holder) -> i128 {
    world.view().profit(bot.context().intent()).unwrap()
}

/// The vault's SOL and USDC in micro-dollars, at $100 for a SOL.
fn worth(world: &World) -> u64 {
    world.balance(world.vault, SOL).units / 10 + world.balance(world.vault, USDC).units
}

/// Trades 99.1% and keeps the rest, which with the pool's fee comes to just above a 1% floor.
fn skim(world: &World, bot: &Holder, input: TokenAmount, output: Token) -> Outcome {
    let traded = input.token.units(input.units / 1_000 * 991);
    world.run(bot.swap_around(input, output, trade(bot.agent, traded, output).instruction()))
}

/// A bot whose home is USDC, and eight more tokens. It holds all but the last, and has no more room.
fn full_of_positions(world: &World) -> (Holder<'_>, [Token; 8]) {
    world.sandbox.add_sample_tokens().unwrap();
    let others = {
        use fuin_sdk::presets::*;
        [SOL, USDT, BTC, ETH, JUP, BONK, RAY, WIF].map(|preset| {
            world.list(Listing::preset(&preset, Cluster::Sandbox).unwrap()).assert_ok();
            world.view().token(preset.symbol).unwrap()
        })
    };
    let bot = world.root(usd(1_000)).trading(usd(50)).sign();
    for token in &others[..7] {
        bot.swap(usdc(10), *token).assert_ok();
    }
    (bot, others)
}

#[test]
fn only_what_is_taken_from_the_vaults_other_holdings_is_charged() {
    let world = World::new();
    let bot = world.root(usd(1_000)).trading(usd(50)).sign();

    bot.swap(usdc(500), SOL).assert_ok();
    let bought = bot.position(SOL);
    assert_eq!(world.view().positions(bot.context().intent())[0].held, bought);
    bot.swap(bought, USDC).assert_ok();
    assert_eq!((bot.remaining(), bot.position(SOL)), (usd(500), sol(0)));
    assert_eq!(
        profit(&world, &bot),
        i128::from(world.balance(world.vault, USDC).units) - 10_000 * DOLLAR
    );

    bot.swap(USDC.units(bot.position(USDC).units + usdc(100).units), JUP).assert_ok();
    bot.swap(usdc(401), JUP).assert_refused(IntentBudgetExceeded);
    assert_eq!(bot.remaining(), usd(400));
}

#[test]
fn a_bot_makes_1000_round_trips_within_one_budget_of_1000_dollars() {
    let world = World::new();
    let bot = world.root(usd(1_000)).trading(usd(600)).sign();
    let (builder, start) = (bot.builder(&[SOL, USDC]), worth(&world));
    let swap = |input, output| {
        builder.swap(input, output, 100, vec![trade(bot.agent, input, output).instruction()])
    };
    bot.swap(usdc(500), SOL).assert_ok();

    for _ in 0..1_000 {
        world.run(swap(bot.position(SOL), USDC)).assert_ok();
        world.run(swap(bot.position(USDC), SOL)).assert_ok();
    }

    assert_eq!((bot.remaining(), bot.state().uses), (usd(500), 2_001));
    assert!((profit(&world, &bot) + i128::from(start - worth(&world))).abs() <= 1);
}

#[test]
fn a_hostile_bot_leaks_no_more_than_its_limit_and_two_slippages() {
    let world = World::new();
    let bot = world.root(usd(1_000)).trading(usd(50)).sign();
    let start = worth(&world);

    skim(&world, &bot, usdc(1_000), SOL).assert_ok();
    let message = loop {
        skim(&world, &bot, bot.position(SOL), USDC).assert_ok();
        assert!(start - worth(&world) <= usdc(50 + 2 * 10).units, "the limit has not stopped it");
        let bought = skim(&world, &bot, bot.position(USDC), SOL);
        if bought.result.is_err() {
            break bought.assert_refused(LossLimitReached);
        }
    };

    let leaked = start - worth(&world);
    assert!((usdc(50).units..=usdc(50 + 2 * 10).units).contains(&leaked), "{leaked}");
    assert!(message.contains("of $50.00 is lost") && message.contains("into USDC"), "{message}");
}

#[test]
fn children_that_are_revoked_and_derived_again_share_one_loss_limit() {
    let world = World::new();
    let root = world.root(usd(5_000)).trading(usd(20)).sign();
    let (start, left) = (worth(&world), || root.state().extras().unwrap().loss_left());

    while left() > 0 {
        let limit = fuin_sdk::Amount::Usd(fuin_sdk::Usd(left()));
        let child = root.child(usd(300)).trading(limit).derive();
        root.child(usd(1)).trading(usd("0.01")).attempt().assert_refused(ChildLossTooLarge);
        root.swap(usdc(1), SOL).assert_refused(LossLimitReached);
        skim(&world, &child, usdc(300), SOL).assert_ok();
        skim(&world, &child, child.position(SOL), USDC).assert_ok();
        child.revoke_by(root.agent).assert_ok();
    }

    root.swap(usdc(1), SOL).assert_refused(LossLimitReached);
    let leaked = start - worth(&world);
    assert!(leaked <= usdc(20 + 2 * 3).units, "{leaked}");
}

#[test]
fn children_with_tiny_limits_cannot_each_leak_unseen() {
    let world = World::new();
    let root = world.root(usd(1_000)).trading(usd(1)).sign();
    let start = worth(&world);

    while root.state().extras().unwrap().loss_left() > 0 {
        let child = root.child(usd(10)).trading(usd("0.000001")).derive();
        skim(&world, &child, usdc(10), SOL).assert_ok();
        skim(&world, &child, child.position(SOL), USDC).assert_ok();
        child.revoke_by(root.agent).assert_ok();
    }

    let leaked = start - worth(&world);
    assert!(leaked <= usdc("1.2").units, "{leaked}");
}

#[test]
fn after_a_fall_in_price_it_may_only_sell_into_what_it_started_from() {
    let world = World::new();
    let bot = world.root(usd(1_000)).trading(usd(50)).sign();
    bot.swap(usdc(500), SOL).assert_ok();
    world.set_price(SOL, usd(80));

    bot.swap(usdc(1), SOL).assert_refused(LossLimitReached);
    bot.swap(sol(1), JUP).assert_refused(LossLimitReached);
    bot.swap(sol(5), USDC).assert_refused(LossLimitReached);
    bot.swap(bot.position(SOL), USDC).assert_ok();
    bot.swap(usdc(1), SOL).assert_refused(LossLimitReached);
    assert_eq!(profit(&world, &bot) / DOLLAR, -100);

    bot.update(|it| it.max_loss = Some(usd(200))).assert_ok();
    bot.swap(usdc(1), SOL).assert_ok();
}

#[test]
fn a_bot_that_began_by_selling_sol_still_leaves_a_falling_sol_for_dollars() {
    let world = World::new();
    let bot = world.root(usd(2_000)).trading(usd(50)).sign();
    bot.swap(sol(5), JUP).assert_ok();
    bot.swap(usdc(1_000), SOL).assert_ok();
    world.set_price(SOL, usd(80));

    bot.swap(bot.position(JUP), SOL).assert_refused(LossLimitReached);
    bot.swap(bot.position(SOL), USDC).assert_ok();
    bot.swap(bot.position(USDC), SOL).assert_refused(LossLimitReached);

    assert_eq!(world.view().home(bot.context().intent()), Some(USDC));
}

#[test]
fn a_child_that_ends_with_a_position_open_returns_none_of_its_loss_limit() {
    let world = World::new();
    let root = world.root(usd(3_000)).trading(usd(50)).sign();
    let left = || root.state().extras().unwrap().loss_left();

    let sold = root.child(usd(400)).trading(usd(25)).derive();
    sold.swap(usdc(100), SOL).assert_ok();
    sold.swap(sold.position(SOL), USDC).assert_ok();
    sold.revoke_by(root.agent).assert_ok();
    assert_eq!(left() / 1_000_000, 48);

    let child = root.child(usd(400)).trading(usd(20)).derive();
    let grandchild = child.child(usd(100)).trading(usd(15)).derive();
    grandchild.swap(usdc(100), SOL).assert_ok();
    child.revoke_by(root.agent).assert_ok();
    assert_eq!(left() / 1_000_000, 33);

    let holding = root.child(usd(400)).trading(usd(25)).derive();
    holding.swap(usdc(400), SOL).assert_ok();
    holding.revoke_by(root.agent).assert_ok();
    assert_eq!(left() / 1_000_000, 8);
}

#[test]
fn a_position_cannot_be_hidden_by_leaving_its_price_out() {
    let world = World::new();
    let bot = world.root(usd(1_000)).trading(usd(50)).sign();
    bot.swap(usdc(100), JUP).assert_ok();
    bot.swap(usdc(100), SOL).assert_ok();
    let without_jup = |input, output| {
        world.run(bot.swap_around(input, output, trade(bot.agent, input, output).instruction()))
    };

    without_jup(usdc(1), SOL).assert_refused(InvalidPrice);
    without_jup(bot.position(SOL), USDC).assert_ok();

    assert_eq!(bot.state().extras().unwrap().loss_left(), 0);
}

#[test]
fn a_tightened_root_stops_its_children_and_the_per_action_cap_binds_every_swap() {
    let world = World::new();
    let root =
        world.root(usd(1_000)).trading(usd(100)).per_action(usd(100)).per_day(usd(200)).sign();
    let child = root.child(usd(500)).trading(usd(50)).derive();
    child.swap(usdc(100), SOL).assert_ok();
    child.swap(usdc(100), SOL).assert_ok();

    child.swap(child.position(SOL), USDC).assert_refused(PerTxLimitExceeded);
    // The day's cap is used up, and a position is not charged to it.
    child.swap(sol("0.5"), JUP).assert_ok();
    root.update(|it| it.max_loss = Some(usd("0.01"))).assert_ok();
    let message = child.swap(sol("0.5"), JUP).assert_refused(LossLimitReached);

    assert!(message.contains("parent"), "{message}");
    assert_eq!(child.remaining(), usd(300));
}

#[test]
fn a_tree_that_counts_in_sol_trades_and_loses_in_sol() {
    let world = World::new();
    let bot = world.root(sol(5)).trading(sol(1)).sign();

    bot.swap(sol(5), USDC).assert_ok();
    let too_much = trade(bot.agent, usdc(500), JUP).instruction();
    world.run(bot.swap_around(usdc(500), JUP, too_much)).assert_refused(ActionExceedsScope);
    bot.swap(usdc(100), JUP).assert_ok();
    world.set_price(SOL, usd(200));

    bot.swap(usdc(100), JUP).assert_refused(LossLimitReached);
    bot.swap(bot.position(USDC), SOL).assert_ok();
    assert_eq!(profit(&world, &bot) / 100_000_000, -25);
}

#[test]
fn the_guardian_unwinds_a_position_in_a_disabled_asset() {
    let world = World::new();
    let bot = world.root(usd(100)).trading(usd(10)).sign();
    bot.swap(usdc(100), JUP).assert_ok();
    world.run([world.as_guardian().disable_asset(JUP.mint)]).assert_ok();

    let sale = trade(bot.agent, bot.position(JUP), USDC).instruction();
    world.run(bot.swap_around(bot.position(JUP), USDC, sale)).assert_refused(AssetNotListed);
    bot.unwind(bot.position(JUP)).assert_ok();

    assert_eq!([world.balance(world.vault, JUP), bot.position(JUP)], [tokens(0, JUP); 2]);
    assert_eq!(world.balance(world.vault, USDC).units / 10_000, 999_990);
}

#[test]
fn a_position_in_the_trees_own_unit_is_valued_without_a_price() {
    let world = World::new();
    let bot = world.root(sol(5)).trading(sol(1)).sign();
    bot.swap(sol(5), USDC).assert_ok();
    bot.swap(bot.position(USDC), SOL).assert_ok();

    let feed = world.view().asset(&SOL.mint).unwrap().price_account;
    world.sandbox.set_account(&feed, &Account::default()).unwrap();

    assert_eq!(profit(&world, &bot), i128::from(bot.position(SOL).units) - 5_000_000_000);
}

#[test]
fn the_guardian_unwinds_a_revoked_intent_in_a_frozen_vault() {
    let world = World::new();
    let bot =
        world.root(usd(100)).trading(usd(10)).sign().child(usd(100)).trading(usd(10)).derive();
    bot.swap(usdc(100), JUP).assert_ok();
    bot.revoke_by(world.guardian).assert_ok();
    world.freeze().assert_ok();

    bot.swap(bot.position(JUP), USDC).assert_refused(VaultFrozen);
    world.run([world.as_guardian().set_program(mock_amm::ID, false)]).assert_ok();
    bot.unwind(bot.position(JUP)).assert_refused(ProgramNotAllowed);
    world.run([world.as_guardian().set_program(mock_amm::ID, true)]).assert_ok();
    bot.unwind(bot.position(JUP)).assert_ok();

    assert_eq!(world.balance(world.vault, JUP), tokens(0, JUP));
    assert_eq!(
        world.balance(world.vault, USDC).units,
        usdc(9_900).units + bot.position(USDC).units
    );
}

#[test]
fn the_guardian_cannot_unwind_nothing() {
    let world = World::new();
    let bot = world.root(usd(100)).trading(usd(10)).sign();
    bot.swap(usdc(100), JUP).assert_ok();
    let (held, nothing) = (bot.position(JUP), tokens(0, JUP));
    world.open(world.guardian, JUP);
    world.open(world.guardian, USDC);
    let builder = fuin_sdk::build::Agent { agent: world.guardian, ..bot.builder(&[JUP, USDC]) };

    let route = trade(world.guardian, nothing, USDC).instruction();
    world.run(builder.unwind(nothing, USDC, 100, vec![route])).assert_refused(ZeroAmount);

    assert_eq!([world.balance(world.vault, JUP), bot.position(JUP)], [held; 2]);
}

#[test]
fn a_child_that_the_guardian_unwound_returns_none_of_its_loss_limit() {
    let world = World::new();
    let root = world.root(usd(1_000)).trading(usd(50)).sign();
    let child = root.child(usd(100)).trading(usd(10)).derive();
    child.swap(usdc(100), SOL).assert_ok();

    child.unwind(child.position(SOL)).assert_ok();
    child.revoke_by(world.guardian).assert_ok();

    assert_eq!(root.state().extras().unwrap().loss_left(), 40_000_000);
}

#[test]
fn a_sale_into_the_home_asset_has_room_when_no_other_position_does() {
    let world = World::new();
    let (bot, others) = full_of_positions(&world);

    let eighth = |input| {
        world.run(bot.swap_around(
            input,
            others[7],
            trade(bot.agent, input, others[7]).instruction(),
        ))
    };
    eighth(usdc(10)).assert_refused(TooManyPositions);
    bot.swap(usdc(10), others[0]).assert_ok();
    bot.swap(others[0].units(bot.position(others[0]).units / 2), USDC).assert_ok();
    eighth(bot.position(USDC)).assert_refused(TooManyPositions);
    bot.swap(bot.position(others[0]), others[7]).assert_ok();
}

#[test]
fn a_swap_with_no_room_for_what_it_buys_is_refused_before_the_exchange_runs() {
    let world = World::new();
    let (bot, others @ [.., unheld]) = full_of_positions(&world);
    let (input, output) = (tokens(1, unheld), Token { mint: Pubkey::new_unique(), ..JUP });
    world.fund(world.vault, input);
    world.stock(output, usd(1));
    world.open(bot.agent, unheld);
    world.open(bot.agent, output);
    let builder = bot.builder(&[&others[..], &[output]].concat());

    // The exchange would fail, since it is asked to trade more than the loan.
    let route = trade(bot.agent, tokens(2, unheld), output).instruction();
    world.run(builder.swap(input, output, 100, vec![route])).assert_refused(TooManyPositions);

    assert_eq!((world.balance(world.vault, unheld), bot.remaining()), (input, usd(930)));
}

#[test]
fn trading_needs_a_loss_limit_which_a_child_does_not_inherit() {
    let world = World::new();
    let unbounded = world.root(usd(100)).can(Permissions::TRADE).attempt().assert_failed("unsent");
    let root = world.root(usd(100)).trading(usd(10)).sign();
    let terms = fuin::state::Terms { max_loss: u64::MAX, ..root.state().terms() };

    world.run([root.set_terms(terms)]).assert_refused(InvalidTerms);
    root.child(usd(10)).derive().swap(usdc(1), SOL).assert_refused(PermissionDenied);

    assert!(unbounded.contains("needs a loss limit"), "{unbounded}");
}
