//! What every command shares: `--json`, the cluster and the config.

use fuin_tests::cli;
use serde_json::Value;

#[test]
fn json_may_stand_anywhere_on_the_line() {
    let fuin = cli!();
    for line in ["--json key list", "key --json list", "key list --json", "--json key list --json"]
    {
        let reply: Value = serde_json::from_str(&fuin.text(line)).unwrap();
        assert_eq!(reply["cluster"], "sandbox", "{line}");
    }
}

#[test]
fn a_usage_error_is_json_too() {
    assert!(cli!().refused("key new", "Usage").contains("<NAME>"));
}

#[test]
fn the_flag_beats_the_environment_which_beats_the_config() {
    let mut fuin = cli!();
    fuin.write("fuin/config.toml", "cluster = \"http://127.0.0.1:1\"");
    assert_eq!(fuin.field("key list", "cluster"), "127.0.0.1:1");

    fuin.set_env("SOLANA_RPC_URL", "http://127.0.0.1:2/?api-key=secret");
    assert!(fuin.text("key list").ends_with("\nCluster: 127.0.0.1:2\n"));
    assert_eq!(fuin.field("key list --url Sandbox", "cluster"), "sandbox");
}

#[test]
fn a_config_saved_on_windows_reads_the_same() {
    let fuin = cli!();
    fuin.write("fuin/config.toml", "\u{feff}# Mine\r\nversion = 1\r\ncluster = ' LocalHost '\r\n");
    assert_eq!(fuin.field("key list", "cluster"), "localhost");
}

#[test]
fn a_faulty_config_is_refused_with_its_cause_and_without_its_api_key() {
    let fuin = cli!();
    for (config, code, cause) in [
        ("version = 1\ncluster = http://127.0.0.1:1/?key=secret", "InvalidConfig", "line 2"),
        ("Cluster = 'localhost'", "InvalidConfig", "`Cluster` is not a setting"),
        ("cluster = '127.0.0.1:1/?key=secret'", "InvalidConfig", "http://"),
        ("version = 2", "NewerFormat", "Upgrade"),
    ] {
        fuin.write("fuin/config.toml", config);
        let message = fuin.refused("key list", code);
        assert!(message.contains(cause) && !message.contains("secret"), "{message}");
    }
}

#[test]
fn completions_need_no_working_config() {
    let fuin = cli!();
    fuin.write("fuin/config.toml", "=");
    assert!(fuin.text("completions bash").contains("delegate"));
}
