//! A validator for one test: Surfpool, or Agave. `cargo xtask interop cluster` and `agave` build them,
//! and run the tests that need one. A test that works only on Surfpool has that word in its name.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use anchor_spl::token::spl_token;
use base64::{Engine, prelude::BASE64_STANDARD};
use fuin_io::http::{Http, Method};
use fuin_sdk::chain::rpc::Rpc;
use fuin_sdk::{Client, Keypair, Plan, Programs, Pubkey, Signer, Token, presets};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Has mainnet's USDC mint, and prices of $100 for SOL and $1 for USDC. It stops when dropped.
pub struct Validator {
    process: Child,
    pub url: String,
    http: Http,
    agave: Option<Agave>,
}

/// Agave writes no account on request, so money comes from a key that is rich and issues USDC.
struct Agave {
    bank: Keypair,
    folder: TempDir,
}

impl Validator {
    /// With the committed bytecode at its default ids.
    pub fn start() -> Self {
        Self::with_slots_of(Duration::from_millis(100))
    }

    /// A blockhash lasts 150 slots. Agave's are always 200 ms.
    pub fn with_slots_of(slot: Duration) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../clients/sandbox/programs");
        let Programs { fuin, dtf } = Programs::default();
        Self::spawn(slot, |command| {
            command.arg(fuin.to_string()).arg(folder.join("fuin.so"));
            command.arg(dtf.to_string()).arg(folder.join("dtf.so"));
        })
    }

    pub fn without_programs() -> Self {
        Self::spawn(Duration::from_millis(200), |_| {})
    }

    /// Surfpool as it starts offline: no programs of ours, no USDC and no prices.
    pub fn bare_surfpool() -> Self {
        Self::spawn(Duration::from_millis(200), |command| {
            command.env("WITHOUT_MARKET", "1");
        })
    }

    fn spawn(slot: Duration, configure: impl FnOnce(&mut Command)) -> Self {
        let (mut command, agave) = match env::var_os("FUIN_TEST_AGAVE") {
            Some(program) => {
                let (mut command, agave) = (Command::new(program), Agave::new());
                command.arg(agave.folder.path());
                (command, Some(agave))
            }
            None => {
                let program = env::var_os("FUIN_TEST_SURFPOOL");
                (Command::new(program.expect("run by `cargo xtask interop cluster`")), None)
            }
        };
        configure(command.env("SLOT_MILLISECONDS", slot.as_millis().to_string()));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines().map(Result::unwrap);
        let url = lines.find(|line| line.starts_with("http")).expect("a URL");
        Self { process, url, http: Http::default(), agave }
    }

    pub fn chain(&self) -> Rpc {
        Rpc::new(&self.url).unwrap()
    }

    /// Sets what `owner` holds of SOL or of a token, in base units. On Agave it can only go up.
    pub fn set_balance(&self, owner: &Pubkey, mint: &Pubkey, units: u64) {
        if let Some(agave) = &self.agave {
            return agave.raise_balance(&Client::new(Arc::new(self.chain())), owner, mint, units);
        }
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

impl Agave {
    /// Writes the genesis accounts, in the form of `solana account --output json`.
    fn new() -> Self {
        let (bank, folder) = (Keypair::new(), tempfile::tempdir().unwrap());
        let wealth = fuin_sdk::chain::Account { lamports: 1 << 55, ..Default::default() };
        let market = fuin_setup::genesis_accounts(bank.pubkey());
        for (address, account) in market.into_iter().chain([(bank.pubkey(), wealth)]) {
            let account = json!({
                "lamports": account.lamports,
                "data": [BASE64_STANDARD.encode(&account.data), "base64"],
                "owner": account.owner.to_string(),
                "executable": false,
                "rentEpoch": 0,
            });
            let file = json!({ "pubkey": address.to_string(), "account": account });
            fs::write(folder.path().join(format!("{address}.json")), file.to_string()).unwrap();
        }
        Self { bank, folder }
    }

    fn raise_balance(&self, client: &Client, owner: &Pubkey, mint: &Pubkey, units: u64) {
        let is_sol = *mint == Token::SOL.mint;
        let token = if is_sol { Token::SOL } else { client.token(*mint).unwrap() };
        let (bank, held) = (self.bank.pubkey(), client.balance(owner, token).unwrap().units);
        let more = units.checked_sub(held).expect("a balance cannot be lowered on Agave");
        let plan = if is_sol {
            client.deposit(bank, *owner, token.units(more))
        } else {
            let to = token.account_of(owner);
            let issue =
                spl_token::instruction::mint_to(&token.program, mint, &to, &bank, &[], more);
            Plan::new(bank, [token.create_account(&bank, owner), issue.unwrap()])
        };
        client.execute(&plan, &[&self.bank]).unwrap();
    }
}
