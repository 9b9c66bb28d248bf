//! Two homes pay from one vault, and the second pays just as the first has made up its mind.

use std::sync::{
    Once,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use fuin_sdk::{Pubkey, Signer, presets::SOL};
use fuin_session::{Acting, Key};
use fuin_tests::{
    cli,
    cli::Cli,
    server::{Reply, Server},
    validator::Validator,
};
use serde_json::{Value, json};

use crate::{
    relay,
    scene::{ONE_SOL, Scene, stranger},
};

/// Another home with the agent's key, on the same chain.
fn other_machine(scene: &Scene) -> Cli {
    scene.fund(&scene.agent.pubkey(), &SOL.mint, ONE_SOL);
    let mut other = cli!();
    other.write("agent.json", format!("{:?}", scene.agent.to_bytes()));
    let ledger = json!(scene.fuin.home().join("sandbox.db"));
    other.write("fuin/config.toml", format!("[sandbox]\nfile = {ledger}\n"));
    other.set_env("SOLANA_RPC_URL", scene.validator.as_ref().map_or("sandbox", |it| &it.url));
    other
}

fn send(shop: Pubkey, amount: &str, reference: &str) -> String {
    format!("send {amount} --to {shop} --reference {reference} --key agent.json")
}

/// A relay that runs `meanwhile` once it has signed its `nth` transaction, and before it answers.
fn interrupt(
    scene: &mut Scene,
    nth: usize,
    meanwhile: impl Fn() + Send + Sync + 'static,
) -> Server {
    relay_through(scene, move |number, sign| {
        let reply = sign();
        if number == nth {
            meanwhile();
        }
        reply
    })
}

/// A relay whose answers come from `answer`, which gets the request's number, from 1, and what signs it.
fn relay_through(
    scene: &mut Scene,
    answer: impl Fn(usize, &dyn Fn() -> Reply) -> Reply + Send + Sync + 'static,
) -> Server {
    let ((relay, _), asked) = (relay::open(scene, ONE_SOL), AtomicUsize::new(0));
    let server = Server::start(move |request| {
        if request.method == "GET" {
            return Reply::json(200, json!(relay.info()));
        }
        answer(asked.fetch_add(1, SeqCst) + 1, &|| match relay.sign(&request.body) {
            Ok(reply) => Reply::json(200, json!(reply)),
            Err(error) => Reply::json(403, json!({ "error": error })),
        })
    });
    scene.fuin.set_env("FUIN_RELAYER_URL", &server.url());
    server
}

/// What the first machine is told of paying 1 SOL for INV-1, and how many SOL the shop gets.
fn race(mut scene: Scene, amount: &str, reference: &str) -> (Result<Value, Value>, u64) {
    let (other, shop) = (other_machine(&scene), stranger());
    let line = send(shop, amount, reference);
    let _relay = interrupt(&mut scene, 1, move || drop(other.json(&line)));

    let outcome = scene.fuin.outcome(&send(shop, "1SOL", "INV-1"));

    let refusals = scene.fuin.json(&format!("history --refusals --vault {}", scene.vault));
    assert_eq!(refusals["refusals"], json!([]));
    (outcome, scene.lamports(&shop) / ONE_SOL)
}

fn a_reference_is_paid_once(scene: Scene) {
    let (outcome, paid) = race(scene, "1SOL", "inv-1");
    assert_eq!((&outcome.unwrap()["duplicate"], paid), (&json!(true), 1));
}

#[test]
fn a_reference_is_paid_once_on_the_sandbox() {
    a_reference_is_paid_once(Scene::on_sandbox());
}

#[test]
#[ignore = "needs a validator"]
fn a_reference_is_paid_once_on_a_cluster() {
    a_reference_is_paid_once(Scene::on(Validator::start()));
}

#[test]
fn another_amount_for_it_is_refused() {
    let (outcome, paid) = race(Scene::on_sandbox(), "2SOL", "INV-1");
    assert_eq!((&outcome.unwrap_err()["code"], paid), (&json!("ReferenceAlreadyPaid"), 2));
}

#[test]
fn different_references_are_both_paid() {
    let (outcome, paid) = race(Scene::on_sandbox(), "2SOL", "INV-2");
    assert_eq!((&outcome.unwrap()["duplicate"], paid), (&json!(false), 3));
}

#[test]
fn a_payer_reads_again_when_it_is_the_relay_that_finds_it_behind() {
    let (mut scene, shop) = (Scene::on_sandbox(), stranger());
    let other = other_machine(&scene);
    let _relay = relay_through(&mut scene, move |_, sign| {
        other.json(&send(shop, "2SOL", "INV-2"));
        sign()
    });

    assert_eq!(scene.fuin.json(&send(shop, "1SOL", "INV-1"))["duplicate"], false);

    assert_eq!(scene.lamports(&shop), 3 * ONE_SOL);
}

#[test]
fn a_payer_that_never_gets_its_turn_names_the_intent_that_does() {
    let (mut scene, shop, busy) = (Scene::on_sandbox(), stranger(), stranger());
    let other = other_machine(&scene);
    let _relay = relay_through(&mut scene, move |number, sign| {
        other.json(&send(busy, "0.1SOL", &number.to_string()));
        sign()
    });

    let message = scene.fuin.refused(&send(shop, "1SOL", "INV-1"), "StaleSequence");

    let intent = scene.client.intents_of(&scene.agent.pubkey()).unwrap()[0].address;
    assert!(message.contains(&format!("most recently the intent {intent}")), "{message}");
    assert_eq!(scene.lamports(&shop), 0);
}

#[test]
fn a_sheet_that_meets_another_amount_part_way_says_what_it_has_paid() {
    let (mut scene, shop) = (Scene::on_sandbox(), stranger());
    let (other, line) = (other_machine(&scene), send(shop, "5SOL", "c"));
    let _relay = interrupt(&mut scene, 2, move || drop(other.json(&line)));
    let rows = ["a", "b", "c"].map(|it| format!("{shop},1 SOL,{it}\n")).concat();
    scene.fuin.write("rows.csv", format!("recipient,amount,reference\n{rows}"));

    let message =
        scene.fuin.refused("send --csv rows.csv --key agent.json", "ReferenceAlreadyPaid");

    assert!(message.starts_with("This run paid 1 of") && message.contains("Row 4"), "{message}");
    assert_eq!(scene.lamports(&shop), 6 * ONE_SOL);
}

#[test]
fn a_packed_sheet_leaves_out_the_row_that_was_paid_while_it_ran() {
    let (scene, shop) = (Scene::on_sandbox(), stranger());
    let (other, once) = (other_machine(&scene), Once::new());
    // Every other row has no reference.
    let reference = |n: u32| if n % 2 == 1 { format!("INV-{n}") } else { String::new() };
    let rows: String = (0..30).map(|n| format!("{shop},1 SOL,{}\n", reference(n))).collect();
    let agent = Key::from_file(&scene.fuin.folder().join("agent.json")).unwrap().unwrap();
    let session = scene.session.with_agent(agent).with_progress(move |progress| {
        if progress.message == "Paying" {
            once.call_once(|| drop(other.json(&send(shop, "1SOL", "INV-29"))));
        }
    });

    let sheet = format!("recipient,amount,reference\n{rows}");
    let payout =
        fuin_books::payout::pay_sheet(&session, sheet.as_bytes(), &Acting::default(), false);

    let payout = payout.unwrap();
    assert_eq!((payout.paid, payout.already_paid, payout.transactions), (29, 1, 3));
    assert_eq!(scene.lamports(&shop), 30 * ONE_SOL);
}
