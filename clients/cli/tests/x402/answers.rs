//! What was paid for arrives whole.

use base64::{Engine, prelude::BASE64_STANDARD};
use fuin_tests::server::Reply;
use fuin_tests::world::DAY;
use serde_json::{Value, json};

use crate::scene::Scene;
use crate::seller::Seller;

fn selling(scene: &Scene, reply: Reply) -> Seller {
    scene.grant(5).sign();
    Seller::new(scene, move |visit| visit.collect(reply.clone()))
}

fn typed(kind: &str, body: impl Into<Vec<u8>>) -> Reply {
    Reply::text(200, body).header("content-type", kind)
}

fn noise(size: usize) -> Vec<u8> {
    (0..size).map(|index| (index % 251) as u8).collect()
}

fn decoded(text: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap()
}

#[test]
fn the_exact_bytes_come_back_whatever_their_type_or_charset() {
    let cases: [(&str, &[u8], Option<&str>); 6] = [
        ("application/vnd.ms-excel", b"PK\x03\x04\xff\x00", None),
        ("text/plain", b"caf\xe9", None),
        ("text/csv; charset=ISO-8859-1", b"caf\xe9", Some("café")),
        ("text/plain; charset=utf-16le", b"h\0i\0", Some("hi")),
        ("application/x-ndjson", b"{}\n{}\n", Some("{}\n{}\n")),
        ("application/pdf", b"%PDF", None),
    ];
    let scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::new(&scene, move |visit| {
        let (kind, bytes, _) = cases[visit.earlier];
        visit.collect(typed(kind, bytes).header("x-job", "7").header("x-job", "8"))
    });

    for (kind, bytes, text) in cases {
        let reply = scene.fuin.json(&format!("x402 pay {}", seller.url("a")));

        assert_eq!(reply["body"]["untrusted"].as_str(), text, "{kind}");
        let exact = reply.get("bodyBase64").map_or_else(|| text.unwrap().into(), decoded);
        assert_eq!((&*exact, &reply["headers"]["x-job"]["untrusted"]), (bytes, &json!("7, 8")));
    }
}

#[test]
fn output_is_checked_before_paying_and_then_holds_the_answer() {
    let scene = Scene::new();
    let body = noise(5 << 20);
    let seller = selling(&scene, typed("application/x-tar", body.clone()));
    let pay = |file: &str| format!("x402 pay {} --output {file}", seller.url("a"));

    scene.fuin.refused(&pay("absent/out.tar"), "Io");
    scene.assert_money("0", "0", "0");
    let reply = scene.fuin.json(&pay("out.tar"));

    assert_eq!((&reply["size"], &reply["body"]), (&json!(body.len()), &Value::Null));
    assert!(std::fs::read(scene.fuin.folder().join("out.tar")).unwrap() == body);
}

#[cfg(target_os = "linux")]
#[test]
fn an_answer_that_could_not_be_written_is_given_again_at_no_charge() {
    let scene = Scene::new();
    let seller = selling(&scene, typed("text/plain", "goods"));
    let pay = |file: &str| format!("x402 pay {} --output {file}", seller.url("a"));

    assert!(scene.fuin.refused(&pay("/dev/full"), "Io").contains("The answer is saved"));
    scene.let_payments_lapse();
    assert_eq!(scene.fuin.json(&pay("out"))["duplicate"], true);

    assert_eq!(std::fs::read(scene.fuin.folder().join("out")).unwrap(), b"goods");
    scene.assert_money("0.01", "0", "0.01");
}

#[test]
fn an_error_page_does_not_replace_the_output() {
    let scene = Scene::new();
    let seller = selling(&scene, Reply::text(500, "oops"));
    let file = scene.fuin.write("out", "kept");

    let message = scene.fuin.refused(&format!("x402 pay {} -o out", seller.url("a")), "HttpError");

    assert!(message.starts_with("Nothing was written to out. HTTP 500."), "{message}");
    assert_eq!(std::fs::read(file).unwrap(), b"kept");
}

#[test]
fn stdout_as_the_output_gets_the_bytes_and_nothing_else() {
    let scene = Scene::new();
    let seller = selling(&scene, typed("application/x-tar", noise(300)));
    let pay = |file: &str| format!("x402 pay {} -o {file}", seller.url("a"));
    let run = |line: &str| {
        let done = scene.fuin.command(line).output().unwrap();
        assert!(done.status.success() && done.stdout == noise(300), "{line}: {done:?}");
        String::from_utf8(done.stderr).unwrap()
    };

    scene.fuin.refused(&pay("-"), "InvalidArgument");
    scene.assert_money("0", "0", "0");
    for name in ["-", "/dev/stdout"] {
        assert!(run(&pay(name)).contains("HTTP 200."));
    }
    run(&format!("x402 answer {} -o -", scene.fuin.field(&pay("out"), "savedAs")));

    assert!(!scene.fuin.folder().join("-").exists());
    scene.assert_money("0.03", "0", "0.03");
}

#[test]
fn a_body_that_cannot_be_decompressed_is_saved_as_it_came_and_not_paid_for_twice() {
    let scene = Scene::new();
    scene.grant(5).sign();
    // Deflate's stored blocks, each of 65,535 bytes. The stream then ends before its last block.
    let block = [&[0, 0xff, 0xff, 0, 0][..], &[7; 0xffff]].concat();
    let cut_short = [&[0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3][..], &block.repeat(80)].concat();

    for body in [b"this is not gzip".repeat(9_000), cut_short] {
        let sent = body.clone();
        let seller = Seller::new(&scene, move |visit| match visit.earlier {
            0 => visit.collect(Reply::text(200, sent.clone()).header("content-encoding", "gzip")),
            _ => Reply::text(200, "goods"),
        });
        let line = format!("x402 pay {}", seller.url("a"));

        let message = scene.fuin.refused(&line, "RequestFailed");

        assert!(message.contains("cannot be decompressed"), "{message}");
        let export = message.split('`').nth(1).unwrap().trim_start_matches("fuin ");
        scene.fuin.json(export);
        assert!(std::fs::read(scene.fuin.folder().join("FILE")).unwrap() == body);
        assert_eq!(scene.fuin.json(&line)["body"]["untrusted"], "goods");
    }
    scene.assert_money("0.02", "0", "0.02");
}

#[test]
fn a_model_gets_long_text_whole_and_an_image_as_an_image() {
    let scene = Scene::new();
    scene.grant(5).sign();
    let text = format!("{}END", "é".repeat(40_000));
    let replies = [typed("text/plain", text.clone()), typed("image/png", noise(300))];
    let seller = Seller::new(&scene, move |visit| visit.collect(replies[visit.earlier].clone()));
    let mut mcp = scene.mcp("");
    let call = json!({"url": seller.url("a")});

    let [long, image] = [(); 2].map(|()| mcp.call("pay_x402", call.clone()));

    assert!(long.text.contains(&text));
    let image = &image.attachments[0];
    assert_eq!((&image["type"], decoded(&image["data"])), (&json!("image"), noise(300)));
    let (mut read, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let id = &long.data["savedAs"];
        let mut part = mcp.ok("x402_read_answer", json!({"id": id, "offset": offset}));
        read += part["body"]["untrusted"].as_str().unwrap();
        offset = part["next"].take();
    }
    assert!(read == text);
}

#[test]
fn a_large_answer_is_a_resource_link_and_is_kept_encrypted_for_a_day() {
    let scene = Scene::new();
    let body = [b"PRIVATE".as_slice(), &noise(5 << 20)].concat();
    let seller = selling(&scene, typed("application/x-tar", body.clone()));
    let mut mcp = scene.mcp("");
    let call = json!({"url": seller.url("a")});

    let result = mcp.call("pay_x402", call);
    let (mut read, mut uri) = (Vec::new(), result.attachments[0]["uri"].clone());
    while !uri.is_null() {
        let mut part = mcp.0.read(uri.as_str().unwrap()).unwrap();
        read.extend(decoded(&part["blob"]));
        uri = part["_meta"]["next"].take();
    }
    assert!(read == body);

    let id = result.data["savedAs"].as_str().unwrap();
    let (export, file) =
        (format!("x402 answer {id} -o out"), scene.fuin.home().join("x402-answers").join(id));
    scene.fuin.json(&export);
    assert!(std::fs::read(scene.fuin.folder().join("out")).unwrap() == body);
    assert!(!std::fs::read(&file).unwrap()[..4096].windows(7).any(|bytes| bytes == b"PRIVATE"));
    scene.world.warp(DAY);
    scene.fuin.refused(&export, "NotFound");
    assert!(!file.exists());
}
