//! The hosted server's scheduler.

use std::{
    thread,
    time::{Duration, Instant},
};

use fuin_tests::hosted::Hosted;

use super::*;

fn serve(desk: &Desk) -> Hosted {
    desk.fuin.write("fuin/config.toml", "[mcp]\nrun_strategies_every = \"1s\"\n");
    Hosted::start(&desk.fuin, "--tools strategies")
}

/// A new user, whose weekly DCA spends this much USDC.
fn add_saver(desk: &Desk, server: &Hosted, name: &str, amount: &str) {
    let user = desk.fuin.json(&format!("user add {name}"));
    let [agent, token] = ["address", "token"].map(|field| user[field].as_str().unwrap());
    let terms = "--budget 500USD --expires 90d --can swap";
    desk.fuin.json(&format!("delegate issue --agent {agent} {terms}"));
    let params = json!({"fromAsset": "USDC", "toAsset": "SOL", "amountPerRun": amount});
    server.visitor(token).call("agent_create", json!({"kind": "dca", "params": params}));
}

fn reaches(desk: &Desk, usdc: &str) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while desk.holds("USDC") != usdc {
        assert!(Instant::now() < deadline, "the vault holds {}", desk.holds("USDC"));
        thread::sleep(Duration::from_millis(200));
    }
}

#[test]
fn a_user_whose_round_does_not_end_holds_up_no_other() {
    let desk = Desk::with_budget("1USD");
    let server = serve(&desk);
    add_saver(&desk, &server, "first", "100");
    add_saver(&desk, &server, "second", "3");
    reaches(&desk, "9897");

    let lock = desk.fuin.home().join("users/first/strategies.lock");
    let held = fuin_session::files::lock(&lock).unwrap();
    for usdc in ["9894", "9891"] {
        desk.warp("7d");
        reaches(&desk, usdc);
    }
    drop(held);
    reaches(&desk, "9791");
}

#[test]
fn the_server_runs_its_members_strategies_and_no_one_elses() {
    let desk = Desk::with_budget("1USD");
    let (fuin, server) = (&desk.fuin, serve(&desk));
    for (name, amount) in [("demoted", "100"), ("revoked", "20"), ("staying", "3")] {
        add_saver(&desk, &server, name, amount);
    }
    reaches(&desk, "9877");

    fuin.json("user update demoted --tier guest");
    fuin.json("user revoke revoked");
    for usdc in ["9874", "9871"] {
        desk.warp("7d");
        reaches(&desk, usdc);
    }
    let log = fs::read_to_string(fuin.folder().join("server.log")).unwrap();
    assert!(log.contains("ran a strategy") && !log.contains("USDC"), "{log}");
}
