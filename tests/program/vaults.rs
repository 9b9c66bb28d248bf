//! The guardian's hold on the vault.

use anchor_spl::token_2022::spl_token_2022::extension::{
    ExtensionType, interest_bearing_mint, memo_transfer, scaled_ui_amount, transfer_hook,
};
use anchor_spl::token_2022::spl_token_2022::instruction::reallocate;
use fuin::FuinError::*;
use fuin::instructions::{AssetSettings, RootGrant};
use fuin::state::{NO_LIMIT, UNIT_USD, Vault, WORD};
use fuin_common::token::TOKEN_2022_PROGRAM;
use fuin_sdk::build::{Guardian, IntentPath};
use fuin_sdk::chain::Account;
use fuin_sdk::{Amount, Control, Instruction, Listing};
use fuin_tests::world::*;
use hostile_exchange::Trick;
use solana_system_interface::instruction::transfer;

#[test]
fn a_guardian_has_no_say_over_anothers_delegate() {
    let world = World::new();
    let other = world.neighbour();
    let agent = world.root(usd(100)).sign();
    let via_own_vault = IntentPath { vault: other.vault, ..agent.path.clone() };

    for control in [Control::Pause, Control::Resume, Control::Revoke] {
        let attempt = |path| world.run([world.programs().control(control, other.guardian, path)]);
        attempt(&agent.path).assert_refused(Unauthorized);
        attempt(&via_own_vault).assert_refused(VaultMismatch);
    }
    agent.close().assert_refused(IntentStillLive);
    agent.revoke_by(world.guardian).assert_ok();
    let to_own_wallet = world.programs().close_intent(&agent.path, other.guardian);
    world.run([to_own_wallet]).assert_refused(InvalidAccount);
}

#[test]
fn an_intent_is_no_good_on_another_vault() {
    let world = World::new();
    let other = world.neighbour();
    let mut builder = world.root(usd(100)).sign().builder(&[SOL]);
    builder.path.vault = other.vault;

    world.run([builder.execute_transfer(sol(1).units, world.shop())]).assert_refused(VaultMismatch);

    assert_eq!(other.view().balance(SOL), sol(100));
}

#[test]
fn lamports_sent_ahead_to_an_address_do_not_block_its_creation() {
    let world = World::new();
    let (stranger, guardian) = (world.key(), world.key());
    let squat = |address| world.run([transfer(&stranger, &address, 1_000_000)]).assert_ok();
    let (vault, create_vault) = world.client.create_vault(guardian, &[]).unwrap();
    squat(vault);
    world.execute(&create_vault).assert_ok();

    let (root, sign_root) = world.root(usd(100)).plan().unwrap();
    squat(root);
    world.execute(&sign_root).assert_ok();

    let (child, derive) = Holder::of(&world, root).child(usd(10)).plan().unwrap();
    squat(child);
    world.execute(&derive).assert_ok();
    Holder::of(&world, child).send(usdc(10), world.shop()).assert_ok();
}

#[test]
fn the_vault_keeps_its_rent_and_the_refusal_says_how_much_can_go() {
    let world = World::new();
    let agent = world.root(Amount::Unlimited).sign();
    let everything = world.balance(world.vault, SOL);
    let withdraw =
        |tokens| world.attempt(world.client.withdraw(&world.view(), tokens, world.shop()));

    for outcome in [agent.send(everything, world.shop()), withdraw(everything)] {
        let message = outcome.assert_refused(InsufficientFunds);
        assert!(message.contains("100 SOL"), "{message}");
    }
    assert_eq!(world.balance(world.vault, SOL), everything);

    agent.send(sol(60), world.shop()).assert_ok();
    withdraw(sol("40.000000001")).assert_refused(InsufficientFunds);
    withdraw(sol(40)).assert_ok();
    agent.send(SOL.units(1), world.shop()).assert_refused(InsufficientFunds);
    assert_eq!(world.balance(world.shop(), SOL), sol(110));
}

#[test]
fn when_rent_falls_the_vault_keeps_only_what_it_now_needs() {
    let world = World::new();
    let agent = world.root(Amount::Unlimited).sign();
    let (mut vault, at) =
        (world.account(world.vault).unwrap(), WORD + std::mem::offset_of!(Vault, known_rent));
    vault.data[at..at + WORD].copy_from_slice(&sol(1).units.to_le_bytes());
    world.sandbox.set_account(&world.vault, &vault).unwrap();

    agent.send(sol("100.000000001"), world.shop()).assert_refused(InsufficientFunds);
    agent.send(sol(100), world.shop()).assert_ok();

    assert_eq!(world.balance(world.shop(), SOL), sol(110));
}

#[test]
fn a_guardian_with_an_empty_wallet_can_still_disallow_an_exchange() {
    let world = World::new();
    let held = world.balance(world.vault, SOL);
    world.sandbox.set_account(&world.guardian, &Account::default()).unwrap();

    // The rent that this frees is too little to open a wallet with, so the vault keeps it.
    world.run([world.as_guardian().set_program(mock_amm::ID, false)]).assert_ok();

    assert!(world.view().state.programs().is_empty());
    assert_eq!(world.balance(world.vault, SOL), held);
}

#[test]
fn a_vault_that_is_short_of_a_token_says_so() {
    let world = World::new();
    let agent = world.root(Amount::Unlimited).sign();

    for short in [usdc("10000.000001"), tokens(1, JUP)] {
        agent.send(short, world.shop()).assert_refused(InsufficientFunds);
        agent.send_verified(short, world.shop()).assert_refused(InsufficientFunds);
    }
    agent.send(usdc(10_000), world.shop()).assert_ok();

    assert_eq!(world.balance(world.shop(), USDC), usdc(10_000));
}

#[test]
fn an_account_that_requires_a_memo_is_paid() {
    let world = World::new();
    let (token, shop) = (world.token_with_fee(0), world.shop());
    let (account, memos) = (world.open(shop, token), [ExtensionType::MemoTransfer]);
    let grow = reallocate(&token.program, &account, &shop, &shop, &[], &memos);
    let require = memo_transfer::instruction::enable_required_transfer_memos;
    world.run([grow.unwrap(), require(&token.program, &account, &shop, &[]).unwrap()]).assert_ok();

    world.root(usd(100)).sign().send(tokens(5, token), shop).assert_ok();

    assert_eq!(world.balance(shop, token), tokens(5, token));
}

#[test]
fn only_the_classic_token_program_is_asked_to_unwrap_sol() {
    let world = World::new();
    world.fund(world.open(world.vault, SOL), sol(1));
    let mut unwrap = world.programs().unwrap_sol(world.vault);
    let held = world.balance(world.vault, SOL);
    unwrap.accounts[2].pubkey = TOKEN_2022_PROGRAM;

    world.run([unwrap]).assert_refused(InvalidAccount);

    assert_eq!(world.balance(world.vault, SOL), held);
}

#[test]
fn a_freeze_stops_agents_and_not_the_guardian() {
    let world = World::new();
    let agent = world.root(usd(100)).sign();
    world.run([world.as_guardian().disable_asset(USDC.mint)]).assert_ok();
    agent.send(usdc(1), world.shop()).assert_refused(AssetNotListed);
    world.freeze().assert_ok();

    agent.send(sol("0.1"), world.shop()).assert_refused(VaultFrozen);
    agent.child(usd(1)).attempt().assert_refused(VaultFrozen);
    for tokens in [sol(100), usdc(10_000)] {
        world.attempt(world.client.withdraw(&world.view(), tokens, world.shop())).assert_ok();
    }

    assert_eq!(world.balance(world.shop(), SOL), sol(110));
    assert_eq!(world.balance(world.shop(), USDC), usdc(10_000));
}

#[test]
fn the_freeze_key_can_freeze_and_nothing_else() {
    let world = World::new();
    let (freezer, agent) = (world.key(), world.root(usd(100)).sign());
    let freeze = || world.run([world.programs().freeze(freezer, world.vault)]);
    freeze().assert_refused(Unauthorized);
    world.run([world.as_guardian().set_freezer(Some(freezer))]).assert_ok();

    freeze().assert_ok();
    let usurper = Guardian { guardian: freezer, ..world.as_guardian() };
    world.run([usurper.unfreeze()]).assert_refused(NotGuardian);
    world.run([usurper.withdraw_sol(1, freezer)]).assert_refused(NotGuardian);
    agent.revoke_by(freezer).assert_refused(Unauthorized);

    world.run([world.as_guardian().unfreeze(), world.as_guardian().set_freezer(None)]).assert_ok();
    freeze().assert_refused(Unauthorized);
    agent.send(usdc(1), world.shop()).assert_ok();
}

#[test]
fn a_multisigs_address_can_be_the_guardian() {
    let world = World::new();
    world.deploy_hostile_exchange();
    let (guardian, member) = (hostile_exchange::authority().0, world.key());
    let vault = world.programs().vault_address(&guardian, 0);
    let multisig = Guardian { guardian, payer: member, vault, ..world.as_guardian() };
    let vote = |instruction: Instruction| {
        world.run([hostile_exchange::instruction(&member, [Trick::Call(instruction)])]).assert_ok()
    };
    let terms = world.root(usd(100)).sign().state().terms();
    let grant = RootGrant { name: "bot".into(), unit: UNIT_USD, terms };
    let (intent, sign_root) = multisig.sign_root(world.key(), 0, grant);
    let dollar = AssetSettings { feed: None, fixed_price: Some(1_000_000), daily_cap: NO_LIMIT };

    vote(multisig.create_vault(0));
    vote(multisig.set_asset(USDC.mint, None, dollar));
    vote(sign_root);
    world.fund(vault, usdc(50));
    let agent = Holder::of(&world, intent);
    agent.send(usdc(20), world.shop()).assert_ok();
    vote(world.programs().control(Control::Revoke, guardian, &agent.path));
    agent.send(usdc(20), world.shop()).assert_refused(IntentRevoked);
    vote(multisig.withdraw_tokens(usdc(30), world.open(member, USDC)));

    assert_eq!(world.balance(member, USDC), usdc(30));
}

#[test]
fn mints_that_run_foreign_code_or_rescale_amounts_cannot_be_listed() {
    let world = World::new();
    let (program, hook) = (&TOKEN_2022_PROGRAM, Some(hostile_exchange::ID));
    let mints = [
        world.extended_mint(ExtensionType::TransferHook, |mint| {
            transfer_hook::instruction::initialize(program, mint, None, hook).unwrap()
        }),
        world.extended_mint(ExtensionType::InterestBearingConfig, |mint| {
            interest_bearing_mint::instruction::initialize(program, mint, None, 500).unwrap()
        }),
        world.extended_mint(ExtensionType::ScaledUiAmount, |mint| {
            scaled_ui_amount::instruction::initialize(program, mint, None, 2.0).unwrap()
        }),
        world.extended_mint(ExtensionType::NonTransferable, |mint| {
            anchor_spl::token_2022::spl_token_2022::instruction::initialize_non_transferable_mint(
                program, mint,
            )
            .unwrap()
        }),
    ];
    for token in mints {
        world.list(Listing::new(token.mint)).assert_refused(UnsupportedMint);
    }
    assert_eq!(world.view().state.listed().len(), 4);

    let unlisted = tokens(5, mints[1]);
    world.fund(world.vault, unlisted);
    world.attempt(world.client.withdraw(&world.view(), unlisted, world.shop())).assert_ok();
    assert_eq!(world.balance(world.shop(), unlisted.token), unlisted);
}

#[test]
fn a_hook_turned_on_after_listing_stops_agents_and_not_the_guardian() {
    let world = World::new();
    let token = world.token_with_dormant_hook();
    let (agent, destination) = (world.root(usd(100)).sign(), world.open(world.shop(), token));
    let hook = world.wake_hook(token);

    agent.send(tokens(5, token), world.shop()).assert_failed("MissingAccount");

    let mut withdraw = world.as_guardian().withdraw_tokens(tokens(1_000, token), destination);
    withdraw.accounts.push(hook);
    world.run([withdraw]).assert_ok();
    assert_eq!(world.balance(world.shop(), token), tokens(1_000, token));
}
