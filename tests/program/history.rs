//! History under logs that a hostile program floods or forges.

use anchor_lang::Event;
use fuin::events::Spent;
use fuin_sdk::chain::{Chain, Page};
use fuin_sdk::history::{Entry, Operation};
use fuin_sdk::{Instruction, TokenAmount};
use fuin_tests::world::*;
use hostile_exchange::Trick;

/// Newest first.
pub fn spends(world: &World) -> Vec<Entry> {
    let mut entries = world.client.history(world.vault, Page::newest(1_000)).unwrap().entries;
    entries.retain(|entry| entry.operation.action().is_some());
    entries
}

fn charges(world: &World) -> Vec<(Operation, Option<u64>)> {
    spends(world).into_iter().map(|entry| (entry.operation, entry.value)).collect()
}

fn paid(world: &World, tokens: TokenAmount) -> Operation {
    Operation::Transfer { mint: tokens.token.mint, amount: tokens.units, recipient: world.shop() }
}

fn payment(world: &World, agent: &Holder, tokens: TokenAmount) -> Instruction {
    agent.builder(&[SOL]).execute_transfer(tokens.units, world.shop())
}

fn spender(world: &World) -> Holder<'_> {
    world.deploy_hostile_exchange();
    world.root(usd(1_000)).sign()
}

#[test]
fn a_flood_of_logs_hides_no_spend_at_any_depth_of_call() {
    let world = World::new();
    let agent = spender(&world);
    let tricks = [Trick::FloodLog, Trick::Call(payment(&world, &agent, sol(1)))];
    let flood = hostile_exchange::instruction(&agent.agent, tricks);

    let signature = world.run([flood, payment(&world, &agent, sol(2))]).assert_ok();

    let logs = world.sandbox.transaction(&signature).unwrap().unwrap().logs;
    assert!(logs.contains(&"Log truncated".into()));
    assert_eq!(charges(&world), [(paid(&world, sol(2)), None), (paid(&world, sol(1)), None)]);
    assert!(spends(&world).iter().all(|entry| entry.intent == Some(agent.intent)));
}

#[test]
fn a_forged_event_neither_adds_a_spend_nor_changes_a_charge() {
    let world = World::new();
    let agent = spender(&world);
    let lie = Trick::Emit(Spent { intent: agent.intent, amount: sol(1).units, value: 1 }.data());
    let tricks = [lie.clone(), Trick::Call(payment(&world, &agent, sol(1))), lie.clone()];
    let mut alone = hostile_exchange::instruction(&agent.agent, [lie]);
    alone.accounts.push(fuin_sdk::AccountMeta::new_readonly(world.vault, false));

    world.run([alone]).assert_ok();
    world.run([hostile_exchange::instruction(&agent.agent, tricks)]).assert_ok();

    assert_eq!(charges(&world), [(paid(&world, sol(1)), Some(100_000_000))]);
}

#[test]
fn only_spends_that_this_vault_really_made_are_listed() {
    let world = World::new();
    let (agent, neighbour) = (spender(&world), world.neighbour());
    let stranger = neighbour.root(usd(1_000)).sign();
    let mut padded = payment(&world, &agent, sol(3));
    padded.data.extend([0xff; 9]);

    agent.send(sol(50), world.shop()).assert_refused(fuin::FuinError::IntentBudgetExceeded);
    stranger.send(sol(2), world.vault).assert_ok();
    world.run([padded]).assert_ok();

    assert_eq!(charges(&world), [(paid(&world, sol(3)), Some(300_000_000))]);
}

#[test]
fn transactions_that_only_mention_the_vault_do_not_bury_a_spend() {
    let world = World::new();
    let agent = spender(&world);
    agent.send(sol(1), world.shop()).assert_ok();
    let mut noise = hostile_exchange::instruction(&agent.agent, []);
    noise.accounts.push(fuin_sdk::AccountMeta::new_readonly(world.vault, false));
    for _ in 0..60 {
        world.run([noise.clone()]).assert_ok();
    }

    let newest = world.client.history(world.vault, Page::newest(1)).unwrap().entries;

    assert_eq!(
        newest.into_iter().map(|entry| entry.operation).collect::<Vec<_>>(),
        [paid(&world, sol(1))]
    );
}
