//! Times a sandbox on disk at a usual size, and again at 10,000 intents and 100,000 transactions.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use fuin_sandbox::{SOL, Sandbox};
use fuin_sdk::chain::{Chain, Cluster, Page};
use fuin_sdk::{Amount, Client, Grant, Keypair, Listing, Plan, Pubkey, Signer, Token, presets};
use fuin_tests::bench::{median_time, row, table};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const PLENTY: u64 = 1_000_000_000_000_000;

fn main() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("sandbox");
    let sandbox = Arc::new(Sandbox::open(&path)?);
    let client = Client::new(sandbox.clone());
    let (guardian, agent) = (Keypair::new(), Keypair::new());
    // Straight to the sandbox, with no simulation first.
    let send = |plan: &Plan, key: &Keypair| -> Result<_> {
        let recent = sandbox.recent_blockhash()?;
        let transaction = plan.compile(400_000, None, recent.blockhash)?;
        let signed = fuin_sdk::Prepared { transaction, recent }.sign(&[key])?;
        Ok(client.submit(&signed)?)
    };

    let listing = Listing::preset(&presets::SOL, Cluster::Sandbox)?;
    let (vault, plan) = client.create_vault(guardian.pubkey(), &[listing])?;
    for owner in [guardian.pubkey(), agent.pubkey(), vault] {
        sandbox.fund(&owner, &SOL, PLENTY)?;
    }
    send(&plan, &guardian)?;
    let view = client.vault(vault)?;
    let grant = Grant::new("bench", Amount::Unlimited, Duration::from_secs(86_400));
    let issue = |agent| send(&client.issue_delegate(&view, agent, &grant)?.1, &guardian);
    let oldest = issue(agent.pubkey())?;
    let context = client.select(agent.pubkey())?;
    let payment = client.transfer(&context, Token::SOL.units(1), guardian.pubkey())?.plan;

    let mut reached = 0;
    for intents in [100, 10_000] {
        for _ in reached..intents {
            issue(Pubkey::new_unique())?;
            (0..9).try_for_each(|_| send(&payment, &agent).map(drop))?;
        }
        reached = intents;
        table(format!("{intents} intents, {} transactions | Median of 21", intents * 10));
        time("open, and read an account", || Ok(Sandbox::open(&path)?.accounts(&[vault])?));
        time("sign and send a payment", || send(&payment, &agent));
        time("find one agent's intents", || Ok(client.intents_of(&agent.pubkey())?));
        time("read the whole tree", || Ok(client.tree(&view)?));
        time("newest 50 transactions", || Ok(sandbox.transactions(&vault, &Page::newest(50))?));
        let last_page = Page { before: Some(oldest), ..Page::newest(50) };
        time("oldest page", || Ok(sandbox.transactions(&vault, &last_page)?));
        println!("| size of the file | {} kB |", path.metadata()?.len() / 1_000);
    }
    Ok(())
}

fn time<T>(what: &str, work: impl Fn() -> Result<T>) {
    row(what, [median_time(21, || work().unwrap())]);
}
