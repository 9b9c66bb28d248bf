use fuin_tests::dashboard::Dashboard;
use serde_json::json;

use crate::{delegate, usdc};

const PAY: &str = "send 60USDC --to shop --key bot --again";
const ASK: &str = "request approval 60USDC --to shop --key bot --reason 'Annual plan'";

#[test]
fn an_approval_covers_one_exact_action_once() {
    let fuin = delegate("--budget 500USD --approve-above 50USD");
    assert!(fuin.refused(PAY, "RequiresGuardianCosign").contains("request-approval"));
    let request = fuin.field(ASK, "address");
    let listed = &fuin.json("request list")["requests"][0];
    assert!(listed["action"].as_str().unwrap().starts_with("send 60 USDC ($60.00) to "));
    assert_eq!(listed["reason"], json!({ "untrusted": "Annual plan" }));

    fuin.json(&format!("request approve {request}"));
    fuin.refused("send 61USDC --to shop --key bot", "RequiresGuardianCosign");
    fuin.json(PAY);
    fuin.refused(PAY, "RequiresGuardianCosign");

    assert_eq!(usdc(&fuin, "shop"), "60");
    assert_eq!(fuin.json("request list")["requests"], json!([]));
    assert_eq!(fuin.json("delegate show bot")["requests"][0]["status"], "used");
    fuin.json(&format!("request close {request}"));
}

#[test]
fn an_approval_is_refused_for_content_that_the_guardian_did_not_see() {
    let fuin = delegate("--budget 9000USD --approve-above 50USD");
    fuin.json(ASK);
    let seen = fuin.json("request list")["requests"][0]["digest"].as_str().unwrap().to_owned();
    let dearer = fuin.field("request approval 5000USDC --to shop --key bot", "address");

    let message =
        fuin.refused(&format!("request approve {dearer} --digest {seen}"), "RequestMismatch");

    assert!(message.contains("5000 USDC"), "{message}");
    fuin.refused("send 5000USDC --to shop --key bot", "RequiresGuardianCosign");
}

#[test]
fn a_rejected_or_lapsed_approval_lifts_nothing() {
    let fuin = delegate("--budget 500USD --approve-above 50USD");
    let ask = || fuin.field(&format!("{ASK} --again"), "address");
    let taken_back = ask();
    fuin.json(&format!("request approve {taken_back}"));
    fuin.json(&format!("request reject {taken_back}"));
    fuin.json(&format!("request approve {} --valid-for 1h", ask()));
    fuin.json("sandbox warp 1h");

    fuin.refused(PAY, "RequiresGuardianCosign");
    assert_eq!(usdc(&fuin, "shop"), "0");
}

#[test]
fn decisions_are_in_the_askers_history_and_one_taken_back_says_so() {
    let fuin = delegate("--budget 500USD --approve-above 50USD");
    let [taken_back, rejected] = [(); 2].map(|()| fuin.field(&format!("{ASK} --again"), "address"));
    fuin.json(&format!("request approve {taken_back}"));
    fuin.json(&format!("request reject {taken_back}"));
    fuin.json(&format!("request reject {rejected}"));
    // The filings are older than anything that this has to read.
    let _ = std::fs::remove_dir_all(fuin.home().join("index"));

    let history = fuin.json("history --intent bot --limit 3");

    let said = ["rejected a request", "took back its approval", "approved a request"];
    for (place, verb) in said.into_iter().enumerate() {
        let summary = history["entries"][place]["summary"].as_str().unwrap();
        assert!(summary.starts_with(&format!("{verb} to send 60 USDC")), "{history}");
    }
    let listed = fuin.text("request list --all");
    assert!(listed.contains(&format!("{taken_back} (taken back,")), "{listed}");
    assert!(listed.contains(&format!("{rejected} (rejected,")), "{listed}");

    let (page, intent) = (Dashboard::start(&fuin), fuin.field("delegate show bot", "address"));
    let decided = &page.call("inbox", json!({}))["decided"];
    let mut statuses = [0, 1].map(|place| decided[place]["status"].as_str().unwrap());
    statuses.sort_unstable();
    assert_eq!(statuses, ["Rejected", "Taken back"]);
    let activity = page.call("activity", json!({"search": intent, "period": "all", "limit": 9}));
    let approval = &activity["entries"][2];
    assert!(approval["what"].as_str().unwrap().starts_with("Approved a request"), "{activity}");
    assert_eq!(approval["lineage"], json!(["Guardian"]));
}

#[test]
fn approving_a_program_request_allows_the_exchange() {
    let fuin = delegate("--budget 10USD");
    fuin.refused("request program mock-amm --key bot", "AlreadyAllowed");
    let request = fuin.field("request program Meteora --key bot", "address");

    fuin.json(&format!("request approve {request}"));

    assert_eq!(fuin.json("vault show")["programs"], json!(["mock-amm", "meteora"]));
}
