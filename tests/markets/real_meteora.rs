//! Swaps through Meteora's real program, on a dump of a real pool.
//!
//! Both are in Meteora's repository, MeteoraAg/dlmm-sdk. To run this, name a checkout of it:
//! `DLMM_SDK=/path/to/dlmm-sdk cargo test --test markets real_meteora -- --ignored`

use std::path::PathBuf;

use fuin_markets::route::{Meteora, Pool};
use fuin_sdk::permissions::CAN_SWAP;
use fuin_sdk::token::TOKEN_PROGRAM;
use fuin_sdk::{Pubkey, Token};
use fuin_tests::world::*;

use crate::meteora::put;
use crate::trades::{eighth_level, swap};

/// A token against wrapped SOL, in bins 2.5% apart.
const POOL: Meteora =
    Meteora { pool: Pubkey::from_str_const("EtAdVRLFH22rjWh3mcUasKFF27WtHhsaCvK27tPFFWig") };

fn world_with_pool() -> (World, Token) {
    let checkout = PathBuf::from(std::env::var_os("DLMM_SDK").expect("DLMM_SDK is not set"));
    let read = |path: String| std::fs::read(checkout.join("commons/tests").join(path)).unwrap();
    let dump = |name: &str| read(format!("fixtures/{}/{name}.bin", POOL.pool));
    let (world, pair) = (World::new(), dump("lb_pair"));
    let key = |at: usize| Pubkey::try_from(&pair[at..at + 32]).unwrap();

    world
        .sandbox
        .add_program(&Meteora::PROGRAM, &read("artifacts/lb_clmm_prod.so".into()))
        .unwrap();
    put(&world, POOL.pool, Meteora::PROGRAM, pair.clone());
    put(&world, key(552), Meteora::PROGRAM, dump("oracle"));
    put(&world, POOL.bin_array(0), Meteora::PROGRAM, dump("bin_array_1"));
    put(&world, POOL.bin_array(-1), Meteora::PROGRAM, dump("bin_array_2"));
    put(&world, key(88), TOKEN_PROGRAM, dump("token_x_mint"));
    put(&world, key(152), TOKEN_PROGRAM, dump("reserve_x"));
    put(&world, key(184), TOKEN_PROGRAM, dump("reserve_y"));
    // Wrapped SOL is backed by its account's lamports, which the dump leaves out.
    world.fund(key(184), sol(1_000));

    // The active bin's price: 1.025^15 lamports for a base unit, with SOL at $100.
    let token = Token { mint: key(88), program: TOKEN_PROGRAM, decimals: 6 };
    world.stock(token, usd("0.14483"));
    world.run([world.as_guardian().set_program(Meteora::PROGRAM, true)]).assert_ok();
    (world, token)
}

#[test]
#[ignore = "needs DLMM_SDK"]
fn an_agent_at_the_eighth_level_swaps_sol_in_and_out() {
    let (world, token) = world_with_pool();
    let root = world.root(usd(1_000)).can(CAN_SWAP).with(|it| it.max_slippage_bps = Some(1_000));
    let leaf = eighth_level(root.sign());
    let pool = Pool::open(world.client.chain(), &POOL.pool).unwrap();
    let before = world.balance(world.vault, SOL).units;

    let (bought, _) = swap(&world, &leaf, &*pool.exchange, (sol("0.01"), token)).unwrap();
    let (sold, _) = swap(&world, &leaf, &*pool.exchange, (bought, SOL)).unwrap();

    assert!((6_200_000..6_905_000).contains(&bought.units), "{bought}");
    assert!((8_000_000..10_000_000).contains(&sold.units), "{sold}");
    assert_eq!(world.balance(world.vault, SOL).units, before - 10_000_000 + sold.units);
    assert_eq!(world.balance(world.vault, token).units, 0);
}

#[test]
#[ignore = "needs DLMM_SDK"]
fn a_fill_under_the_oracle_floor_is_refused() {
    let (world, token) = world_with_pool();
    world.set_price(token, usd("0.1"));
    let bot = world.root(usd(100)).can(CAN_SWAP).sign();

    let error = swap(&world, &bot, &POOL, (sol("0.01"), token)).unwrap_err();

    assert_eq!((error.code(), bot.remaining()), ("SwapBelowFloor".into(), usd(100)));
}
