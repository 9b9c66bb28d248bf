use fuin_session::Result;
use serde_json::json;

use super::stage::{Stage, failed, text};

pub fn play(stage: &mut Stage) -> Result<()> {
    stage.act("A swarm, under one signature")?;

    stage.step("You sign one root intent, limited to one exchange.")?;
    stage.run("key new orchestrator")?;
    let root = stage.run(
        "intent sign --agent orchestrator --budget 500USD --expires 1d --can swap,transfer \
         --dex mock-amm --approve-above 50USD",
    )?;
    stage.result(text(&root, "worst_case")?)?;

    stage.step("The orchestrator makes two sub-agents. Their limits can only be narrower.")?;
    let swarm = &mut stage.agent("--key orchestrator")?;
    let research = json!({ "child_actor": "research", "budget": "20 USD", "predicate": { "read_only": true } });
    stage.allowed(swarm, "derive-child-intent", research)?;
    stage.allowed(
        swarm,
        "derive-child-intent",
        json!({ "child_actor": "execution", "budget": "200 USD" }),
    )?;

    stage.step("Execution swaps, at no worse than the oracle's rate less 1%. Research may not.")?;
    let swap = |by, amount| json!({ "as": by, "input_mint": "USDC", "output_mint": "SOL", "amount_ui": amount });
    stage.allowed(swarm, "swap", swap("execution", "40"))?;
    stage.refused(swarm, "swap", swap("research", "5"), "ReadOnlyViolation")?;

    stage.step("Execution goes rogue, and tries to give a helper another exchange.")?;
    let wider = json!({ "as": "execution", "child_actor": "helper", "budget": "50 USD", "predicate": { "dex": ["jupiter"] } });
    stage.refused(swarm, "derive-child-intent", wider, "PredicateNotSubset")?;

    stage.step("A payment over $50 needs you. You approve that one exact payment.")?;
    let pay =
        json!({ "as": "execution", "mint": "USDC", "destination": "shop", "amount_ui": "60" });
    stage.refused(swarm, "transfer-spl", pay.clone(), "RequiresGuardianCosign")?;
    let ask = json!({ "as": "execution", "amount": "60 USDC", "destination": "shop", "reason": "Market data" });
    let request = stage.allowed(swarm, "request-approval", ask)?;
    stage.run(&format!("request approve {}", text(&request, "address")?))?;
    stage.allowed(swarm, "transfer-spl", pay)?;
    stage.holds("shop", "66", "USDC")?;
    stage.step("This is who can still spend what.")?;
    stage.show("intent tree orchestrator")?;

    stage.step("One revocation stops them all.")?;
    stage.run("intent revoke orchestrator")?;
    stage.refused(swarm, "swap", swap("execution", "10"), "IntentRevoked")?;
    let tree = stage.quietly(&format!("intent tree {}", text(&root, "address")?))?;
    match tree["intents"].as_array().map(Vec::as_slice) {
        Some(all @ [_, _, _]) if all.iter().all(|intent| intent["status"] == "revoked") => {
            stage.show("intent tree orchestrator")
        }
        _ => Err(failed(format!("All three intents should be revoked: {tree}"))),
    }
}
