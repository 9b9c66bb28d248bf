//! A Surfpool validator for one test. `cargo xtask interop cluster` builds it, and runs the tests
//! that need it.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use fuin_io::http::{Http, Method};
use fuin_sdk::chain::rpc::Rpc;
use fuin_sdk::{Programs, Pubkey, presets};
use serde_json::{Value, json};

/// Has mainnet's USDC mint, and prices of $100 for SOL and $1 for USDC. It stops when dropped.
pub struct Validator {
    process: Child,
    pub url: String,
    http: Http,
}

impl Validator {
    /// With the committed bytecode at its default ids.
    pub fn start() -> Self {
        Self::with_slots_of(Duration::from_millis(100))
    }

    /// A blockhash lasts 150 slots.
    pub fn with_slots_of(slot: Duration) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../clients/sandbox/programs");
        let Programs { fuin, dtf } = Programs::default();
        let mut command = launcher(slot);
        command.arg(fuin.to_string()).arg(folder.join("fuin.so"));
        command.arg(dtf.to_string()).arg(folder.join("dtf.so"));
        Self::spawn(command)
    }

    pub fn without_programs() -> Self {
        Self::spawn(launcher(Duration::from_millis(200)))
    }

    fn spawn(mut command: Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let first_line = BufReader::new(process.stdout.take().unwrap()).lines().next();
        Self { process, url: first_line.expect("a URL").unwrap(), http: Http::default() }
    }

    pub fn chain(&self) -> Rpc {
        Rpc::new(&self.url).unwrap()
    }

    /// Sets what `owner` holds of SOL or of a token, in base units.
    pub fn set_balance(&self, owner: &Pubkey, mint: &Pubkey, units: u64) {
        let owner = owner.to_string();
        if *mint == presets::SOL.mint {
            self.call("surfnet_setAccount", json!([owner, { "lamports": units }]));
        } else {
            let params = json!([owner, mint.to_string(), { "amount": units }]);
            self.call("surfnet_setTokenAccount", params);
        }
    }

    pub fn call(&self, method: &str, params: Value) -> Value {
        let reply =
            self.post(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].clone()
    }

    /// The whole reply to a whole JSON-RPC request.
    pub fn post(&self, request: &Value) -> Value {
        let url = self.url.parse().unwrap();
        self.http.send(Method::POST, &url, |post| post.json(request)).unwrap().json().unwrap()
    }
}

impl Drop for Validator {
    fn drop(&mut self) {
        // Waiting closes its standard input, which is what stops it.
        let _ = self.process.wait();
    }
}

fn launcher(slot: Duration) -> Command {
    let program = std::env::var_os("FUIN_TEST_SURFPOOL");
    let mut command = Command::new(program.expect("run by `cargo xtask interop cluster`"));
    command.env("SLOT_MILLISECONDS", slot.as_millis().to_string());
    command
}
