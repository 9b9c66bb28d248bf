//! What the sandbox's suites cover in depth, once over JSON-RPC.

use fuin_sdk::{
    Plan, Signer, Token,
    presets::{SOL, USDC},
};
use fuin_tests::validator::Validator;
use mock_amm::client::{create_pool, find_pool};
use serde_json::json;

use crate::{
    relay::serve,
    scene::{ONE_SOL, Scene, key_file, stranger},
};

fn on_a_validator() -> Scene {
    let mut scene = Scene::on(Validator::start());
    scene.fund(&scene.agent.pubkey(), &SOL.mint, ONE_SOL);
    scene.fuin.set_env("FUIN_GUARDIAN", "guardian.json");
    scene.fuin.json("init");
    scene
}

#[test]
#[ignore = "needs a validator"]
fn on_surfpool_an_agent_swaps_both_ways_with_its_fees_relayed() {
    let mut scene = on_a_validator();
    let bytecode = hex::encode(include_bytes!("../../../sandbox/programs/mock_amm.so"));
    let validator = scene.validator.as_ref().unwrap();
    validator.call("surfnet_writeProgram", json!([mock_amm::ID.to_string(), bytecode, 0]));
    let (creator, program) = (scene.guardian.pubkey(), Token::SOL.program);
    let [sol, usdc] = [SOL.mint, USDC.mint].map(|mint| mock_amm::client::Token { mint, program });
    scene.as_guardian(&Plan::new(creator, create_pool(creator, sol, usdc, 0)));
    let (pool, _) = find_pool(&creator, &SOL.mint, &USDC.mint);
    scene.fund(&pool, &USDC.mint, 1_000_000_000_000);
    let wrapped = json!([pool.to_string(), SOL.mint.to_string(), { "amount": 10_000 * ONE_SOL }]);
    validator.call("surfnet_setTokenAccount", wrapped);

    let fees = key_file(&scene.fuin, "fees.json").pubkey();
    scene.fund(&fees, &SOL.mint, ONE_SOL);
    let _relay = serve(&mut scene, "");
    let trader = key_file(&scene.fuin, "trader.json").pubkey();
    scene.fund(&trader, &SOL.mint, ONE_SOL);
    let fuin = &scene.fuin;
    fuin.json(&format!("vault program {} --yes", mock_amm::ID));
    fuin.json(&format!(
        "delegate issue --agent {trader} --budget 500USD --expires 1d --can swap --yes"
    ));

    let before = scene.lamports(&scene.vault);
    fuin.json(&format!("swap 1SOL --pool {pool} --key trader.json"));
    assert_eq!(fuin.field(&format!("balance {} --asset USDC", scene.vault), "amount"), "1099.99");
    fuin.json(&format!("swap 99.99USDC --pool {pool} --key trader.json"));

    assert_eq!(fuin.field(&format!("balance {} --asset USDC", scene.vault), "amount"), "1000");
    assert!(before.abs_diff(scene.lamports(&scene.vault)) < 100);
    // Four signatures, and the lowest priority fee.
    assert!((20_001..22_000).contains(&(ONE_SOL - scene.lamports(&fees))));
    assert_eq!(fuin.json("history --spends")["entries"][0]["kind"], "swap");
}

#[test]
#[ignore = "needs a validator"]
fn an_approval_is_used_once_and_panic_stops_everything() {
    let (scene, shop) = (on_a_validator(), stranger());
    let fuin = &scene.fuin;
    fuin.json("intent update agent.json --approve-above 50USD --yes");
    let send = |amount| format!("send {amount} --to {shop} --key agent.json --again");

    fuin.refused(&send("60USDC"), "RequiresGuardianCosign");
    fuin.json(&format!("request approval 60USDC --to {shop} --reason plan --key agent.json"));
    let request = &fuin.json("request list")["requests"][0];
    let [address, digest] = ["address", "digest"].map(|name| request[name].as_str().unwrap());
    fuin.json(&format!("request approve {address} --digest {digest} --yes"));
    fuin.json(&send("60USDC"));
    fuin.refused(&send("60USDC"), "RequiresGuardianCosign");

    fuin.json("panic");
    fuin.refused(&send("1USDC"), "VaultFrozen");
    fuin.json("vault withdraw 'all USDC' --yes");

    let usdc = |owner| fuin.field(&format!("balance {owner} --asset USDC"), "amount");
    assert_eq!([usdc(shop), usdc(scene.guardian.pubkey())], ["60", "940"]);
}
