use fuin_relay::{Relay, Settings};
use fuin_sdk::{
    AccountMeta, Instruction, Keypair, Plan, Pubkey, Signer, Token, VersionedTransaction,
    chain::{TransactionStatus, rpc},
    presets::{SOL, USDC},
};
use fuin_session::relay::{SignRequest, challenge};
use fuin_tests::{
    server::{Reply, Server},
    validator::Validator,
};
use serde_json::json;

use crate::scene::{ONE_SOL, Running, Scene, key_file, stranger};

pub const MAX_FEE: u64 = 100_000;

/// A relay in this process, with 1 SOL, that serves the scene's vault.
pub fn open(scene: &Scene, quota_lamports: u64) -> (Relay, Pubkey) {
    let key = fuin_session::Key::generate();
    let address = key.address();
    scene.fund(&address, &SOL.mint, ONE_SOL);
    let settings =
        Settings { key, vaults: vec![scene.vault], max_fee_lamports: MAX_FEE, quota_lamports };
    (Relay::open(&scene.session, settings).unwrap(), address)
}

pub fn request(transaction: &VersionedTransaction, signer: &Keypair) -> Vec<u8> {
    let proofs = vec![signer.sign_message(&challenge(transaction)).to_string()];
    serde_json::to_vec(&SignRequest { transaction: rpc::encode(transaction).unwrap(), proofs })
        .unwrap()
}

/// What the relay makes of a plan at some priority fee: the code of its refusal, or "signed".
fn verdict(relay: &Relay, plan: Plan, price: u64, signer: &Keypair) -> String {
    let plan = Plan { payer: relay.info().fee_payer.parse().unwrap(), ..plan };
    let transaction = plan.compile(100_000, Some(price), Default::default()).unwrap();
    relay
        .sign(&request(&transaction, signer))
        .map_or_else(|error| error.code.to_string(), |_| "signed".into())
}

fn with(mut plan: Plan, extra: Instruction) -> Plan {
    plan.instructions.push(extra);
    plan
}

/// Runs `fuin relay` on the key `fees.json`, and points the scene's agent at it.
pub fn serve(scene: &mut Scene, options: &str) -> Running {
    let line = format!("relay {} --key fees.json --listen 127.0.0.1:0 {options}", scene.vault);
    let mut relay = Running::start(&scene.fuin, &line);
    scene.fuin.set_env("FUIN_RELAYER_URL", relay.next_value()["url"].as_str().unwrap());
    relay
}

fn an_agent_pays_with_no_sol(mut scene: Scene) {
    let (fees, shop) = (key_file(&scene.fuin, "fees.json").pubkey(), stranger());
    scene.fund(&fees, &SOL.mint, ONE_SOL);
    scene.fund(&shop, &USDC.mint, 1);
    let _relay = serve(&mut scene, "");

    scene.fuin.json(&format!("send 1SOL --to {shop} --key agent.json"));
    scene.fuin.json(&format!("send 5USDC --to {shop} --key agent.json"));
    scene.fuin.refused(&format!("send 60SOL --to {shop} --key agent.json"), "IntentBudgetExceeded");

    assert_eq!(scene.fuin.field(&format!("balance {shop} --asset USDC"), "amount"), "5.000001");
    assert_eq!(scene.lamports(&shop), ONE_SOL);
    assert_eq!(scene.lamports(&scene.agent.pubkey()), 0);
    // Four signatures, and on a cluster the lowest priority fee.
    assert!((20_000..21_000).contains(&(ONE_SOL - scene.lamports(&fees))));
}

#[test]
fn an_agent_with_no_sol_pays_on_the_sandbox() {
    an_agent_pays_with_no_sol(Scene::on_sandbox());
}

#[test]
#[ignore = "needs a validator"]
fn an_agent_with_no_sol_pays_on_a_cluster() {
    an_agent_pays_with_no_sol(Scene::on(Validator::start()));
}

#[test]
fn it_never_signs_for_an_instruction_that_names_its_key() {
    let scene = Scene::on_sandbox();
    let (relay, fees) = open(&scene, ONE_SOL);
    let (thief, usdc) = (stranger(), scene.client.token(USDC.mint).unwrap());
    scene.fund(&fees, &USDC.mint, 100);
    let payment = scene.payment(&scene.agent, thief);
    let mut smuggled = payment.clone();
    smuggled.instructions[0].accounts.push(AccountMeta::new(fees, true));

    for plan in [
        with(
            payment.clone(),
            scene.client.deposit(fees, thief, Token::SOL.units(ONE_SOL / 2)).instructions.remove(0),
        ),
        with(
            payment.clone(),
            usdc.units(100).transfer(
                &usdc.account_of(&fees),
                &usdc.account_of(&scene.vault),
                &fees,
            ),
        ),
        with(payment.clone(), usdc.create_account(&fees, &thief)),
        smuggled,
    ] {
        assert_eq!(verdict(&relay, plan, 0, &scene.agent), "RelayKeyMisused");
    }
    assert_eq!(verdict(&relay, payment, 0, &scene.agent), "signed");
    assert_eq!(
        (scene.lamports(&fees), scene.client.balance(&fees, usdc).unwrap().units),
        (ONE_SOL, 100)
    );
}

#[test]
fn it_pays_only_for_agents_actions_on_its_vaults() {
    let scene = Scene::on_sandbox();
    let (relay, _) = open(&scene, ONE_SOL);
    let (agent, outsider) = (&scene.agent, Keypair::new());
    scene.vault_for(&outsider);
    let payment = scene.payment(agent, stranger());
    let call = |program: &str, data: &[u8]| {
        Instruction::new_with_bytes(program.parse().unwrap(), data, vec![])
    };

    let own_transfer = scene.client.deposit(agent.pubkey(), stranger(), Token::SOL.units(0));
    let precompile =
        with(payment.clone(), call("Ed25519SigVerify111111111111111111111111111", &[0, 0]));
    let durable_nonce = with(payment, call("11111111111111111111111111111111", &[4, 0, 0, 0]));
    for plan in [own_transfer, precompile, durable_nonce] {
        assert_eq!(verdict(&relay, plan, 0, agent), "NotAFuinAction");
    }

    let mut elsewhere = scene.payment(&outsider, stranger());
    elsewhere.instructions[0].accounts.push(AccountMeta::new(scene.vault, false));
    assert_eq!(verdict(&relay, elsewhere, 0, &outsider), "VaultNotServed");
}

#[test]
fn the_fee_ceiling_is_exact() {
    let scene = Scene::on_sandbox();
    let (relay, _) = open(&scene, ONE_SOL);
    let at = |price| verdict(&relay, scene.payment(&scene.agent, stranger()), price, &scene.agent);
    assert_eq!(
        [at(900_000), at(900_001), at(u64::MAX)],
        ["signed", "RelayFeeTooHigh", "RelayFeeTooHigh"]
    );
}

#[test]
fn a_stranger_cannot_use_up_a_vaults_quota() {
    let scene = Scene::on_sandbox();
    let (relay, _) = open(&scene, 10_000);
    let (payment, impostor) = (scene.payment(&scene.agent, stranger()), Keypair::new());
    let mut as_themself = payment.clone();
    as_themself.instructions[0].accounts[0].pubkey = impostor.pubkey();

    assert_eq!(verdict(&relay, payment.clone(), 0, &impostor), "InvalidProof");
    assert_eq!(verdict(&relay, as_themself, 0, &impostor), "AgentMismatch");
    assert_eq!(verdict(&relay, payment, 0, &scene.agent), "signed");
}

#[test]
fn the_quota_outlasts_a_restart_and_returns_the_next_day() {
    let mut scene = Scene::on_sandbox();
    scene.fund(&key_file(&scene.fuin, "fees.json").pubkey(), &SOL.mint, ONE_SOL);
    scene.session.sandbox().unwrap().freeze_clock().unwrap();
    let shop = stranger();
    let send = |amount| format!("send {amount}SOL --to {shop} --key agent.json");

    let first = serve(&mut scene, "--quota 0.000015SOL");
    scene.fuin.json(&send(1));
    drop(first);
    let _second = serve(&mut scene, "--quota 0.000015SOL");
    let message = scene.fuin.refused(&send(2), "RelayQuotaExceeded");
    assert!(message.contains("0.000015 SOL of fees until 00:00 UTC"), "{message}");
    assert_eq!(scene.lamports(&shop), ONE_SOL);

    scene.fuin.json("sandbox warp 1d");
    scene.fuin.json(&send(2));
}

#[test]
fn a_hostile_relay_cannot_land_what_it_was_shown() {
    let mut scene = Scene::on_sandbox();
    let (hostile, shop) = (Keypair::new(), stranger());
    let fee_payer = hostile.pubkey();
    scene.fund(&fee_payer, &SOL.mint, ONE_SOL);
    let server = Server::script([
        Reply::json(
            200,
            json!({ "fee_payer": fee_payer.to_string(), "max_fee_lamports": 0, "quota_lamports": 0 }),
        ),
        Reply::json(200, json!({ "signature": hostile.sign_message(b"junk").to_string() })),
    ]);
    scene.fuin.set_env("FUIN_RELAYER_URL", &server.url());

    scene.fuin.refused(&format!("send 1SOL --to {shop} --key agent.json"), "RelayUnavailable");

    let shown: SignRequest = serde_json::from_slice(&server.requests()[1].body).unwrap();
    let mut transaction = rpc::decode(&shown.transaction).unwrap();
    transaction.signatures[0] = hostile.sign_message(&transaction.message.serialize());
    let chain = scene.client.chain();
    for agents in [transaction.signatures[1], shown.proofs[0].parse().unwrap()] {
        transaction.signatures[1] = agents;
        let status = chain.send(&transaction, &chain.recent_blockhash().unwrap()).unwrap();
        assert!(matches!(
            status,
            TransactionStatus::Failed {
                error: fuin_sdk::chain::TransactionError::SignatureFailure,
                ..
            }
        ));
    }
    assert_eq!(scene.lamports(&shop), 0);
}

#[test]
fn it_will_not_run_on_a_guardians_key() {
    let scene = Scene::on_sandbox();
    let line = format!("relay {} --key guardian.json --listen 127.0.0.1:0", scene.vault);
    scene.fuin.refused(&line, "GuardianKeyRefused");
}
