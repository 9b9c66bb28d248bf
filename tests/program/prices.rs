//! What an action is charged, and which prices may decide that.

use fuin::FuinError::*;
use fuin_common::pyth::Update;
use fuin_sdk::chain::Account;
use fuin_sdk::{Amount, Listing, Price, Pubkey, Token, Usd, presets};
use fuin_tests::world::*;

/// Replaces SOL's price account with a changed copy.
fn spoil_sol_price(world: &World, spoil: impl FnOnce(&mut Account)) {
    world.set_price(SOL, usd(100));
    let address = world.view().asset(&SOL.mint).unwrap().price_account;
    let mut account = world.account(address).unwrap();
    spoil(&mut account);
    world.sandbox.set_account(&address, &account).unwrap();
}

fn published(mid: i64, confidence: u64, age: i64) -> impl FnOnce(&mut Account) {
    let price = Price { mid: mid as u64, confidence, exponent: -2 };
    let update = Update { price, published_at: START - age };
    move |account| account.data = update.to_account_data(&presets::SOL.feed_id).into()
}

#[test]
fn a_dollar_budget_adds_up_the_worth_of_different_assets() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();

    agent.send(sol("0.6"), world.shop()).assert_ok();
    let message = agent.send(usdc(50), world.shop()).assert_refused(IntentBudgetExceeded);

    assert!(message.contains("$40.00"), "{message}");
    assert_eq!(agent.remaining(), usd(40));
    assert_eq!(world.balance(world.shop(), SOL), sol("10.6"));
    assert_eq!(world.balance(world.vault, USDC), usdc(10_000));
}

#[test]
fn a_budget_in_one_asset_spends_no_other_and_needs_no_price() {
    let world = World::new();
    let agent = world.root(sol(2)).sign();
    spoil_sol_price(&world, published(10_000, 0, 3_600));

    agent.send(usdc(1), world.shop()).assert_refused(ActionExceedsScope);
    agent.send(sol(2), world.shop()).assert_ok();
    agent.send(SOL.units(1), world.shop()).assert_refused(IntentBudgetExceeded);

    assert_eq!(world.balance(world.shop(), SOL), sol(12));
    assert_eq!(world.balance(world.vault, USDC), usdc(10_000));
}

#[test]
fn the_caller_cannot_choose_the_price_account() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();
    let genuine = agent.builder(&[SOL]).prices[0];
    let copy = Pubkey::new_unique();
    world.sandbox.set_account(&copy, &world.account(genuine).unwrap()).unwrap();

    for prices in [vec![], agent.builder(&[USDC]).prices, vec![copy]] {
        let builder = fuin_sdk::build::Agent { prices, ..agent.builder(&[]) };
        let payment = builder.execute_transfer(sol(1).units, world.shop());
        world.run([payment]).assert_refused(InvalidPrice);
    }
    assert_eq!(world.balance(world.shop(), SOL), sol(10));
}

#[test]
fn an_unsound_price_stops_spending() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();
    let usdc_data = world.account(presets::USDC.price_account()).unwrap().data;
    let refused = |spoil: &dyn Fn(&mut Account), error: fuin::FuinError| {
        spoil_sol_price(&world, spoil);
        agent.send(sol("0.1"), world.shop()).assert_refused(error);
    };

    refused(&|account| account.owner = hostile_exchange::ID, InvalidPrice);
    refused(&|account| account.data = usdc_data.clone(), InvalidPrice);
    refused(&|account| drop(account.data.splice(40..41, [0, 13])), InvalidPrice); // Partly verified.
    refused(&|account| published(-10_000, 0, 0)(account), InvalidPrice);
    refused(&|account| published(0, 0, 0)(account), InvalidPrice);
    refused(&|account| published(10_000, 0, 121)(account), StalePrice);
    refused(&|account| published(10_000, 201, 0)(account), UncertainPrice);

    assert_eq!(world.balance(world.shop(), SOL), sol(10));
    assert_eq!(agent.remaining(), usd(100));
}

#[test]
fn a_frozen_vault_says_so_even_while_a_price_is_stale() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();
    spoil_sol_price(&world, published(10_000, 0, 121));
    world.freeze().assert_ok();

    agent.send(sol("0.1"), world.shop()).assert_refused(VaultFrozen);

    assert_eq!(world.balance(world.shop(), SOL), sol(10));
}

#[test]
fn spending_is_charged_at_the_top_of_the_confidence_interval() {
    let world = World::new();
    let agent = world.root(usd(1_000)).sign();
    spoil_sol_price(&world, published(10_000, 200, 120));

    agent.send(sol(1), world.shop()).assert_ok();

    assert_eq!(agent.remaining(), usd(898));
}

#[test]
fn usdc_is_charged_at_face_value_even_with_no_feed_account() {
    let world = World::new();
    let agent = world.root(usd(50)).sign();
    let feed = world.view().asset(&USDC.mint).unwrap().price_account;
    world.sandbox.set_account(&feed, &Account::default()).unwrap();

    agent.send(usdc(50), world.shop()).assert_ok();

    assert_eq!(agent.remaining(), usd(0));
}

#[test]
fn dust_is_never_free() {
    let world = World::new();
    let cheap = Token { mint: Pubkey::new_unique(), decimals: 9, ..USDC };
    world.stock(cheap, usd("0.001"));
    world.fund(world.vault, tokens(1, cheap));
    let agent = world.root(Amount::Usd(Usd(20))).sign();

    for _ in 0..20 {
        agent.send(cheap.units(1), world.shop()).assert_ok();
    }
    agent.send(cheap.units(1), world.shop()).assert_refused(IntentBudgetExceeded);

    assert_eq!(world.balance(world.shop(), cheap), cheap.units(20));
}

#[test]
fn an_asset_with_no_price_cannot_be_spent_from_a_dollar_budget() {
    let world = World::new();
    world.list(Listing::new(USDC.mint)).assert_ok();
    let agent = world.root(usd(100)).sign();

    agent.send(usdc(1), world.shop()).assert_refused(PriceSourceMissing);

    assert_eq!(world.balance(world.vault, USDC), usdc(10_000));
}

#[test]
fn a_transfer_fee_is_charged_to_the_budget_and_the_receipt_shows_the_net() {
    let world = World::new();
    let taxed = world.token_with_fee(100);
    let agent = world.root(usd(300)).sign();
    let spending = world.client.transfer(&agent.context(), tokens(100, taxed), world.shop());
    let spending = spending.unwrap();

    world.execute(&spending.plan).assert_ok();
    assert_eq!(spending.net, tokens(99, taxed));
    assert_eq!(world.balance(world.shop(), taxed), spending.net);
    assert_eq!(agent.remaining(), usd(200));

    // The vault's account is longer than a classic one, and is read and charged all the same.
    assert!(world.account(taxed.account_of(&world.vault)).unwrap().data.len() > 165);
    agent.send_verified(tokens(200, taxed), world.shop()).assert_ok();
    agent.send_verified(taxed.units(1), world.shop()).assert_refused(IntentBudgetExceeded);
    assert_eq!(world.balance(world.vault, taxed), tokens(700, taxed));
}

#[test]
fn a_swap_is_refused_while_confidence_is_wider_than_its_slippage() {
    let world = World::new();
    let bot = world.root(usd(100)).can(fuin_sdk::Permissions::SWAP).sign();
    let swap = |confidence| {
        let price = fuin_sdk::Price { mid: 100_000_000, confidence, exponent: -6 };
        world.sandbox.set_price(&SOL.mint, price).unwrap();
        world.run(bot.swap_around(usdc(10), SOL, trade(bot.agent, usdc(10), SOL).instruction()))
    };

    let message = swap(1_000_001).assert_refused(UncertainPrice);
    swap(1_000_000).assert_ok();

    assert!(message.contains("slippage of 1%"), "{message}");
    assert_eq!(bot.remaining(), usd(90));
}

#[test]
fn confidence_is_judged_exactly_in_a_feed_with_many_digits() {
    let world = World::new();
    let bot = world.root(usd(100)).can(fuin_sdk::Permissions::SWAP).sign();
    // About $46. In basis points it needs more than 64 bits.
    let mid = 1 << 62;
    let swap = |confidence| {
        let update =
            Update { price: Price { mid, confidence, exponent: -17 }, published_at: START };
        spoil_sol_price(&world, |it| {
            it.data = update.to_account_data(&presets::SOL.feed_id).into()
        });
        let route = trade(bot.agent, sol("0.1"), USDC).instruction();
        world.run(bot.swap_around(sol("0.1"), USDC, route))
    };

    swap(mid / 100 + 1).assert_refused(UncertainPrice);
    swap(mid / 100).assert_ok();
    swap(1 << 16).assert_ok();

    assert_eq!(world.view().balance(SOL), sol("99.8"));
}

#[test]
fn no_listing_accepts_a_price_older_than_half_an_hour() {
    let world = World::new();
    let sol = fuin_sdk::presets::SOL;
    let list = |max_age_seconds| {
        let feed = Some(fuin::instructions::Feed { id: sol.feed_id, max_age_seconds });
        let settings = fuin::instructions::AssetSettings { feed, fixed_price: None, daily_cap: 0 };
        world.run([world.as_guardian().set_asset(SOL.mint, Some(sol.price_account()), settings)])
    };

    list(1_801).assert_refused(InvalidTerms);
    list(1_800).assert_ok();
}
