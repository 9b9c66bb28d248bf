//! Which bin arrays a Meteora route names, on pools made by hand.

use fuin_markets::route::{Exchange, Meteora, Order, RouteError};
use fuin_sdk::Pubkey;
use fuin_sdk::chain::Account;
use fuin_tests::world::*;

const POOL: Meteora = Meteora { pool: Pubkey::new_from_array([9; 32]) };

fn put(world: &World, address: Pubkey, owner: Pubkey, data: Vec<u8>) {
    let account = Account { lamports: 1_000_000_000, data, owner, ..Account::default() };
    world.sandbox.set_account(&address, &account).unwrap();
}

/// A pool of SOL (X) and USDC (Y) with liquidity in these arrays.
fn pool(active_bin: i32, liquid: &[i32]) -> World {
    let (world, mut pair, mut extension) = (World::new(), vec![0; 904], vec![0; 1576]);
    pair[..8].copy_from_slice(&[0x21, 0x0b, 0x31, 0x62, 0xb5, 0x65, 0xb1, 0x0d]);
    pair[76..80].copy_from_slice(&active_bin.to_le_bytes());
    pair[88..152].copy_from_slice(&[SOL.mint.to_bytes(), USDC.mint.to_bytes()].concat());
    for &index in liquid {
        let (bitmap, bit) = match index {
            512.. => (&mut extension[40..], index - 512),
            ..-512 => (&mut extension[808..], -index - 513),
            _ => (&mut pair[584..], index + 512),
        };
        bitmap[bit as usize / 8] |= 1 << (bit % 8);
    }
    put(&world, POOL.pool, Meteora::PROGRAM, pair);
    let seeds = [b"bitmap", POOL.pool.as_ref()];
    put(
        &world,
        Pubkey::find_program_address(&seeds, &Meteora::PROGRAM).0,
        Meteora::PROGRAM,
        extension,
    );
    world
}

fn arrays(world: &World, [input, output]: [fuin_sdk::Token; 2]) -> Result<Vec<Pubkey>, RouteError> {
    let (taker, input, output) = (world.shop(), input.mint, output.mint);
    let order = Order { taker, input, output, amount: 1, min_out: 0, max_accounts: 64 };
    let route = POOL.route(world.client.chain(), &order)?;
    Ok(route.instructions[0].accounts[16..].iter().map(|meta| meta.pubkey).collect())
}

#[test]
fn selling_x_walks_down_and_selling_y_walks_up_past_empty_arrays() {
    // Bin -1 is in array -1, not 0.
    let world = pool(-1, &[-9, -7, -4, -1, 0, 3, 8]);

    assert_eq!(arrays(&world, [SOL, USDC]).unwrap(), [-1, -4, -7].map(|it| POOL.bin_array(it)));
    assert_eq!(arrays(&world, [USDC, SOL]).unwrap(), [-1, 0, 3].map(|it| POOL.bin_array(it)));
}

#[test]
fn the_walk_goes_on_into_the_bitmaps_extension() {
    let world = pool(0, &[-6656, -513, -512, 511, 512, 6655]);

    let [down, up] = [[-512, -513, -6656], [511, 512, 6655]];
    assert_eq!(arrays(&world, [SOL, USDC]).unwrap(), down.map(|it| POOL.bin_array(it)));
    assert_eq!(arrays(&world, [USDC, SOL]).unwrap(), up.map(|it| POOL.bin_array(it)));
}

#[test]
fn a_side_with_no_liquidity_has_no_route() {
    assert_eq!(arrays(&pool(0, &[5]), [SOL, USDC]).unwrap_err().code().as_str(), "NoRoute");
}
