//! `fuin doctor`: everything that must hold for an agent's payment to land. It changes nothing.

use std::collections::BTreeSet;

use fuin_io::http::is_loopback;
use fuin_sdk::{
    Client, FuinError, IntentView, Pubkey, Token, VaultView,
    amount::format_usd,
    chain::Cluster,
    program::{policy::Prices, state::Asset},
    text::span,
};

use super::{Report, deploy::Build};
use fuin_session::{Code, Error, Key, Network, Operator, Result, Session};

/// A fee payer should have this much beyond its rent: twenty plain transfers.
const FEE_RESERVE: u64 = 100_000;
/// What an agent pays rent on when a recipient is new to a token.
const TOKEN_ACCOUNT_BYTES: usize = 165;

/// Checks the agent `key`, or without one, every named key and `DELEGATE_PRIVATE_KEY`. The programs
/// are compared with `build`.
pub fn doctor(session: &Operator, key: Option<&str>, build: &Build) -> Report {
    let mut report = Report::default();
    super::databases::check(session, &mut report);
    let keys = keys(session, key, &mut report);
    if let Err(error) = on_chain(session, &keys, build, &mut report) {
        let fix = "Mend what the endpoint says, or give `fuin use` another URL or a --fallback.";
        let fix =
            if error.code == Code::ChainUnavailable { fix } else { "Mend that, and ask again." };
        report.problem("cluster", error.message, fix);
    }
    report
}

fn on_chain(session: &Session, keys: &[Key], build: &Build, report: &mut Report) -> Result<()> {
    if !cluster_and_program(session, report)? {
        return Ok(());
    }
    crate::programs::compare(session, build, keys, report)?;
    let relayed = relay(session, report)?;
    let held = agents(session, keys, relayed, report)?;
    vaults(session, held, report)
}

/// Returns whether the vault program is there.
pub(super) fn cluster_and_program(session: &Session, report: &mut Report) -> Result<bool> {
    let (client, name) = (session.client()?, session.cluster());
    let found = match client.chain().cluster()? {
        Cluster::Sandbox => "the sandbox, where money is not real".into(),
        Cluster::Mainnet => "mainnet, where money is real".into(),
        Cluster::Devnet => "devnet".into(),
        Cluster::Testnet => "testnet".into(),
        Cluster::Other(genesis) => format!("a private cluster with genesis hash {genesis}"),
    };
    match session.network() {
        Network::Rpc(url) if url.scheme() == "http" && !is_loopback(url) => report.warning(
            "cluster",
            format!("{name} is {found}, over plain HTTP. Anyone on the way can forge its replies."),
            "Give `fuin use` an https:// URL.",
        ),
        Network::Rpc(_) => report.ok("cluster", format!("{name} answers. It is {found}.")),
        Network::Sandbox => report.ok("cluster", format!("This is {found}.")),
    }

    let programs = client.programs();
    let accounts = client.snapshot([programs.fuin, programs.dtf])?;
    let deployed = |id| accounts.get(id).is_some_and(|account| account.executable);
    let fix = |option| {
        format!(
            "Run `fuin deploy --wallet FILE`, or name a deployment with `fuin use {option} ADDR`."
        )
    };
    if !deployed(&programs.fuin) {
        report.problem(
            "program",
            format!("There is no program at {}.", programs.fuin),
            fix("--program"),
        );
        return Ok(false);
    }
    match session.require_named_program() {
        Err(Error { code: Code::ProgramNotDeployed, message, .. }) => {
            report.problem("program", message, fix("--program"));
            return Ok(false);
        }
        named => named?,
    }
    report.ok("program", format!("fuin is deployed at {}.", programs.fuin));
    if !deployed(&programs.dtf) {
        report.warning(
            "program",
            format!("Baskets need dtf, which is not at {}.", programs.dtf),
            fix("--dtf-program"),
        );
    }
    Ok(true)
}

fn keys(session: &Operator, key: Option<&str>, report: &mut Report) -> Vec<Key> {
    let found = match key {
        Some(key) => session.key(key).map(|key| vec![key]),
        None => session.keys().list().and_then(|saved| {
            let own = saved.into_iter().filter(|it| it.made_by.is_none()).map(|it| it.key);
            Ok(own.chain(Key::from_environment()?).collect())
        }),
    };
    match &found {
        Ok(keys) if keys.is_empty() => {
            report.warning("keys", "There is no agent key here.".into(), "Run `fuin key new NAME`.")
        }
        Ok(keys) => {
            let names: Vec<_> = keys.iter().map(label).collect();
            report.ok("keys", format!("Found {}.", names.join(", ")));
        }
        Err(error) => report.problem("keys", error.message.clone(), "Mend that key, or remove it."),
    }
    found.unwrap_or_default()
}

/// Returns whether a relay pays agents' fees.
fn relay(session: &Session, report: &mut Report) -> Result<bool> {
    let fee_payer =
        session.relayer().and_then(|relayer| relayer.map(|it| it.fee_payer()).transpose());
    match fee_payer {
        Ok(None) => return Ok(false),
        Ok(Some(payer)) => {
            fees(session, "relay", &format!("The relay's key {payer}"), payer, None, report)?
        }
        Err(error) => report.problem(
            "relay",
            error.message,
            "Start `fuin relay`, or correct FUIN_RELAYER_URL.",
        ),
    }
    Ok(true)
}

/// Returns the vaults that the keys can spend from.
fn agents(
    session: &Session,
    keys: &[Key],
    relayed: bool,
    report: &mut Report,
) -> Result<BTreeSet<Pubkey>> {
    let client = session.client()?;
    let (now, mut vaults) = (client.now()?, BTreeSet::new());
    for key in keys {
        let (name, address) = (label(key), key.address());
        if !session.capabilities().agent_may_guard && !client.vaults(&address)?.is_empty() {
            let finding = format!("{name} is a vault's guardian, and no limit binds a guardian.");
            report.problem(
                "keys",
                finding,
                "Move that key off this machine, and give the agent a key of its own.",
            );
        }
        let mut held = client.intents_of(&address)?;
        let had_some = !held.is_empty();
        held.retain(|intent| !intent.state.is_dead(now));
        if had_some && held.is_empty() {
            let fix = format!(
                "Issue another: fuin delegate issue --agent {address} --budget AMT --expires DUR"
            );
            report.warning(
                "keys",
                format!("Every grant to {name} has expired or was revoked."),
                fix,
            );
        }
        if !held.is_empty() && !relayed {
            let obstacle =
                |it: &IntentView| session.fee_money_obstacle(&client.context(it.address)?);
            let obstacles = held.iter().map(obstacle).collect::<Result<Option<Vec<_>>>>()?;
            let obstacle = obstacles.and_then(|each| each.first().copied());
            fees(session, "fees", &name, address, obstacle, report)?;
        }
        vaults.extend(held.iter().map(|intent| intent.state.vault));
    }
    Ok(vaults)
}

/// `obstacle` is why an agent cannot take fee money under any of its grants.
fn fees(
    session: &Session,
    topic: &'static str,
    who: &str,
    address: Pubkey,
    obstacle: Option<&str>,
    report: &mut Report,
) -> Result<()> {
    let accounts = session.client()?.snapshot([address])?;
    let lamports = accounts.get(&address).map_or(0, |account| account.lamports);
    let balance = Token::SOL.units(lamports);
    let least = accounts.rent.minimum_balance(0) + FEE_RESERVE;
    let is_low = lamports < least + 2 * accounts.rent.minimum_balance(TOKEN_ACCOUNT_BYTES);
    let fix = match session.capabilities().simulated {
        true => format!("Run `fuin sandbox fund {address} 1SOL`."),
        false => format!("Send {} to {address}.", Token::SOL.units(crate::FEE_MONEY)),
    };
    if lamports < least {
        report.problem(topic, format!("{who} has {balance}, too little to pay fees."), fix);
    } else if let Some(why) = obstacle.filter(|_| is_low) {
        let finding =
            format!("{who} is down to {balance}, and cannot take fee money, because {why}.");
        report.warning(topic, finding, fix);
    } else {
        report.ok(topic, format!("{who} has {balance} for fees."));
    }
    Ok(())
}

fn vaults(session: &Session, mut held: BTreeSet<Pubkey>, report: &mut Report) -> Result<()> {
    let client: Client = session.client()?;
    let mut vaults = match session.vaults() {
        Err(error) if error.code != Code::ChainUnavailable => {
            report.problem(
                "vault",
                error.message,
                "`fuin vault list` shows the vaults on this cluster.",
            );
            return Ok(());
        }
        vaults => vaults?,
    };
    if session.selected_vault().is_none() {
        held.retain(|address| vaults.iter().all(|vault| vault.address != *address));
        for address in held {
            vaults.push(client.vault(address)?);
        }
    }
    if vaults.is_empty() {
        report.warning(
            "vault",
            "No vault is known here.".into(),
            "Run `fuin init`, or pass --vault ADDR.",
        );
    }
    for vault in &vaults {
        let address = vault.address;
        let holdings: Vec<_> = vault
            .holdings()
            .iter()
            .filter(|it| it.tokens.units > 0)
            .map(|it| it.tokens.to_string())
            .collect();
        if vault.state.is_frozen() {
            report.problem(
                "vault",
                format!("{address} is frozen."),
                format!("Run `fuin vault unfreeze --vault {address}`."),
            );
        } else if holdings.is_empty() {
            report.warning(
                "vault",
                format!("{address} is empty."),
                format!("Run `fuin vault deposit AMT --vault {address}`."),
            );
        } else {
            report.ok("vault", format!("{address} holds {}.", holdings.join(", ")));
        }
        for asset in vault.state.listed().iter().filter(|it| it.enabled != 0 && it.has_feed()) {
            let dormant =
                session.client()?.dormant_since(&asset.feed_id, Some(asset.price_account))?;
            price(vault, asset, dormant, report);
        }
    }
    Ok(())
}

fn price(vault: &VaultView, asset: &Asset, dormant_since: Option<i64>, report: &mut Report) {
    let (token, limit) = (Token::from(asset), span(asset.max_age_seconds.into()));
    let (symbol, mint) = (token.symbol(), token.mint);
    let relist = format!("fuin vault asset {mint} --vault {}", vault.address);
    let (finding, fix) = match vault.feed_price(asset) {
        Ok(_) => {
            let one = token.whole("1").ok().and_then(|tokens| vault.worth(tokens));
            let at = one.map(|usd| format!(", at {}", format_usd(usd))).unwrap_or_default();
            return report.ok("price", format!("{symbol} has a price newer than {limit}{at}."));
        }
        Err(FuinError::StalePrice) if let Some(time) = dormant_since => (
            format!(
                "Nobody has updated {symbol}'s feed since {}",
                fuin_session::text::timestamp(time)
            ),
            format!("Bind a live feed, or none: {relist} --feed SYMBOL_OR_ID"),
        ),
        Err(FuinError::StalePrice) => (
            format!("{symbol}'s price is older than the {limit} that the vault accepts"),
            format!("Wait for Pyth to publish, or accept older prices: {relist} --max-age DUR"),
        ),
        Err(FuinError::UncertainPrice) => (
            format!("{symbol}'s price is uncertain by more than 2%"),
            "Wait for the market to settle.".into(),
        ),
        Err(_) => (
            format!("{} holds no valid price for {symbol}", asset.price_account),
            format!("Bind the feed's current account: {relist} --feed SYMBOL_OR_ID"),
        ),
    };
    if asset.fixed_price == 0 {
        report.problem("price", format!("{finding}, so dollar budgets cannot spend it."), fix);
    } else {
        report.warning("price", format!("{finding}, so it cannot be swapped."), fix);
    }
}

pub(crate) fn label(key: &Key) -> String {
    key.name().map_or_else(|| key.address().to_string(), |name| format!("\"{name}\""))
}
