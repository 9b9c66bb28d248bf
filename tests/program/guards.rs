//! Every instruction, with each signer stripped and each account swapped for a foreign one.
//!
//! A row gives the error for each account in order. `ok` marks one that is the caller's free choice.

use fuin::instructions::{Approval, AssetSettings, Feed, Revision, RootGrant, Update};
use fuin::state::{CAN_PAY, CAN_SWAP, CAN_TRANSFER, NO_LIMIT, UNIT_USD};
use fuin_sdk::build::{Agent, Guardian, Superior};
use fuin_sdk::{Control, Instruction, Seller, presets};
use fuin_tests::world::*;

use crate::approvals::to_shop;

macro_rules! guarded {
    ($($name:ident $([$index:literal])?: $scene:expr => $expected:expr;)*) => {
        $(#[test]
        fn $name() {
            World::new().assert_guarded([$($index,)? 0][0], $expected, |world| {
                let scene: fn(&World) -> _ = $scene;
                Vec::from(scene(world))
            });
        })*

        const COVERED: &[&str] = &[$(stringify!($name)),*];
    };
}

const GUARDIAN_ONLY: &str = "NotGuardian NotGuardian";
const ROOT: &str = "NotGuardian ok NotGuardian ConstraintSeeds ConstraintSeeds InvalidProgramId";
const CONTROL: &str = "Unauthorized VaultMismatch VaultMismatch BrokenAncestorChain";
const DECIDE: &str = "NotGuardian NotGuardian VaultMismatch ok InvalidProgramId";
const LIST: &str = "NotGuardian NotGuardian ok InvalidProgramId";
const UPDATE: &str =
    "Unauthorized VaultMismatch VaultMismatch ok InvalidProgramId BrokenAncestorChain";
const DRAW: &str = "AgentMismatch VaultMismatch VaultMismatch InvalidAccount AssetNotListed
    InvalidAccount InvalidAccount InvalidAccount BrokenAncestorChain";

guarded! {
    create_vault: |w| {
        let vault = w.programs().vault_address(&w.guardian, 9);
        [Guardian { vault, ..sponsored(w) }.create_vault(9)]
    } => "ConstraintSeeds ok ConstraintSeeds InvalidProgramId";
    freeze_vault: |w| [w.programs().freeze(w.guardian, w.vault)] => "Unauthorized Unauthorized";
    unfreeze_vault: |w| [w.as_guardian().unfreeze()] => GUARDIAN_ONLY;
    set_freezer: |w| [w.as_guardian().set_freezer(Some(w.shop()))] => GUARDIAN_ONLY;
    disable_asset: |w| [w.as_guardian().disable_asset(USDC.mint)] => GUARDIAN_ONLY;
    set_program: |w| [sponsored(w).set_program(w.shop(), true)] => LIST;
    set_basket: |w| [sponsored(w).set_basket(w.shop(), true)] => LIST;
    set_banned: |w| [sponsored(w).set_banned(w.shop(), true)] => LIST;
    propose_guardian: |w| [w.as_guardian().propose_guardian(Some(w.shop()))] => GUARDIAN_ONLY;
    accept_guardian: |w| {
        w.run([w.as_guardian().propose_guardian(Some(w.shop()))]).assert_ok();
        [w.programs().accept_guardian(w.shop(), w.vault)]
    } => "Unauthorized Unauthorized";
    upgrade_accounts: |w| [w.programs().upgrade_accounts(w.key(), w.vault, w.guardian, [child(w).intent])]
        => "ok InvalidAccount InvalidAccount InvalidProgramId VaultMismatch";
    set_asset: |w| {
        let feed = Some(Feed { id: presets::JUP.feed_id, max_age_seconds: 60 });
        let settings = AssetSettings { feed, fixed_price: None, daily_cap: NO_LIMIT };
        [sponsored(w).set_asset(JUP.mint, Some(presets::JUP.price_account()), settings)]
    } => "NotGuardian NotGuardian ok NotPushOracle ok InvalidProgramId";
    withdraw_sol: |w| [w.as_guardian().withdraw_sol(1, w.shop())] => "NotGuardian NotGuardian ok";
    withdraw_tokens: |w| [w.as_guardian().withdraw_tokens(usdc(1), w.open(w.shop(), USDC))]
        => "NotGuardian NotGuardian InvalidAccount InvalidAccount ok InvalidProgramId";

    issue_delegate: |w| [root(w, 0)] => ROOT;
    sign_root_intent: |w| [root(w, 7)] => ROOT;
    derive_child_intent: |w| {
        let parent = child(w);
        let terms = fuin::state::Terms { levels_below: 0, ..parent.state().terms() };
        [parent.builder(&[]).derive(w.guardian, w.key(), 0, "".into(), terms).1]
    } => "AgentMismatch ok InvalidAccount InvalidAccount VaultMismatch ConstraintSeeds
          ConstraintSeeds InvalidProgramId BrokenAncestorChain";
    update_intent: |w| {
        let child = child(w);
        let of = Revision::of(&child.state());
        let update = Update { of, terms: child.state().terms(), top_up: 1, keep_recipients: false };
        [superior(w, &child).update_intent(update)]
    } => UPDATE;
    edit_recipients: |w| {
        let child = w.root(usd(2)).sign().child(usd(1)).paying(&[]).derive();
        [superior(w, &child).edit_recipients(vec![w.shop()], vec![])]
    } => UPDATE;
    rotate_intent: |w| {
        let child = child(w);
        [superior(w, &child).rotate_intent(Revision::of(&child.state()), w.key())]
    } => "Unauthorized VaultMismatch VaultMismatch ok BrokenAncestorChain";
    pause_intent: |w| [control(w, Control::Pause)] => CONTROL;
    resume_intent: |w| [control(w, Control::Resume)] => CONTROL;
    revoke_intent: |w| [control(w, Control::Revoke)] => CONTROL;
    sweep_intent: |w| [w.programs().sweep_intent(&expired(w).path)]
        => "VaultMismatch VaultMismatch BrokenAncestorChain";
    close_intent: |w| {
        let child = expired(w);
        child.sweep().assert_ok();
        [w.programs().close_intent(&child.path, child.state().payer)]
    } => "VaultMismatch VaultMismatch InvalidAccount BrokenAncestorChain";

    advance_sequence: |w| [child(w).builder(&[]).advance_sequence(0, 1)]
        => "AgentMismatch VaultMismatch VaultMismatch BrokenAncestorChain";

    file_request: |w| [child(w).builder(&[]).file_request(0, to_shop(w, usdc(1)), "".into()).1]
        => "AgentMismatch ok VaultMismatch ConstraintSeeds ConstraintSeeds InvalidProgramId
            BrokenAncestorChain";
    approve_request: |w| {
        let (agent, ask) = (child(w), to_shop(w, usdc(1)));
        let request = w.client.request(agent.ask(ask.clone())).unwrap();
        let approval = Approval { ask, serial: request.state.serial, valid_seconds: 60 };
        [sponsored(w).approve_request(request.address, approval)]
    } => DECIDE;
    reject_request: |w| [sponsored(w).reject_request(child(w).ask(to_shop(w, usdc(1))))] => DECIDE;
    close_request: |w| {
        let agent = child(w);
        [w.programs().close_request(agent.agent, agent.ask(to_shop(w, usdc(1))), agent.agent)]
    } => "Unauthorized InvalidAccount InvalidAccount";

    execute_transfer: |w| {
        let agent = child(w);
        let request = agent.ask(to_shop(w, sol("0.1")));
        w.approve(request).assert_ok();
        let builder = Agent { approval: Some(request), ..agent.builder(&[SOL]) };
        [builder.execute_transfer(sol("0.1").units, w.shop())]
    } => "AgentMismatch VaultMismatch VaultMismatch RequestMismatch RequestMismatch
          BrokenAncestorChain InvalidPrice";
    execute_spl_transfer: |w| {
        [child(w).builder(&[]).execute_spl_transfer(usdc(1), w.shop(), w.open(w.shop(), USDC))]
    } => "AgentMismatch VaultMismatch VaultMismatch InvalidAccount AssetNotListed InvalidAccount
          InvalidAccount InvalidAccount InvalidAccount BrokenAncestorChain";
    draw_payment: |w| {
        let agent = child(w);
        w.open(agent.agent, USDC);
        [agent.builder(&[]).draw_payment(usdc(1))]
    } => DRAW;
    draw_payment_to: |w| {
        let agent = child(w);
        w.open(agent.agent, USDC);
        [agent.builder(&[]).draw_payment_to(usdc(1), Seller { payee: w.shop(), host: "shop.test".into() })]
    } => DRAW;
    verify_authorizes: |w| swap(w, usdc(1), JUP)
        => "AgentMismatch SettlementMissing VaultMismatch InvalidAccount InvalidAccount
            AssetNotListed InvalidAccount InvalidAccount InvalidAccount InvalidAccount
            BrokenAncestorChain InvalidPrice InvalidPrice";
    // Lending SOL calls no token program, and takes nothing from a token account.
    verify_authorizes_lending_sol: |w| swap(w, sol("0.01"), JUP)
        => "AgentMismatch SettlementMissing VaultMismatch InvalidAccount InvalidAccount
            AssetNotListed ok InvalidAccount ok InvalidAccount
            BrokenAncestorChain InvalidPrice InvalidPrice";
    verify_authorizes_a_transfer: |w| {
        child(w).builder(&[]).verified_transfer(usdc(1), w.shop(), w.open(w.shop(), USDC))
    } => "ActionExceedsScope VaultMismatch VaultMismatch InvalidAccount InvalidAccount
          AssetNotListed ActionExceedsScope ActionExceedsScope ActionUnsupported ok
          BrokenAncestorChain";
    verify_authorizes_nothing: |w| [child(w).builder(&[]).verify_read_only()]
        => "AgentMismatch VaultMismatch VaultMismatch ok InvalidAccount ok ok ok ok ok
            BrokenAncestorChain";
    settle_swap[2]: |w| swap(w, usdc(1), JUP)
        => "InvalidAccount SettlementMissing InvalidAccount InvalidAccount InvalidAccount InvalidAccount ok";
    settle_swap_in_sol[2]: |w| swap(w, usdc(1), SOL)
        => "InvalidAccount SettlementMissing InvalidAccount InvalidAccount ok InvalidAccount ok";
    settle_swap_of_a_trade[2]: |w| {
        let bot = w.root(usd(100)).trading(usd(10)).sign();
        bot.swap_around(usdc(1), JUP, trade(bot.agent, usdc(1), JUP).instruction())
    } => "InvalidAccount SettlementMissing InvalidAccount InvalidAccount InvalidAccount InvalidAccount
          InvalidAccount";
    verify_authorizes_an_unwind: |w| {
        let bot = w.root(usd(100)).trading(usd(10)).sign();
        bot.swap(usdc(10), JUP).assert_ok();
        w.open(w.guardian, JUP);
        w.open(w.guardian, USDC);
        let route = trade(w.guardian, tokens(2, JUP), USDC).instruction();
        Agent { agent: w.guardian, ..bot.builder(&[JUP, USDC]) }.unwind(tokens(2, JUP), USDC, 100, vec![route])
    } => "NotGuardian SettlementMissing VaultMismatch ok InvalidAccount NotAPosition InvalidAccount
          InvalidAccount InvalidAccount InvalidAccount InvalidPrice InvalidPrice";
    unwrap_sol: |w| {
        w.open(w.vault, SOL);
        [w.programs().unwrap_sol(w.vault)]
    } => "InvalidAccount InvalidAccount InvalidAccount";
}

#[test]
fn the_table_covers_every_instruction_in_the_idl() {
    let idl: serde_json::Value = serde_json::from_str(include_str!("../../idl/fuin.json")).unwrap();
    for instruction in idl["instructions"].as_array().unwrap() {
        let name = instruction["name"].as_str().unwrap();
        // The rows of the basket instructions need a basket, so they are in the `dtf` suite.
        assert!(COVERED.contains(&name) || name.starts_with("basket_"), "{name} has no row");
    }
}

/// The guardian, with someone else paying the rent.
fn sponsored(world: &World) -> Guardian {
    Guardian { payer: world.key(), ..world.as_guardian() }
}

/// The parent's agent, with someone else paying the rent.
fn superior(world: &World, child: &Holder) -> Superior {
    let parent = child.context().lineage[1].state.agent;
    Superior { payer: world.key(), ..world.client.superior(parent, child.path.clone()) }
}

fn root(world: &World, levels_below: u8) -> Instruction {
    let terms = fuin::state::Terms { levels_below, ..child(world).state().terms() };
    let grant = RootGrant { name: "".into(), unit: UNIT_USD, terms };
    sponsored(world).sign_root(world.key(), 0, grant).1
}

fn child(world: &World) -> Holder<'_> {
    world.root(usd(100)).can(CAN_TRANSFER | CAN_SWAP | CAN_PAY).sign().child(usd(50)).derive()
}

fn expired(world: &World) -> Holder<'_> {
    let child = world.root(usd(100)).sign().child(usd(50)).expires_in(HOUR).derive();
    world.warp(HOUR);
    child
}

fn control(world: &World, control: Control) -> Instruction {
    let child = child(world);
    world.programs().control(control, child.agent, &child.path)
}

fn swap(world: &World, input: fuin_sdk::TokenAmount, output: fuin_sdk::Token) -> Vec<Instruction> {
    let agent = child(world);
    agent.swap_around(input, output, trade(agent.agent, input, output).instruction())
}
