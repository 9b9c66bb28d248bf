//! A recipient that is probably a mistake is refused, on every path that names one.

use fuin_sdk::{Keypair, Pubkey, Signer};

use serde_json::json;

use super::*;

fn keyless() -> Pubkey {
    Pubkey::find_program_address(&[b"nobody"], &Pubkey::default()).0
}

/// A wallet with the same first and last characters.
fn twin_of(address: &str) -> Pubkey {
    let middles = ('a'..='k').flat_map(|a| ('a'..='k').map(move |b| format!("{a}{b}").repeat(12)));
    let mut twins = middles.map(|it| format!("{}{it}{}", &address[..8], &address[32..]).parse());
    twins.find_map(|twin| twin.ok().filter(Pubkey::is_on_curve)).unwrap()
}

fn lines(to: &str) -> [String; 4] {
    [
        format!("send 5USDC --to {to} --key bot"),
        format!("request approval 5USDC --to {to} --reason rent --key bot"),
        format!("vault withdraw 5USDC --to {to}"),
        format!("delegate issue --agent shop --budget 5USD --expires 1d --to {to}"),
    ]
}

#[test]
fn a_keyless_address_and_a_lookalike_are_refused_until_they_are_vouched_for() {
    let fuin = delegate("--budget 100USD");
    let shop = fuin.field("balance shop", "address");

    for (to, code) in [(keyless(), "KeylessRecipient"), (twin_of(&shop), "LookalikeRecipient")] {
        let before = usdc(&fuin, "");
        for line in lines(&to.to_string()) {
            assert!(fuin.refused(&line, code).contains(&format!("unchecked:{to}")));
        }
        assert_eq!(usdc(&fuin, ""), before);

        for line in lines(&format!("unchecked:{to}")) {
            fuin.json(&line);
        }
        assert_eq!(usdc(&fuin, &to.to_string()), "10");
    }
}

#[test]
fn a_lookalike_of_an_earlier_recipient_is_refused_and_that_recipient_is_not() {
    let fuin = delegate("--budget 100USD");
    let payee = Keypair::new_from_array([3; 32]).pubkey().to_string();
    fuin.json(&format!("send 1USDC --to {payee} --key bot"));

    let twin = twin_of(&payee);
    let message = fuin.refused(&format!("send 2USDC --to {twin} --key bot"), "LookalikeRecipient");

    assert!(message.contains(&format!("{payee}, an earlier recipient")), "{message}");
    fuin.json(&format!("send 2USDC --to {payee} --key bot"));
    assert_eq!([usdc(&fuin, &payee), usdc(&fuin, &twin.to_string())], ["3", "0"]);
}

#[test]
fn an_agents_word_for_a_recipient_does_not_bind_the_guardian_who_approves() {
    let fuin = delegate("--budget 100USD --approve-above 1USD");
    let ask =
        format!("request approval 5USDC --to unchecked:{} --reason rent --key bot", keyless());
    let request = fuin.field(&ask, "address");

    let message = fuin.refused(&format!("request approve {request}"), "KeylessRecipient");

    assert!(message.contains(&format!("unchecked:{request}")), "{message}");
    fuin.json(&format!("request approve unchecked:{request}"));
}

#[test]
fn a_listed_recipient_and_a_program_address_with_an_account_need_no_vouching() {
    let fuin = delegate(&format!("--budget 100USD --to unchecked:{}", keyless()));
    fuin.json(&format!("send 0.1SOL --to {} --key bot", keyless()));
    fuin.json(&format!("vault withdraw 5USDC --to {}", keyless()));
    assert_eq!(usdc(&fuin, &keyless().to_string()), "5");
}

#[test]
fn the_tools_refuse_and_advise_alike() {
    let fuin = delegate("--budget 100USD");
    let (mut agent, to) = (Agent::new(&fuin, "bot"), keyless().to_string());

    let advice =
        agent.ok("evaluate_spend", json!({"recipient": to, "amount": "5 USDC", "asset": "USDC"}));
    agent.refused(
        "transfer-spl",
        json!({"mint": "USDC", "destination": to, "amount": "5 USDC"}),
        "KeylessRecipient",
    );
    agent.refused(
        "transfer-sol",
        json!({"destination": to, "amount_sol": "0.1"}),
        "KeylessRecipient",
    );

    assert_eq!(advice["decision"], "BLOCK");
    assert_eq!(advice["reasonCodes"], json!(["KEYLESS_RECIPIENT"]));
    assert_eq!(remaining(&fuin, "bot"), "100");
}

#[test]
fn a_damaged_list_of_earlier_recipients_is_not_quietly_forgotten() {
    let fuin = delegate("--budget 100USD");
    let payee = Keypair::new_from_array([3; 32]).pubkey().to_string();
    fuin.json(&format!("send 1USDC --to {payee} --key bot"));
    fuin.write("fuin/recipients.db", "");

    let twin = twin_of(&payee).to_string();
    let refusal = fuin.outcome(&format!("send 2USDC --to {twin} --key bot")).unwrap_err();

    assert!(refusal.to_string().contains("Restore it from a backup"), "{refusal}");
    assert_eq!(usdc(&fuin, &twin), "0");
}

#[test]
fn a_name_that_an_agent_chose_gets_nobody_elses_money_or_authority() {
    let fuin = fuin_tests::cli!();
    fuin.json("init");
    fuin.json("key new lead");
    fuin.json("intent sign --agent lead --budget 90USD --expires 1d");
    fuin.json("intent derive --key lead --agent exchange --budget 1USD");
    fuin.json("key new bot");
    fuin.json("delegate issue --agent bot --budget 9USD --expires 1d");
    let before = fuin.json("vault show")["assets"].clone();

    for line in [
        "vault withdraw 5USDC --to exchange",
        "vault guardian exchange",
        "vault freezer exchange",
        "delegate issue --agent exchange --budget 5USD --expires 1d",
        "delegate issue --agent bot --budget 6USD --expires 1d --to exchange",
        "delegate rotate bot --to exchange",
        "init --agent exchange --budget 5USD",
        "send 1USDC --to exchange --key bot",
        "user add ops --wallet exchange",
    ] {
        let said = fuin.refused(line, "InvalidAddress");
        assert!(said.contains("an agent gave that name"), "{said}");
    }

    assert!(before.is_array() && fuin.json("vault show")["assets"] == before);
    fuin.json("send 1USDC --to exchange --key lead");
}
