//! Every instruction, with each signer stripped and each account swapped for a foreign one.
//!
//! A row gives the error for each account in order. `ok` marks one that is the caller's free choice.

use fuin::instructions::{Approval, AssetSettings, Feed, RootGrant};
use fuin::state::{CAN_PAY, CAN_SWAP, CAN_TRANSFER, NO_LIMIT, SECONDS_PER_DAY, UNIT_USD};
use fuin_sdk::build::{Agent, Guardian};
use fuin_sdk::{Control, Instruction, presets};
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
const ROOT: &str =
    "ConstraintSeeds ok NotGuardian ConstraintSeeds ConstraintSeeds InvalidProgramId";
const CONTROL: &str = "Unauthorized VaultMismatch VaultMismatch BrokenAncestorChain";
const DECIDE: &str = "NotGuardian NotGuardian VaultMismatch";

guarded! {
    create_vault: |w| {
        let vault = w.programs().vault_address(&w.guardian, 9);
        [Guardian { vault, ..sponsored(w) }.create_vault(9)]
    } => "ConstraintSeeds ok ConstraintSeeds InvalidProgramId";
    freeze_vault: |w| [w.programs().freeze(w.guardian, w.vault)] => "Unauthorized Unauthorized";
    unfreeze_vault: |w| [w.as_guardian().unfreeze()] => GUARDIAN_ONLY;
    set_freezer: |w| [w.as_guardian().set_freezer(Some(w.shop()))] => GUARDIAN_ONLY;
    disable_asset: |w| [w.as_guardian().disable_asset(USDC.mint)] => GUARDIAN_ONLY;
    set_program: |w| [w.as_guardian().set_program(w.shop(), true)] => GUARDIAN_ONLY;
    set_basket: |w| [w.as_guardian().set_basket(w.shop(), true)] => GUARDIAN_ONLY;
    set_asset: |w| {
        let feed = Some(Feed { id: presets::JUP.feed_id, max_age_seconds: 60 });
        let settings = AssetSettings { feed, fixed_price: None, daily_cap: NO_LIMIT };
        [w.as_guardian().set_asset(JUP.mint, Some(presets::JUP.price_account()), settings)]
    } => "NotGuardian NotGuardian ok ok";
    withdraw_sol: |w| [w.as_guardian().withdraw_sol(1, w.shop())] => "NotGuardian NotGuardian ok";
    withdraw_tokens: |w| [w.as_guardian().withdraw_tokens(usdc(1), w.open(w.shop(), USDC))]
        => "NotGuardian NotGuardian InvalidAccount InvalidAccount ok InvalidProgramId";

    issue_delegate: |w| [root(w, 0)] => ROOT;
    sign_root_intent: |w| [root(w, 7)] => ROOT;
    derive_child_intent: |w| {
        let parent = child(w);
        let terms = fuin::state::Terms { levels_below: 0, ..parent.state().limits.terms() };
        [parent.builder(&[]).derive(w.guardian, w.key(), 0, "".into(), terms).1]
    } => "AgentMismatch ok InvalidAccount ConstraintSeeds VaultMismatch ConstraintSeeds
          ConstraintSeeds InvalidProgramId BrokenAncestorChain";
    update_intent: |w| {
        let root = w.root(usd(1)).sign();
        [w.as_guardian().update_intent(root.intent, root.state().limits.terms())]
    } => DECIDE;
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

    file_request: |w| [child(w).builder(&[]).file_request(0, to_shop(w, usdc(1)), "".into()).1]
        => "AgentMismatch ok VaultMismatch ConstraintSeeds ConstraintSeeds InvalidProgramId
            BrokenAncestorChain";
    approve_request: |w| {
        let (agent, ask) = (child(w), to_shop(w, usdc(1)));
        let approval = Approval { ask, intent_serial: agent.state().serial, valid_seconds: 60 };
        [w.as_guardian().approve_request(agent.ask(ask), approval)]
    } => DECIDE;
    reject_request: |w| [w.as_guardian().reject_request(child(w).ask(to_shop(w, usdc(1))))] => DECIDE;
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
    } => "AgentMismatch VaultMismatch VaultMismatch InvalidAccount AssetNotListed InvalidAccount
          InvalidAccount InvalidAccount BrokenAncestorChain";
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
        => "InvalidAccount SettlementMissing InvalidAccount InvalidAccount InvalidAccount InvalidAccount";
    settle_swap_in_sol[2]: |w| swap(w, usdc(1), SOL)
        => "InvalidAccount SettlementMissing InvalidAccount InvalidAccount ok InvalidAccount";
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

fn root(world: &World, levels_below: u8) -> Instruction {
    let terms = fuin::state::Terms { levels_below, ..child(world).state().limits.terms() };
    let grant =
        RootGrant { name: "".into(), unit: UNIT_USD, period_seconds: SECONDS_PER_DAY, terms };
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
