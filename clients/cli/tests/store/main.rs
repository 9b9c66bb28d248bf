//! Encrypted records, strategies and wallet context, through the binary.

mod cookbook;
mod dca;
mod holdings;
mod hosted;
mod portfolios;
mod records;
mod shielding;
mod strategies;
mod wallet;

use std::{fs, path::Path, sync::Arc};

use fuin_sandbox::Sandbox;
use fuin_session::{Home, Operator};
use fuin_tests::{agent::Agent, cli::Cli};
use serde_json::{Value, json};

/// A vault with 100 SOL and 10,000 USDC, and the key `bot`, which may swap.
struct Desk {
    fuin: Cli,
    vault: String,
    intent: String,
}

impl Desk {
    fn with_budget(budget: &str) -> Self {
        let fuin = fuin_tests::cli!();
        let vault = fuin.field("init", "vault");
        let intent = delegate(&fuin, "bot", budget);
        Self { fuin, vault, intent }
    }

    fn create(&self, kind_and_params: &str) -> String {
        self.fuin.field(&format!("strategy create {kind_and_params} --key bot"), "id")
    }

    fn run(&self, id: &str) -> Value {
        self.fuin.json(&format!("strategy run {id}"))
    }

    fn warp(&self, by: &str) {
        self.fuin.json(&format!("sandbox warp {by}"));
    }

    fn holds(&self, asset: &str) -> String {
        self.fuin.field(&format!("balance {} --asset {asset}", self.vault), "amount")
    }

    fn sandbox(&self) -> Arc<Sandbox> {
        session(&self.fuin).sandbox().unwrap()
    }
}

fn session(fuin: &Cli) -> Operator {
    Operator::open(Home::at(fuin.home()), Some("sandbox")).unwrap()
}

fn delegate(fuin: &Cli, name: &str, budget: &str) -> String {
    fuin.json(&format!("key new {name}"));
    let line = format!("delegate issue --agent {name} --budget {budget} --expires 900d --can swap");
    fuin.field(&line, "address")
}

/// The files under `folder` whose bytes hold `text`, in any letter case.
fn files_with(folder: &Path, text: &str) -> Vec<String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let search = |path: std::path::PathBuf| {
        if path.is_dir() {
            return files_with(&path, text);
        }
        let content = String::from_utf8_lossy(&fs::read(&path).unwrap()).to_ascii_lowercase();
        content
            .contains(&text.to_ascii_lowercase())
            .then(|| path.display().to_string())
            .into_iter()
            .collect()
    };
    paths.flat_map(search).collect()
}
