//! Draws that declare their seller.

use fuin::FuinError::*;
use fuin::state::Ask;
use fuin_sdk::chain::Page;
use fuin_sdk::history::Operation;
use fuin_sdk::{Permissions, Pubkey, Seller, SellerId};
use fuin_tests::world::*;

fn seller(payee: Pubkey, host: &str) -> Seller {
    Seller { payee, host: host.into() }
}

fn host(name: &str) -> SellerId {
    SellerId::Host(name.into())
}

fn buyer(world: &World, sellers: Vec<SellerId>) -> Draft<'_> {
    world.root(usd(100)).can(Permissions::PAY).with(|it| it.sellers = Some(sellers))
}

#[test]
fn a_draw_must_name_a_listed_host_or_payee() {
    let world = World::new();
    let (shop, stranger) = (world.shop(), world.key());
    let agent = buyer(&world, vec![host(" API.shop.test "), SellerId::Payee(shop)]).sign();

    agent.draw_to(usdc(1), &seller(stranger, "api.shop.test")).assert_ok();
    agent.draw_to(usdc(1), &seller(shop, "elsewhere.test")).assert_ok();
    for other in ["api.shop.test:8443", "api.shop.test.evil.test", "shop.test", ""] {
        let message =
            agent.draw_to(usdc(1), &seller(stranger, other)).assert_refused(SellerNotAllowed);
        assert!(message.contains(&format!("It may pay: api.shop.test, {shop}")), "{message}");
    }
    agent.draw(usdc(1)).assert_refused(SellerNotAllowed);

    assert_eq!(world.balance(agent.agent, USDC), usdc(2));
    let last =
        world.client.history(world.vault, Page { before: None, until: None, limit: 1 }).unwrap();
    let seller = Some(seller(shop, "elsewhere.test"));
    assert_eq!(
        last.entries[0].operation,
        Operation::Payment { mint: USDC.mint, amount: 1_000_000, seller }
    );
}

#[test]
fn a_child_keeps_within_its_ancestors_sellers() {
    let world = World::new();
    let root = buyer(&world, vec![host("a.test"), host("b.test")]).sign();
    let child = root.child(usd(10)).derive();
    let wider = root.child(usd(1)).with(|it| it.sellers = Some(vec![host("c.test")]));

    wider.attempt().assert_refused(PredicateNotSubset);
    root.update(|it| it.sellers = Some(vec![host("a.test")])).assert_ok();
    child.draw_to(usdc(1), &seller(world.shop(), "b.test")).assert_refused(SellerNotAllowed);
    child.draw_to(usdc(1), &seller(world.shop(), "a.test")).assert_ok();

    assert_eq!(world.balance(child.agent, USDC), usdc(1));
}

#[test]
fn a_recipient_list_refuses_even_a_listed_seller() {
    let world = World::new();
    let agent = buyer(&world, vec![host("a.test")]).paying(&[world.shop()]).sign();

    agent.draw_to(usdc(1), &seller(world.shop(), "a.test")).assert_refused(AddressNotWhitelisted);

    assert_eq!(agent.remaining(), usd(100));
}

#[test]
fn an_approval_for_one_seller_pays_no_other() {
    let world = World::new();
    let agent = world.root(usd(100)).can(Permissions::PAY).approve_above(usd(1)).sign();
    let request = agent.ask(Ask::PaymentTo {
        mint: USDC.mint,
        amount: usdc(5).units,
        seller: host("a.test"),
    });
    world.approve(request).assert_ok();
    world.open(agent.agent, USDC);
    let builder = fuin_sdk::build::Agent { approval: Some(request), ..agent.builder(&[]) };

    world.run([builder.draw_payment(usdc(5))]).assert_refused(RequestMismatch);
    world
        .run([builder.draw_payment_to(usdc(5), seller(world.shop(), "b.test"))])
        .assert_refused(RequestMismatch);
    agent.draw_to(usdc(5), &seller(world.shop(), "a.test")).assert_ok();

    assert_eq!(world.balance(agent.agent, USDC), usdc(5));
}
