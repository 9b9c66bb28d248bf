use fuin_io::http::Http;
use fuin_tests::server::{Reply, Server};
use fuin_x402::catalogue::{self, MAX_RESOURCES, Resource};
use serde_json::{Value, json};

use crate::{base_offer, v1, v2, with};

fn item(path: impl std::fmt::Display) -> Value {
    with(v2(base_offer()), "resource", json!(format!("https://shop.example/{path}")))
}

fn fetch(server: &Server) -> Result<Vec<Resource>, fuin_x402::Error> {
    catalogue::fetch(&Http::default(), &format!("{}/?type=http", server.url()).parse().unwrap())
}

fn paged(total: u64) -> Server {
    Server::start(move |request| {
        assert_eq!(request.query["type"], "http");
        let offset = request.query.get("offset").map_or(0, |offset| offset.parse().unwrap());
        let items: Vec<_> = (offset..total).take(30).map(item).collect();
        Reply::json(200, json!({"items": items, "pagination": {"offset": offset, "total": total}}))
    })
}

#[test]
fn pages_are_read_to_the_end_or_to_the_limit() {
    assert_eq!(fetch(&paged(0)).unwrap(), []);
    assert_eq!(fetch(&paged(70)).unwrap()[69].url.path(), "/69");
    assert_eq!(fetch(&paged(u64::MAX)).unwrap().len(), MAX_RESOURCES);
}

#[test]
fn both_versions_say_how_a_resource_is_called() {
    let input = json!({"type": "http", "method": "PUT", "body": {"city": "Oslo"}});
    let new = with(item("new"), "extensions", json!({"bazaar": {"info": {"input": input}}}));
    let schema = json!({"input": {"bodyFields": {"city": {"type": "string"}}}});
    let offer = with(with(base_offer(), "outputSchema", schema), "description", json!("Rain"));
    let old = with(v1(offer), "resource", json!("https://shop.example/old"));
    let unusable =
        [with(item("tool"), "type", json!("mcp")), with(item("x"), "accepts", json!([]))];

    let read = catalogue::read(&json!({"items": [new, unusable[0], unusable[1], old]})).unwrap();

    let [new, old] = &read[..] else { panic!("{read:?}") };
    assert_eq!((&*new.method, &new.body), ("PUT", &json!({"city": "Oslo"})));
    assert_eq!((&*old.method, old.description.as_deref()), ("POST", Some("Rain")));
}

#[test]
fn a_failing_or_malformed_catalogue_says_so() {
    let replies = [Reply::text(429, ""), Reply::text(200, "<html>"), Reply::json(200, json!({}))];
    let server = Server::script(replies);
    for fault in ["429", "not JSON", "no list"] {
        assert!(fetch(&server).unwrap_err().to_string().contains(fault));
    }
}
