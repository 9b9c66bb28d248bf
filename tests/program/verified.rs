//! Plain token transfers that `verify_authorizes` releases.

use anchor_lang::solana_program::program_pack::Pack;
use anchor_spl::token::spl_token::instruction as token;
use anchor_spl::token::spl_token::state::Account as TokenAccount;
use fuin::FuinError::*;
use fuin_sdk::{Instruction, Pubkey, TokenAmount};
use fuin_tests::world::*;
use hostile_exchange::Trick;

/// The token program's `OwnerMismatch`: the signer is neither owner nor delegate.
pub const NOT_THE_OWNER: &str = "Custom(4)";

/// A verification of 5 USDC to the shop, and the transfer that it releases.
fn pair(world: &World, agent: &Holder) -> [Instruction; 2] {
    agent.builder(&[]).verified_transfer(usdc(5), world.shop(), world.open(world.shop(), USDC))
}

/// The agent's transfer from the vault, as `TransferChecked` and as the older `Transfer`.
fn both_encodings(
    world: &World,
    agent: &Holder,
    tokens: TokenAmount,
    to: Pubkey,
) -> [Instruction; 2] {
    let (from, to) = (tokens.token.account_of(&world.vault), world.open(to, tokens.token));
    let old = token::transfer(&tokens.token.program, &from, &to, &agent.agent, &[], tokens.units);
    [tokens.transfer(&from, &to, &agent.agent), old.unwrap()]
}

#[track_caller]
fn assert_vault_has(world: &World, tokens: TokenAmount) {
    let account = world.account(tokens.token.account_of(&world.vault)).unwrap();
    let account = TokenAccount::unpack(&account.data).unwrap();
    assert_eq!((account.amount, account.delegated_amount), (tokens.units, 0));
    assert!(account.delegate.is_none());
}

#[test]
fn either_encoding_is_released_charged_and_leaves_no_allowance() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();

    for transfer in both_encodings(&world, &agent, usdc(5), world.shop()) {
        let [verify, _] = pair(&world, &agent);
        world.run([verify, transfer]).assert_ok();
    }

    assert_vault_has(&world, usdc(9_990));
    assert_eq!(agent.remaining(), usd(90));
}

#[test]
fn nothing_moves_without_a_verification_of_its_own_at_the_top_level() {
    let world = World::new();
    world.deploy_hostile_exchange();
    let agent = world.root(usd(100)).sign();
    let [verify, transfer] = pair(&world, &agent);
    let nested = |inner: &Instruction| {
        hostile_exchange::instruction(&agent.agent, [Trick::Call(inner.clone())])
    };

    world.run([transfer.clone()]).assert_failed(NOT_THE_OWNER);
    world.run([verify.clone()]).assert_refused(ActionUnsupported);
    world.run([nested(&verify), transfer.clone()]).assert_refused(NotTopLevel);
    world.run([verify.clone(), nested(&transfer)]).assert_refused(ActionUnsupported);
    world.run([verify.clone(), verify, transfer]).assert_refused(ActionUnsupported);

    assert_vault_has(&world, usdc(10_000));
    assert_eq!(agent.remaining(), usd(100));
}

#[test]
fn an_unverified_transfer_cannot_ride_along_with_a_verified_one() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();
    let [verify, transfer] = pair(&world, &agent);

    for rider in both_encodings(&world, &agent, usdc(5), agent.agent) {
        let after = [verify.clone(), transfer.clone(), rider.clone()];
        world.run(after).assert_failed(NOT_THE_OWNER);
        world.run([verify.clone(), rider, transfer.clone()]).assert_refused(ActionExceedsScope);
    }

    assert_vault_has(&world, usdc(10_000));
}

#[test]
fn the_transfer_must_be_of_the_verified_mint_and_amount() {
    let world = World::new();
    world.fund(world.vault, tokens(100, JUP));
    let agent = world.root(usd(100)).sign();
    let [verify, _] = pair(&world, &agent);

    for tokens in [tokens(5, JUP), usdc("4.999999"), usdc("5.000001")] {
        for transfer in both_encodings(&world, &agent, tokens, world.shop()) {
            world.run([verify.clone(), transfer]).assert_refused(ActionExceedsScope);
        }
    }

    assert_vault_has(&world, usdc(10_000));
    assert_vault_has(&world, tokens(100, JUP));
}

#[test]
fn the_allowed_recipient_must_own_the_account_that_is_credited() {
    let world = World::new();
    let agent = world.root(usd(100)).with(|it| it.recipients = Some(vec![world.shop()])).sign();
    let (builder, own) = (agent.builder(&[]), world.open(agent.agent, USDC));

    world.run(builder.verified_transfer(usdc(5), world.shop(), own)).assert_refused(InvalidAccount);
    let direct = builder.execute_spl_transfer(usdc(5), world.shop(), own);
    world.run([direct]).assert_refused(InvalidAccount);

    assert_vault_has(&world, usdc(10_000));
}
