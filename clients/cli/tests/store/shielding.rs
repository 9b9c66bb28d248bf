use fuin_sdk::{Plan, Pubkey, Token, chain::Account, token::TOKEN_2022_PROGRAM};
use spl_token_2022_interface::extension::confidential_transfer::instruction::deposit;

use super::*;

/// The key `bot` with 1,000 public test tokens.
struct Holder {
    fuin: Cli,
    mint: String,
}

impl Holder {
    fn new() -> Self {
        let fuin = fuin_tests::cli!();
        fuin.json("key new bot");
        Self { mint: fuin.field("wallet faucet --key bot", "mint"), fuin }
    }

    fn line(&self, verb_and_amount: &str) -> String {
        format!("wallet {verb_and_amount} {} --key bot", self.mint)
    }

    /// Public and shielded, as read from the chain.
    fn balances(&self) -> [String; 2] {
        let public = self.fuin.field(&format!("balance bot --asset {}", self.mint), "amount");
        let shielded = &self.fuin.json("wallet context --key bot")["shielded"]["totalUsd"];
        [public, shielded.as_str().unwrap().into()]
    }
}

#[test]
fn tokens_are_shielded_read_and_unshielded_by_the_real_programs() {
    let holder = Holder::new();
    let fuin = &holder.fuin;
    fuin.json(&holder.line("shield 250.5"));
    assert_eq!(fuin.json(&holder.line("shield 250.5"))["duplicate"], true);
    fuin.json(&holder.line("shield 100"));
    assert_eq!(holder.balances(), ["649.5", "350.5"]);

    let mut bot = Agent::new(fuin, "bot");
    assert_eq!(bot.ok("context_shielded", json!({}))["balances"][0]["amount"], "350.5");
    assert!(!bot.ok("context_public", json!({})).to_string().contains("350.5"));

    fuin.refused(&holder.line("unshield 350.500001"), "InsufficientFunds");
    fuin.refused(&holder.line("shield 650"), "InsufficientFunds");
    fuin.refused("wallet shield 0.1SOL --key bot", "NotConfidential");
    let lamports = || fuin.field("balance bot --asset SOL", "amount");
    let before = fuin_sdk::amount::parse_units(&lamports(), 9).unwrap();
    fuin.json(&holder.line("unshield 50.5"));
    fuin.json(&holder.line("unshield 300"));
    assert_eq!(holder.balances(), ["1000", "0"]);
    // Six fees, and no rent left in a proof's account.
    assert_eq!(before - fuin_sdk::amount::parse_units(&lamports(), 9).unwrap(), 6 * 5_000);
}

#[test]
fn a_pending_credit_is_decrypted_and_can_be_unshielded() {
    let holder = Holder::new();
    holder.fuin.json(&holder.line("shield 1"));
    let session = session(&holder.fuin).with_key(Some("bot")).unwrap();
    let (bot, mint): (Pubkey, Pubkey) =
        (session.agent().unwrap().address(), holder.mint.parse().unwrap());
    let account = Token { mint, program: TOKEN_2022_PROGRAM, decimals: 6 }.account_of(&bot);
    // A bare deposit stays pending, as a confidential transfer from someone else would.
    let credit = deposit(&TOKEN_2022_PROGRAM, &account, &mint, 70_123_456, 6, &bot, &[]).unwrap();
    session.as_agent(&Plan::new(bot, [credit])).unwrap();

    assert_eq!(holder.fuin.json(&holder.line("unshield 71"))["shielded"], "0.123456");
    assert_eq!(holder.balances(), ["999.876544", "0.123456"]);
}

#[test]
fn an_interrupted_unshield_leaves_no_rent_behind_and_a_taken_address_is_passed_over() {
    let holder = Holder::new();
    holder.fuin.json(&holder.line("shield 10"));
    let session = session(&holder.fuin);
    let (bot, sandbox) = (session.address("bot").unwrap(), session.sandbox().unwrap());
    let program = Pubkey::from_str_const("ZkE1Gama1Proof11111111111111111111111111111");
    let [taken, ours] = ["fuin-range-proof-0", "fuin-range-proof-1"]
        .map(|seed| Pubkey::create_with_seed(&bot, seed, &program).unwrap());
    let leave = |address, header: &[u8]| {
        let mut data = header.to_vec();
        data.resize(297, 0);
        sandbox
            .set_account(
                address,
                &Account { lamports: 9_000_000, data, owner: program, ..Default::default() },
            )
            .unwrap();
    };
    leave(&taken, &[6; 33]);

    // Stopped after the account was made, and then after the proof was verified into it.
    for header in [vec![], [bot.as_ref(), &[6]].concat()] {
        leave(&ours, &header);
        holder.fuin.json(&holder.line("unshield --again 1"));
        assert_eq!(sandbox.balance(&ours, &fuin_sandbox::SOL).unwrap(), 0);
    }
    assert_eq!(holder.balances(), ["992", "8"]);
}
