use std::fs;

use fuin_tests::hosted::Hosted;
use serde_json::json;

use crate::{eventually, sandbox, turned_away, usdc, user};

#[test]
fn revoking_a_token_or_a_user_holds_at_once() {
    let fuin = fuin_tests::cli!();
    let added = fuin.json("user add Ops");
    let server = Hosted::start(&fuin, "");
    let (first, second) = (
        server.visitor(added["token"].as_str().unwrap()),
        server.visitor(&fuin.field("user token ops", "token")),
    );
    assert_eq!(first.get("/tools").status, 200);

    fuin.json(&format!("user revoke ops --token {}", added["tokens"][0]["id"].as_str().unwrap()));
    turned_away(&first.get("/tools"), 401, "InvalidToken");
    assert_eq!(second.get("/tools").status, 200);

    fuin.json("user revoke OPS");
    turned_away(&second.get("/tools"), 401, "InvalidToken");
    fuin.refused("user token ops", "UserRevoked");
    fuin.refused("user add ops", "UserExists");
}

#[test]
fn a_token_expires() {
    let fuin = fuin_tests::cli!();
    user(&fuin, "ops");
    let server = Hosted::start(&fuin, "");
    let brief = server.visitor(&fuin.field("user token ops --expires 1s", "token"));
    eventually("the token expired", || brief.get("/tools").status == 401);
    assert_eq!(fuin.json("user list")["users"][0]["tokens"].as_array().unwrap().len(), 1);
}

#[test]
fn a_token_is_stored_only_as_a_hash() {
    let fuin = fuin_tests::cli!();
    let token = user(&fuin, "ops");
    let stored =
        String::from_utf8_lossy(&fs::read(fuin.home().join("users.db")).unwrap()).into_owned();
    assert!(stored.contains("ops") && !stored.contains(token.trim_start_matches("fuin_")));
    assert!(!fuin.text("user list").contains(&token));
}

#[test]
fn mistakes_are_named() {
    let fuin = fuin_tests::cli!();
    let wallet = fuin.field("key new wallet", "address");
    fuin.json(&format!("user add ops --wallet {wallet}"));
    fuin.refused("user add ../ops", "InvalidArgument");
    fuin.refused(&format!("user add second --wallet {wallet}"), "IdentityTaken");
    fuin.refused("user add second --subject account-1", "NoOAuth");
    fuin.refused("user token nobody", "UserNotFound");
    fuin.refused("user revoke ops --token abc", "TokenNotFound");
    assert!(
        fuin.refused("user add second --tier gold", "Usage")
            .contains("guest, member, pro, dev, internal")
    );
    assert_eq!(fuin.json("user list")["users"].as_array().unwrap().len(), 1);
}

#[test]
fn users_reach_only_their_own_key_records_and_journal() {
    let fuin = sandbox();
    let shop = fuin.field("key new till", "address");
    let server = Hosted::start(&fuin, "--tools all");
    let [(first, first_key, first_grant), (second, ..)] = ["first", "second"].map(|name| {
        let added = fuin.json(&format!("user add {name}"));
        let key = added["address"].as_str().unwrap().to_owned();
        let grant = fuin
            .field(&format!("delegate issue --agent {key} --budget 10USD --expires 1d"), "address");
        (server.visitor(added["token"].as_str().unwrap()), key, grant)
    });

    let id = first.call("data_store", json!({"label": "note", "data": "mine"}))["id"].take();
    assert_eq!(first.call("data_fetch", json!({"id": id}))["id"], id);
    assert_eq!(second.call("data_fetch", json!({"id": id}))["error"]["code"], "RecordNotFound");

    let mut payment = json!({"mint": "USDC", "destination": shop, "amount_ui": "1", "idempotency_key": "order-1"});
    assert_ne!(
        first.call("transfer-spl", payment.clone())["signature"],
        second.call("transfer-spl", payment.clone())["signature"]
    );
    assert_eq!(usdc(&fuin, &shop), "2");

    let key_file = fuin.home().join("users/first/keys/agent.json");
    for key in [first_key.as_str(), "bot", "guardian", key_file.to_str().unwrap()] {
        assert_eq!(
            second.call("set_session_wallet_override", json!({"wallet": key}))["error"]["code"],
            "KeyNotFound"
        );
    }
    (payment["intent"], payment["idempotency_key"]) = (first_grant.into(), "order-2".into());
    assert_eq!(second.call("transfer-spl", payment)["error"]["code"], "AmbiguousIntent");
    assert_eq!(usdc(&fuin, &shop), "2");
}

#[test]
fn the_stored_fixture_opens_and_a_newer_one_is_refused() {
    let fuin = fuin_tests::cli!();
    let mut fixture = *include_bytes!("../../../../migrations/fixtures/users-v1.db");
    fuin.write("fuin/users.db", fixture);
    let listed = fuin.json("user list")["users"][0].take();
    assert_eq!((&listed["name"], &listed["tier"]), (&json!("ops"), &json!("pro")));

    // The last byte of SQLite's `user_version`.
    fixture[63] = 2;
    fuin.write("fuin/users.db", fixture);
    fuin.refused("user list", "NewerFormat");
}
