//! The dashboard's server. `cargo xtask interop dashboard` drives its page in a browser.

use fuin_io::http::Method;
use fuin_session::{Home, Operator};
use fuin_tests::dashboard::Dashboard;
use serde_json::{Value, json};

use crate::{held, with_bot};

fn column(list: &Value, field: &str) -> Value {
    list.as_array()
        .unwrap_or_else(|| panic!("not a list: {list}"))
        .iter()
        .map(|it| it[field].clone())
        .collect()
}

#[test]
fn a_request_without_the_token_or_from_elsewhere_changes_and_shows_nothing() {
    let fuin = with_bot("--budget 100USD");
    let (page, earlier_run) = (Dashboard::start(&fuin), Dashboard::start(&fuin));
    let [token, stale] = [&page, &earlier_run].map(|run| format!("Bearer {}", run.token));
    let (ours, signed_in) = (("origin", &*page.origin), ("authorization", &*token));
    let rebound = page.origin.replace("127.0.0.1", "rebound.example");
    let attempts: [(&[(&str, &str)], u16); 7] = [
        (&[ours], 401),
        (&[ours, ("authorization", "Bearer ")], 401),
        (&[ours, ("authorization", &stale)], 401),
        (&[signed_in], 403),
        (&[signed_in, ("origin", "null")], 403),
        (&[signed_in, ("origin", &earlier_run.origin)], 403),
        (&[signed_in, ("origin", &rebound), ("host", &rebound["http://".len()..])], 403),
    ];
    let withdrawal = json!({"action": "withdraw", "amount": "1 USDC"});

    for (headers, status) in attempts {
        for path in ["/api/act", "/api/overview"] {
            let reply = page.send(Method::POST, path, headers, withdrawal.clone());
            assert_eq!(reply.status, status, "{headers:?}");
            assert_eq!(reply.header("access-control-allow-origin"), None);
        }
    }
    assert_eq!(held(&fuin, "USDC"), "10000");

    page.call("act", withdrawal);
    assert_eq!(held(&fuin, "USDC"), "9999");
}

#[test]
fn the_page_holds_no_token_and_may_run_only_its_own_scripts() {
    let page = Dashboard::start(&fuin_tests::cli!());

    let reply = page.send(Method::GET, "/", &[], json!({}));

    assert!(reply.text().contains("/js/main.js") && !reply.text().contains(&page.token));
    let policy = reply.header("content-security-policy").unwrap();
    assert!(
        policy.starts_with("default-src 'none'; script-src 'self';") && !policy.contains("unsafe")
    );
    assert!(policy.contains("frame-ancestors 'none'"));
}

#[test]
fn a_busy_port_is_named_with_its_fix() {
    let fuin = fuin_tests::cli!();
    let page = Dashboard::start(&fuin);
    let port = page.origin.rsplit(':').next().unwrap();

    assert!(fuin.refused(&format!("dashboard --port {port}"), "AddressInUse").contains("--port"));
}

#[test]
fn the_headline_follows_spending_top_ups_and_expiry() {
    let fuin = with_bot("--budget 1000USD");
    let page = Dashboard::start(&fuin);
    let headline = || page.call("overview", json!({}))["vault"]["exposure"].clone();

    assert_eq!(headline(), "$1,000.00");
    fuin.json("send 0.001USDC --to guardian --key bot");
    assert_eq!(headline(), "$1,000.00", "the worst case is never rounded down");
    page.call("act", json!({"action": "update", "intent": "bot", "top_up": "5 USD"}));
    assert_eq!(headline(), "$1,005.00");
    fuin.json("sandbox warp 8d");
    assert_eq!(headline(), "$0.00");
}

#[test]
fn the_tree_pages_its_children_and_a_search_keeps_their_ancestors() {
    let fuin = with_bot("--budget 1USD");
    fuin.json("key new lead");
    let root = fuin.field("intent sign --agent lead --budget 90USD --expires 1d", "address");
    for child in ["scout", "buyer", "scribe"] {
        fuin.json(&format!("intent derive --key lead --agent {child} --budget 10USD"));
    }
    fuin.json("intent derive --key buyer --agent intern --budget 1USD");
    fuin.json("intent pause buyer --key lead");
    fuin.json("intent revoke scribe");
    let page = Dashboard::start(&fuin);
    let rows = |query| page.call("tree", query)["rows"].clone();

    let all = rows(json!({}));
    assert_eq!(column(&all, "name"), json!(["lead", "buyer", "intern", "scout", "bot"]));
    assert_eq!(column(&all, "status"), json!(["active", "resting", "stopped", "active", "active"]));
    assert_eq!(column(&all, "rails"), json!([[], ["fork"], ["through", "last"], ["last"], []]));
    assert_eq!(column(&rows(json!({"search": "INT"})), "name"), json!(["lead", "buyer", "intern"]));
    let paged = rows(json!({"ended": true, "open": {root: 1}}));
    assert_eq!([&paged[1]["status"], &paged[2]["hidden"]], [&json!("revoked"), &json!(2)]);
}

#[test]
fn activity_keeps_up_with_the_chain_and_its_csv_holds_no_formula() {
    let fuin = with_bot("--budget 100USD --name '=cmd()'");
    let page = Dashboard::start(&fuin);
    let spending =
        |period| json!({"kind": "spending", "period": period, "search": "=CMD", "limit": 9});

    fuin.json("send 2USDC --to guardian --key bot");
    assert_eq!(page.call("activity", spending("day"))["chart"]["total"], "$2.00");
    fuin.json("sandbox warp 2d");
    fuin.json("send 0.1SOL --to guardian --key bot");

    let entries = |period| page.call("activity", spending(period))["entries"].clone();
    assert_eq!(column(&entries("day"), "value"), json!(["$10.00"]));
    assert_eq!(column(&entries("all"), "lineage"), json!([["=cmd()"], ["=cmd()"]]));
    let csv = page.call("csv", spending("all"))["csv"].as_str().unwrap().to_owned();
    assert_eq!((csv.lines().count(), csv.matches(",'=cmd(),").count()), (3, 2), "{csv}");

    fuin.json("sandbox reset");
    fuin.json("init");
    assert_eq!(entries("all"), json!([]));
}

#[test]
fn a_preview_makes_no_key_and_issuing_to_a_new_name_does() {
    let fuin = with_bot("--budget 1USD");
    let page = Dashboard::start(&fuin);
    let grant = json!({"action": "issue", "agent": "Courier", "budget": "$5", "expires_in": "1d"});

    assert_eq!(page.call("preview", grant.clone())["new_key"], "courier");
    assert!(!fuin.text("key list").contains("courier"));
    let intent = page.call("act", grant)["address"].clone();

    let start = page.call("quick_start", json!({"intent": intent}));
    assert!(start["clients"][0]["config"].as_str().unwrap().contains("courier"));
    fuin.json("send 5USDC --to guardian --key courier");
}

#[test]
fn links_lead_to_the_dashboard_that_is_running() {
    let fuin = with_bot("--budget 1USD");
    let link = || {
        let home = Operator::open(Home::at(fuin.home()), Some("sandbox")).unwrap();
        let vault = home.vault().unwrap().address;
        fuin_books::links::request(&home, &vault, &vault).unwrap()
    };

    let page = Dashboard::start(&fuin);
    assert!(link().starts_with(&format!("{}/#/inbox?", page.origin)));
    drop(page);
    assert!(link().starts_with("http://127.0.0.1:7420/#/inbox?"));
}

#[test]
fn a_public_url_must_be_https_and_have_a_guardian_to_admit() {
    let fuin = fuin_tests::cli!();
    let refused = |flags: &str, code| fuin.refused(&format!("dashboard --port 0 {flags}"), code);

    for url in ["http://fuin.example.com", "https://example.com/fuin", "fuin.example.com"] {
        assert!(refused(&format!("--public-url {url}"), "InvalidArgument").contains("https"));
    }
    assert!(refused("--public-url https://fuin.example.com", "NoGuardian").contains("--guardian"));
}

#[test]
fn a_form_opens_no_file() {
    let fuin = with_bot("--budget 1USD");
    let page = Dashboard::start(&fuin);
    let keypair = fuin.home().join("keys/bot.json");

    let reply = page.call("preview", json!({"agent": keypair, "budget": "$5", "expires_in": "1d"}));

    assert_eq!([&reply["error"]["code"], &reply["field"]], ["InvalidAddress", "agent"]);
}
