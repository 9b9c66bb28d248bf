use anchor_lang::InstructionData;
use dtf::seeds::BASKET_SEED;
use dtf::{DtfError::*, LaunchArgs};
use fuin_sdk::token::Mint;
use fuin_sdk::{Pubkey, Token};
use fuin_tests::world::*;

use crate::fund::*;

#[test]
fn a_launch_makes_a_six_decimal_mint_and_pays_the_creation_fee() {
    let world = World::new();
    let treasury = world.client.factory().unwrap().state.terms.treasury;
    let basket = Fund::new(&world).view();

    let mint = world.account(basket.state.share_mint).unwrap();
    let mint = Mint::parse(&mint.owner, &mint.data).unwrap();
    assert_eq!((mint.decimals(), mint.supply()), (6, 0));
    assert_eq!(world.balance(treasury, SOL), sol("0.01"));
}

#[test]
fn each_bad_launch_has_its_error() {
    let world = World::new();
    let (creator, factory) = (world.key(), world.client.factory().unwrap());
    let unknown = Token { mint: Pubkey::new_unique(), ..JUP };
    let good = || launching(&HALVES);
    for (args, error) in [
        (launching(&[]), InvalidAssetCount),
        (launching(&[(ETH, 625); 16]), InvalidAssetCount),
        (launching(&[(ETH, 5_000), (ETH, 5_000)]), DuplicateAsset),
        (launching(&[(ETH, 5_000), (JUP, 4_999)]), InvalidWeights),
        (launching(&[(ETH, 10_000), (JUP, 0)]), InvalidWeights),
        (launching(&[(ETH, 65_535), (JUP, 10_001)]), InvalidWeights),
        (launching(&[(ETH, 5_000), (unknown, 5_000)]), AssetNotRegistered),
        (LaunchArgs { management_fee_bps: 2_001, ..good() }, FeeTooHigh),
        (LaunchArgs { exit_fee_bps: 1_001, ..good() }, FeeTooHigh),
        (LaunchArgs { name: String::new(), ..good() }, InvalidName),
        (LaunchArgs { name: "x".repeat(33), ..good() }, InvalidName),
        (LaunchArgs { name: "\u{1b}[2J".into(), ..good() }, InvalidName),
        (LaunchArgs { max_creation_fee: 9_999_999, ..good() }, CreationFeeChanged),
    ] {
        let [launch, _] = factory.launch(creator, args).unwrap().1;
        world.run([launch]).assert_refused(error);
    }
    let lower_case = factory.launch(creator, LaunchArgs { symbol: "low".into(), ..good() });
    assert_eq!(lower_case.unwrap_err().code(), "InvalidSymbol");
}

#[test]
fn the_program_refuses_a_symbol_that_the_sdk_would_not_send() {
    let world = World::new();
    let (creator, dtf) = (world.key(), world.client.dtf());
    let (usual, [launch, _]) =
        world.client.factory().unwrap().launch(creator, launching(&HALVES)).unwrap();

    for symbol in ["", "low", "USD\u{421}", "ELEVENCHARS"] {
        let seeds = [BASKET_SEED, creator.as_ref(), symbol.as_bytes()];
        let (basket, mut launch) =
            (Pubkey::find_program_address(&seeds, &dtf::ID).0, launch.clone());
        for (old, new) in [(usual, basket), (dtf.share_mint(&usual), dtf.share_mint(&basket))] {
            launch.accounts.iter_mut().find(|meta| meta.pubkey == old).unwrap().pubkey = new;
        }
        let args = LaunchArgs { symbol: symbol.into(), ..launching(&HALVES) };
        launch.data = dtf::instruction::Launch { args }.data();
        world.run([launch]).assert_refused(InvalidSymbol);
    }
    assert_eq!(world.balance(creator, SOL), sol(10));
}

#[test]
fn lamports_sent_ahead_block_neither_a_launch_nor_a_zap() {
    let world = World::new();
    let (creator, dtf) = (world.key(), world.client.dtf());
    let (basket, launch) =
        world.client.factory().unwrap().launch(creator, launching(&HALVES)).unwrap();
    for address in [basket, dtf.share_mint(&basket), dtf.zap_address(&basket, &creator)] {
        world.fund(address, sol(1));
    }
    world.run(launch).assert_ok();

    assert!(world.client.zap(&basket, &creator).unwrap().is_none());
    world.fund(creator, usdc(10));
    let basket = world.client.basket(basket).unwrap();
    world.run([basket.open_deposit(creator, usdc(10).units, slipping(100))]).assert_ok();
}
