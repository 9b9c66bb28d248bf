//! The only vault or intent is the default. Among several, none is ever picked.

use crate::{delegate, remaining, usdc, vault};

#[test]
fn two_delegates_for_one_key_need_a_selector_that_matches() {
    let fuin = vault();
    let issue = |terms| {
        fuin.field(&format!("delegate issue --budget 10USD --expires 1d {terms}"), "address")
    };
    let (first, second) = (issue("--agent bot --name ads"), issue("--agent bot --name data"));
    let foreign = issue("--agent shop");

    for selector in [String::new(), format!("--intent {foreign}"), "--intent travel".into()] {
        let message =
            fuin.refused(&format!("send 1USDC --to shop --key bot {selector}"), "AmbiguousIntent");
        assert!(message.contains(&first) && message.contains(&second), "{message}");
    }
    fuin.refused("delegate revoke bot", "AmbiguousIntent");
    assert_eq!(usdc(&fuin, "shop"), "0");

    fuin.json(&format!("send 1USDC --to shop --key bot --intent {second}"));
    fuin.json("send 2USDC --to shop --key bot --intent Ads");
    assert_eq!([remaining(&fuin, &first), remaining(&fuin, &second)], ["8", "9"]);
}

#[test]
fn a_revoked_delegate_does_not_make_its_successor_ambiguous() {
    let fuin = delegate("--budget 10USD");
    fuin.json("delegate revoke bot");
    fuin.refused("send 1USDC --to shop --key bot", "IntentRevoked");

    fuin.json("delegate issue --agent bot --budget 20USD --expires 1d");
    assert_eq!(fuin.field("send 1USDC --to shop --key bot", "remaining"), "19");
}

#[test]
fn two_vaults_need_the_vault_flag() {
    let fuin = vault();
    let (first, second) = (fuin.field("init", "vault"), fuin.field("vault create", "address"));

    let message = fuin.refused("vault freeze", "AmbiguousVault");
    assert!(message.contains(&first) && message.contains(&second), "{message}");

    fuin.json(&format!("vault freeze --vault {second}"));
    let vaults = &fuin.json("vault list")["vaults"];
    assert_eq!([&vaults[0]["frozen"], &vaults[1]["frozen"]], [false, true]);
}

#[test]
fn the_key_in_the_environment_acts_as_the_agent() {
    let mut fuin = delegate("--budget 10USD");
    fuin.refused("send 1USDC --to shop", "NoKey");

    let key = std::fs::read_to_string(fuin.home().join("keys/bot.json")).unwrap();
    fuin.set_env("DELEGATE_PRIVATE_KEY", &key);
    assert_eq!(fuin.field("send 1USDC --to shop", "remaining"), "9");

    // The guardian's pause must stay the guardian's, whatever the environment holds.
    fuin.json("delegate pause bot");
    fuin.refused("delegate resume bot --key bot", "PausedFromAbove");
}
