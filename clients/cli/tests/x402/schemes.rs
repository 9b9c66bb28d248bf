//! Each way to pay, against the sample shop, and signing in.

use fuin_demo::shop::{Pricing, Scheme, Serving, Shop};
use fuin_tests::server::{Reply, Server};
use fuin_x402::wire::decode_header;
use serde_json::{Value, json};

use crate::scene::Scene;
use crate::seller::{CENT, Seller, demand, payments};

#[test]
fn the_shop_sells_at_any_price_over_x402_and_mpp() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let shop = Serving::start(&scene.session(scene.agent), 0, Pricing::default()).unwrap();

    for scheme in ["exact", "charge"] {
        let url = format!("{}/weather?scheme={scheme}&price=0.003", shop.url);
        assert_eq!(scene.fuin.json(&format!("x402 quote {url}"))["accepts"][0]["scheme"], scheme);
        let payment = scene.fuin.json(&format!("x402 pay {url}"))["payment"].take();
        assert_eq!((&payment["status"], &payment["amount"]), (&json!("settled"), &json!("0.003")));
    }
    scene.assert_money("0.006", "0", "0");
}

#[test]
fn the_shops_catalogue_lists_only_terms_that_it_takes() {
    let scene = Scene::new();
    let listed = |scheme| {
        let pricing = Pricing { scheme, ..Pricing::default() };
        let shop = Shop::open(&scene.session(scene.agent), "", pricing).unwrap();
        let mut page = shop.answer(&Shop::CATALOGUE.parse().unwrap(), &Default::default()).body;
        page.pointer_mut("/items/0/accepts/0/scheme").map(Value::take)
    };

    assert_eq!(
        [Scheme::Exact, Scheme::Upto, Scheme::Charge, Scheme::Session].map(listed),
        [Some(json!("exact")), Some(json!("upto")), None, None]
    );
}

/// Serves `known` if it signs in, and else makes these offers.
fn members_only(known: String, accepts: Value) -> Server {
    Server::start(move |request| {
        let proof =
            request.header("sign-in-with-x").map(|it| decode_header(it.as_bytes()).unwrap());
        if proof.is_some_and(|proof: Value| proof["address"] == known) {
            return Reply::text(200, "welcome back");
        }
        if request.header("payment-signature").is_some() {
            return Reply::text(200, "welcome");
        }
        let host = request.header("host").unwrap();
        let info =
            json!({"domain": host, "uri": format!("http://{host}/"), "version": "1", "nonce": "n"});
        let chains = json!([{"chainId": "solana:sandbox", "type": "ed25519"}]);
        let extensions = json!({"sign-in-with-x": {"info": info, "supportedChains": chains}});
        demand(json!({"x402Version": 2, "accepts": accepts, "extensions": extensions}))
    })
}

#[test]
fn a_known_wallet_signs_in_and_only_an_unknown_one_pays() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let offers = Seller::honest(&scene).facilitator.terms("/", "", CENT)["accepts"].take();
    let pay = |server: &Server| format!("x402 pay {}", server.url());

    for accepts in [json!([]), offers.clone()] {
        let reply = scene.fuin.json(&pay(&members_only(scene.agent.to_string(), accepts)));
        assert_eq!(
            (&reply["body"]["untrusted"], &reply["payment"]),
            (&json!("welcome back"), &Value::Null)
        );
    }
    scene.fuin.refused(&pay(&members_only("other".into(), json!([]))), "SignInRefused");
    scene.assert_money("0", "0", "0");

    let for_sale = members_only("other".into(), offers);
    assert_eq!(scene.fuin.json(&pay(&for_sale))["body"]["untrusted"], "welcome");
    assert_eq!(payments(&for_sale).len(), 1);
}
