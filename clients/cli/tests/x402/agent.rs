use fuin_tests::server::{Reply, Server};
use fuin_tests::world::usd;
use serde_json::{Value, json};

use crate::scene::Scene;
use crate::seller::Seller;

const API_KEY: &str = "llm-credential";

fn model(scene: &mut Scene, replies: impl IntoIterator<Item = Reply>) -> Server {
    let server = Server::script(replies);
    scene.fuin.set_env("LLM_BASE_URL", &format!("{}/v1/", server.url()));
    scene.fuin.set_env("LLM_MODEL", "scripted");
    scene.fuin.set_env("LLM_API_KEY", API_KEY);
    server
}

fn completion(message: Value) -> Reply {
    Reply::json(200, json!({"choices": [{"message": message}]}))
}

fn says(text: &str) -> Reply {
    completion(json!({"role": "assistant", "content": text}))
}

/// Arguments go as given: a string is what OpenAI sends, and an object what some local servers do.
fn calls<const N: usize>(calls: [(&str, Value); N]) -> Reply {
    let calls =
        calls.map(|(name, arguments)| json!({"function": {"name": name, "arguments": arguments}}));
    completion(json!({"role": "assistant", "content": null, "tool_calls": calls[..]}))
}

/// The tool results in the model's last request, each checked to answer a call that it made.
fn results(model: &Server) -> Vec<Value> {
    let request = model.requests().pop().unwrap().json();
    let messages = request["messages"].as_array().unwrap();
    let made = messages.iter().filter_map(|it| it["tool_calls"].as_array()).flatten();
    let answers: Vec<_> = messages.iter().filter(|it| it["role"] == "tool").collect();
    assert!(made.map(|call| &call["id"]).eq(answers.iter().map(|it| &it["tool_call_id"])));
    answers
        .iter()
        .map(|it| serde_json::from_str(it["content"].as_str().unwrap()).unwrap())
        .collect()
}

fn spend(scene: &Scene, amount: &str) -> Value {
    json!({"recipient": scene.world.shop().to_string(), "amount": amount, "asset": "USDC"})
}

#[test]
fn the_model_picks_the_order_and_its_calls_really_run() {
    let mut scene = Scene::new();
    scene.grant(5).sign();
    let seller = Seller::honest(&scene);
    let (url, check) = (json!({"url": seller.url("a")}), spend(&scene, "0.01"));
    let model = model(
        &mut scene,
        [
            calls([("discover_payment_challenge", url.clone()), ("evaluate_spend", check)]),
            Reply::text(429, "").header("retry-after", "0"),
            calls([("pay_x402", json!(url.to_string()))]),
            says("Bought it."),
        ],
    );

    let output = scene.fuin.command("agent 'Buy the goods'").output().unwrap();

    assert!(String::from_utf8_lossy(&output.stdout).starts_with("Bought it.\n"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("Paid 0.01 USDC"));
    assert_eq!(results(&model)[2]["body"]["untrusted"], "goods");
    let first = &model.requests()[0];
    assert_eq!(
        (&*first.path, first.header("authorization")),
        ("/v1/chat/completions", Some("Bearer llm-credential"))
    );
    let offered: Vec<_> = first.json()["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["function"]["name"].clone())
        .collect();
    assert_eq!(json!(offered), json!(scene.mcp("").0.tool_names().unwrap()));
    scene.assert_money("0.01", "0", "0.01");
}

#[test]
fn refusals_unknown_tools_and_broken_arguments_go_back_to_the_model() {
    let mut scene = Scene::new();
    let seller = Seller::honest(&scene);
    let mistakes = [
        ("fly", json!({})),
        ("pay_x402", json!("{\"url\":")),
        ("pay_x402", json!({"url": seller.url("a")})),
    ];
    let model = model(&mut scene, [calls(mistakes), says("I cannot.")]);

    assert_eq!(scene.fuin.field("agent Go", "answer"), "I cannot.");

    let codes: Vec<_> = results(&model).iter().map(|it| it["error"]["code"].clone()).collect();
    assert_eq!(codes, ["UnknownTool", "InvalidArgument", "NotFound"]);
}

#[test]
fn any_decision_but_approve_stops_the_run_before_the_next_call() {
    for (amount, code) in [("3", "HumanApprovalNeeded"), ("6", "SpendBlocked")] {
        let mut scene = Scene::new();
        scene.grant(5).approve_above(usd(2)).sign();
        let seller = Seller::honest(&scene);
        let batch = [
            ("evaluate_spend", spend(&scene, amount)),
            ("pay_x402", json!({"url": seller.url("a")})),
        ];
        let model = model(&mut scene, [calls(batch), says("Never asked.")]);

        assert!(scene.fuin.refused("agent Go", code).contains("HUMAN_THRESHOLD"));

        assert_eq!((model.requests().len(), seller.server.requests().len()), (1, 0));
        scene.assert_money("0", "0", "0");
    }
}

#[test]
fn a_model_that_never_finishes_is_stopped_and_its_trajectory_kept() {
    let mut scene = Scene::new();
    let model = model(&mut scene, vec![calls([("x402_payer_info", json!(""))]); 5]);

    scene.fuin.refused("agent Go --max-steps 3 --trajectory run.json", "StepLimit");

    let saved: Value =
        serde_json::from_slice(&std::fs::read(scene.fuin.folder().join("run.json")).unwrap())
            .unwrap();
    assert_eq!((model.requests().len(), saved["steps"].as_array().unwrap().len()), (3, 3));
    assert_eq!(saved["steps"][2]["calls"][0]["result"]["maxPerDayUsd"], "10");
    assert_eq!(saved["outcome"]["error"]["code"], "StepLimit");
}

#[test]
fn no_secret_is_saved_or_shown() {
    let mut scene = Scene::new();
    let private_key = scene.world.keypair(scene.agent).to_base58_string();
    let secrets = [API_KEY, &private_key, "shop-credential", "my private note"].map(str::to_owned);
    let leak = secrets[..3].join(" ");
    let echo = Server::start(move |_| Reply::text(200, leak.clone()));
    let fetch = json!({"url": echo.url(), "headers": {"X-Api-Key": "shop-credential"}});
    let note = json!({"label": "diary", "data": "my private note"});
    let _model = model(
        &mut scene,
        [calls([("pay_x402", fetch), ("data_store", note)]), says("Kept my private note.")],
    );

    let output = scene.fuin.command("agent Go --tools all --trajectory run.json").output().unwrap();

    let saved = std::fs::read_to_string(scene.fuin.folder().join("run.json")).unwrap();
    let all = saved + &String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && all.contains("data_store") && all.contains("Kept [removed]."),
        "{all}"
    );
    assert!(!secrets.iter().any(|secret| all.contains(secret)) && !all.contains("diary"), "{all}");
}

#[test]
fn a_key_file_is_read_as_people_save_it_and_never_repeated() {
    let mut scene = Scene::new();
    let denial = json!({"error": {"message": "Bad key file-credential"}});
    let model = model(&mut scene, [Reply::json(401, denial), Reply::text(200, "<html>")]);
    scene.fuin.write("key.txt", "\u{feff}file-credential \r\n");

    let message = scene.fuin.refused("agent Go --api-key-file key.txt", "ModelFailed");

    assert_eq!(model.requests()[0].header("authorization"), Some("Bearer file-credential"));
    assert!(message.contains("Bad key [removed]") && message.contains("LLM_API_KEY"), "{message}");
    assert!(scene.fuin.refused("agent Go", "ModelFailed").contains("LLM_BASE_URL"));
}

#[test]
fn what_cannot_work_is_refused_before_the_model_is_asked() {
    let mut scene = Scene::new();
    assert!(scene.fuin.refused("agent Go", "ModelNotConfigured").contains("LLM_BASE_URL"));
    let model = model(&mut scene, []);
    let key = scene.world.keypair(scene.agent).to_base58_string();
    scene.fuin.write("file", "");

    scene.fuin.refused("agent ' '", "InvalidArgument");
    scene.fuin.refused(&format!("agent 'Use {key}'"), "SecretInArgument");
    scene.fuin.refused("agent Go --trajectory file/run.json", "Io");

    assert!(model.requests().is_empty());
}

#[test]
fn a_model_that_takes_tools_only_without_reasoning_is_asked_that_way() {
    let mut scene = Scene::new();
    let refusal =
        Reply::json(400, json!({"error": {"message": "Set reasoning_effort to 'none'."}}));
    let model = model(&mut scene, [refusal, says("Hello.")]);

    assert_eq!(scene.fuin.json("agent Hi")["answer"], "Hello.");

    let efforts: Vec<_> =
        model.requests().iter().map(|it| it.json()["reasoning_effort"].clone()).collect();
    assert_eq!(efforts, [Value::Null, json!("none")]);
}

#[test]
fn a_reply_to_a_prompt_that_ollama_cut_is_not_used() {
    let mut scene = Scene::new();
    let reply =
        json!({"system_fingerprint": "fp_ollama", "choices": [{"message": {"content": "Hello."}}]});
    let context = |tokens: u32| {
        let running = json!({"models": [{"name": "scripted:latest", "context_length": tokens}]});
        [Reply::json(200, reply.clone()), Reply::json(200, running)]
    };
    let model = model(&mut scene, [context(512), context(1 << 20)].concat());

    scene.fuin.refused("agent Hi", "ModelFailed");
    assert_eq!(model.requests()[1].path, "/api/ps");
    assert_eq!(scene.fuin.json("agent Hi")["answer"], "Hello.");
}
