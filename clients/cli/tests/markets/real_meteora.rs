//! Swaps through Meteora's real program, on a dump of a real pool.
//!
//! Both are in Meteora's repository, MeteoraAg/dlmm-sdk. To run this, name a checkout of it:
//! `DLMM_SDK=/path/to/dlmm-sdk cargo test --workspace --test markets real_meteora -- --ignored`

use std::path::PathBuf;

use fuin_markets::route::Meteora;
use fuin_sandbox::Sandbox;
use fuin_sdk::{Pubkey, Token, chain::Account, program::state::CAN_SWAP, token::TOKEN_PROGRAM};
use fuin_tests::{cli::Cli, world::*};

/// A token against wrapped SOL, in bins 2.5% apart.
const POOL: Meteora =
    Meteora { pool: Pubkey::from_str_const("EtAdVRLFH22rjWh3mcUasKFF27WtHhsaCvK27tPFFWig") };

fn world_with_pool(fuin: &Cli) -> (World, Token) {
    let checkout = PathBuf::from(std::env::var_os("DLMM_SDK").expect("DLMM_SDK is not set"));
    let read = |path: String| std::fs::read(checkout.join("commons/tests").join(path)).unwrap();
    let dump = |name: &str| read(format!("fixtures/{}/{name}.bin", POOL.pool));
    let (world, pair) =
        (World::on(Sandbox::open(fuin.home().join("sandbox.db")).unwrap()), dump("lb_pair"));
    let key = |at: usize| Pubkey::try_from(&pair[at..at + 32]).unwrap();
    let put = |address, owner, data| {
        let account = Account { lamports: 1_000_000_000, data, owner, ..Account::default() };
        world.sandbox.set_account(&address, &account).unwrap();
    };

    world
        .sandbox
        .add_program(&Meteora::PROGRAM, &read("artifacts/lb_clmm_prod.so".into()))
        .unwrap();
    put(POOL.pool, Meteora::PROGRAM, pair.clone());
    put(key(552), Meteora::PROGRAM, dump("oracle"));
    put(POOL.bin_array(0), Meteora::PROGRAM, dump("bin_array_1"));
    put(POOL.bin_array(-1), Meteora::PROGRAM, dump("bin_array_2"));
    put(key(88), TOKEN_PROGRAM, dump("token_x_mint"));
    put(key(152), TOKEN_PROGRAM, dump("reserve_x"));
    put(key(184), TOKEN_PROGRAM, dump("reserve_y"));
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
fn an_agent_at_the_eighth_level_swaps_sol_in_and_out_with_one_lookup_table() {
    let mut fuin = fuin_tests::cli!();
    let (world, token) = world_with_pool(&fuin);
    let root = world.root(usd(100)).can(CAN_SWAP).with(|it| it.max_slippage_bps = Some(1_000));
    let leaf = (1..8).fold(root.sign(), |parent, _| parent.child(usd(100)).derive());
    fuin.set_env("DELEGATE_PRIVATE_KEY", &world.keypair(leaf.agent).to_base58_string());
    let before = world.balance(world.vault, SOL).units;

    let buy = format!("swap 0.01SOL --pool {}", POOL.pool);
    assert_eq!(fuin.json(&format!("{buy} --preview"))["opens_lookup_table"], true);
    let receipt = fuin.json(&buy);
    let bought = world.balance(world.vault, token);
    assert!((6_200_000..6_905_000).contains(&bought.units), "{bought}");
    assert_eq!(receipt["received"]["amount"], bought.number());

    let sell = format!("swap '{} {}' --pool {}", bought.number(), token.mint, POOL.pool);
    let preview = fuin.json(&format!("{sell} --preview"));
    fuin.json(&sell);
    let sold = world.balance(world.vault, SOL).units + 10_000_000 - before;
    assert_eq!(preview["opens_lookup_table"], false);
    assert_eq!(preview["expected"]["base_units"], sold.to_string());
    assert_eq!(world.balance(world.vault, token).units, 0);
}

#[test]
#[ignore = "needs DLMM_SDK"]
fn a_fill_under_the_oracle_floor_is_refused() {
    let mut fuin = fuin_tests::cli!();
    let (world, token) = world_with_pool(&fuin);
    world.set_price(token, usd("0.1"));
    let bot = world.root(usd(100)).can(CAN_SWAP).sign();
    fuin.set_env("DELEGATE_PRIVATE_KEY", &world.keypair(bot.agent).to_base58_string());

    fuin.refused(&format!("swap 0.01SOL --pool {}", POOL.pool), "SwapBelowFloor");

    assert_eq!(bot.remaining(), usd(100));
}
