//! The Jupiter client, against a loopback server that answers as its OpenAPI spec says.

use base64::prelude::{BASE64_STANDARD, Engine};
use fuin_markets::Endpoint;
use fuin_markets::route::{Exchange, Jupiter, Order, Route, RouteError};
use fuin_markets::trade::Trade;
use fuin_sdk::program::state::CAN_SWAP;
use fuin_sdk::token::TOKEN_PROGRAM;
use fuin_sdk::{AccountMeta, Instruction, Pubkey};
use fuin_tests::server::{Reply, Server};
use fuin_tests::world::*;
use serde_json::{Value, json};

use crate::trades::eighth_level;

const STRANGER: Pubkey = Pubkey::new_from_array([7; 32]);
const QUOTED: u64 = 100_000_000;

/// 10 USDC for at least 0.099 SOL.
fn order(taker: Pubkey) -> Order {
    let (input, output) = (USDC.mint, SOL.mint);
    Order { taker, input, output, amount: 10_000_000, min_out: 99_000_000, max_accounts: 40 }
}

/// `route_v2` for that order, with Jupiter's default slippage.
fn route_v2(taker: Pubkey) -> Instruction {
    let mut accounts = vec![AccountMeta::new_readonly(taker, true)];
    accounts.extend([USDC, SOL].map(|token| AccountMeta::new(token.account_of(&taker), false)));
    let fixed = [
        USDC.mint,
        SOL.mint,
        TOKEN_PROGRAM,
        TOKEN_PROGRAM,
        Jupiter::PROGRAM,
        STRANGER,
        Jupiter::PROGRAM,
    ];
    accounts.extend(fixed.map(|address| AccountMeta::new_readonly(address, false)));
    let terms = [0xbb64_facc_31c4_af14_u64.swap_bytes(), 10_000_000, QUOTED].map(u64::to_le_bytes);
    let data =
        [&terms.concat()[..], &[50, 0, 0, 0, 0, 0], &[1, 0, 0, 0, 38, 16, 39, 0, 1]].concat();
    Instruction { program_id: Jupiter::PROGRAM, accounts, data }
}

fn wire(instruction: &Instruction) -> Value {
    let meta = |it: &AccountMeta| json!({"pubkey": it.pubkey.to_string(), "isSigner": it.is_signer, "isWritable": it.is_writable});
    json!({
        "programId": instruction.program_id.to_string(),
        "accounts": instruction.accounts.iter().map(meta).collect::<Value>(),
        "data": BASE64_STANDARD.encode(&instruction.data),
    })
}

fn build(swap: &Instruction, setup: &[Instruction]) -> Value {
    json!({
        "inputMint": USDC.mint.to_string(), "outputMint": SOL.mint.to_string(),
        "inAmount": "10000000", "outAmount": "100000000", "otherAmountThreshold": "99500000",
        "swapMode": "ExactIn", "slippageBps": 50, "priceImpactPct": "0", "routePlan": [],
        "computeBudgetInstructions": [{
            "programId": "ComputeBudget111111111111111111111111111111", "accounts": [], "data": "A/////////8A",
        }],
        "setupInstructions": setup.iter().map(wire).collect::<Value>(),
        "swapInstruction": wire(swap),
        "cleanupInstruction": null, "otherInstructions": [], "tipInstruction": null,
        "addressesByLookupTableAddress": null,
        "blockhashWithMetadata": {"blockhash": vec![0; 32], "lastValidBlockHeight": 1},
    })
}

fn ask(world: &World, reply: Reply) -> Result<Route, RouteError> {
    let server = Server::script([reply]);
    Jupiter::new(Endpoint::keyless(server.url())).route(world.client.chain(), &order(world.shop()))
}

#[track_caller]
fn assert_unsafe(world: &World, build: Value, because: &str) {
    match ask(world, Reply::json(200, build)) {
        Err(RouteError::Unsafe(reason)) => assert!(reason.contains(because), "{reason}"),
        other => panic!("expected a refusal because it {because}: {other:?}"),
    }
}

#[test]
fn only_the_swap_is_kept_and_its_slippage_is_set_to_the_floor() {
    let world = World::new();
    let (taker, mut swap) = (world.shop(), route_v2(world.shop()));
    let cut_of_the_surplus = 28;
    swap.data[cut_of_the_surplus] = 200;
    let server =
        Server::script([Reply::json(200, build(&swap, &[SOL.create_account(&taker, &taker)]))]);
    let jupiter = Jupiter::new(Endpoint { url: server.url(), key: Some("k".into()) });

    let route = jupiter.route(world.client.chain(), &order(taker)).unwrap();

    (swap.data[24], swap.data[cut_of_the_surplus]) = (100, 0);
    assert_eq!((route.instructions, route.setup), (vec![swap], vec![]));
    assert_eq!(route.expected_out, Some(QUOTED));
    let request = &server.requests()[0];
    assert_eq!((&*request.path, request.header("x-api-key")), ("/swap/v2/build", Some("k")));
    let query = json!({
        "inputMint": USDC.mint.to_string(), "outputMint": SOL.mint.to_string(), "amount": "10000000",
        "taker": taker.to_string(), "maxAccounts": "40", "wrapAndUnwrapSol": "false",
    });
    assert_eq!(json!(request.query), query);
}

#[test]
fn the_shared_accounts_form_is_read_at_its_own_offsets() {
    let world = World::new();
    let mut swap = route_v2(world.shop());
    swap.data.splice(..8, [0xd1, 0x98, 0x53, 0x93, 0x7c, 0xfe, 0xd8, 0xe9, 3]);
    let jupiters = AccountMeta::new(STRANGER, false);
    swap.accounts.splice(2..2, [jupiters.clone(), jupiters.clone()]);
    swap.accounts.insert(0, jupiters);

    let route = ask(&world, Reply::json(200, build(&swap, &[]))).unwrap();

    swap.data[25] = 100;
    assert_eq!(route.instructions, [swap]);
}

#[test]
fn a_route_may_pass_through_an_empty_account_of_the_agents_but_not_a_funded_one() {
    let world = World::new();
    let (taker, mut swap) = (world.shop(), route_v2(world.shop()));
    swap.accounts.push(AccountMeta::new(JUP.account_of(&taker), false));
    let open = [JUP.create_account(&taker, &taker)];

    assert_eq!(ask(&world, Reply::json(200, build(&swap, &open))).unwrap().setup, open);

    world.fund(taker, tokens(1, JUP));
    assert_unsafe(&world, build(&swap, &[]), "could move the agent's other tokens");
}

#[test]
fn a_swap_that_differs_from_the_order_is_refused() {
    type Bend = fn(&mut Instruction);
    let bends: [(Bend, &str); 9] = [
        (|swap| swap.program_id = STRANGER, "calls program"),
        (|swap| swap.data[0] ^= 1, "is not an exact-in swap"),
        (|swap| swap.data.truncate(20), "is cut short"),
        (|swap| swap.data[8] += 1, "sells 10000001 base units"),
        (|swap| swap.data[26] = 1, "pays a platform fee"),
        (|swap| swap.accounts[1].pubkey = STRANGER, "sells from another account"),
        (|swap| swap.accounts[2].pubkey = STRANGER, "sends the output to another account"),
        (|swap| swap.accounts[7].pubkey = STRANGER, "sends the output to another account"),
        (|swap| swap.accounts[8].is_signer = true, "wants the signature of"),
    ];
    let world = World::new();
    for (bend, because) in bends {
        let mut swap = route_v2(world.shop());
        bend(&mut swap);
        assert_unsafe(&world, build(&swap, &[]), because);
    }
}

#[test]
fn any_other_instruction_is_refused_wherever_it_is_put() {
    let world = World::new();
    let (taker, swap) = (world.shop(), route_v2(world.shop()));
    let theft = wire(&usdc(1).transfer(&USDC.account_of(&taker), &STRANGER, &taker));
    let gift = wire(&USDC.create_account(&taker, &STRANGER));
    let places = [
        ("setupInstructions", json!([theft])),
        ("setupInstructions", json!([gift])),
        ("otherInstructions", json!([theft])),
        ("cleanupInstruction", theft.clone()),
        ("tipInstruction", theft),
    ];
    for (place, extra) in places {
        let mut reply = build(&swap, &[]);
        reply[place] = extra;
        assert_unsafe(&world, reply, "that the swap does not need");
    }
}

#[test]
fn each_failure_has_its_own_code() {
    let world = World::new();
    let mut poor = route_v2(world.shop());
    poor.data[16..24].copy_from_slice(&98_999_999_u64.to_le_bytes());
    let replies = [
        (Reply::json(400, json!({"error": "No routes found"})), "NoRoute"),
        (Reply::json(400, json!({"error": "Invalid outputMint"})), "ServiceRefused"),
        (Reply::text(429, "Too many requests").header("retry-after", "30"), "RateLimited"),
        (Reply::json(200, json!({"outAmount": "1"})), "MalformedReply"),
        (Reply::hang_up(), "ServiceUnreachable"),
        (Reply::json(200, build(&poor, &[])), "SwapBelowFloor"),
    ];
    for (reply, code) in replies {
        assert_eq!(ask(&world, reply).unwrap_err().code().as_str(), code);
    }
}

#[test]
fn a_long_route_fits_at_the_eighth_level_with_tables_read_from_the_chain() {
    let world = World::new();
    let leaf = eighth_level(world.root(usd(1_000)).can(CAN_SWAP).sign());
    let pools: Vec<Pubkey> = (100..127).map(|byte| [byte; 32].into()).collect();
    let (table, create) = world.client.create_lookup_table(world.guardian, &pools).unwrap();
    world.execute(&create).assert_ok();
    world.warp(SECOND);
    let mut swap = route_v2(leaf.agent);
    swap.accounts.extend(pools.iter().map(|pool| AccountMeta::new(*pool, false)));
    let mut reply = build(&swap, &[]);
    reply["addressesByLookupTableAddress"] = json!({table.to_string(): [STRANGER.to_string()]});
    let server = Server::script([Reply::json(200, reply)]);

    let (context, jupiter) = (leaf.context(), Jupiter::new(Endpoint::keyless(server.url())));
    let order = context.swap_order(usdc(10), SOL, None).unwrap();
    let mut trade = Trade::plan(&world.client, &context, order, &jupiter).unwrap();
    trade
        .open_table(|plan| world.execute(plan).result.map(drop).map_err(RouteError::from))
        .unwrap();

    assert_eq!(trade.spending.plan.lookup_tables[0].addresses, pools);
    trade.spending.plan.draft().unwrap();
}
