//! Prints what the vault program costs: compute units, transaction bytes and rent.

use anchor_lang::Space;
use fuin::state::{Intent, Request, Vault};
use fuin_sdk::Token;
use fuin_tests::costs;
use fuin_tests::world::World;

fn main() {
    for (title, costs) in [("Spend", costs::spending()), ("Instruction", costs::management())] {
        println!("| {title} | Compute units | Bytes |\n|---|--:|--:|");
        for cost in costs {
            println!("| {} | {} | {} |", cost.name, cost.units, cost.bytes);
        }
        println!();
    }

    let rent = World::new().view().accounts.rent;
    let sizes = [
        ("Vault", Vault::LEN),
        ("Intent", Intent::LEN),
        ("Request", 8 + Request::INIT_SPACE),
        ("The vault program", include_bytes!("../../clients/sandbox/programs/fuin.so").len()),
        ("The basket program", include_bytes!("../../clients/sandbox/programs/dtf.so").len()),
    ];
    println!("| Account | Bytes | Rent in the sandbox |\n|---|--:|--:|");
    for (name, bytes) in sizes {
        println!("| {name} | {bytes} | {} |", Token::SOL.units(rent.minimum_balance(bytes)));
    }
}
