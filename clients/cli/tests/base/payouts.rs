//! Contacts, memos, references and spreadsheets of payments.

use std::{process::Stdio, thread::sleep, time::Duration};

use fuin_sdk::{
    Client, Keypair, Plan, Signer, Usd,
    chain::{Chain, Page},
    token::TOKEN_2022_PROGRAM,
};
use fuin_tests::cli::Cli;
use serde_json::json;
use spl_token_2022_interface::{
    extension::{ExtensionType, memo_transfer::instruction::enable_required_transfer_memos},
    instruction::reallocate,
};

use crate::{Agent, delegate, root, sandbox, usdc};

fn stranger() -> String {
    Keypair::new().pubkey().to_string()
}

fn pay(fuin: &Cli, rows: &str) -> &'static str {
    fuin.write("rows.csv", rows);
    "send --csv rows.csv --key bot"
}

#[test]
fn a_contact_is_paid_by_name_and_a_payment_keeps_that_name() {
    let (fuin, acme) = (root("--budget 100USD"), stranger());
    fuin.json(&format!("contact add 'Acme Ltd' {acme}"));
    fuin.refused(&format!("contact add 'acme  ltd' {}", stranger()), "ContactExists");
    fuin.refused(&format!("contact add shop {acme}"), "ContactExists");
    fuin.refused(&format!("contact add usd {}", fuin_sandbox::USDC), "InvalidAddress");

    Agent::new(&fuin, "bot")
        .ok("transfer-spl", json!({"mint": "USDC", "destination": "ACME Ltd", "amount_ui": "2"}));
    fuin.json("contact remove 'acme ltd'");
    fuin.write("names.csv", format!("\u{feff}Name;Address\r\nglobex;{acme}\r\n"));
    assert_eq!(fuin.json("contact import names.csv")["added"], 1);

    assert_eq!(usdc(&fuin, "globex"), "2");
    fuin.refused("key new Globex", "ContactExists");
    assert_eq!(
        fuin.json("history --spends")["entries"][0]["counterparty_name"]["untrusted"],
        "acme ltd"
    );
    fuin.refused("send 1USDC --to 'acme ltd' --key bot", "InvalidAddress");
}

#[test]
fn a_reference_is_paid_once_whichever_key_or_machine_asks() {
    let fuin = root("--budget 100USD");
    fuin.json("intent derive --key bot --agent scout --budget 30USD");
    let first =
        fuin.field("send 5USDC --to shop --key bot --reference INV-1 --memo January", "signature");
    fuin.json("sandbox warp 2d");
    fuin_io::sqlite::remove(&fuin.home().join("progress.db")).unwrap();

    let again = fuin.json("send 5USDC --to shop --key scout --reference inv-1 --again");

    assert_eq!([&again["duplicate"], &again["signature"]], [&json!(true), &json!(first)]);
    fuin.refused("send 6USDC --to shop --key scout --reference INV-1", "ReferenceAlreadyPaid");
    assert_eq!(usdc(&fuin, "shop"), "5");
    let entry = &fuin.json("history --spends")["entries"][0];
    assert_eq!(
        [&entry["memo"]["untrusted"], &entry["reference"]["untrusted"]],
        ["January", "INV-1"]
    );
    assert_eq!(
        fuin.json(&format!("send 5USDC --to {} --key bot --reference INV-1", stranger()))["duplicate"],
        false
    );
}

#[test]
fn a_solana_pay_url_is_paid_under_its_reference_key() {
    let (fuin, merchant, key) = (delegate("--budget 100USD"), stranger(), Keypair::new().pubkey());
    let url = format!(
        "solana:{merchant}?amount=2.5&spl-token={}&reference={key}&memo=Order%2012",
        fuin_sandbox::USDC
    );
    fuin.refused(&format!("send 3USDC --to {url} --key bot"), "InvalidArgument");
    fuin.refused("send --to solana:https%3A%2F%2Fexample.com --key bot", "InvalidArgument");

    let sent = fuin.json(&format!("send --to {url} --key bot"));

    let found = sandbox(&fuin).signatures(&key, &Page::newest(5)).unwrap();
    assert_eq!([&sent["signature"], &sent["memo"]], [&found[0].signature.to_string(), "Order 12"]);
    assert_eq!(usdc(&fuin, &merchant), "2.5");
}

#[test]
fn a_sheet_is_packed_and_no_row_is_paid_twice() {
    let (fuin, payees) = (delegate("--budget 100USD"), [(); 12].map(|()| stranger()));
    let rows: String =
        payees.iter().zip(1..).map(|(to, n)| format!("{to};{n},5;usdc;INV-{n};\r\n")).collect();
    let line =
        pay(&fuin, &format!("\u{feff}Recipient;Amount;Asset;Reference;Memo\r\n{rows};;;;\r\n"));
    assert_eq!(fuin.json(&format!("{line} --dry-run"))["totals"][0]["amount"], "84");
    assert_eq!(usdc(&fuin, &payees[0]), "0");

    let paid = fuin.json(line);
    fuin.json("sandbox warp 1d");
    let again = fuin.json(line);

    assert!(paid["paid"] == 12 && paid["transactions"].as_u64().unwrap() <= 3, "{paid}");
    assert_eq!([&again["paid"], &again["already_paid"]], [0, 12]);
    assert_eq!([usdc(&fuin, &payees[0]), usdc(&fuin, &payees[11])], ["1.5", "12.5"]);
}

#[test]
fn a_paid_sheet_is_not_paid_again_under_its_key_when_progress_is_lost() {
    let fuin = delegate("--budget 100USD");
    let line = pay(&fuin, "recipient,amount\nshop,1 USDC\nshop,2 USDC\n");
    let line = format!("{line} --idempotency-key january");
    fuin.json(&line);
    assert_eq!(fuin.json(&line)["duplicate"], true);
    fuin_io::sqlite::remove(&fuin.home().join("progress.db")).unwrap();

    // The first refusal must leave the key in use.
    fuin.refused(&line, "AlreadyPaid");
    fuin.refused(&line, "AlreadyPaid");

    assert_eq!(usdc(&fuin, "shop"), "3");
}

#[test]
fn a_sheet_with_any_problem_pays_nothing() {
    let fuin = delegate("--budget 100USD --per-action 70USD");
    for (row, code, says) in [
        ("shop,\"1,500\",USDC,", "AmbiguousAmount", "Row 3, column amount"),
        ("shop,1,500,USDC,b", "InvalidArgument", "Row 3, column 5"),
        ("shop,1,USDC,\"b\nshop,2,USDC,c", "InvalidArgument", "Row 3, column 4 holds a line break"),
        ("nobody,1,USDC,", "InvalidAddress", "Row 3, column recipient"),
        ("shop,1,USDC,1.23457E+11", "InvalidArgument", "Row 3, column reference"),
        ("shop,1,USDC,a", "InvalidArgument", "same recipient and reference as row 2"),
        ("shop,71,USDC,", "PerTxLimitExceeded", "Row 3"),
        ("shop,41,USDC,", "IntentBudgetExceeded", "The rows come to 101 USDC"),
    ] {
        let line =
            pay(&fuin, &format!("recipient,amount,asset,reference\nshop,60,USDC,a\n{row}\n"));
        let message = fuin.refused(line, code);
        assert!(message.contains(says), "{message}");
    }
    assert_eq!(usdc(&fuin, "shop"), "0");
}

#[test]
fn a_sheet_that_is_killed_part_way_goes_on_where_it_stopped() {
    let fuin = delegate("--budget 1000USD");
    let shop = fuin.field("balance shop", "address").parse().unwrap();
    let line = pay(&fuin, &format!("recipient,amount\n{}", "shop,1 USDC\n".repeat(150)));
    let (chain, mut running) =
        (sandbox(&fuin), fuin.command(line).stdout(Stdio::null()).spawn().unwrap());
    while chain.balance(&shop, &fuin_sandbox::USDC).unwrap() == 0
        && running.try_wait().unwrap().is_none()
    {
        sleep(Duration::from_millis(1));
    }
    running.kill().unwrap();
    running.wait().unwrap();

    // Unless the run was quick enough to finish, an edited sheet cannot pay its rows again.
    fuin.write("edited.csv", "recipient,amount\nshop,1 USDC\nshop,2 USDC\n");
    if usdc(&fuin, "shop") != "150" {
        fuin.refused("send --csv edited.csv --key bot", "ReferenceAlreadyPaid");
    }
    assert!(fuin.json(line)["already_paid"].as_u64().unwrap() > 0);
    assert_eq!(usdc(&fuin, "shop"), "150");
}

#[test]
fn a_sheet_that_could_be_misread_pays_nothing() {
    let (fuin, key) = (delegate("--budget 100USD"), Keypair::new().to_base58_string());
    for (sheet, code) in [
        ("recipient,asset,amount,notes\nshop,USDC,1,250.00\n".into(), "AmbiguousAmount"),
        ("recipient,asset,amount,memo\nshop,USDC,2,500\n".into(), "AmbiguousAmount"),
        ("recipient,amount,Refrence\nshop,1 USDC,a\n".into(), "InvalidArgument"),
        (format!("recipient,amount,memo\nshop,1 USDC,{key}\n"), "SecretInArgument"),
    ] {
        assert!(!fuin.refused(pay(&fuin, &sheet), code).contains(&key));
    }
    assert_eq!(usdc(&fuin, "shop"), "0");
}

#[test]
fn each_memo_has_a_transaction_and_history_pages_through_a_packed_one() {
    let fuin = delegate("--budget 100USD");
    let rows = "recipient,amount,memo\nshop,1 USDC,a\nbot,2 USDC,b\nshop,3 USDC,\nshop,4 USDC,\n";
    assert_eq!(fuin.json(pay(&fuin, rows))["transactions"], 3);

    let first = fuin.json("history --limit 1");
    let second =
        fuin.json(&format!("history --limit 1 --before {}", first["next"].as_str().unwrap()));

    assert_eq!(first["entries"].as_array().unwrap().len(), 1);
    assert_eq!([&first["entries"][0]["amount"], &second["entries"][0]["amount"]], ["4", "3"]);
}

/// Each row passes alone, and the second is refused once the first has taken the agent's last lamports.
fn half_paid() -> (Cli, &'static str) {
    let fuin = delegate("--budget 100USD");
    let (chain, bot) = (sandbox(&fuin), fuin.field("balance bot", "address").parse().unwrap());
    let mut account = chain.accounts(&[bot]).unwrap().remove(0).unwrap();
    fuin.json("sandbox fund shop 1USDC");
    account.lamports =
        fuin_sdk::Snapshot::read(&chain, []).unwrap().rent.minimum_balance(0) + 7_000;
    chain.set_account(&bot, &account).unwrap();
    let line = pay(&fuin, "recipient,amount,memo\nshop,1 USDC,a\nshop,2 USDC,b\n");
    assert!(fuin.outcome(line).is_err());
    fuin.json("sandbox fund bot 1SOL");
    assert_eq!(usdc(&fuin, "shop"), "2");
    (fuin, line)
}

#[test]
fn a_stopped_sheet_does_not_pay_the_rows_that_another_went_on_with() {
    let (fuin, line) = half_paid();
    fuin.write("all.csv", "recipient,amount,memo\nshop,1 USDC,a\n");
    fuin.refused("send --csv all.csv --key bot", "ReferenceAlreadyPaid");
    fuin.write("rest.csv", "recipient,amount,memo\nshop,2 USDC,b\n");
    fuin.json("send --csv rest.csv --key bot");

    fuin.refused(line, "AlreadyPaid");

    assert_eq!(usdc(&fuin, "shop"), "4");
}

#[test]
fn a_stopped_sheet_is_not_paid_again_when_progress_is_lost() {
    let (fuin, line) = half_paid();
    fuin_io::sqlite::remove(&fuin.home().join("progress.db")).unwrap();

    fuin.refused(line, "AlreadyPaid");
    fuin.refused(line, "AlreadyPaid");

    assert_eq!(usdc(&fuin, "shop"), "2");
}

#[test]
fn an_account_that_requires_a_memo_is_paid_with_or_without_one() {
    let (fuin, payee) = (crate::vault(), Keypair::new());
    let (sandbox, owner) = (std::sync::Arc::new(sandbox(&fuin)), payee.pubkey());
    let made_up = fuin_sandbox::Token::new(Keypair::new().pubkey(), 6, Usd(1_000_000));
    let (mint, program) = (made_up.mint, TOKEN_2022_PROGRAM);
    sandbox.add_token(&fuin_sandbox::Token { program, ..made_up }).unwrap();
    fuin.json(&format!("vault asset {mint} --fixed-price 1"));
    fuin.json("delegate issue --agent bot --budget 100USD --expires 1d");
    sandbox.fund(&fuin.field("vault show", "address").parse().unwrap(), &mint, 50_000_000).unwrap();
    fuin.json(&format!("sandbox fund {owner} 1SOL"));

    let client = Client::new(sandbox.clone());
    let token = client.token(mint).unwrap();
    let (account, memos) = (token.account_of(&owner), [ExtensionType::MemoTransfer]);
    let requiring = [
        token.create_account(&owner, &owner),
        reallocate(&program, &account, &owner, &owner, &[], &memos).unwrap(),
        enable_required_transfer_memos(&program, &account, &owner, &[]).unwrap(),
    ];
    client.execute(&Plan::new(owner, requiring), &[&payee]).unwrap();

    fuin.json(&format!("send '1 {mint}' --to {owner} --key bot"));
    fuin.json(&format!("send '2 {mint}' --to {owner} --key bot --memo rent"));
    fuin.json(&format!("vault withdraw '4 {mint}' --to {owner}"));

    assert_eq!(sandbox.balance(&owner, &mint).unwrap(), 7_000_000);
}
