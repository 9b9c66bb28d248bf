use fuin_mcp::Client;
use fuin_sdk::{Keypair, Signer};
use serde_json::{Value, json};

use crate::{VERSIONS, agent, done, sandbox, usdc};

fn pay(amount: &str) -> Value {
    json!({"mint": "USDC", "destination": "shop", "amount_ui": amount})
}

#[test]
fn it_starts_from_the_private_key_alone_in_either_form() {
    let key = Keypair::new();
    for (version, written) in
        VERSIONS.into_iter().zip([key.to_base58_string(), format!("{:?}\n", key.to_bytes())])
    {
        let fuin = sandbox();
        fuin.json(&format!("sandbox fund {} 1SOL", key.pubkey()));
        fuin.json(&format!("delegate issue --agent {} --budget 10USD --expires 1d", key.pubkey()));
        let mut client = Client::spawn_with(
            fuin.command("mcp").env("DELEGATE_PRIVATE_KEY", written),
            version,
            None,
        )
        .unwrap();

        let receipt = done(&mut client, "transfer-spl", pay("4"));
        assert_eq!((&receipt["cluster"], &receipt["remaining"]), (&json!("sandbox"), &json!("6")));
        assert_eq!(usdc(&fuin, "shop"), "4");
        assert_eq!(done(&mut client, "get-balance", json!({"asset": "usdc"}))["amount"], "9996");
        assert_eq!(done(&mut client, "get-delegate-info", json!({}))["spent"], "4");
        assert_eq!(
            done(&mut client, "get-history", json!({}))["entries"][0]["signature"],
            receipt["signature"]
        );
    }
}

#[test]
fn a_pause_from_the_command_line_is_felt_at_once() {
    let fuin = sandbox();
    let delegate = fuin.field("delegate issue --agent bot --budget 10USD --expires 1d", "address");
    let mut client = agent(&fuin, "--key bot");
    done(&mut client, "transfer-spl", pay("1"));

    fuin.json(&format!("delegate pause {delegate}"));
    assert_eq!(client.call("transfer-spl", pay("2")).unwrap().code(), Some("DelegateInactive"));
    assert_eq!(usdc(&fuin, "shop"), "1");

    fuin.json(&format!("delegate resume {delegate}"));
    done(&mut client, "transfer-spl", pay("2"));
    assert_eq!(usdc(&fuin, "shop"), "3");
}

#[test]
fn amounts_sent_as_json_numbers_are_exact() {
    let fuin = sandbox();
    fuin.json("delegate issue --agent bot --budget 100USD --expires 1d");
    let mut client = agent(&fuin, "--key bot");

    done(&mut client, "transfer-sol", json!({"destination": "shop", "amount_sol": 0.29}));
    done(
        &mut client,
        "transfer-spl",
        json!({"mint": "USDC", "destination": "shop", "amount_ui": 1.005}),
    );
    done(
        &mut client,
        "transfer-spl",
        json!({"mint": "USDC", "destination": "shop", "amount": "0.000001 USDC"}),
    );
    assert_eq!(fuin.field("balance shop --asset SOL", "amount"), "1.29");
    assert_eq!(usdc(&fuin, "shop"), "1.005001");
}

#[test]
fn a_repeated_call_pays_once_even_from_a_new_server() {
    let fuin = sandbox();
    fuin.json("delegate issue --agent bot --budget 100USD --expires 1d");
    let call = |key: Value| {
        let mut payment = pay("5");
        payment["idempotency_key"] = key;
        done(&mut agent(&fuin, "--key bot"), "transfer-spl", payment)
    };

    for key in [Value::Null, json!("order-1"), json!("order-2")] {
        let (first, second) = (call(key.clone()), call(key));
        assert_eq!(
            (&second["signature"], &second["duplicate"]),
            (&first["signature"], &json!(true))
        );
    }
    assert_eq!(usdc(&fuin, "shop"), "15");
}

#[test]
fn with_two_delegates_the_agent_must_choose() {
    let fuin = sandbox();
    let issued = ["10", "20"].map(|budget| {
        fuin.field(
            &format!("delegate issue --agent bot --budget {budget}USD --expires 1d"),
            "address",
        )
    });
    let mut client = agent(&fuin, "--key bot");
    assert_eq!(
        done(&mut client, "list-delegates", json!({}))["intents"].as_array().unwrap().len(),
        2
    );

    let refused = client.call("transfer-spl", pay("1")).unwrap();
    assert_eq!(refused.code(), Some("AmbiguousIntent"));
    assert!(issued.iter().all(|address| refused.text.contains(address)), "{}", refused.text);
    assert_eq!(usdc(&fuin, "shop"), "0");

    let mut chosen = pay("1");
    chosen["intent"] = issued[1].clone().into();
    assert_eq!(done(&mut client, "transfer-spl", chosen)["remaining"], "19");
}

#[test]
fn a_large_payment_waits_for_the_guardians_approval() {
    let fuin = sandbox();
    fuin.json("delegate issue --agent bot --budget 100USD --approve-above 10USD --expires 1d");
    let mut client = agent(&fuin, "--key bot");

    let refused = client.call("transfer-spl", pay("60")).unwrap();
    assert!(
        refused.code() == Some("RequiresGuardianCosign")
            && refused.text.contains("request-approval"),
        "{refused:?}"
    );
    let request = done(
        &mut client,
        "request-approval",
        json!({"amount": "60 USDC", "destination": "shop", "reason": "Rent"}),
    );
    assert_eq!(usdc(&fuin, "shop"), "0");

    fuin.json(&format!("request approve {}", request["address"].as_str().unwrap()));
    assert_eq!(
        done(&mut client, "get-delegate-info", json!({}))["requests"][0]["status"],
        "approved"
    );
    done(&mut client, "transfer-spl", pay("60"));
    assert_eq!(usdc(&fuin, "shop"), "60");
}

#[test]
fn a_swap_only_agent_swaps_and_asks_for_an_exchange_but_cannot_pay() {
    let fuin = sandbox();
    fuin.json("delegate issue --agent bot --budget 500USD --can swap --expires 1d");
    let mut client = agent(&fuin, "--key bot");

    let swapped = done(
        &mut client,
        "swap",
        json!({"input_mint": "USDC", "output_mint": "JUP", "amount_ui": 100}),
    );
    assert_eq!(
        done(&mut client, "get-balance", json!({"asset": "JUP"}))["amount"],
        swapped["received"]["amount"]
    );
    assert_eq!(client.call("transfer-spl", pay("1")).unwrap().code(), Some("PermissionDenied"));
    assert_eq!(done(&mut client, "get-balance", json!({"asset": "USDC"}))["amount"], "9900");

    let request = done(
        &mut client,
        "request-program",
        json!({"program_address": "jupiter", "reason": "Better rates"}),
    );
    assert_eq!(fuin.json("request list")["requests"][0]["address"], request["address"]);
}
