use std::time::Duration;

use fuin_sdk::{Signer, presets::SOL};
use fuin_tests::{
    cli,
    cli::Cli,
    server::{Reply, Server},
    validator::Validator,
};
use serde_json::{Value, json};

use crate::scene::{ONE_SOL, Scene};

/// Whether it exits with success, and each check that is not fine as "health topic: finding fix".
fn doctor(fuin: &Cli, options: &str) -> (bool, Vec<String>) {
    let output = fuin.command(&format!("doctor --json {options}")).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let unwell = report["checks"].as_array().unwrap().iter().filter(|it| it["health"] != "ok");
    let line = |check: &Value| {
        let [health, topic, finding, fix] =
            ["health", "topic", "finding", "fix"].map(|it| check[it].as_str().unwrap());
        format!("{health} {topic}: {finding} {fix}")
    };
    (output.status.success(), unwell.map(line).collect())
}

#[test]
fn an_agent_without_fee_money_is_told_how_to_get_some() {
    let scene = Scene::on_sandbox();
    let agent = scene.agent.pubkey();
    let fix = format!("sandbox fund {agent} 1SOL");
    let found =
        format!("problem fees: {agent} has 0 SOL, too little to pay fees. Run `fuin {fix}`.");
    assert_eq!(doctor(&scene.fuin, "--key agent.json"), (false, vec![found]));

    scene.fuin.json(&fix);
    assert_eq!(doctor(&scene.fuin, "--key agent.json"), (true, vec![]));
}

#[test]
fn a_frozen_vault_and_a_lapsed_grant_are_found() {
    let scene = Scene::on_sandbox();
    scene.fuin.json(&format!("vault freeze --vault {} --guardian guardian.json", scene.vault));
    scene.session.sandbox().unwrap().warp(Duration::from_secs(8 * 86_400)).unwrap();

    let (healthy, found) =
        doctor(&scene.fuin, &format!("--key agent.json --vault {}", scene.vault));

    assert!(!healthy && found.len() == 2, "{found:?}");
    assert!(found[0].starts_with("warning keys: Every grant"), "{found:?}");
    assert!(
        found[1].starts_with("problem vault:") && found[1].contains("vault unfreeze"),
        "{found:?}"
    );
}

#[test]
fn an_endpoint_that_refuses_is_reported_without_its_key() {
    let node = Server::start(|_| Reply::text(401, "hunter2 is not a key"));
    let (healthy, found) = doctor(&cli!(), &format!("--url {}/?api-key=hunter2", node.url()));
    let last = found.last().unwrap();
    assert!(!healthy && last.starts_with("problem cluster:") && last.contains("API key"), "{last}");
    assert!(!last.contains("hunter2"));
}

#[test]
#[ignore = "needs a validator"]
fn a_missing_program_is_found() {
    let validator = Validator::without_programs();
    let (healthy, found) = doctor(&cli!(), &format!("--url {}", validator.url));
    let last = found.last().unwrap();
    assert!(
        !healthy && last.starts_with("problem program:") && last.contains("fuin deploy"),
        "{last}"
    );
}

#[test]
#[ignore = "needs a validator"]
fn on_surfpool_a_stale_price_is_a_problem_only_where_it_stops_payments() {
    let scene = Scene::on(Validator::start());
    scene.fund(&scene.agent.pubkey(), &SOL.mint, ONE_SOL);
    assert_eq!(doctor(&scene.fuin, "--key agent.json"), (true, vec![]));

    // The validator publishes every ten seconds, so one leap may be caught up with at once.
    let stale = (0..3).find_map(|_| {
        let later = json!([{ "absoluteTimestamp": (scene.client.now().unwrap() + 600) * 1000 }]);
        scene.validator.as_ref().unwrap().call("surfnet_timeTravel", later);
        Some(doctor(&scene.fuin, "--key agent.json")).filter(|(healthy, _)| !healthy)
    });

    let (_, found) = stale.unwrap();
    assert!(found[0].starts_with("problem price: SOL's price is older than the 2m"), "{found:?}");
    assert!(
        found[1].starts_with("warning price: USDC's") && found[1].contains("--max-age"),
        "{found:?}"
    );
}
