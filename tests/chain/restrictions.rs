//! An agent's payments through endpoints that restrict, fail or serve another cluster.

use std::sync::atomic::{AtomicBool, Ordering};
use std::{sync::Arc, time::Duration};

use fuin_sandbox::Sandbox;
use fuin_sdk::chain::rpc::{self, Rpc};
use fuin_sdk::chain::{Chain, ChainError, Cluster};
use fuin_sdk::{Client, Error, Grant, Keypair, Listing, Pubkey, Signer, Token, presets::SOL};
use fuin_tests::server::{Reply, Server};
use serde_json::{Value, json};

use crate::node::{at_slot, calls, connect, node};
use crate::provider::{LOADED_BYTES, five_keys, no_scans, refusal, serve};

const SHOP: Pubkey = Pubkey::new_from_array([9; 32]);

/// A vault and an agent's grant, both made through the provider.
struct Scene {
    sandbox: Arc<Sandbox>,
    server: Server,
    client: Client,
    vault: Pubkey,
    guardian: Keypair,
    agent: Keypair,
}

impl Scene {
    fn behind(restrict: impl Fn(&str, &Value) -> Option<Reply> + Send + Sync + 'static) -> Self {
        let sandbox = Arc::new(Sandbox::in_memory().unwrap());
        let server = serve(sandbox.clone(), restrict);
        let client = Client::new(Arc::new(connect(&server)));
        let (guardian, agent) = (Keypair::new(), Keypair::new());
        let listing = Listing::preset(&SOL, Cluster::Sandbox).unwrap();
        let (vault, plan) = client.create_vault(guardian.pubkey(), &[listing]).unwrap();
        for owner in [guardian.pubkey(), agent.pubkey(), vault] {
            sandbox.fund(&owner, &SOL.mint, 10_000_000_000).unwrap();
        }
        client.execute(&plan, &[&guardian]).unwrap();
        let scene = Self { sandbox, server, client, vault, guardian, agent };
        scene.grant();
        scene
    }

    fn grant(&self) {
        let grant = Grant::new("shopper", "$100".parse().unwrap(), Duration::from_secs(3600));
        let vault = self.client.vault(self.vault).unwrap();
        let (_, plan) = self.client.issue_delegate(&vault, self.agent.pubkey(), &grant).unwrap();
        self.client.execute(&plan, &[&self.guardian]).unwrap();
    }

    fn pay(&self) {
        let before = self.sandbox.balance(&SHOP, &SOL.mint).unwrap();
        let context = self.client.select_to_pay(self.agent.pubkey(), SHOP).unwrap();
        let payment = self.client.transfer(&context, Token::SOL.units(10_000_000), SHOP).unwrap();
        self.client.execute(&payment.plan, &[&self.agent]).unwrap();
        assert_eq!(self.sandbox.balance(&SHOP, &SOL.mint).unwrap(), before + 10_000_000);
    }

    fn count(&self, method: &str) -> usize {
        calls(&self.server, method).len()
    }
}

fn unrestricted(_: &str, _: &Value) -> Option<Reply> {
    None
}

#[tokio::test(flavor = "current_thread")]
async fn a_payment_works_inside_a_current_thread_runtime() {
    Scene::behind(unrestricted).pay();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_payment_works_on_a_runtimes_only_worker() {
    tokio::spawn(async { Scene::behind(unrestricted).pay() }).await.unwrap();
}

#[test]
fn a_warm_payment_makes_no_scan_and_still_notices_a_second_grant() {
    let scene = Scene::behind(unrestricted);
    scene.pay();
    let scans = scene.count("getProgramAccounts");

    scene.pay();
    assert_eq!(scene.count("getProgramAccounts"), scans);

    scene.grant();
    assert!(matches!(scene.client.select(scene.agent.pubkey()), Err(Error::Ambiguous { .. })));
}

#[test]
fn a_payment_limits_its_loaded_data_and_pays_the_lowest_priority_fee() {
    let scene = Scene::behind(unrestricted);
    scene.pay();

    let sent = calls(&scene.server, "sendTransaction").pop().unwrap();
    let message = rpc::decode(sent[0].as_str().unwrap()).unwrap().message;
    let limit = LOADED_BYTES * 5 / 4 + (2 << 20);
    assert_eq!(message.instructions()[1].data, [&[3][..], &10_000u64.to_le_bytes()].concat());
    assert_eq!(message.instructions()[2].data, [&[4][..], &limit.to_le_bytes()].concat());
}

#[test]
fn on_a_plan_with_no_scans_accounts_are_found_through_history_that_is_read_once() {
    let scene = Scene::behind(no_scans);
    scene.pay();
    scene.grant();

    let held = || scene.client.intents_of(&scene.agent.pubkey()).unwrap().len();
    assert_eq!(held(), 2);
    let fetched = scene.count("getTransaction");
    assert_eq!((held(), scene.count("getTransaction")), (2, fetched));
    assert_eq!(scene.client.vaults(&scene.guardian.pubkey()).unwrap()[0].address, scene.vault);
}

#[test]
fn a_refusal_keeps_the_providers_words_and_is_not_retried() {
    let (server, rpc) = node(|method, params| no_scans(method, params).unwrap());

    let error = rpc.scan(&Pubkey::new_unique(), &[]).unwrap_err();

    assert!(error.to_string().ends_with("not available on the Free tier (HTTP 400, code -32600)"));
    assert!(!error.is_retryable());
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_plan_that_takes_five_keys_is_asked_for_five_from_then_on() {
    let scene = Scene::behind(five_keys);
    scene.pay();

    let addresses: Vec<_> = (0..12).map(|_| Pubkey::new_unique()).chain([SHOP]).collect();
    let read = || scene.client.chain().accounts(&addresses).unwrap();
    assert_eq!(read().iter().position(Option::is_some), Some(12));
    let asked = scene.count("getMultipleAccounts");
    read();
    assert_eq!(scene.count("getMultipleAccounts"), asked + 3);
}

#[test]
fn a_stated_quota_is_not_exceeded_and_binds_only_its_method() {
    let (server, rpc) =
        node(|_, _| at_slot(1, json!([null])).header("x-ratelimit-method-limit", "10"));
    let rpc = rpc.with_patience(Duration::ZERO);
    let ask = |method| rpc.call::<Value>(method, json!([]));

    assert!((0..10).all(|_| ask("getTransaction").is_ok()));
    let error = ask("getTransaction").unwrap_err();

    assert!(error.is_retryable() && error.retry_after().is_some(), "{error}");
    assert_eq!(server.requests().len(), 10);
    ask("getMultipleAccounts").unwrap();
}

#[test]
fn a_fee_lookup_that_is_rate_limited_gives_the_floor_without_a_retry() {
    let (server, rpc) = node(|_, _| refusal(429, 429, "Slow down").header("retry-after", "10"));
    assert_eq!((rpc.priority_fee(&[]), server.requests().len()), (Ok(10_000), 1));
}

#[test]
fn a_wait_beyond_our_patience_comes_back_with_the_providers_words() {
    let (_server, rpc) = node(|_, _| refusal(429, 429, "Daily limit").header("retry-after", "900"));
    let error = rpc.recent_blockhash().unwrap_err();
    assert!(error.to_string().ends_with("Daily limit. Try again in 900 s"), "{error}");
}

#[test]
fn the_fallback_takes_what_the_first_endpoint_refuses_and_everything_while_it_is_down() {
    let down = Arc::new(AtomicBool::new(false));
    let is_down = down.clone();
    let mut scene = Scene::behind(move |method, params| match is_down.load(Ordering::SeqCst) {
        true => Some(Reply::text(503, "")),
        false => no_scans(method, params),
    });
    let second = serve(scene.sandbox.clone(), unrestricted);
    scene.client =
        Client::new(Arc::new(connect(&scene.server).with_fallback(&second.url()).unwrap()));

    scene.pay();
    let methods: Vec<_> = second.requests().iter().map(|it| it.json()["method"].clone()).collect();
    assert_eq!(methods, ["getGenesisHash", "getProgramAccounts"]);

    down.store(true, Ordering::SeqCst);
    let asked = scene.server.requests().len();
    scene.pay();
    assert_eq!(scene.server.requests().len(), asked + 1);
}

#[test]
fn a_fallback_on_another_cluster_is_never_asked() {
    let sandbox = || Arc::new(Sandbox::in_memory().unwrap());
    let (first, other) = (serve(sandbox(), no_scans), serve(sandbox(), unrestricted));
    let rpc = Rpc::new(&first.url()).unwrap().with_fallback(&other.url()).unwrap();

    let error = rpc.scan(&Pubkey::new_unique(), &[]).unwrap_err();

    assert!(matches!(error, ChainError::Rejected { status: 400, .. }), "{error}");
    assert_eq!((other.requests().len(), calls(&other, "getGenesisHash").len()), (1, 1));
}

#[test]
fn while_the_first_endpoint_is_down_from_the_start_only_its_known_cluster_may_serve() {
    let sandbox = Arc::new(Sandbox::in_memory().unwrap());
    let (genesis, elsewhere) = (sandbox.genesis_hash().unwrap(), [7; 32].into());
    let (down, second) = (Server::start(|_| Reply::text(403, "")), serve(sandbox, unrestricted));
    let rpc = || connect(&down).with_fallback(&second.url()).unwrap();

    assert!(rpc().accounts(&[SHOP]).is_err() && rpc().cluster().is_err());
    assert!(rpc().with_genesis(elsewhere).accounts(&[SHOP]).is_err());
    assert!(calls(&second, "getMultipleAccounts").is_empty());

    assert_eq!(rpc().with_genesis(genesis).accounts(&[SHOP]).unwrap(), [None]);
}

#[test]
fn an_agents_lookup_table_is_found_again_with_no_scan() {
    let scene = Scene::behind(unrestricted);
    let (client, agent, scans) =
        (&scene.client, scene.agent.pubkey(), scene.count("getProgramAccounts"));
    let create = |addresses: &[Pubkey]| {
        let (table, plan) = client.create_lookup_table(agent, addresses).unwrap();
        client.execute(&plan, &[&scene.agent]).unwrap();
        table
    };
    let full: Vec<_> = (0..26).map(|_| Pubkey::new_unique()).chain([SHOP]).collect();
    let wanted = create(&full);
    for _ in 0..4 {
        create(&[Pubkey::new_unique()]);
    }

    let find =
        |address| client.find_lookup_table(&agent, |it| it.addresses.contains(&address)).unwrap();
    assert_eq!(find(SHOP).unwrap().key, wanted);
    assert_eq!(find(agent), None);
    assert_eq!(scene.count("getProgramAccounts"), scans);
}
