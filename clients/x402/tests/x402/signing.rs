use alloy_primitives::{Address, B256, Signature, U256, b256, keccak256};
use alloy_sol_types::SolValue;
use base64::{Engine, prelude::BASE64_STANDARD};
use fuin_sdk::chain::{Hash, RecentBlockhash};
use fuin_sdk::{Keypair, Signer, Token, VersionedTransaction, token::TOKEN_PROGRAM};
use fuin_x402::{Challenge, Offer, evm, solana};
use serde_json::{Value, json};

use crate::{SHOP, base_offer, solana_offer, v2, with};

const NOW: u64 = 1_800_000_000;

fn offer(json: Value) -> Offer {
    Challenge::from_json(v2(json)).unwrap().offers.remove(0)
}

fn authorize(json: Value) -> (Value, evm::Trace) {
    let bill = evm::Bill::read(&offer(json)).unwrap();
    evm::Payer::from_secret(&[7; 32]).unwrap().authorize(&bill, NOW).unwrap()
}

#[test]
fn an_authorization_is_signed_over_the_digest_that_eip_3009_defines() {
    const TYPE_HASH: B256 =
        b256!("0x7c7c6cdb67a18743f49ec6fa9b35f50d52ed05cbed4cc592e13b44501c1a2267");
    let (payload, trace) = authorize(with(base_offer(), "extra", json!({"name": "Other"})));

    let domain = (
        keccak256(
            "EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)",
        ),
        keccak256("USD Coin"),
        keccak256("2"),
        U256::from(8453),
        evm::Usdc::BASE.address,
    );
    let shop: Address = SHOP.parse().unwrap();
    let transfer = (TYPE_HASH, trace.payer, shop, 10_000u64, 0u64, NOW + 60, trace.nonce);
    let [domain, transfer] = [domain.abi_encode(), transfer.abi_encode()].map(keccak256);
    let digest = keccak256([b"\x19\x01", domain.as_slice(), transfer.as_slice()].concat());

    let signature: Signature = payload["signature"].as_str().unwrap().parse().unwrap();
    assert_eq!(signature.recover_address_from_prehash(&digest).unwrap(), trace.payer);
    assert_eq!(payload["authorization"]["value"], "10000");
    assert_ne!(authorize(base_offer()).1.nonce, trace.nonce);
}

#[test]
fn a_seller_cannot_make_an_authorization_last() {
    let (_, trace) = authorize(with(base_offer(), "maxTimeoutSeconds", json!(u64::MAX)));
    assert_eq!(trace.valid_before, NOW + 600);
}

#[test]
fn only_exact_usdc_on_base_is_signed_for() {
    for (field, value, fault) in [
        ("scheme", json!("upto"), "not exact"),
        ("network", json!("eip155:1"), "not Solana or Base"),
        ("network", json!("base-sepolia"), "is not USDC on base-sepolia"),
        ("asset", json!(SHOP), "is not USDC on base"),
        ("payTo", json!("0x11"), "`payTo`"),
        ("amount", json!("0"), "zero"),
        ("extra", json!({"assetTransferMethod": "permit2"}), "not EIP-3009"),
    ] {
        let refusal = evm::Bill::read(&offer(with(base_offer(), field, value))).unwrap_err();
        assert!(refusal.to_string().contains(fault), "{refusal}");
    }
}

#[test]
fn a_solana_payment_leaves_the_fee_payers_signature_empty_and_uses_our_blockhash() {
    let agent = Keypair::new();
    let mut terms = solana_offer();
    terms["extra"]["memo"] = json!("order 7");
    terms["extra"]["recentBlockhash"] = json!(Hash::new_from_array([8; 32]).to_string());
    let bill = solana::Bill::read(&offer(terms), &agent.pubkey()).unwrap();
    let token = Token { mint: Keypair::new().pubkey(), program: TOKEN_PROGRAM, decimals: 6 };
    let recent =
        RecentBlockhash { blockhash: Hash::new_from_array([9; 32]), last_valid_height: 150 };
    let sign = || -> VersionedTransaction {
        let (payload, _) = bill.sign(&token, &agent, recent).unwrap();
        let bytes = BASE64_STANDARD.decode(payload["transaction"].as_str().unwrap()).unwrap();
        wincode::deserialize(&bytes).unwrap()
    };

    let payment = sign();
    assert_eq!(payment.verify_with_results(), [false, true]);
    assert_eq!(payment.message.static_account_keys()[..2], [bill.fee_payer, agent.pubkey()]);
    assert_eq!(*payment.message.recent_blockhash(), recent.blockhash);
    assert_eq!(payment.message.instructions()[3].data, b"order 7");
    assert_ne!(payment.message, sign().message, "two payments under one blockhash are two");
}

#[test]
fn a_seller_cannot_name_the_agent_as_fee_payer() {
    let agent = Keypair::new().pubkey();
    let terms = with(solana_offer(), "extra", json!({"feePayer": agent.to_string()}));
    let refusal = solana::Bill::read(&offer(terms), &agent).unwrap_err();
    assert!(refusal.to_string().contains("as fee payer"));
}
