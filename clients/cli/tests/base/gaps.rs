//! Books that were kept from an endpoint which had forgotten some of the vault's history.

use fuin_tests::cli::Cli;
use serde_json::{Value, json};

use crate::{delegate, usdc};

const PAY: &str = "send 5USDC --to shop --key bot --reference a";

/// Until it is dropped, the sandbox leaves some transactions out of every address's list, as an
/// endpoint does that has forgotten them.
pub struct Forgotten(rusqlite::Connection);

impl Forgotten {
    /// Every transaction so far.
    pub fn all(fuin: &Cli) -> Self {
        Self::after(fuin, 0)
    }

    /// Those after the first `kept`.
    fn after(fuin: &Cli, kept: u64) -> Self {
        let ledger = rusqlite::Connection::open(fuin.home().join("sandbox.db")).unwrap();
        let forget = format!(
            "CREATE TEMP TABLE forgotten AS SELECT * FROM mentions
                 WHERE slot IN (SELECT slot FROM transactions ORDER BY slot LIMIT -1 OFFSET {kept});
             DELETE FROM mentions WHERE slot IN (SELECT slot FROM forgotten)"
        );
        ledger.execute_batch(&forget).unwrap();
        Self(ledger)
    }

    /// Only the latest.
    fn last(fuin: &Cli) -> Self {
        let ledger = rusqlite::Connection::open(fuin.home().join("sandbox.db")).unwrap();
        let count = "SELECT count(*) - 1 FROM transactions";
        Self::after(fuin, ledger.query_row(count, [], |row| row.get(0)).unwrap())
    }
}

impl Drop for Forgotten {
    fn drop(&mut self) {
        self.0.execute_batch("INSERT INTO mentions SELECT * FROM forgotten").unwrap();
    }
}

/// The index has gone past a payment of [`PAY`] that it never heard of, and no claim records it.
fn with_a_gap() -> (Cli, Forgotten) {
    let fuin = delegate("--budget 100USD");
    fuin.json(PAY);
    fuin_io::sqlite::remove(&fuin.home().join("progress.db")).unwrap();
    let forgotten = Forgotten::last(&fuin);
    fuin.json("send 1USDC --to shop --key bot");
    fuin.json("history");
    (fuin, forgotten)
}

#[test]
fn a_reference_in_a_gap_is_not_paid_again_and_a_better_endpoint_fills_the_gap() {
    let (fuin, forgotten) = with_a_gap();
    let message = fuin.refused(PAY, "StaleSequence");
    assert!(message.contains("lacks 1 of") && message.contains("keeps all history"), "{message}");

    drop(forgotten);

    assert_eq!(fuin.json(PAY)["duplicate"], true);
    assert_eq!(usdc(&fuin, "shop"), "6");
}

#[test]
fn a_statement_fills_a_gap_once_the_endpoint_can() {
    let (fuin, forgotten) = with_a_gap();
    let figures = || -> Value {
        let statement = fuin.json("statement --from 2020-01-01");
        let assets = statement["assets"].as_array().unwrap();
        let usdc = assets.iter().find(|it| it["asset"] == "USDC").unwrap();
        json!([usdc["out"], usdc["not_in_history"], usdc["closing"]])
    };
    assert_eq!(figures(), json!(["1", "-5", "9994"]));

    drop(forgotten);

    assert_eq!(figures(), json!(["6", null, "9994"]));
}

#[test]
fn an_index_without_the_oldest_transactions_gains_them_from_a_better_endpoint() {
    let fuin = delegate("--budget 100USD");
    let forgotten = Forgotten::all(&fuin);
    fuin.json("send 1USDC --to shop --key bot");
    fuin.refused(PAY, "HistoryIncomplete");

    drop(forgotten);

    assert_eq!(fuin.json(PAY)["duplicate"], false);
    assert_eq!(usdc(&fuin, "shop"), "6");
}

#[test]
fn a_decision_keeps_its_request_when_only_the_index_remembers_the_filing() {
    let fuin = delegate("--budget 500USD --approve-above 50USD");
    let request = fuin.field("request approval 60USDC --to shop --key bot", "address");
    fuin.json(&format!("request approve {request}"));
    fuin.json("history");
    let _forgotten = Forgotten::all(&fuin);
    fuin.json(&format!("request reject {request}"));

    let history = fuin.json("history --intent bot");

    let summary = history["entries"][0]["summary"].as_str().unwrap();
    assert!(summary.starts_with("took back its approval to send 60 USDC"), "{history}");

    let chain = std::fs::read_dir(fuin.home().join("index")).unwrap().next().unwrap().unwrap();
    let index = chain.path().join(format!("{}.db", fuin.field("vault show", "address")));
    let outdate = "UPDATE rules SET version = 0";
    rusqlite::Connection::open(index).unwrap().execute_batch(outdate).unwrap();
    assert_eq!(fuin.json("history --intent bot --limit 1")["entries"][0], history["entries"][0]);
    assert_eq!(fuin.json("history --intent bot"), history);
}
