//! Whole swaps on bytecode, around a route.

use fuin_markets::route::{Exchange, MockAmm, Order, Pool, Route, RouteError};
use fuin_markets::trade::Trade;
use fuin_sdk::chain::Chain;
use fuin_sdk::program::state::CAN_SWAP;
use fuin_sdk::{AccountMeta, Pubkey, Token, TokenAmount};
use fuin_tests::world::*;

/// What a swap came to: the gain that its rehearsal showed, and whether it had to open a table.
fn swap(
    world: &World,
    holder: &Holder,
    exchange: &dyn Exchange,
    (input, output): (TokenAmount, Token),
) -> Result<(TokenAmount, bool), RouteError> {
    let context = holder.context();
    let order = context.swap_order(input, output, None)?;
    let mut trade = Trade::plan(&world.client, &context, order, exchange)?;
    let needed_table = trade.needs_table();
    trade.open_table(|plan| world.execute(plan).result.map(drop).map_err(RouteError::from))?;
    let before = world.balance(world.vault, output).units;
    let gain = trade.rehearse()?;
    world.execute(&trade.spending.plan).assert_ok();
    assert_eq!(world.balance(world.vault, output).units - before, gain.units);
    Ok((gain, needed_table))
}

pub fn eighth_level(root: Holder) -> Holder {
    (1..8).fold(root, |parent, _| parent.child(usd(1_000)).derive())
}

/// The sandbox's exchange, with something done to its order or its route.
struct Bent<F>(F);

impl<F: Fn(&dyn Chain, &Order) -> Route + Send + Sync> Exchange for Bent<F> {
    fn name(&self) -> &'static str {
        "Bent"
    }

    fn program(&self) -> Pubkey {
        MockAmm::PROGRAM
    }

    fn route(&self, chain: &dyn Chain, order: &Order) -> Result<Route, RouteError> {
        Ok(self.0(chain, order))
    }
}

/// A route that names this many more accounts, given the most that it was asked to use.
fn padded(extra: fn(u8) -> u8) -> impl Exchange {
    Bent(move |chain: &dyn Chain, order: &Order| {
        let mut route = MockAmm::default().route(chain, order).unwrap();
        let filler = |index| AccountMeta::new_readonly([index + 1; 32].into(), false);
        route.instructions[0].accounts.extend((0..extra(order.max_accounts)).map(filler));
        route
    })
}

#[test]
fn the_vault_gains_what_the_pool_quoted_in_both_directions() {
    let world = World::new();
    let bot = world.root(usd(1_000)).can(CAN_SWAP).sign();

    for (input, output) in [(usdc(100), SOL), (sol(1), USDC), (usdc(10), JUP)] {
        let context = bot.context();
        let order = context.swap_order(input, output, None).unwrap();
        let trade = Trade::plan(&world.client, &context, order, &MockAmm::default()).unwrap();

        let (gain, _) = swap(&world, &bot, &MockAmm::default(), (input, output)).unwrap();

        assert_eq!(Some(gain), trade.quote);
    }
    assert_eq!(bot.remaining(), usd(790));
}

#[test]
fn a_deep_lineage_and_a_long_route_share_one_table_that_is_paid_for_once() {
    let world = World::new();
    let leaf = eighth_level(world.root(usd(1_000)).can(CAN_SWAP).sign());
    let long = padded(|_| 14);

    let tables = [(usdc(10), SOL), (sol("0.1"), USDC), (usdc(10), SOL)]
        .map(|pair| swap(&world, &leaf, &long, pair).unwrap().1);

    assert_eq!(tables, [true, false, false]);
    assert_eq!(leaf.remaining(), usd(970));
}

#[test]
fn a_table_that_the_first_release_made_is_used_and_not_paid_for_again() {
    let world = World::new();
    let leaf = eighth_level(world.root(usd(1_000)).can(CAN_SWAP).sign());
    let (context, long) = (leaf.context(), padded(|_| 14));
    let plan = || {
        let order = context.swap_order(usdc(10), SOL, None).unwrap();
        Trade::plan(&world.client, &context, order, &long).unwrap()
    };
    let without_marker = |creation: &fuin_sdk::Plan| {
        let mut creation = creation.clone();
        creation.instructions[0].accounts.pop();
        world.execute(&creation).result.map(drop).map_err(RouteError::from)
    };
    plan().open_table(without_marker).unwrap();

    let mut trade = plan();
    trade.open_table::<RouteError>(|_| panic!("a second table")).unwrap();

    world.execute(&trade.spending.plan).assert_ok();
    assert_eq!(leaf.remaining(), usd(990));
}

#[test]
fn a_route_that_is_too_long_is_asked_for_again_with_fewer_accounts() {
    let world = World::new();
    let bot = world.root(usd(100)).can(CAN_SWAP).sign();

    swap(&world, &bot, &padded(|most| most - 20), (usdc(10), SOL)).unwrap();

    assert_eq!(bot.remaining(), usd(90));
}

#[test]
fn a_route_that_cannot_fit_is_refused_before_anything_is_signed() {
    let world = World::new();
    let bot = world.root(usd(100)).can(CAN_SWAP).sign();
    let fees = world.balance(bot.agent, SOL);

    let error = swap(&world, &bot, &padded(|_| 40), (usdc(10), SOL)).unwrap_err();

    assert_eq!(error.code().as_str(), "TransactionTooLarge");
    assert_eq!((world.balance(bot.agent, SOL), bot.remaining()), (fees, usd(100)));
}

#[test]
fn a_route_that_dips_into_the_agents_own_tokens_is_refused_in_rehearsal() {
    let world = World::new();
    let bot = world.root(usd(100)).can(CAN_SWAP).sign();
    world.fund(bot.agent, usdc(5));
    let greedy = Bent(|chain: &dyn Chain, order: &Order| {
        MockAmm::default().route(chain, &Order { amount: order.amount + 1, ..*order }).unwrap()
    });

    let error = swap(&world, &bot, &greedy, (usdc(10), SOL)).unwrap_err();

    assert_eq!(error.code().as_str(), "UnsafeRoute");
    assert_eq!((world.balance(bot.agent, USDC), bot.remaining()), (usdc(5), usd(100)));
}

#[test]
fn a_pool_that_pays_under_the_oracle_floor_is_refused_with_both_amounts() {
    let world = World::new();
    let bot = world.root(usd(100)).can(CAN_SWAP).with(|it| it.max_slippage_bps = Some(1)).sign();

    let error = swap(&world, &bot, &MockAmm::default(), (usdc(100), SOL)).unwrap_err();

    assert_eq!(error.code().as_str(), "SwapBelowFloor");
    let message = error.to_string();
    assert!(
        message.contains("at least 0.9999 SOL") && message.contains("pays 0.9994"),
        "{message}"
    );
    assert_eq!(world.balance(world.vault, USDC), usdc(10_000));
}

#[test]
fn a_pool_is_known_by_its_address_and_trades_only_its_own_two_tokens() {
    let world = World::new();
    let bot = world.root(usd(100)).can(CAN_SWAP).sign();
    let address = mock_amm::client::house_pool(&USDC.mint, &JUP.mint);
    let pool = Pool::open(world.client.chain(), &address).unwrap();

    swap(&world, &bot, &*pool.exchange, (usdc(10), JUP)).unwrap();
    let wrong = swap(&world, &bot, &*pool.exchange, (usdc(10), SOL)).unwrap_err();

    assert!(matches!(wrong, RouteError::WrongPool { .. }));
    assert!(matches!(Pool::open(world.client.chain(), &world.vault), Err(RouteError::NotAPool(_))));
    assert_eq!(bot.remaining(), usd(90));
}

#[test]
fn a_route_that_names_fuins_program_or_an_intent_is_refused_before_signing() {
    let world = World::new();
    let bot = world.root(usd(1_000)).can(CAN_SWAP).sign();
    let elsewhere = world.neighbour().root(usd(5)).held_by(bot.agent).sign().intent;

    for extra in [
        AccountMeta::new_readonly(world.programs().fuin, false),
        AccountMeta::new(elsewhere, false),
    ] {
        let grasping = Bent(move |chain: &dyn Chain, order: &Order| {
            let mut route = MockAmm::default().route(chain, order).unwrap();
            route.instructions[0].accounts.push(extra.clone());
            route
        });
        assert_eq!(
            swap(&world, &bot, &grasping, (usdc(100), SOL)).unwrap_err().code().as_str(),
            "UnsafeRoute"
        );
    }
    assert_eq!(world.balance(world.vault, USDC), usdc(10_000));
}
