//! Getting a channel's deposit and rent back when its seller has gone, or its record is lost.

use std::time::Duration;

use fuin_tests::world::*;
use serde_json::{Value, json};

use crate::channels::{failing_seller, open_shop, pay};
use crate::scene::Scene;

#[test]
fn a_deposit_comes_back_after_the_grace_period_when_the_seller_has_gone() {
    let scene = Scene::new();
    scene.grant(5).sign();
    pay(&scene, &open_shop(&scene), "session");

    assert_eq!(scene.fuin.json("x402 recover")["pending"][0]["amount"], "0.09");
    scene.world.warp(Duration::from_secs(900));
    assert_eq!(scene.fuin.json("x402 recover")["returned"][0]["amount"], "0.1");

    scene.assert_money("0", "0", "0");
}

#[test]
fn a_channel_that_a_reset_forgot_is_found_on_chain_and_refunded() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let forgotten = pay(&scene, &open_shop(&scene), "session")["channel"].take();
    std::fs::remove_file(scene.fuin.home().join("x402.db")).unwrap();
    scene.fuin.json("x402 reset --yes");
    pay(&scene, &open_shop(&scene), "session");
    let unrecorded = || scene.fuin.json("x402 recover")["unrecorded"].take();
    let payer = scene.agent.to_string();
    let listed = |refund: Option<&str>| {
        json!([{
            "channel": forgotten, "payer": payer, "deposit": "0.1 USDC", "graceSeconds": 900, "refund": refund,
        }])
    };

    assert_eq!(unrecorded(), listed(None));
    scene.assert_money("0.2", "0", "0");
    scene.world.warp(Duration::from_secs(900));
    assert_eq!(unrecorded(), listed(Some("0.1 USDC")));

    assert_eq!(unrecorded(), json!([]));
    scene.assert_money("0.1", "0.1", "0");
}

/// Opens a channel whose rent the agent lends, with a seller that then does nothing. `FUIN_CHANNELS_PROGRAM`
/// names a build of the real program, to run in place of the stand-in.
fn abandoned_channel(scene: &Scene, details: Value) -> fuin_sdk::Pubkey {
    scene.grant(5).sign();
    drop(open_shop(scene));
    if let Some(real) = std::env::var_os("FUIN_CHANNELS_PROGRAM") {
        let bytecode = std::fs::read(real).unwrap();
        scene.world.sandbox.add_program(&fuin_x402::channel::PROGRAM, &bytecode).unwrap();
    }
    scene.world.open(fuin_x402::channel::treasury(fuin_sdk::chain::Cluster::Sandbox), USDC);
    let seller = failing_seller(scene, details, json!({}));
    let channel =
        scene.fuin.json(&format!("x402 pay {}", seller.url()))["payment"]["channel"].take();
    let header = seller.requests().pop().unwrap().header("authorization").unwrap().to_owned();
    let credential: Value =
        fuin_x402::wire::decode_header(&header.as_bytes()["Payment ".len()..]).unwrap();
    let opening = fuin_demo::shop::decode(&credential["payload"]["transaction"]).unwrap();
    let chain = scene.world.client.chain();
    chain.send(&opening, &chain.recent_blockhash().unwrap()).unwrap();
    scene.assert_money("0.1", "0", "0");
    channel.as_str().unwrap().parse().unwrap()
}

#[test]
fn a_payer_gets_its_deposit_and_its_rent_back_with_no_help_from_the_seller() {
    let scene = Scene::new();
    let (channel, chain) = ([abandoned_channel(&scene, json!({}))], scene.world.client.chain());

    scene.fuin.json("x402 recover");
    scene.world.warp(HOUR);
    scene.fuin.json("x402 recover");
    scene.assert_money("0", "0", "0");

    assert!(chain.accounts(&channel).unwrap()[0].is_some());
    scene.world.sandbox.skip_slots(1_501).unwrap();
    scene.fuin.json("x402 recover");
    assert!(chain.accounts(&channel).unwrap()[0].is_none());
}

#[test]
fn a_forgotten_split_channel_gives_its_rent_back_with_no_help_from_the_seller() {
    let scene = Scene::new();
    let other = scene.world.key();
    scene.world.open(other, USDC);
    let splits =
        json!({"distributionSplits": [{"recipient": other.to_string(), "shareBps": 10_000}]});
    let channel = [abandoned_channel(&scene, splits)];
    std::fs::remove_file(scene.fuin.home().join("x402.db")).unwrap();
    scene.fuin.json("x402 reset --yes");

    scene.fuin.json("x402 recover");
    scene.world.warp(HOUR);
    assert_eq!(scene.fuin.json("x402 recover")["unrecorded"][0]["refund"], "0.1 USDC");
    scene.world.sandbox.skip_slots(1_501).unwrap();
    scene.fuin.json("x402 recover");

    scene.assert_money("0.1", "0.1", "0");
    assert!(scene.world.client.chain().accounts(&channel).unwrap()[0].is_none());
}
