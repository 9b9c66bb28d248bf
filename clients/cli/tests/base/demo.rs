use fuin_tests::cli;

#[test]
fn the_demo_passes_and_touches_nothing_of_the_users() {
    let mut fuin = cli!();
    fuin.set_env("SOLANA_RPC_URL", "http://127.0.0.1:1");
    fuin.set_env("DELEGATE_PRIVATE_KEY", "not a key");

    let tour = fuin.json("demo");

    let steps = tour["steps"].as_array().unwrap();
    let refusals: Vec<_> =
        steps.iter().filter_map(|step| step["result"]["error"]["code"].as_str()).collect();
    for rule in [
        "DailyLimitExceeded",
        "PermissionDenied",
        "DelegateInactive",
        "PredicateNotSubset",
        "IntentRevoked",
    ] {
        assert!(refusals.contains(&rule), "{rule} is not among {refusals:?}");
    }
    assert_eq!(tour["cluster"], "sandbox");
    assert!(!fuin.home().exists());
}
