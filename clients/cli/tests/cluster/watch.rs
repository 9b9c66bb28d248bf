use std::{thread::sleep, time::Duration};

use fuin_sdk::{Signer, presets::SOL};
use fuin_tests::{
    server::{Reply, Server},
    validator::Validator,
};
use serde_json::Value;

use crate::scene::{ONE_SOL, Running, Scene, stranger};

fn pay(scene: &Scene, amount: &str) -> String {
    scene.fuin.field(&format!("send {amount} --to {} --key agent.json", stranger()), "signature")
}

fn posts(hook: &Server, count: usize) -> Vec<Value> {
    for _ in 0..600 {
        if hook.requests().len() < count {
            sleep(Duration::from_millis(50));
        }
    }
    hook.requests().iter().map(|request| request.json()).collect()
}

fn spends_and_requests_reach_a_flaky_webhook_in_order(scene: Scene) {
    scene.fund(&scene.agent.pubkey(), &SOL.mint, ONE_SOL);
    let ok = Reply::text(200, "");
    let hook = Server::script([Reply::text(503, ""), ok.clone(), Reply::text(400, ""), ok]);
    pay(&scene, "9SOL");
    let mut watch = Running::start(
        &scene.fuin,
        &format!("watch --vault {} --webhook {}", scene.vault, hook.url()),
    );
    assert_eq!(watch.next_value()["watching"][0], scene.vault.to_string());

    let first = pay(&scene, "1SOL");
    scene
        .fuin
        .json(&format!("vault deposit 1SOL --vault {} --guardian guardian.json", scene.vault));
    pay(&scene, "2SOL");
    let context = scene.client.select(scene.agent.pubkey()).unwrap();
    let ask = fuin_sdk::program::state::Ask::Program { program: stranger() };
    let (_, request) = scene.client.file_request(&context, ask, "<!channel> approve").unwrap();
    scene.client.execute(&request, &[&scene.agent]).unwrap();

    let kinds = [(); 4].map(|()| watch.next_value()["kind"].clone());
    assert_eq!(kinds, ["transfer", "deposit", "transfer", "request"]);
    let [failed, again, refused, asked] = &posts(&hook, 4)[..] else { panic!("not four posts") };
    assert_eq!((failed, &again["event"]["signature"]), (again, &first.into()));
    assert_eq!([&again["event"]["amount"], &refused["event"]["amount"]], ["1", "2"]);
    assert_eq!(asked["event"]["reason"]["untrusted"], "<!channel> approve");
    assert!(!asked["text"].as_str().unwrap().contains("channel"));
}

#[test]
fn it_follows_the_sandbox() {
    spends_and_requests_reach_a_flaky_webhook_in_order(Scene::on_sandbox());
}

#[test]
#[ignore = "needs a validator"]
fn it_follows_a_cluster() {
    spends_and_requests_reach_a_flaky_webhook_in_order(Scene::on(Validator::start()));
}

#[test]
fn it_catches_up_from_a_signature() {
    let scene = Scene::on_sandbox();
    scene.fund(&scene.agent.pubkey(), &SOL.mint, ONE_SOL);
    let [seen, missed, also_missed] = ["1SOL", "2SOL", "3SOL"].map(|amount| pay(&scene, amount));
    let since = |signature: &str| format!("watch --vault {} --since {signature}", scene.vault);

    let mut watch = Running::start(&scene.fuin, &since(&seen));

    watch.next_value();
    assert_eq!([(); 2].map(|()| watch.next_value()["signature"].clone()), [missed, also_missed]);
    scene.fuin.refused(&since("nonsense"), "InvalidArgument");
}

#[test]
fn it_resumes_where_it_stopped() {
    let scene = Scene::on_sandbox();
    scene.fund(&scene.agent.pubkey(), &SOL.mint, ONE_SOL);
    let line = format!("watch --vault {}", scene.vault);
    Running::start(&scene.fuin, &line).next_value();
    let missed = pay(&scene, "1SOL");
    std::fs::remove_dir_all(scene.fuin.home().join("index")).unwrap();

    let mut watch = Running::start(&scene.fuin, &line);

    watch.next_value();
    assert_eq!(watch.next_value()["signature"], missed);
}

#[test]
fn a_webhook_hears_only_its_kinds_signed_and_with_what_a_guardian_needs() {
    let (scene, hook) = (Scene::on_sandbox(), Server::start(|_| Reply::text(200, "")));
    scene.fund(&scene.agent.pubkey(), &SOL.mint, ONE_SOL);
    let kinds = "request,repeated-refusals,budget-low,expiring";
    let line = format!("watch --vault {} --webhook {} --kinds {kinds}", scene.vault, hook.url());
    let mut watch = Running::start(&scene.fuin, &line);
    watch.next_value();

    let (context, payee) = (scene.client.select(scene.agent.pubkey()).unwrap(), stranger());
    let ask = fuin_sdk::program::state::Ask::Transfer {
        mint: SOL.mint,
        amount: ONE_SOL,
        recipient: payee,
    };
    let (request, plan) = scene.client.file_request(&context, ask, "").unwrap();
    scene.client.execute(&plan, &[&scene.agent]).unwrap();
    // The chain and the refusals are read apart, so events of one round come in either order.
    posts(&hook, 1);
    for _ in 0..4 {
        scene
            .fuin
            .refused(&format!("send 60SOL --to {payee} --key agent.json"), "IntentBudgetExceeded");
    }
    posts(&hook, 2);
    pay(&scene, "46SOL");
    posts(&hook, 3);
    scene.fuin.json("sandbox warp 160h");

    let posts = posts(&hook, 4);
    assert_eq!(
        posts.iter().map(|it| it["type"].as_str().unwrap()).collect::<Vec<_>>().join(","),
        kinds
    );
    let digest = fuin_core::request::digest(&scene.client.request(request).unwrap());
    let asked = &posts[0]["event"];
    assert_eq!(
        [&asked["amount"], &asked["counterparty"], &asked["digest"]],
        ["1", &payee.to_string(), &digest]
    );
    assert!(
        asked["link"]
            .as_str()
            .unwrap()
            .ends_with(&format!("/#/inbox?vault={}&request={request}", scene.vault))
    );
    let first = &hook.requests()[0];
    assert_eq!(first.header("webhook-id"), asked["id"].as_str());
    assert!(first.header("webhook-signature").unwrap().starts_with("v1,"));
}
