//! `evaluate_spend` against the bytecode, over random trees, histories and spends.
//! `AGREEMENT_WORLDS` makes it longer.

use std::collections::BTreeSet;

use fuin_core::guard::{Decision, evaluate};
use fuin_sdk::chain::Cluster;
use fuin_sdk::program::state::{Ask, CAN_PAY, CAN_TRANSFER};
use fuin_sdk::{Amount, Grant, Listing, PriceBounds, Pubkey, TokenAmount, Usd, presets};
use fuin_tests::dice::Dice;
use fuin_tests::world::*;
use serde_json::json;

use crate::scene::Scene;

const TREES: u32 = 30;
const SPENDS: u32 = 14;

#[test]
fn evaluate_spend_says_what_the_program_then_does() {
    let worlds = std::env::var("AGREEMENT_WORLDS").map_or(2, |count| count.parse().unwrap());
    let mut seen = BTreeSet::new();
    for seed in 0..worlds {
        let (scene, dice) = (Scene::new(), &mut Dice::new(seed));
        let (world, friend) = (&scene.world, scene.world.key());
        // From midnight, so that a seed always meets the same periods.
        world.warp(DAY - SECOND * (world.now() % 86_400) as u32);
        let capped = Listing::preset(&presets::SOL, Cluster::Sandbox).unwrap();
        world.list(Listing { daily_cap: Some(sol("0.5").units), ..capped }).assert_ok();
        world.fund(world.vault, tokens(60, JUP));
        let payees = [friend, friend, world.shop(), world.open(friend, USDC), world.vault];
        for _ in 0..TREES {
            let lineage = tree(world, dice, friend);
            for _ in 0..SPENDS {
                disturb(world, dice, &lineage);
                let (spender, payee) = (&lineage[dice.index(lineage.len())], dice.pick(&payees));
                seen.insert(compare(&scene, dice, spender, payee, seed));
            }
            world.run([world.as_guardian().unfreeze()]).assert_ok();
        }
    }
    let expected = "ok VaultFrozen IntentRevoked IntentExpired DelegateInactive ReadOnlyViolation \
        PermissionDenied ActionExceedsScope AddressNotWhitelisted OutsideAllowedTime PriceOutOfBounds \
        MaxUsesExceeded PerTxLimitExceeded IntentBudgetExceeded DailyLimitExceeded ZeroAmount \
        AssetDailyCapExceeded RequiresGuardianCosign InsufficientFunds SelfTransfer";
    let missed: Vec<_> = expected.split_whitespace().filter(|it| !seen.contains(*it)).collect();
    assert!(missed.is_empty(), "the run never reached {missed:?}");
}

/// Asks, then spends without simulating, and returns the name of what happened.
fn compare(scene: &Scene, dice: &mut Dice, spender: &Holder, payee: Pubkey, seed: u64) -> String {
    let tokens = amount(dice, spender);
    let (mint, amount) = (tokens.token.mint, tokens.units);
    let by_x402 = !tokens.token.is_sol() && dice.one_in(3);
    let payee = if tokens.token != USDC && scene.world.account(payee).unwrap().data.len() == 165 {
        scene.world.shop()
    } else {
        payee
    };
    let question = json!({
        "recipient": payee.to_string(),
        "amount": tokens.number(),
        "asset": mint.to_string(),
        "kind": if by_x402 { "x402" } else { "transfer" },
        "intent": spender.intent.to_string(),
    });
    let session = scene.session(spender.agent);
    let ask = || evaluate(&session, serde_json::from_value(question.clone()).unwrap()).unwrap();
    let mut said = ask();
    if said.decision == Decision::HumanApproval && dice.one_in(2) {
        let recipient =
            scene.world.client.wallet_behind(&spender.context(), tokens, payee).unwrap();
        let wanted = if by_x402 {
            Ask::Payment { mint, amount }
        } else {
            Ask::Transfer { mint, amount, recipient }
        };
        scene.world.approve(spender.ask(wanted)).assert_ok();
        said = ask();
        assert_eq!(said.decision, Decision::Approve, "seed {seed}: approval was all it lacked");
    }

    let done = if by_x402 { spender.draw(tokens) } else { spender.send(tokens, payee) }.name();
    let foretold = said.findings.first().map_or("ok", |first| first.error.as_deref().unwrap());
    assert_eq!(foretold, done, "seed {seed}: {question} gave {said}");
    assert_eq!(said.decision == Decision::Approve, done == "ok");
    done
}

/// Often exactly at one of the spender's limits, or one base unit over.
fn amount(dice: &mut Dice, spender: &Holder) -> TokenAmount {
    let (state, left) = (spender.state(), spender.context().remaining());
    let limits =
        [state.limits.per_action, state.limits.per_period, state.limits.approve_above, left];
    match dice.within(0..12) {
        0..=2 => USDC.units(dice.pick(&limits).min(20_000_000_000) + dice.within(0..2)),
        3..=5 => SOL.units(dice.within(1_000_000..200_000_000)),
        6..=7 => JUP.units(dice.within(1..30_000_000)),
        8 if dice.one_in(4) => USDC.units(0),
        _ => USDC.units(dice.within(1..15_000_000)),
    }
}

fn tree<'w>(world: &'w World, dice: &mut Dice, friend: Pubkey) -> Vec<Holder<'w>> {
    let in_dollars = !dice.one_in(8);
    let unit = |whole: u64| if in_dollars { usd(whole) } else { usdc(whole).amount() };
    let mut lineage = vec![world.root(unit(200)).can(CAN_TRANSFER | CAN_PAY).sign()];
    for level in 1..dice.within(2..5) {
        let draft = lineage.last().unwrap().child(unit(120 / level));
        lineage.push(draft.derive());
    }
    // Tightening the root afterwards leaves it narrower than its children.
    let draft = lineage.last().unwrap().child(unit(30)).with(|it| narrow(it, dice, friend, unit));
    lineage.push(draft.derive());
    lineage[0].update(|it| narrow(it, dice, friend, unit)).assert_ok();
    lineage
}

fn narrow(grant: &mut Grant, dice: &mut Dice, friend: Pubkey, unit: impl Fn(u64) -> Amount) {
    let mut cap = |most| dice.one_in(3).then(|| unit(dice.within(1..most)));
    (grant.per_action, grant.per_period, grant.approve_above) = (cap(20), cap(40), cap(12));
    match dice.within(0..16) {
        0 => grant.max_uses = Some(dice.within(0..4)),
        1 => grant.permissions = Some(dice.pick(&[CAN_TRANSFER, CAN_PAY]).into()),
        2 => grant.expires_in = Some(HOUR),
        3 => grant.read_only = Some(true),
        4 | 5 => grant.recipients = Some(vec![friend]),
        6 => grant.assets = Some(vec!["USDC".into()]),
        7 => (grant.opens_in, grant.closes_in) = (Some(HOUR), Some(DAY)),
        8 | 9 => {
            grant.price =
                Some(PriceBounds { asset: "SOL".into(), min: Some(Usd(105_000_000)), max: None })
        }
        _ => {}
    }
}

fn disturb(world: &World, dice: &mut Dice, lineage: &[Holder]) {
    let holder = &lineage[dice.index(lineage.len())];
    // Any of these may be refused, which changes nothing.
    match dice.within(0..100) {
        0 => drop(world.freeze()),
        1..=2 => drop(holder.revoke_by(world.guardian)),
        3..=4 => drop(holder.pause_by(world.guardian)),
        5..=12 => drop(holder.resume_by(world.guardian)),
        13..=20 => world.warp(HOUR * dice.within(1..9) as u32),
        21..=28 => world.set_price(SOL, usd(dice.within(80..120))),
        _ => {}
    }
}
