//! Whatever the relay signs costs it at most its greatest fee, and is asked for by the vault's agent.
//!
//! An input is a request's body, or else a transaction, to which the signers' proofs are added here.

use base64::{Engine, prelude::BASE64_STANDARD};
use fuin_relay::{Relay, Settings};
use fuin_sdk::chain::{Hash, rpc};
use fuin_sdk::{Plan, Signature};
use fuin_session::relay::{SignRequest, challenge};

use crate::scene::{self, Scene};
use crate::{Target, refused};

const MAX_FEE: u64 = 50_000;
const FUNDS: u64 = 1_000_000_000;

pub fn target() -> Target {
    let (session, folder) = scene::session();
    let (sandbox, key) = (session.sandbox().unwrap(), scene::key(5));
    let (scene, fee_payer) = (Scene::on(sandbox.clone()), key.address());
    sandbox.fund(&fee_payer, &fuin_sandbox::SOL, FUNDS).unwrap();
    let settings = Settings {
        key,
        vaults: vec![scene.vault],
        max_fee_lamports: MAX_FEE,
        quota_lamports: u64::MAX,
    };
    let relay = Relay::open(&session, settings).unwrap();

    let seed = |action| {
        let transaction =
            Plan::unique(fee_payer, action).compile(300_000, Some(100_000), Hash::default());
        wincode::serialize(&transaction.unwrap()).unwrap()
    };
    let mut seeds: Vec<_> = scene.actions().into_iter().map(seed).collect();
    seeds.push(body(&scene, &seeds[0]));

    Target::new(seeds, move |input| {
        let _kept = &folder;
        let body = if input.starts_with(b"{") { input.to_vec() } else { body(&scene, input) };
        let signature: Signature = match relay.sign(&body) {
            Ok(cosigned) => cosigned.signature.parse().unwrap(),
            Err(error) => return refused(error),
        };
        let request: SignRequest = serde_json::from_slice(&body).unwrap();
        let transaction = rpc::decode(&request.transaction).unwrap();
        let message = &transaction.message;
        assert!(signature.verify(fee_payer.as_ref(), &message.serialize()));
        let signers =
            &message.static_account_keys()[..message.header().num_required_signatures.into()];
        assert!(signers[0] == fee_payer && signers.contains(&scene.agent.address()));
        assert!(message.instructions().iter().all(|it| !it.accounts.contains(&0)));

        // The runtime, and not the relay's own sum, says what it costs.
        let run = scene.client.chain().simulate(&transaction, &[fee_payer]).unwrap();
        assert_eq!(run.error, None);
        let cost = FUNDS - run.accounts[0].as_ref().unwrap().lamports;
        assert!((1..=MAX_FEE).contains(&cost), "it costs {cost} lamports");
        true
    })
}

fn body(scene: &Scene, transaction: &[u8]) -> Vec<u8> {
    let mut request =
        SignRequest { transaction: BASE64_STANDARD.encode(transaction), proofs: vec![] };
    if let Some(sent) = rpc::decode(&request.transaction) {
        for signer in &sent.message.static_account_keys()[1..sent.signatures.len()] {
            let key = if *signer == scene.agent.address() { &scene.agent } else { &scene.stranger };
            request.proofs.push(key.signer().sign_message(&challenge(&sent)).to_string());
        }
    }
    serde_json::to_vec(&request).unwrap()
}
