//! Prints what the vault program costs: compute units, transaction bytes and rent.

use fuin::state::{Asset, Header, Intent, Vault};
use fuin_sdk::Token;
use fuin_tests::bench::table;
use fuin_tests::costs;
use fuin_tests::world::World;

fn main() {
    for (title, costs) in [("Spend", costs::spending()), ("Instruction", costs::management())] {
        table(format!("{title} | Compute units | Bytes"));
        for cost in costs {
            println!("| {} | {} | {} |", cost.name, cost.units, cost.bytes);
        }
    }

    let rent = World::new().view().accounts.rent;
    let sizes = [
        ("A vault with two assets", Vault::EMPTY_LEN + 2 * size_of::<Asset>()),
        ("A plain delegate", Intent::EMPTY_LEN),
        ("The vault program", include_bytes!("../../clients/sandbox/programs/fuin.so").len()),
        ("The basket program", include_bytes!("../../clients/sandbox/programs/dtf.so").len()),
    ];
    table("Account | Bytes | Rent in the sandbox");
    for (name, bytes) in sizes {
        println!("| {name} | {bytes} | {} |", Token::SOL.units(rent.minimum_balance(bytes)));
    }
}
