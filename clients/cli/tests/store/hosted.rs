//! The hosted server's scheduler.

use std::{
    thread,
    time::{Duration, Instant},
};

use fuin_tests::hosted::Hosted;

use super::*;

#[test]
fn the_server_runs_its_members_strategies_and_no_one_elses() {
    let desk = Desk::with_budget("1USD");
    let fuin = &desk.fuin;
    fuin.write("fuin/config.toml", "[mcp]\nrun_strategies_every = \"1s\"\n");
    let server = Hosted::start(fuin, "--tools strategies");
    let reaches = |usdc: &str| {
        let deadline = Instant::now() + Duration::from_secs(60);
        while desk.holds("USDC") != usdc {
            assert!(Instant::now() < deadline, "the vault holds {}", desk.holds("USDC"));
            thread::sleep(Duration::from_millis(200));
        }
    };
    for (name, amount) in [("demoted", "100"), ("revoked", "20"), ("staying", "3")] {
        let user = fuin.json(&format!("user add {name}"));
        let [agent, token] = ["address", "token"].map(|field| user[field].as_str().unwrap());
        fuin.json(&format!(
            "delegate issue --agent {agent} --budget 500USD --expires 90d --can swap"
        ));
        let params = json!({"fromAsset": "USDC", "toAsset": "SOL", "amountPerRun": amount});
        server.visitor(token).call("agent_create", json!({"kind": "dca", "params": params}));
    }
    reaches("9877");

    fuin.json("user update demoted --tier guest");
    fuin.json("user revoke revoked");
    for usdc in ["9874", "9871"] {
        desk.warp("7d");
        reaches(usdc);
    }
    let log = fs::read_to_string(fuin.folder().join("server.log")).unwrap();
    assert!(log.contains("ran a strategy") && !log.contains("USDC"), "{log}");
}
