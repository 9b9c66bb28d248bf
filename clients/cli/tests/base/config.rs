//! A safety setting applies or is refused, and no fault in the config keeps an agent from being stopped.

use std::fs;

use super::*;

const FAULTS: [&str; 4] =
    ["[x402]\nmax_per_day = 5USD", "[X402]", "version = 99", "[sandbox]\nfiel = \"other.db\""];

#[test]
fn every_way_to_stop_works_with_a_faulty_config() {
    let fuin = root("--budget 100USD");
    let stop = |fault: &str, line: &str| {
        let config = fuin.write("fuin/config.toml", fault);
        fuin.outcome("vault show").unwrap_err();
        fuin.json(line);
        fs::remove_file(config).unwrap();
    };
    let status = || fuin.json("intent tree")["intents"][0]["status"].clone();

    for (fault, line) in FAULTS.iter().zip(["panic", "vault freeze"].iter().cycle()) {
        stop(fault, line);
        assert_eq!(fuin.json("vault show")["frozen"], true);
        fuin.json("vault unfreeze");
    }
    for line in ["delegate pause bot", "intent pause bot"] {
        stop(FAULTS[0], line);
        assert_eq!(status(), "paused");
        fuin.json("intent resume bot");
    }
    stop(FAULTS[0], "intent revoke bot");
    assert_eq!(status(), "revoked");
}

#[test]
fn panic_does_not_freeze_the_sandbox_in_place_of_a_cluster_that_it_cannot_read() {
    let fuin = vault();
    let config = fuin.write("fuin/config.toml", "cluster = localhost");

    assert!(fuin.refused("panic", "InvalidConfig").contains("nothing was stopped"));
    fuin.json("panic --url sandbox");

    fs::remove_file(config).unwrap();
    assert_eq!(fuin.json("vault show")["frozen"], true);
}

#[test]
fn a_setting_that_would_not_apply_is_refused() {
    let fuin = vault();
    for (text, named) in [
        ("[X402]\nmax_per_day = \"0USD\"", "[X402]"),
        ("[x420]\nmax_per_day = \"0USD\"", "[x420]"),
        ("[[x402]]\nmax_per_day = \"0USD\"", "`x402`"),
        ("[x402]\nMAX_PER_DAY = \"0USD\"", "`max_per_day` under [x402]"),
        ("[mcp.mounts.docs]\nmax_per_day = \"0USD\"", "`max_per_day` under [x402]"),
        ("[dashboard]\ncluster = \"devnet\"", "`cluster` above the sections"),
        ("[programs.Devnet]", "`Devnet`"),
    ] {
        fuin.write("fuin/config.toml", text);
        let message = fuin.refused("vault show", "InvalidConfig");
        assert!(message.contains(named), "{message}");
    }
}

#[test]
fn a_hand_off_carries_the_ceilings_of_the_file_and_of_the_environment() {
    let mut fuin = root("--budget 100USD");
    let settings =
        "[x402]\nmax_per_day = \"2USD\"\nmax_per_call = \"1USD\"\n[rpc]\nmax_priority_fee = 7";
    fuin.write("fuin/config.toml", format!("{settings}\n[mcp.mounts.a.env]\nTOKEN = \"private\""));
    fuin.set_env("FUIN_X402_MAX_PER_CALL", "0.1USD");

    fuin.json("intent derive --key bot --agent kid --budget 10USD --hand-off kid");

    let theirs = fs::read_to_string(fuin.folder().join("kid/config.toml")).unwrap();
    for line in ["max_per_day = \"2USD\"", "max_per_call = \"0.1USD\"", "max_priority_fee = 7"] {
        assert!(theirs.contains(line), "{theirs}");
    }
    assert!(!theirs.contains("private"));
}

#[test]
fn the_doctor_names_a_faulty_setting_in_any_section() {
    let fuin = delegate("--budget 100USD");
    for (fault, named) in [
        ("[x402]\nmax_per_dya = \"1USD\"", "max_per_dya"),
        ("[x402]\nmax_per_day = \"10\"", "dollars with a unit"),
        ("[mcp]\nrequest_per_minute = 5", "request_per_minute"),
        ("[dashboard]\nprot = 7421", "prot"),
        ("[rpc]\nmax_fee = 1", "max_fee"),
    ] {
        let config = fuin.write("fuin/config.toml", fault);
        let message = fuin.refused("doctor", "Unhealthy");
        assert!(message.contains(named), "{message}");
        fs::remove_file(config).unwrap();
    }
    fuin.json("doctor");
}

#[test]
fn the_days_total_is_given_as_an_agents_only_with_its_key() {
    let fuin = delegate("--budget 100USD --can pay");
    assert!(fuin.text("x402 payer --key bot").contains("10 a day, of which 0 is spent."));

    let keyless = fuin.text("x402 payer");
    assert!(keyless.contains("no agent's payments are shown"), "{keyless}");
    assert!(keyless.contains("10 a day for each agent. Payments on Base have used 0."));
}

#[test]
fn the_doctor_names_any_database_that_is_damaged_or_emptied() {
    let fuin = delegate("--budget 100USD");
    fuin.json("send 1USDC --to shop --key bot");
    fuin.json("store status");
    let mut as_user = fuin.command("store status");
    assert!(
        as_user.env("FUIN_HOME", fuin.home().join("users/ana")).output().unwrap().status.success()
    );
    fuin.json("doctor");

    for name in ["journal.db", "store.db", "users/ana/store.db"] {
        let path = fuin.home().join(name);
        let whole = fs::read(&path).unwrap();
        for content in [&[&whole[..4096], &vec![0xaa; whole.len() - 4096]].concat()[..], &[]] {
            fs::write(&path, content).unwrap();
            let message = fuin.refused("doctor", "Unhealthy");
            assert!(message.contains(name), "{message}");
        }
        fs::write(&path, whole).unwrap();
    }
}

#[test]
fn agents_can_be_stopped_when_the_journal_is_damaged() {
    let fuin = root("--budget 100USD");
    fuin.write("fuin/journal.db", [0xaa; 8192]);

    for line in ["intent pause bot", "vault freeze", "panic --agent bot"] {
        fuin.json(line);
    }

    let tree = fuin.json("intent tree");
    assert_eq!(tree["frozen"], true);
    assert_eq!(tree["intents"][0]["status"], "revoked");
}
