//! Each predicate flag, broken where it was set on the spender and where it was set only on the root.

use fuin::FuinError::{self, *};
use fuin::state::{CAN_PAY, CAN_SWAP, CAN_TRANSFER};
use fuin_sdk::{Grant, PriceBounds};
use fuin_tests::world::*;

/// Runs `story` for a leaf that carries the condition, and then for one that does not, because the
/// guardian added it to the root after the leaf was derived.
fn at_leaf_and_root(condition: impl Fn(&World, &mut Grant), story: impl Fn(&World, &Holder)) {
    for on_root in [false, true] {
        let world = World::new();
        let root = world.root(usd(1_000)).can(CAN_TRANSFER | CAN_SWAP | CAN_PAY).sign();
        let leaf = root.child(usd(500)).derive().child(usd(100));
        let leaf = leaf
            .with(|grant| {
                if !on_root {
                    condition(&world, grant)
                }
            })
            .derive();
        if on_root {
            root.update(|grant| condition(&world, grant)).assert_ok();
            assert_eq!(leaf.state().limits.flags, 0);
        }
        story(&world, &leaf);
    }
}

#[track_caller]
fn refuses(world: &World, error: FuinError, act: impl Fn() -> Outcome) {
    let before = world.view().holdings();
    act().assert_refused(error);
    assert_eq!(world.view().holdings(), before);
}

fn sol_between(min: u64, max: u64) -> Option<PriceBounds> {
    let [min, max] = [min, max].map(|bound| Some(dollars(usd(bound))));
    Some(PriceBounds { asset: "SOL".into(), min, max })
}

#[test]
fn a_price_condition_holds_for_spending_in_any_asset() {
    at_leaf_and_root(
        |_, grant| grant.price = sol_between(90, 110),
        |world, leaf| {
            for (inside, outside) in [("90", "89.999999"), ("110", "110.000001")] {
                world.set_price(SOL, usd(inside));
                leaf.send(usdc(1), world.shop()).assert_ok();
                world.set_price(SOL, usd(outside));
                refuses(world, PriceOutOfBounds, || leaf.send(usdc(1), world.shop()));
            }
            refuses(world, InvalidPrice, || world.run([leaf.builder(&[]).draw_payment(usdc(1))]));
        },
    );
}

#[test]
fn an_exchange_list_narrows_what_the_vault_allows() {
    at_leaf_and_root(
        |_, grant| grant.exchanges = Some(vec![mock_amm::ID]),
        |world, leaf| {
            world.allow_hostile_exchange();
            let swap =
                leaf.swap_around(usdc(1), JUP, hostile_exchange::instruction(&leaf.agent, []));
            refuses(world, ProgramNotAllowed, || world.run(swap.clone()));
            leaf.swap(usdc(1), JUP).assert_ok();
        },
    );
}

#[test]
fn a_time_window_opens_and_closes_on_the_second() {
    let window = |_: &World, grant: &mut Grant| {
        (grant.opens_in, grant.closes_in) = (Some(HOUR), Some(2 * HOUR));
    };
    at_leaf_and_root(window, |world, leaf| {
        let pay = || leaf.send(usdc(1), world.shop());
        world.warp(HOUR - SECOND);
        refuses(world, OutsideAllowedTime, pay);
        world.warp(SECOND);
        pay().assert_ok();
        world.warp(HOUR - SECOND);
        pay().assert_ok();
        world.warp(SECOND);
        refuses(world, OutsideAllowedTime, pay);
    });
}

#[test]
fn a_read_only_intent_proves_itself_and_moves_nothing() {
    at_leaf_and_root(
        |_, grant| grant.read_only = Some(true),
        |world, leaf| {
            refuses(world, ReadOnlyViolation, || leaf.send(sol("0.01"), world.shop()));
            refuses(world, ReadOnlyViolation, || leaf.send_verified(usdc(1), world.shop()));
            refuses(world, ReadOnlyViolation, || leaf.swap(usdc(1), JUP));
            refuses(world, ReadOnlyViolation, || leaf.draw(usdc(1)));
            world.run([leaf.builder(&[]).verify_read_only()]).assert_ok();
        },
    );
}

#[test]
fn a_recipient_list_binds_every_way_of_paying() {
    at_leaf_and_root(
        |world, grant| grant.recipients = Some(vec![world.shop()]),
        |world, leaf| {
            refuses(world, AddressNotWhitelisted, || leaf.send(sol("0.01"), leaf.agent));
            refuses(world, AddressNotWhitelisted, || leaf.send(usdc(1), leaf.agent));
            refuses(world, AddressNotWhitelisted, || leaf.send_verified(usdc(1), leaf.agent));
            refuses(world, AddressNotWhitelisted, || leaf.draw(usdc(1)));
            leaf.send(usdc(1), world.shop()).assert_ok();
        },
    );
}

#[test]
fn an_asset_list_binds_both_sides_of_a_swap() {
    let assets =
        |_: &World, grant: &mut Grant| grant.assets = Some(vec!["USDC".into(), "JUP".into()]);
    at_leaf_and_root(assets, |world, leaf| {
        refuses(world, ActionExceedsScope, || leaf.send(sol("0.01"), world.shop()));
        refuses(world, ActionExceedsScope, || leaf.swap(sol("0.01"), USDC));
        refuses(world, ActionExceedsScope, || leaf.swap(usdc(1), ETH));
        world.fund(world.vault, tokens(1, ETH));
        refuses(world, ActionExceedsScope, || leaf.swap(tokens("0.001", ETH), USDC));
        leaf.swap(usdc(1), JUP).assert_ok();
    });
}

#[test]
fn an_empty_list_allows_nothing() {
    at_leaf_and_root(
        |_, grant| grant.recipients = Some(vec![]),
        |world, leaf| {
            refuses(world, AddressNotWhitelisted, || leaf.send(usdc(1), world.shop()));
        },
    );
    at_leaf_and_root(
        |_, grant| grant.exchanges = Some(vec![]),
        |world, leaf| {
            refuses(world, ProgramNotAllowed, || leaf.swap(usdc(1), JUP));
        },
    );
    at_leaf_and_root(
        |_, grant| grant.assets = Some(vec![]),
        |world, leaf| {
            refuses(world, ActionExceedsScope, || leaf.send(usdc(1), world.shop()));
        },
    );
}

#[test]
fn a_child_cannot_loosen_or_shed_a_condition() {
    let world = World::new();
    let parent = world.root(usd(100)).with(|grant| {
        (grant.price, grant.read_only) = (sol_between(90, 110), Some(true));
        (grant.opens_in, grant.closes_in) = (Some(HOUR), Some(DAY));
        (grant.exchanges, grant.recipients) = (Some(vec![]), Some(vec![]));
        grant.assets = Some(vec!["USDC".into()]);
    });
    let parent = parent.sign();
    let loosenings: [fn(&mut Grant); 9] = [
        |grant| grant.price = sol_between(89, 110),
        |grant| grant.price = sol_between(90, 111),
        |grant| {
            grant.price = sol_between(90, 110).map(|it| PriceBounds { asset: "ETH".into(), ..it })
        },
        |grant| grant.read_only = Some(false),
        |grant| grant.opens_in = Some(HOUR - SECOND),
        |grant| grant.closes_in = Some(DAY + SECOND),
        |grant| grant.exchanges = Some(vec![mock_amm::ID]),
        |grant| grant.recipients = Some(vec![mock_amm::ID]),
        |grant| grant.assets = Some(vec!["SOL".into()]),
    ];
    for loosen in loosenings {
        parent.child(usd(1)).with(loosen).attempt().assert_refused(PredicateNotSubset);
    }
    for bit in 0..6 {
        let mut terms = parent.state().terms();
        terms.levels_below = 0;
        terms.predicate.flags &= !(1 << bit);
        let (_, derive) =
            parent.builder(&[]).derive(world.guardian, world.shop(), 0, "".into(), terms);
        world.run([derive]).assert_refused(PredicateNotSubset);
    }
    assert_eq!(parent.remaining(), usd(100));
}
