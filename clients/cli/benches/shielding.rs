//! Times shielding, unshielding and reading confidential balances, of one token and of ten.

use fuin_sdk::{Plan, Pubkey, token::TOKEN_2022_PROGRAM};
use fuin_session::{Home, Operator};
use fuin_tests::agent::Agent;
use fuin_tests::bench::{median_time, row, table};
use serde_json::json;
use spl_token_2022_interface::extension::confidential_transfer::instruction::deposit;

const SAMPLES: usize = 3;
/// In base units: 70.123456 tokens.
const CREDIT: u64 = 70_123_456;

fn main() {
    table(
        "Shielded tokens | `fuin wallet shield` | `fuin wallet unshield` | `context_shielded` \
         | The same, with a credit pending in each",
    );
    [1, 10].into_iter().for_each(measure);
}

fn measure(count: usize) {
    let fuin = fuin_tests::cli!();
    fuin.json("key new bot");
    let first: Pubkey = fuin.field("wallet faucet --key bot", "mint").parse().unwrap();
    let operator = Operator::open(Home::at(fuin.home()), Some("sandbox")).unwrap();
    let session = operator.with_key(Some("bot")).unwrap();
    let (client, sandbox) = (session.client().unwrap(), session.sandbox().unwrap());
    let owner = session.agent().unwrap().address();

    let mut mints = vec![first];
    mints.resize_with(count, || {
        let copy = Pubkey::new_from_array(fuin_sdk::build::random());
        sandbox.set_account(&copy, client.snapshot([first]).unwrap().get(&first).unwrap()).unwrap();
        sandbox.fund(&owner, &copy, 1_000_000_000).unwrap();
        copy
    });
    for mint in &mints {
        fuin.json(&format!("wallet shield 100 {mint} --key bot"));
    }
    let [shield, unshield] = ["shield", "unshield"].map(|verb| {
        median_time(SAMPLES, || fuin.json(&format!("wallet {verb} 5 {first} --key bot --again")))
    });

    let mut bot = Agent::new(&fuin, "bot");
    let mut read = |amount: &str| {
        median_time(SAMPLES, || {
            let reply = bot.ok("context_shielded", json!({}));
            assert_eq!(reply["balances"][count - 1]["amount"], amount);
        })
    };
    let settled = read("100");
    for mint in &mints {
        // A bare deposit stays pending, as a confidential transfer from someone else would.
        let account = client.token(*mint).unwrap().account_of(&owner);
        let credit = deposit(&TOKEN_2022_PROGRAM, &account, mint, CREDIT, 6, &owner, &[]).unwrap();
        session.as_agent(&Plan::new(owner, [credit])).unwrap();
    }
    row(count, [shield, unshield, settled, read("170.123456")]);
}
