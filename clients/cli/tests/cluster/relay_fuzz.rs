//! Damaged requests, from an agent that holds a real key and so can prove whatever it sends.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use fuin_sdk::{Plan, Prepared, Signer, Token, chain::rpc, presets::SOL};
use fuin_tests::dice::Dice;

use crate::{
    relay::{MAX_FEE, open, request},
    scene::{ONE_SOL, Scene, stranger},
};

fn damage(dice: &mut Dice, bytes: &mut Vec<u8>) {
    for _ in 0..=dice.within(0..3) {
        let at = dice.index(bytes.len());
        match dice.within(0..8) {
            0 => bytes.insert(at, dice.within(0..256) as u8),
            1 => drop(bytes.remove(at)),
            2 => bytes[at] = 0xff,
            // Small numbers are account indexes, and 0 is the relay's.
            3..6 => bytes[at] = dice.within(0..4) as u8,
            _ => bytes[at] ^= 1 << dice.within(0..8),
        }
    }
}

#[test]
fn whatever_it_signs_costs_it_no_more_than_the_fee_ceiling() {
    let scene = Scene::on_sandbox();
    let (relay, fees) = open(&scene, u64::MAX / 2);
    let (agent, chain, shop) = (&scene.agent, scene.client.chain(), stranger());
    scene.fund(&agent.pubkey(), &SOL.mint, ONE_SOL);
    let tip =
        scene.client.deposit(agent.pubkey(), shop, Token::SOL.units(10 * MAX_FEE)).instructions;
    let rounds = std::env::var("FUIN_FUZZ_ROUNDS").map_or(1_000, |text| text.parse().unwrap());
    let (mut dice, mut verdicts) = (Dice::new(4), BTreeMap::<String, u32>::new());

    let mut plan = Plan { payer: fees, ..scene.payment(agent, shop) };
    plan.instructions.extend(tip);
    for _ in 0..rounds {
        let recent = chain.recent_blockhash().unwrap();
        let honest = plan.compile(50_000, Some(1_000), recent.blockhash).unwrap();
        let mut body = request(&honest, agent);
        let mut bytes = BASE64_STANDARD.decode(rpc::encode(&honest).unwrap()).unwrap();
        // The signatures are ignored, so most of the damage is aimed at the end, where indexes are.
        let mut tail = bytes.split_off([0, 129, bytes.len() - 90][dice.within(0..3) as usize]);
        damage(&mut dice, &mut tail);
        let damaged = rpc::decode(&BASE64_STANDARD.encode([bytes, tail].concat()));
        match &damaged {
            Some(transaction) => body = request(transaction, agent),
            None => damage(&mut dice, &mut body),
        }

        let outcome = relay.sign(&body);
        *verdicts
            .entry(outcome.as_ref().map_or_else(|it| it.code.to_string(), |_| "signed".into()))
            .or_default() += 1;
        let (Ok(cosigned), Some(transaction)) = (outcome, damaged) else { continue };
        let mut prepared = Prepared { transaction, recent };
        prepared.transaction.signatures[0] = cosigned.signature.parse().unwrap();
        let signed = prepared.sign(&[agent]).unwrap();
        let before = scene.lamports(&fees);
        chain.send(&signed.transaction, &recent).unwrap();
        assert!(before - scene.lamports(&fees) <= MAX_FEE, "{:?}", signed.transaction);
    }

    for reached in [
        "signed",
        "InvalidTransaction",
        "InvalidProof",
        "NotAFuinAction",
        "RelayFeeTooHigh",
        "RelayKeyMisused",
    ] {
        assert!(verdicts.contains_key(reached), "no {reached} among {verdicts:?}");
    }
}
