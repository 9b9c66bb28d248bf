use anchor_lang::AccountSerialize;
use anchor_lang::solana_program::bpf_loader_upgradeable::{self, get_program_data_address};
use anchor_spl::token_2022::spl_token_2022::extension::{ExtensionType, transfer_hook};
use dtf::{DtfError::*, FactoryTerms, Listing};
use fuin_common::pyth::{PUSH_ORACLES, push_account};
use fuin_sdk::token::TOKEN_2022_PROGRAM;
use fuin_sdk::{Plan, Prepared, Pubkey, Token};
use fuin_tests::world::*;
use litesvm::LiteSVM;

use crate::fund::*;

/// Gives the sandbox's factory an admin whose key the test has.
pub fn take_over(world: &World) -> Pubkey {
    let (admin, address) = (world.key(), world.client.dtf().factory_address());
    let (mut factory, mut account) =
        (world.client.factory().unwrap().state.clone(), world.account(address).unwrap());
    factory.terms.admin = admin;
    factory.try_serialize(&mut &mut account.data[..]).unwrap();
    world.sandbox.set_account(&address, &account).unwrap();
    admin
}

pub fn entry(world: &World, token: Token) -> (Pubkey, Pubkey, Listing) {
    let asset = world.client.factory().unwrap().asset(&token.mint).unwrap().clone();
    (asset.mint, asset.price_account, asset.listing)
}

/// The sandbox's programs have no upgrade authority, so this runs on a bare VM.
#[test]
fn only_the_upgrade_authority_creates_the_factory() {
    let world = World::new();
    let (deployer, squatter, usdc) = (world.key(), world.key(), entry(&world, USDC));
    let (eth, theirs) = (entry(&world, ETH), Pubkey::new_unique());
    let mut vm = LiteSVM::new();
    for address in [deployer, squatter, usdc.0, usdc.1, eth.0, eth.1] {
        vm.set_account(address, world.account(address).unwrap()).unwrap();
    }
    let bytecode = world.account(dtf::ID).unwrap().data;
    for (program, authority) in [(dtf::ID, deployer), (theirs, squatter)] {
        vm.add_program_with_loader(program, &bytecode, bpf_loader_upgradeable::ID).unwrap();
        let address = get_program_data_address(&program);
        let mut header = vm.get_account(&address).unwrap();
        header.data[12..45].copy_from_slice(&[&[1], authority.as_ref()].concat());
        vm.set_account(address, header).unwrap();
    }
    let mut init = |signer, usdc, program_data| {
        let terms = FactoryTerms { admin: signer, treasury: signer, creation_fee: 0 };
        let mut init = world.client.dtf().init_factory(signer, terms, usdc);
        init.accounts[5].pubkey = get_program_data_address(&program_data);
        let transaction = Plan::new(signer, [init]).compile(200_000, None, vm.latest_blockhash());
        let recent = world.client.chain().recent_blockhash().unwrap();
        let signed = Prepared { transaction: transaction.unwrap(), recent }
            .sign(&[&world.keypair(signer)])
            .unwrap();
        let failure = vm.send_transaction(signed.transaction).err();
        failure.map_or("ok".into(), |it| Outcome::name_of(&it.err, &it.meta.logs))
    };

    assert_eq!(init(squatter, usdc.clone(), dtf::ID), "NotUpgradeAuthority");
    assert_eq!(init(squatter, usdc.clone(), theirs), "NotUpgradeAuthority");
    assert_eq!(init(deployer, eth, dtf::ID), "UnsupportedMint");
    assert_eq!(init(deployer, usdc.clone(), dtf::ID), "ok");
    assert_eq!(init(deployer, usdc, dtf::ID), "Custom(0)");
}

#[test]
fn the_admin_cannot_reprice_a_registered_token() {
    let world = World::new();
    let (admin, dtf) = (take_over(&world), world.client.dtf());
    let (eth, jup) = (entry(&world, ETH), entry(&world, JUP));
    let register = |by, entry| world.run([dtf.register_asset(by, entry)]);

    register(world.key(), eth.clone()).assert_refused(NotAdmin);
    register(admin, (eth.0, jup.1, eth.2)).assert_refused(InvalidPrice);
    register(admin, (eth.0, jup.1, jup.2)).assert_refused(FeedChanged);
}

#[test]
fn a_price_comes_from_a_push_account_and_is_at_most_ten_minutes_old() {
    let world = World::new();
    let (admin, (mint, price, listing)) = (take_over(&world), entry(&world, ETH));
    let register = |price, max_age_seconds| {
        let entry = (mint, price, Listing { max_age_seconds, ..listing.clone() });
        world.run([world.client.dtf().register_asset(admin, entry)])
    };
    let own = Pubkey::new_unique();
    world.sandbox.set_account(&own, &world.account(price).unwrap()).unwrap();

    register(own, 60).assert_refused(NotPushAccount);
    register(price, 601).assert_refused(InvalidMaxAge);
    register(price, 0).assert_refused(InvalidMaxAge);
    register(price, 600).assert_ok();
}

#[test]
fn a_new_price_account_or_age_waits_a_day() {
    let world = World::new();
    let (admin, old) = (take_over(&world), entry(&world, ETH));
    let register = |entry: &(_, _, Listing)| {
        world.run([world.client.dtf().register_asset(admin, entry.clone())]).assert_ok();
    };
    let pushed = PUSH_ORACLES.map(|oracle| push_account(&oracle, &old.2.feed_id));
    let other = pushed.into_iter().find(|account| *account != old.1).unwrap();
    let moved = (old.0, other, old.2.clone());
    let older = (old.0, old.1, Listing { max_age_seconds: 600, ..old.2.clone() });

    register(&older);
    world.warp(DAY);
    // A different change starts the day again.
    register(&moved);
    world.warp(DAY - SECOND);
    register(&moved);
    assert_eq!(entry(&world, ETH), old);

    world.warp(SECOND);
    register(&moved);
    assert_eq!(entry(&world, ETH), moved);
    assert_eq!(world.client.factory().unwrap().state.feed_changes, []);
}

#[test]
fn a_token_cannot_be_moved_to_a_dormant_price_account() {
    let world = World::new();
    let (admin, old) = (take_over(&world), entry(&world, ETH));
    let pushed = PUSH_ORACLES.map(|oracle| push_account(&oracle, &old.2.feed_id));
    let other = pushed.into_iter().find(|account| *account != old.1).unwrap();
    let register =
        || world.run([world.client.dtf().register_asset(admin, (old.0, other, old.2.clone()))]);

    register().assert_ok();
    // An account that is set by hand no longer follows the clock.
    world.sandbox.set_account(&other, &world.account(other).unwrap()).unwrap();
    world.warp(DAY);

    register().assert_refused(StalePrice);
    assert_eq!(entry(&world, ETH), old);
}

#[test]
fn a_disabled_token_stays_redeemable_but_enters_no_new_basket() {
    let world = World::new();
    let (fund, admin) = (Fund::new(&world), take_over(&world));
    let owner = fund.holder(usdc(100));
    disable(&world, admin, JUP);

    let launch = world.client.factory().unwrap().launch(admin, launching(&HALVES)).unwrap().1;
    world.run(launch).assert_refused(AssetNotRegistered);
    assert!(fund.leave(owner) > usdc("99.89").units);
}

fn disable(world: &World, admin: Pubkey, token: Token) {
    let (mint, price, listing) = entry(world, token);
    let disabled = (mint, price, Listing { enabled: false, ..listing });
    world.run([world.client.dtf().register_asset(admin, disabled)]).assert_ok();
}

#[test]
fn a_token_can_be_disabled_after_its_hook_is_turned_on_or_its_feed_is_gone() {
    let world = World::new();
    let (hooked, admin) = (world.token_with_dormant_hook(), take_over(&world));
    world.wake_hook(hooked);
    world.sandbox.set_account(&entry(&world, JUP).1, &Default::default()).unwrap();

    for token in [hooked, JUP] {
        disable(&world, admin, token);
        assert!(!entry(&world, token).2.enabled);
    }
}

#[test]
fn a_disabled_token_is_reweighted_where_it_is_held_and_added_by_no_waiting_proposal() {
    let world = World::new();
    let (fund, admin) = (Fund::new(&world), take_over(&world));
    disable(&world, admin, JUP);
    fund.replace(&[(ETH, 6_000), (JUP, 4_000)]);
    let holdings = fund.view().state.holdings;
    assert_eq!(holdings[1].weight_bps, 4_000);

    world.run([fund.view().propose_assets(fund.admin, targets(&[(SOL, 10_000)]))]).assert_ok();
    disable(&world, admin, SOL);
    world.warp(DAY);

    world.run([fund.view().apply_assets()]).assert_refused(AssetNotRegistered);
    assert_eq!((fund.view().apply_due_assets(), fund.view().state.holdings), (None, holdings));
}

#[test]
fn the_registry_refuses_a_transfer_hook_and_a_forty_ninth_token() {
    let world = World::new();
    let (admin, (_, price, listing)) = (take_over(&world), entry(&world, JUP));
    let register = |mint| {
        world.run([world.client.dtf().register_asset(admin, (mint, price, listing.clone()))])
    };
    let hooked = world.extended_mint(ExtensionType::TransferHook, |mint| {
        let hook = Some(Pubkey::new_unique());
        transfer_hook::instruction::initialize(&TOKEN_2022_PROGRAM, mint, None, hook).unwrap()
    });
    register(hooked.mint).assert_refused(UnsupportedMint);

    let copy = || {
        let mint = Pubkey::new_unique();
        world.sandbox.set_account(&mint, &world.account(JUP.mint).unwrap()).unwrap();
        mint
    };
    (4..48).for_each(|_| _ = register(copy()).assert_ok());
    register(copy()).assert_refused(RegistryFull);
}
