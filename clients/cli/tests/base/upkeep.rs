//! Changing a grant while it runs: updates, rotation, bans and a new guardian.

use std::{thread, time::Duration};

use fuin_sdk::{Plan, TableStage, chain::Chain, plan::LAMPORTS_PER_SIGNATURE, program::state::Ask};
use fuin_session::{Home, Operator};
use fuin_tests::{agent::Agent, cli::Cli};
use serde_json::json;

use crate::{delegate, remaining, root, usdc};

/// Runs the commands side by side. With the sandbox locked, each reads before any lands.
/// Returns how many were answered as duplicates.
fn together(fuin: &Cli, lines: &[&str]) -> usize {
    let lock = rusqlite::Connection::open(fuin.home().join("sandbox.db")).unwrap();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    thread::scope(|scope| {
        let running: Vec<_> = lines.iter().map(|line| scope.spawn(|| fuin.json(line))).collect();
        thread::sleep(Duration::from_secs(2));
        drop(lock);
        let replies = running.into_iter().map(|command| command.join().unwrap());
        replies.filter(|reply| reply["duplicate"] == true).count()
    })
}

fn sol(fuin: &Cli, owner: &str) -> String {
    fuin.field(&format!("balance {owner} --asset SOL"), "amount")
}

#[test]
fn overlapping_updates_all_take_effect() {
    let fuin = delegate("--budget 100USD");
    let top_up = "intent update bot --top-up 10USD";
    let others = ["intent update bot --per-day 5USD", "intent update bot --top-up 1USD"];
    // On a busy machine the second may start after the first has ended, and is then its duplicate.
    let duplicates = together(&fuin, &[top_up, top_up, others[0], others[1]]);

    let shown = fuin.json("intent show bot");
    assert_eq!([&shown["budget"], &shown["per_period"]], [["121", "111"][duplicates], "5"]);
}

#[test]
fn a_top_up_that_was_taken_back_can_be_made_again_at_once() {
    let fuin = delegate("--budget 100USD");
    for line in ["--top-up 50USD", "--budget 100USD", "--top-up 50USD"] {
        assert_eq!(fuin.json(&format!("intent update bot {line}"))["duplicate"], false);
    }
    assert_eq!(remaining(&fuin, "bot"), "150");
}

#[test]
fn an_ancestor_tops_up_a_child_once_and_within_its_own_limits() {
    let fuin = root("--budget 100USD --per-action 20USD");
    fuin.json("intent derive --key bot --agent scout --budget 10USD");
    let top_up = "intent update scout --top-up 30USD --key bot --idempotency-key june";
    for duplicate in [false, true] {
        assert_eq!(fuin.json(top_up)["duplicate"], duplicate);
    }
    let message =
        fuin.refused("intent update scout --top-up 61USD --key bot", "ChildBudgetTooLarge");
    assert!(message.contains("adding $61.00 is more than the $60.00"), "{message}");
    fuin.refused("intent update scout --per-action 21USD --key bot", "ChildCapTooWide");
    fuin.refused("intent update scout --top-up 1USD --key scout", "Unauthorized");
    assert_eq!([remaining(&fuin, "bot"), remaining(&fuin, "scout")], ["60", "40"]);

    let mut bot = Agent::new(&fuin, "bot");
    bot.ok("update-child-intent", json!({ "intent": "scout", "per_week": "3 USD" }));
    fuin.refused("send 4USDC --to shop --key scout", "DailyLimitExceeded");
    bot.refused(
        "update-child-intent",
        json!({ "intent": "bot", "top_up": "1 USD" }),
        "Unauthorized",
    );
}

#[test]
fn a_rotation_keeps_the_totals_the_subtree_and_the_idempotency_keys() {
    let fuin = root("--budget 100USD");
    fuin.json("key new heir");
    fuin.json("intent derive --key bot --agent scout --budget 10USD");
    fuin.json("send 5USDC --to shop --key bot --idempotency-key rent");
    let address = fuin.field("intent show bot", "address");

    let rotate = "intent rotate bot --to heir --idempotency-key leak";
    let (printed, scout) = (fuin.text(rotate), fuin.field("intent show scout", "address"));
    assert!(printed.contains("fuin vault sweep") && printed.contains(&scout), "{printed}");
    assert!(fuin.text("panic --agent bot").contains(&scout));
    assert_eq!(fuin.json(rotate)["duplicate"], true);

    assert_eq!(fuin.field("intent show heir", "address"), address);
    fuin.refused("delegate issue --agent bot --budget 1USD --expires 1d", "InvalidArgument");
    fuin.refused("send 1USDC --to shop --key bot", "NotFound");
    assert_eq!(
        fuin.json("send 5USDC --to shop --key heir --idempotency-key rent")["duplicate"],
        true
    );
    let own = Agent::new(&fuin, "heir").ok("get-delegate-info", json!({ "as": "scout" }));
    assert_eq!(own["remaining"], "10");
    assert_eq!([remaining(&fuin, "heir"), usdc(&fuin, "shop")], ["85", "5"]);
}

#[test]
fn an_agent_gives_its_child_a_new_key() {
    let fuin = root("--budget 100USD");
    let mut bot = Agent::new(&fuin, "bot");
    bot.ok("derive-child-intent", json!({ "child_actor": "scout", "budget": "10 USD" }));
    bot.ok("rotate-intent", json!({ "intent": "scout", "to": "scout2" }));
    bot.refused("rotate-intent", json!({ "intent": "bot", "to": "runaway" }), "Unauthorized");

    let rearming = json!({ "child_actor": "scout", "budget": "11 USD" });
    assert!(bot.refused("derive-child-intent", rearming, "InvalidArgument").contains("replaced"));
    fuin.refused("send 1USDC --to shop --key scout", "NotFound");
    assert_eq!(fuin.field("send 1USDC --to shop --key scout2", "remaining"), "9");
}

#[test]
fn a_banned_key_gets_no_intent_until_it_is_unbanned() {
    let fuin = root("--budget 100USD");
    let derive = "intent derive --key bot --agent scout --budget 10USD";
    let scout = fuin.field(derive, "agent");
    assert_eq!(fuin.field("panic --agent scout", "sweepable"), scout);

    assert_eq!(fuin.json("vault show")["banned"], json!([scout]));
    fuin.refused(derive, "AgentBanned");
    fuin.refused(
        &format!("delegate issue --agent {scout} --budget 1USD --expires 1d"),
        "AgentBanned",
    );
    fuin.refused(&format!("intent rotate bot --to {scout}"), "AgentBanned");
    assert_eq!(remaining(&fuin, "bot"), "100");

    fuin.json("vault unban scout");
    fuin.json(derive);
    assert_eq!(remaining(&fuin, "scout"), "10");
}

#[test]
fn a_retired_keys_wallet_is_swept_into_the_vault() {
    let fuin = delegate("--budget 100USD");
    let vault = fuin.field("vault show", "address");
    fuin.json("send 3USDC --to bot --key bot");
    fuin.refused("vault sweep bot", "InvalidArgument");

    fuin.json("panic --agent bot");
    fuin.json("vault sweep bot");

    assert_eq!([sol(&fuin, "bot"), usdc(&fuin, "bot"), usdc(&fuin, &vault)], ["0", "0", "10000"]);
    assert!(sol(&fuin, &vault).starts_with("100.99"));
    assert_eq!(fuin.json("vault sweep bot")["moved"], json!([]));
}

#[test]
fn a_retired_keys_lookup_tables_are_closed_and_their_rent_is_swept() {
    let fuin = delegate("--budget 100USD");
    let operator = Operator::open(Home::at(fuin.home()), Some("sandbox")).unwrap();
    let (client, bot) = (operator.client().unwrap(), operator.key("bot").unwrap());
    let vault = operator.vault().unwrap().address;
    let lamports = |address| {
        client.chain().accounts(&[address]).unwrap().remove(0).map_or(0, |it| it.lamports)
    };
    let tables = [(); 2].map(|()| {
        let (table, plan) = client.create_lookup_table(bot.address(), &[vault]).unwrap();
        client.execute(&plan, &[bot.signer()]).unwrap();
        table
    });
    // As a sweep that was cut short leaves it.
    let first = client.owned_lookup_tables(bot.address()).unwrap().remove(0);
    let TableStage::Active(deactivate) = first.stage else { panic!("{first:?}") };
    client.execute(&deactivate, &[bot.signer()]).unwrap();
    fuin.json("panic --agent bot");
    let total: u64 = [vault, bot.address(), tables[0], tables[1]].map(lamports).iter().sum();

    assert!(fuin.field("vault sweep bot", "note").starts_with("Sweep again"));
    assert!(lamports(bot.address()) < 1_000_000);
    assert!(fuin.json("vault sweep bot")["note"].is_null());

    assert_eq!([bot.address(), tables[0], tables[1]].map(lamports), [0; 3]);
    // One deactivation, two closings and two transfers.
    assert_eq!(lamports(vault), total - 5 * LAMPORTS_PER_SIGNATURE);
}

#[test]
fn stopping_a_name_says_which_sub_agents_also_bear_it() {
    let fuin = root("--budget 100USD");
    let sub_agent = fuin.field("intent derive --key bot --agent trader --budget 10USD", "agent");
    assert!(fuin.json("intent pause trader")["note"].is_null());
    fuin.json("intent resume trader");
    let own = fuin.field("key new trader", "address");
    let missed = format!("NOT stopped, though an agent gave it the same name: {sub_agent}.");

    assert!(fuin.refused("intent pause trader", "NotFound").contains(&missed));
    fuin.json("delegate issue --agent trader --budget 5USD --expires 1d");
    for line in ["intent pause trader", "intent revoke Trader", "panic --agent trader"] {
        let printed = fuin.text(line);
        assert!(printed.contains("Done: ") && printed.contains(&missed), "{printed}");
    }
    assert_eq!(fuin.json("vault show")["banned"], json!([own]));

    assert!(fuin.json(&format!("intent pause {sub_agent}"))["note"].is_null());
}

#[test]
fn a_vault_changes_guardian_only_when_the_next_one_accepts() {
    let fuin = delegate("--budget 100USD");
    let (vault, heir) =
        (fuin.field("vault show", "address"), fuin.field("key new heir", "address"));
    fuin.refused("vault guardian bot", "InvalidArgument");
    fuin.json("vault guardian heir");
    fuin.json("vault guardian --cancel");
    fuin.refused("vault accept-guardian --guardian heir", "NoVault");

    fuin.json("vault guardian heir");
    assert_eq!(fuin.field("vault show", "next_guardian"), heir);
    fuin.refused("vault accept-guardian --guardian shop", "NoVault");
    fuin.json("vault accept-guardian --guardian heir");

    assert_eq!([fuin.field("init", "guardian"), fuin.field("intent tree", "vault")], [heir, vault]);
    fuin.refused("vault withdraw 1USDC", "NotGuardian");
    fuin.json("vault withdraw 2USDC --guardian heir");
    fuin.json("send 1USDC --to shop --key bot");
    assert_eq!([usdc(&fuin, "heir"), usdc(&fuin, "shop")], ["2", "1"]);
}

#[test]
fn a_retried_approval_does_not_approve_the_same_request_filed_again() {
    let fuin = delegate("--budget 500USD --approve-above 50USD");
    let operator = Operator::open(Home::at(fuin.home()), Some("sandbox")).unwrap();
    let (client, bot) = (operator.client().unwrap(), operator.key("bot").unwrap());
    let context = client.select(bot.address()).unwrap();
    let (mint, recipient) =
        (operator.token("USDC").unwrap().mint, operator.address("shop").unwrap());
    let ask = Ask::Transfer { mint, amount: 60_000_000, recipient };
    let (request, filing) = client.agent(&context).file_request(7, ask, String::new());
    let file = || client.execute(&Plan::new(bot.address(), [filing.clone()]), &[bot.signer()]);
    let (approve, pay) =
        (format!("request approve {request}"), "send 60USDC --to shop --key bot --again");

    file().unwrap();
    fuin.json(&approve);
    fuin.json(pay);
    fuin.json(&format!("request close {request} --key bot"));
    file().unwrap();
    fuin.json("sandbox warp 1h");

    fuin.refused(&approve, "RequestMismatch");
    fuin.refused(pay, "RequiresGuardianCosign");
    assert_eq!(usdc(&fuin, "shop"), "60");
}

#[test]
fn an_ancestors_keyed_changes_are_not_repeated_by_the_key_that_replaces_it() {
    let fuin = root("--budget 100USD");
    let scout = fuin.field("intent derive --key bot --agent scout --budget 10USD", "address");
    let changes = |key: &str| {
        [
            format!("intent update {scout} --top-up 30USD --key {key} --idempotency-key june"),
            format!("intent rotate {scout} --to scout2 --key {key} --idempotency-key leak"),
        ]
        .map(|line| fuin.json(&line)["duplicate"].clone())
    };
    assert_eq!(changes("bot"), [false, false]);
    fuin.json("key new heir");
    fuin.json("intent rotate bot --to heir");

    assert_eq!(changes("heir"), [true, true]);
    assert_eq!([remaining(&fuin, "heir"), remaining(&fuin, &scout)], ["60", "40"]);
}

#[test]
fn a_key_that_another_of_the_guardians_vaults_needs_is_not_swept() {
    let fuin = delegate("--budget 100USD");
    let (first, other) =
        (fuin.field("vault show", "address"), fuin.field("vault create", "address"));
    fuin.json(&format!("vault freezer shop --vault {first}"));

    for key in ["bot", "shop"] {
        let before = sol(&fuin, key);
        let message =
            fuin.refused(&format!("vault sweep {key} --vault {other}"), "InvalidArgument");
        assert!(message.contains("still in use"), "{message}");
        assert_eq!(sol(&fuin, key), before);
    }
}

#[test]
fn a_panic_never_bans_an_intents_address_in_place_of_its_key() {
    let fuin = root("--budget 100USD");
    let derived = fuin.json("intent derive --key bot --agent scout --budget 10USD");
    let (intent, sandbox) = (derived["address"].as_str().unwrap(), crate::sandbox(&fuin));
    let (address, panic) = (intent.parse().unwrap(), format!("panic --agent {intent}"));
    let whole = sandbox.accounts(&[address]).unwrap().remove(0).unwrap();
    let mut of_a_later_layout = whole.clone();
    of_a_later_layout.data[8] = 99;

    sandbox.set_account(&address, &of_a_later_layout).unwrap();
    assert!(fuin.outcome(&panic).is_err());
    sandbox.set_account(&address, &whole).unwrap();
    assert_eq!(fuin.json("vault show")["banned"], json!([]));

    // Its parent is gone, so its lineage cannot be read.
    let parent = fuin.field("intent revoke bot", "address");
    fuin.json(&format!("intent close {parent}"));
    fuin.json(&panic);
    assert_eq!(fuin.json("vault show")["banned"], json!([derived["agent"]]));
}

#[test]
fn a_damaged_key_file_does_not_keep_a_model_from_stopping_a_sub_agent() {
    let fuin = root("--budget 100USD");
    let mut bot = Agent::new(&fuin, "bot");
    let mut derive = |name| {
        let child = json!({ "child_actor": name, "budget": "10 USD" });
        bot.ok("derive-child-intent", child)["address"].as_str().unwrap().to_owned()
    };
    let children = [derive("scout"), derive("damaged")];
    let maker = fuin.field("intent show bot", "agent");
    fuin.write(&format!("fuin/keys/made-by/{maker}/damaged.json"), "[1,2,");

    for child in children {
        bot.ok("revoke-intent", json!({ "pda": child }));
        assert_eq!(fuin.field(&format!("intent show {child}"), "status"), "revoked");
    }
}
