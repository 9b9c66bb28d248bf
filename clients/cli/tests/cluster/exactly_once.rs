use std::{
    process::Stdio,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU32, Ordering::SeqCst},
        mpsc,
    },
    thread::{self, sleep},
    time::{Duration, Instant},
};

use fuin_sdk::{
    Pubkey, Signer,
    presets::{SOL, USDC},
};
use fuin_tests::{
    dice::Dice,
    server::{Reply, Server},
    validator::Validator,
};
use serde_json::json;

use crate::{
    proxy::{FaultyProxy, forwarder},
    scene::{ONE_SOL, Scene, stranger},
};

fn funded(validator: Validator) -> (Scene, String) {
    let url = validator.url.clone();
    let scene = Scene::on(validator);
    scene.fund(&scene.agent.pubkey(), &SOL.mint, ONE_SOL);
    (scene, url)
}

fn uses(scene: &Scene) -> u64 {
    scene.client.select(scene.agent.pubkey()).unwrap().intent().state.uses
}

#[test]
#[ignore = "needs a validator"]
fn a_transfer_whose_reply_is_dropped_is_paid_once() {
    let (scene, url) = funded(Validator::start());
    let forward = forwarder(&url);
    let proxy = Server::start(move |request| match forward(&request.json()) {
        _ if request.json()["method"] == "sendTransaction" => Reply::hang_up(),
        reply => Reply::json(200, reply),
    });
    let shop = stranger();
    let line = format!("send 1SOL --to {shop} --key agent.json --url {}", proxy.url());

    let (first, second) = (scene.fuin.json(&line), scene.fuin.json(&line));

    assert_eq!((&first["duplicate"], &second["duplicate"]), (&json!(false), &json!(true)));
    assert_eq!(first["signature"], second["signature"]);
    assert_eq!((scene.lamports(&shop), uses(&scene)), (ONE_SOL, 1));
}

#[test]
#[ignore = "needs a validator"]
fn a_process_killed_after_sending_pays_once_when_run_again() {
    let (scene, url) = funded(Validator::start());
    let (forward, (tell, sent), killed) =
        (forwarder(&url), mpsc::channel(), Arc::new(AtomicBool::new(false)));
    let released = killed.clone();
    let proxy = Server::start(move |request| {
        let reply = forward(&request.json());
        if request.json()["method"] == "sendTransaction" && tell.send(()).is_ok() {
            while !released.load(SeqCst) {
                sleep(Duration::from_millis(10));
            }
        }
        Reply::json(200, reply)
    });
    let shop = stranger();
    let line = format!("send 1SOL --to {shop} --key agent.json");

    let mut doomed = scene.fuin.command(&format!("{line} --url {}", proxy.url())).spawn().unwrap();
    sent.recv_timeout(Duration::from_secs(60)).unwrap();
    doomed.kill().unwrap();
    doomed.wait().unwrap();
    killed.store(true, SeqCst);

    assert_eq!(scene.fuin.json(&line)["duplicate"], true);
    assert_eq!((scene.lamports(&shop), uses(&scene)), (ONE_SOL, 1));
}

/// `FUIN_TEST_PAYMENTS` says how many.
#[test]
#[ignore = "needs a validator"]
fn payments_arrive_once_each_through_a_faulty_proxy_and_random_kills() {
    const WORKERS: u64 = 20;
    const AMOUNT: u64 = ONE_SOL / 100;
    let payments = std::env::var("FUIN_TEST_PAYMENTS").map_or(60, |text| text.parse().unwrap());
    let (scene, url) = funded(Validator::with_slots_of(Duration::from_millis(40)));
    let proxy = FaultyProxy::start(&url);
    let shops: Vec<Pubkey> = (0..payments).map(|_| stranger()).collect();
    let (queue, kills, fuin) = (Mutex::new(shops.iter()), AtomicU32::new(0), &scene.fuin);

    let pay = |shop: &Pubkey, dice: &mut Dice| {
        let url = proxy.server.url();
        let line = format!(
            "send 0.01SOL --to {shop} --key agent.json --idempotency-key {shop} --url {url}"
        );
        while dice.within(0..100) < 40 {
            let mut doomed =
                fuin.command(&line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            sleep(Duration::from_millis(dice.within(0..1_500)));
            kills.fetch_add(doomed.try_wait().unwrap().is_none().into(), SeqCst);
            doomed.kill().unwrap();
            doomed.wait().unwrap();
        }
        for _ in 0..10 {
            let Err(error) = fuin.outcome(&line) else { return };
            let passing = ["ChainUnavailable", "OutcomeUnknown", "TransactionExpired"];
            assert!(passing.iter().any(|code| error["code"] == *code), "{error}");
        }
        panic!("the payment to {shop} never went through");
    };
    thread::scope(|scope| {
        for worker in 0..WORKERS {
            let (queue, pay, mut dice) = (&queue, &pay, Dice::new(worker));
            let next = move || queue.lock().unwrap().next();
            scope.spawn(move || std::iter::from_fn(next).for_each(|shop| pay(shop, &mut dice)));
        }
    });

    let accounts = scene.client.chain().accounts(&shops).unwrap();
    let received: Vec<u64> =
        accounts.iter().map(|it| it.as_ref().map_or(0, |it| it.lamports)).collect();
    assert_eq!((received, uses(&scene)), (vec![AMOUNT; payments], payments as u64));
    let (faults, kills) = (proxy.faults(), kills.into_inner());
    println!("{payments} payments, {kills} kills, {faults:?}");
    assert!(kills > 0 && faults.values().filter(|times| **times > 0).count() >= 6);
}

#[test]
#[ignore = "needs a validator"]
fn a_warm_transfer_is_sent_after_two_round_trips() {
    let (scene, url) = funded(Validator::start());
    let (forward, log) = (forwarder(&url), Arc::new(Mutex::new(Vec::new())));
    let seen = log.clone();
    let proxy = Server::start(move |request| {
        let (asked, request) = (Instant::now(), request.json());
        // Long enough for requests that do not wait for each other to overlap.
        sleep(Duration::from_millis(400));
        let reply = forward(&request);
        seen.lock().unwrap().push((asked, Instant::now(), request["method"].clone()));
        Reply::json(200, reply)
    });
    let command = &mut scene.fuin.command(&format!("mcp --key agent.json --url {}", proxy.url()));
    let mut server = fuin_mcp::Client::spawn(command).unwrap();
    let mut round_trips = |tool, mut arguments: serde_json::Value| {
        log.lock().unwrap().clear();
        arguments["destination"] = json!(stranger().to_string());
        let outcome = server.call(tool, arguments).unwrap();
        assert!(!outcome.is_error, "{}", outcome.text);

        let mut calls = log.lock().unwrap().clone();
        calls.sort_by_key(|(asked, ..)| *asked);
        let mut depths: Vec<(Instant, usize)> = Vec::new();
        for (asked, answered, _) in calls.iter().take_while(|call| call.2 != "sendTransaction") {
            let waited_for =
                depths.iter().filter(|(done, _)| done <= asked).map(|(_, depth)| *depth);
            depths.push((*answered, 1 + waited_for.max().unwrap_or(0)));
        }
        depths.iter().map(|(_, depth)| *depth).max().unwrap()
    };

    round_trips("transfer-sol", json!({ "amount_sol": "0.1" }));
    assert_eq!(round_trips("transfer-sol", json!({ "amount_sol": "0.1" })), 2);
    assert_eq!(
        round_trips("transfer-spl", json!({ "mint": USDC.mint.to_string(), "amount_ui": "1" })),
        2
    );
}
