use fuin_sdk::Pubkey;
use fuin_tests::cli;

#[test]
fn the_choice_and_each_clusters_program_are_remembered() {
    let (fuin, id) = (cli!(), Pubkey::new_unique().to_string());
    assert_eq!(fuin.field("use", "cluster"), "sandbox");

    fuin.json(&format!("use Devnet --program {id}"));
    assert_eq!(fuin.field("key list", "cluster"), "devnet");
    assert!(fuin.json("use localhost")["program"].is_null());
    assert_eq!(fuin.field("use devnet", "program"), id);
}

#[test]
fn an_api_key_is_kept_and_never_printed() {
    let fuin = cli!();
    let said = fuin.text("use https://rpc.invalid/v2/hunter2") + &fuin.text("use");
    assert!(said.contains("rpc.invalid") && !said.contains("hunter2"), "{said}");
    assert!(std::fs::read_to_string(fuin.home().join("config.toml")).unwrap().contains("hunter2"));
}

#[test]
fn bad_input_changes_nothing() {
    let fuin = cli!();
    fuin.refused("use devnett", "InvalidCluster");
    fuin.refused("use devnet --program nope", "InvalidAddress");
    fuin.refused(&format!("use sandbox --program {}", Pubkey::new_unique()), "InvalidArgument");
    assert_eq!(fuin.field("use", "cluster"), "sandbox");
}

#[test]
fn it_mends_a_misspelt_cluster_and_says_when_the_environment_wins() {
    let mut fuin = cli!();
    fuin.write("fuin/config.toml", "cluster = \"devnett\"\n");
    fuin.set_env("SOLANA_RPC_URL", "testnet");
    assert_eq!(fuin.field("use devnet", "overridden_by"), "testnet");
}

#[test]
fn a_fallback_answers_for_its_own_cluster_only_and_its_key_is_never_shown() {
    use fuin_tests::server::{Reply, Server};

    // Each names its cluster so many times, and then runs out of credit.
    let of_cluster = |byte: u8, answers| {
        let genesis = Pubkey::from([byte; 32]).to_string();
        let reply = Reply::json(200, serde_json::json!({ "result": genesis }));
        let refusals = std::iter::repeat_n(Reply::text(403, "No credit left"), 50);
        Server::script(std::iter::repeat_n(reply, answers).chain(refusals))
    };
    let (first, second, other) = (of_cluster(1, 2), of_cluster(1, 1), of_cluster(2, 1));
    let fuin = cli!();
    fuin.refused(&format!("use {} --fallback {}", first.url(), other.url()), "WrongCluster");
    let said = fuin.text(&format!("use {} --fallback {}/hunter2", first.url(), second.url()));
    assert!(said.contains(&second.url()["http://".len()..]) && !said.contains("hunter2"), "{said}");
    let asked = |url: String| {
        let before = second.requests().len();
        fuin.refused(
            &format!("vault show --vault {} --url {url}", fuin_sdk::program::ID),
            "ChainUnavailable",
        );
        second.requests().len() > before
    };

    assert!(asked(first.url()));
    assert!(!asked(other.url()));
    assert!(fuin.json("use --fallback none")["fallback"].is_null());
    assert!(!asked(first.url()));
}
