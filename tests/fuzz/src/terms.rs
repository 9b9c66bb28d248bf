//! An offer says what the seller wrote, and what is signed for it moves that amount and no more.
//!
//! An input is x402's JSON. Or it is MPP's header up to its last parameter, a line break, and the JSON
//! of that parameter, which is put in base64 here.

use base64::Engine;
use fuin_io::http::header::{HeaderMap, HeaderValue};
use fuin_io::http::{Response, StatusCode};
use fuin_sdk::token::MEMO_PROGRAM;
use fuin_sdk::{Pubkey, VersionedTransaction};
use fuin_session::Key;
use fuin_x402::wire::{BASE64, TERMS_HEADER};
use fuin_x402::{Challenge, Offer, channel, evm, solana};
use serde_json::{Value, json};

use crate::scene::{self, ANY_BLOCKHASH, SHOP, USDC};
use crate::{Target, refused};

const COMPUTE_BUDGET: Pubkey =
    Pubkey::from_str_const("ComputeBudget111111111111111111111111111111");

pub fn target() -> Target {
    let payer = scene::key(3);
    let (shop, other, agent) =
        (SHOP.to_string(), Pubkey::default().to_string(), payer.address().to_string());
    let x402 = |scheme, extra| {
        let offer = json!({
            "scheme": scheme, "network": "solana-devnet", "amount": "10000", "asset": "USDC",
            "payTo": shop, "maxTimeoutSeconds": 60, "extra": extra,
        });
        // The agent's address is here for the fuzzer to copy into other fields.
        let extensions = json!({"payment-identifier": {"info": {}}, "payer": agent});
        json!({"x402Version": 2, "accepts": [offer], "extensions": extensions}).to_string()
    };
    let mpp = |intent, details| {
        let request = json!({
            "amount": "1000", "currency": "USDC", "recipient": shop, "externalId": agent,
            "minimumDeposit": 5_000, "unitType": "request", "methodDetails": details,
        });
        format!(
            "Payment id=\"c1\", realm=\"shop\", method=\"solana\", intent=\"{intent}\"\n{request}"
        )
    };
    let on_base = json!({"x402Version": 1, "accepts": {
        "scheme": "exact", "network": "base", "maxAmountRequired": 25, "asset": evm::Usdc::BASE.address,
        "payTo": evm::Address::repeat_byte(1), "extra": {"assetTransferMethod": "eip3009"},
    }});
    let split =
        json!({"recipient": other, "amount": "300", "memo": "fee", "ataCreationRequired": true});
    let shares =
        json!([{"recipient": other, "shareBps": 2_500}, {"recipient": shop, "shareBps": 10}]);
    let seeds = [
        on_base.to_string(),
        x402("exact", json!({"feePayer": shop, "memo": "order 7"})),
        x402("upto", json!({"feePayer": shop, "receiverAuthorizer": other, "withdrawDelay": 900})),
        mpp(
            "charge",
            json!({"network": "devnet", "feePayer": true, "feePayerKey": shop, "splits": [split]}),
        ),
        mpp(
            "session",
            json!({"gracePeriodSeconds": 900, "distributionSplits": shares, "recentSlot": 7}),
        ),
        mpp(
            "session",
            json!({"gracePeriodSeconds": "60", "voucherSigner": "operator", "operator": shop, "recentBlockhash": other}),
        ),
    ];
    Target::new(seeds, move |input| check(input, &payer))
}

fn check(input: &[u8], payer: &Key) -> bool {
    let (name, header, json) = match input.iter().position(|&byte| byte == b'\n') {
        Some(end) if !input.starts_with(b"{") => {
            let request = format!(", request=\"{}\"", mpp::base64url_encode(&input[end..]));
            ("www-authenticate", [&input[..end], request.as_bytes()].concat(), &input[end..])
        }
        _ => (TERMS_HEADER, BASE64.encode(input).into_bytes(), input),
    };
    let Ok(header) = HeaderValue::from_bytes(&header) else { return false };
    let mut headers = HeaderMap::new();
    headers.insert(name, header);
    let response = Response { status: StatusCode::PAYMENT_REQUIRED, headers, body: Vec::new() };
    let challenge = match Challenge::from_response(&response) {
        Ok(challenge) => challenge,
        Err(error) => return refused(error),
    };

    let mut payable = false;
    for offer in &challenge.offers {
        let words = [&offer.scheme, &offer.asset, &offer.pay_to, offer.network.id()];
        assert!(words.iter().all(|word| word.bytes().all(|byte| byte.is_ascii_graphic())));
        assert!(is_written(offer, &serde_json::from_slice(json).unwrap()), "{offer:?}");
        let (_, echo) = challenge.payment(offer, Value::Null).header();
        assert!(HeaderValue::from_str(&echo).is_ok());
        for outcome in [on_base(offer), as_transfer(offer, payer), as_channel(offer, payer)] {
            payable |= outcome.unwrap_or_else(refused);
        }
    }
    payable
}

fn is_written(offer: &Offer, sent: &Value) -> bool {
    let (entries, amounts, payee) = match (offer.is_mpp(), &sent["accepts"]) {
        (true, _) => (vec![sent], &["amount"][..], "recipient"),
        (false, Value::Array(all)) => {
            (all.iter().collect(), &["amount", "maxAmountRequired"][..], "payTo")
        }
        (false, only) => (vec![only], &["amount", "maxAmountRequired"][..], "payTo"),
    };
    let text = |it: &Value| it.as_str().map_or(it.to_string(), |text| text.trim().into());
    entries.iter().any(|entry| {
        text(&entry[payee]) == offer.pay_to
            && amounts.iter().any(|field| text(&entry[field]).parse() == Ok(offer.amount))
    })
}

fn on_base(offer: &Offer) -> Result<bool, fuin_x402::Error> {
    let bill = evm::Bill::read(offer)?;
    assert_eq!((bill.amount, Ok(bill.pay_to)), (offer.amount, offer.pay_to.parse()));
    assert!(offer.scheme == "exact" || offer.is_mpp());
    Ok(true)
}

fn as_transfer(offer: &Offer, payer: &Key) -> Result<bool, fuin_x402::Error> {
    let bill = solana::Bill::read(offer, &payer.address())?;
    let (payload, _) = bill.sign(&USDC, payer.signer(), ANY_BLOCKHASH)?;
    let (mut total, payees) = (0, Vec::from_iter(bill.payees().map(|it| USDC.account_of(&it))));
    for (program, accounts, data) in instructions(&payload["transaction"]) {
        if program == USDC.program {
            assert!(payees.contains(&accounts[2]) && accounts[2] != accounts[0]);
            total += u128::from(u64::from_le_bytes(data[1..9].try_into().unwrap()));
        } else {
            assert_ne!(accounts[0], payer.address(), "the agent pays rent");
        }
    }
    assert_eq!(total, u128::from(offer.amount));
    Ok(true)
}

fn as_channel(offer: &Offer, payer: &Key) -> Result<bool, fuin_x402::Error> {
    let Some(bill) = channel::Bill::read(offer, &payer.address())? else { return Ok(false) };
    let channel = bill.channel(&USDC, bill.least_deposit, 100);
    assert!(channel.deposit >= offer.amount && channel.open_slot <= 100);
    assert!(channel.grace_secs <= 30 * 86_400 && bill.payees().all(|it| it != payer.address()));
    assert!(channel.shares.iter().map(|(_, bps)| u32::from(*bps)).sum::<u32>() <= 10_000);

    let (payload, _) = bill.open(&channel, payer.signer(), ANY_BLOCKHASH, 0)?;
    let sent = instructions(payload.get("transaction").unwrap_or(&payload["openTransaction"]));
    let [(program, _, data)] = &sent[..] else { panic!("it does more than open: {sent:?}") };
    assert_eq!((program, data), (&channel::PROGRAM, &channel.open().data));
    Ok(true)
}

/// The program, accounts and data of all but the compute budget's instructions and the memos.
fn instructions(transaction: &Value) -> Vec<(Pubkey, Vec<Pubkey>, Vec<u8>)> {
    let bytes = BASE64.decode(transaction.as_str().unwrap()).unwrap();
    let VersionedTransaction { message, .. } = wincode::deserialize(&bytes).unwrap();
    let key = |index: &u8| message.static_account_keys()[usize::from(*index)];
    let all = message.instructions().iter().map(|it| {
        (key(&it.program_id_index), it.accounts.iter().map(key).collect(), it.data.clone())
    });
    all.filter(|(program, ..)| ![COMPUTE_BUDGET, MEMO_PROGRAM].contains(program)).collect()
}
