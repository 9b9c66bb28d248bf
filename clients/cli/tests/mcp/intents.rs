use std::{sync::Arc, time::Duration};

use fuin_sandbox::Sandbox;
use fuin_sdk::{Client, Grant, Keypair, Pubkey, Signer};
use serde_json::{Value, json};

use crate::{agent, done, sandbox, usdc};

fn pay_as(sub_agent: &str, amount: &str) -> Value {
    json!({"as": sub_agent, "mint": "USDC", "destination": "shop", "amount_ui": amount})
}

#[test]
fn a_sub_agent_spends_its_share_until_it_is_revoked() {
    let fuin = sandbox();
    let root = fuin.field("intent sign --agent bot --budget 100USD --expires 1d", "address");
    let mut client = agent(&fuin, "--key bot");

    let child = done(
        &mut client,
        "derive-child-intent",
        json!({"child_actor": "buyer", "budget": "30 USD", "expires_in_hours": 2}),
    )["address"]
        .take();
    done(&mut client, "verified-spl-transfer", pay_as("buyer", "10"));
    assert_eq!(
        client.call("transfer-spl", pay_as("buyer", "21")).unwrap().code(),
        Some("IntentBudgetExceeded")
    );
    assert_eq!(
        done(&mut client, "get-intent", json!({"pda": child}))["ancestors"][0]["remaining"],
        "70"
    );
    assert_eq!(
        done(&mut client, "list-my-intents", json!({}))["intents"].as_array().unwrap().len(),
        2
    );

    done(&mut client, "revoke-intent", json!({"pda": child}));
    assert_eq!(
        client.call("transfer-spl", pay_as("buyer", "1")).unwrap().code(),
        Some("IntentRevoked")
    );
    assert_eq!(fuin.field(&format!("intent show {root}"), "remaining"), "90");
    assert_eq!(usdc(&fuin, "shop"), "10");
}

#[test]
fn a_child_is_never_wider_than_its_parent() {
    let fuin = sandbox();
    let root =
        fuin.field("intent sign --agent bot --budget 100USD --expires 1d --to shop", "address");
    let mut client = agent(&fuin, "--key bot");
    for (field, wider, code) in [
        ("budget", json!("101 USD"), "ChildBudgetTooLarge"),
        ("expires_in_hours", json!(25), "ChildExpiresAfterParent"),
        ("predicate", json!({"recipients": ["guardian"]}), "PredicateNotSubset"),
        ("predicate", json!({"recipient": ["shop"]}), "InvalidArgument"),
    ] {
        let mut child = json!({"child_actor": "buyer", "budget": "10 USD"});
        child[field] = wider;
        assert_eq!(client.call("derive-child-intent", child).unwrap().code(), Some(code));
    }
    assert_eq!(fuin.field(&format!("intent show {root}"), "remaining"), "100");
}

#[test]
fn an_agent_acts_as_no_key_that_it_did_not_make() {
    let fuin = sandbox();
    fuin.json("key new other");
    fuin.json("delegate issue --agent other --budget 100USD --expires 1d");
    let mut client = agent(&fuin, "--key bot");
    for key in ["other", "guardian", "fuin/keys/other.json"] {
        assert_eq!(
            client.call("transfer-spl", pay_as(key, "1")).unwrap().code(),
            Some("KeyNotFound")
        );
    }
    assert_eq!(usdc(&fuin, "shop"), "0");
}

#[test]
fn a_reply_about_nine_intents_is_short() {
    let fuin = sandbox();
    fuin.json("intent sign --agent bot --budget 100USD --expires 1d");
    let mut client = agent(&fuin, "--key bot");
    for n in 0..8 {
        let child = json!({"child_actor": format!("worker-{n}"), "budget": "5 USD"});
        done(&mut client, "derive-child-intent", child);
    }
    let listed = client.call("list-my-intents", json!({})).unwrap();
    let intents = listed.data["intents"].as_array().unwrap();
    assert_eq!((intents.len(), &intents[0]["remaining"]), (9, &json!("60")));
    assert_eq!(intents[0].as_object().unwrap().len(), 13);
    let size = listed.text.len() + listed.data.to_string().len();
    assert!(size < 5_000, "{size} bytes");
}

#[test]
fn a_proposed_root_lasts_a_day_unless_it_says() {
    let fuin = sandbox();
    let proposal =
        done(&mut agent(&fuin, "--key bot"), "sign-root-intent", json!({"budget": "5 USD"}));
    assert!(proposal["command"].as_str().unwrap().contains("--expires=1day"), "{proposal}");
}

#[test]
fn acting_as_a_grandchild_reads_no_unrelated_key() {
    let fuin = sandbox();
    fuin.json("intent sign --agent bot --budget 100USD --expires 1d");
    let mut client = agent(&fuin, "--key bot");
    let mut derive = |child: Value| done(&mut client, "derive-child-intent", child)["agent"].take();
    let lead = derive(json!({"child_actor": "lead", "budget": "9 USD"}));
    let buyer = derive(json!({"child_actor": "buyer", "budget": "5 USD", "as": "lead"}));
    fuin.write(&format!("fuin/keys/made-by/{}/broken.json", lead.as_str().unwrap()), "not a key");

    done(&mut client, "transfer-spl", pay_as("buyer", "1"));
    done(&mut client, "transfer-spl", pay_as(buyer.as_str().unwrap(), "2"));
    assert_eq!(usdc(&fuin, "shop"), "3");
}

#[test]
fn a_proposed_root_grants_nothing_until_the_guardian_runs_its_command() {
    let fuin = sandbox();
    let mut client = agent(&fuin, "--key bot");
    let proposal = done(
        &mut client,
        "sign-root-intent",
        json!({"budget": "50 USD", "expires_in_hours": 24, "per_day": "5 USD"}),
    );
    assert_eq!(proposal["signed"], false);
    assert_eq!(done(&mut client, "list-my-intents", json!({}))["intents"], json!([]));

    fuin.json(proposal["command"].as_str().unwrap().strip_prefix("fuin ").unwrap());
    let granted = done(&mut client, "get-delegate-info", json!({}));
    assert_eq!((&granted["budget"], &granted["per_period"]), (&json!("50"), &json!("5")));
}

#[test]
fn the_demo_swarm_blocks_each_rogue_action_and_resets() {
    let fuin = sandbox();
    let mut client = agent(&fuin, "--key bot");
    done(&mut client, "init-swarm-demo", json!({}));
    assert_eq!(
        done(&mut client, "swarm-state", json!({}))["vaults"][0]["intents"]
            .as_array()
            .unwrap()
            .len(),
        3
    );

    for (action, code) in [
        ("overspend", "IntentBudgetExceeded"),
        ("widen_scope", "PredicateNotSubset"),
        ("outlive", "ChildExpiresAfterParent"),
    ] {
        assert_eq!(
            done(&mut client, "attempt-rogue-action", json!({"action": action}))["code"],
            code
        );
    }
    assert_eq!(done(&mut client, "reset-swarm-demo", json!({}))["vaults"], json!([]));
}

#[test]
fn a_rogue_action_on_an_empty_vault_is_no_victory_for_the_rules() {
    let fuin = sandbox();
    fuin.json("intent sign --agent bot --budget 50000USD --expires 1d");
    assert_eq!(
        agent(&fuin, "--key bot").call("attempt-rogue-action", json!({})).unwrap().code(),
        Some("InsufficientFunds")
    );
}

#[test]
fn a_model_is_shown_the_first_100_intents_and_a_person_all() {
    let (fuin, key) = (sandbox(), Keypair::new());
    fuin.write("agent.json", format!("{:?}", key.to_bytes()));
    fuin.json(&format!("intent sign --agent {} --budget 200USD --expires 1d", key.pubkey()));
    fuin.json(&format!("sandbox fund {} 1SOL", key.pubkey()));
    let client = Client::new(Arc::new(Sandbox::open(fuin.home().join("sandbox.db")).unwrap()));
    let root = client.select(key.pubkey()).unwrap();
    for number in 1..=101 {
        let grant =
            Grant::new(&format!("w{number}"), "1USD".parse().unwrap(), Duration::from_secs(600));
        client
            .execute(&client.derive(&root, Pubkey::new_unique(), &grant).unwrap().1, &[&key])
            .unwrap();
    }

    let swarm = done(&mut agent(&fuin, "--key agent.json"), "swarm-state", json!({}));
    let shown = |tree: &Value| {
        let intents = tree["intents"].as_array().unwrap();
        json!([intents.len(), intents.last().unwrap()["name"]["untrusted"], tree["omitted"]])
    };
    assert_eq!(shown(&swarm["vaults"][0]), json!([100, "w99", 2]));
    assert_eq!(shown(&fuin.json("intent tree")), json!([102, "w101", 0]));
}
