use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fuin_tests::agent::Agent;
use fuin_tests::server::{Reply, Server};
use serde_json::{Value, json};

use crate::scene::Scene;
use crate::seller::{CENT, Seller};

fn listing(seller: &Seller, path: &str) -> Value {
    let mut item = seller.facilitator.terms("", "", CENT);
    item["resource"] = json!(seller.url(path));
    item
}

fn listed(mcp: &mut Agent) -> Vec<String> {
    let names = mcp.0.tool_names().unwrap();
    names.iter().filter_map(|name| name.strip_prefix("x402_127_0_0_1_")).map(Into::into).collect()
}

#[test]
fn each_resource_is_a_tool_and_the_list_follows_the_catalogue() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::honest(&scene);
    let items = Arc::new(Mutex::new(vec![listing(&seller, "weather/:city")]));
    let served = items.clone();
    let catalogue =
        Server::start(move |_| Reply::json(200, json!({"items": *served.lock().unwrap()})));
    scene.configure(&format!("catalogue = \"{}\"\n[mcp]\nrefresh = \"1s\"", catalogue.url()));
    let mut mcp = scene.mcp("");
    let weather = "x402_127_0_0_1_weather_city";

    mcp.refused(weather, json!({"params": {"city": ".."}}), "InvalidArgument");
    mcp.ok(weather, json!({"params": {"city": "a/b c", "days": 3, "unit": "C&F"}}));
    let paid = seller.server.requests().pop().unwrap();
    assert_eq!(
        (&*paid.path, &*paid.query["days"], &*paid.query["unit"]),
        ("/weather/a%2Fb%20c", "3", "C&F")
    );
    scene.assert_money("0.01", "0", "0.01");

    *items.lock().unwrap() = vec![listing(&seller, "news")];
    let deadline = Instant::now() + Duration::from_secs(30);
    while listed(&mut mcp) != ["news"] {
        assert!(Instant::now() < deadline);
        std::thread::sleep(Duration::from_millis(100));
    }
}

#[test]
fn a_file_lists_only_what_can_be_paid_under_names_that_differ() {
    let scene = Scene::new();
    let seller = Seller::honest(&scene);
    let mut metered = listing(&seller, "metered");
    metered["accepts"][0]["scheme"] = json!("barter");
    let items =
        json!([listing(&seller, "a-b"), listing(&seller, "a_b"), listing(&seller, "a_b"), metered]);
    scene.fuin.write("fuin/apis.json", format!("\u{feff}{items}\r\n"));
    scene.configure("catalogue = \"apis.json\"");

    let names = listed(&mut scene.mcp(""));

    assert!(names.len() == 2 && names.iter().all(|name| name.starts_with("a_b_")), "{names:?}");
    assert!(listed(&mut scene.mcp("--writes none")).is_empty());
}

#[test]
fn the_sample_shop_sells_through_its_own_catalogue() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let mut shop =
        scene.fuin.command("x402 shop --port 0 --json").stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(shop.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let url = serde_json::from_str::<Value>(&line).unwrap()["url"].as_str().unwrap().to_owned();
    scene.configure(&format!("catalogue = \"{url}/discovery/resources\""));

    let mut mcp = scene.mcp("");
    let outcomes =
        ["weather", "forecast"].map(|item| mcp.call(&format!("x402_127_0_0_1_{item}"), json!({})));
    shop.kill().and_then(|()| shop.wait()).unwrap();

    assert_eq!(outcomes[0].data["payment"]["status"], "settled", "{}", outcomes[0].text);
    assert_eq!(outcomes[1].code(), Some("PriceAboveMax"));
}

#[test]
fn a_large_catalogue_is_searched_with_one_tool() {
    let scene = Scene::new();
    let seller = Seller::honest(&scene);
    let mut items: Vec<_> = (0..300).map(|n| listing(&seller, &format!("news/{n}"))).collect();
    items[250]["description"] = json!("Tide tables");
    scene.fuin.write("fuin/apis.json", json!(items).to_string());
    scene.configure("catalogue = \"apis.json\"");
    let mut mcp = scene.mcp("");

    let found = mcp.ok("x402_search", json!({"query": "TIDE news"}));

    assert!(listed(&mut mcp).is_empty());
    assert_eq!((&found["total"], found["resources"].as_array().unwrap().len()), (&json!(300), 10));
    assert_eq!(found["resources"][0]["url"]["untrusted"], seller.url("news/250"));
}
