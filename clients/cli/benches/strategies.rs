//! Times a runner's round and the strategy tools, as one vault's strategies grow tenfold.

use fuin_tests::agent::Agent;
use fuin_tests::bench::{median, median_time, row, table, time};
use serde_json::json;

const SIZES: [usize; 2] = [20, 200];
const SAMPLES: usize = 3;

fn main() {
    table(
        "Strategies | A round, all due | A round, none due | `agent_run` | `agent_create` | `agent_list`",
    );
    SIZES.into_iter().for_each(measure);
}

fn measure(count: usize) {
    let fuin = fuin_tests::cli!();
    let grant = "delegate issue --agent bot --budget 9000USD --expires 90d --can swap";
    for line in ["init", "key new bot", grant, "sandbox fund bot 10SOL"] {
        fuin.json(line);
    }
    let (mut bot, mut ids) = (Agent::new(&fuin, "bot"), Vec::new());
    let mut create = |number: usize| {
        let amount = format!("1.{number:03}");
        let params = json!({"fromAsset": "USDC", "toAsset": "SOL", "amountPerRun": amount, "cadence": "daily"});
        time(|| {
            ids.push(bot.ok("agent_create", json!({"kind": "dca", "params": params}))["id"].take())
        })
    };
    let creations: Vec<_> = (0..count).map(&mut create).collect();
    let create = median(creations.into_iter().rev().take(SAMPLES));

    let round = |due: usize| {
        time(|| assert_eq!(fuin.json("strategy run --due")["runs"].as_array().unwrap().len(), due))
    };
    let next_day = || fuin.json("sandbox warp 1d");
    // Each then has holdings, which every other's turn takes into account.
    round(count);
    next_day();
    let all_due = round(count);
    let none_due = median((0..SAMPLES).map(|_| round(0)));

    next_day();
    let run = median_time(SAMPLES, || {
        assert_eq!(bot.ok("agent_run", json!({"id": ids.pop()}))["outcome"], "traded");
    });
    let list = median_time(SAMPLES, || bot.ok("agent_list", json!({})));
    row(count, [all_due, none_due, run, create, list]);
}
