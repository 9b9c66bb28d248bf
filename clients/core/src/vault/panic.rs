//! Stop everything, and say what could not be stopped.

use std::{collections::BTreeSet, fmt};

use fuin_sdk::{Control, IntentView, Pubkey, VaultView};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::recall::recall_zap;
use super::settings::freeze_vault;
use crate::balance;
use fuin_session::{Done, Error, Operator, Result, Session, text::given};

/// The most agents' wallets that are looked into. The rest are counted.
const MAX_WALLETS: usize = 20;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct PanicArgs {
    /// Ban this one key and revoke all that it holds, instead of freezing every vault.
    pub agent: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Panic {
    pub done: Vec<Done>,
    /// What agents can still reach.
    pub exposed: Vec<String>,
    /// The banned key, if this home holds it and can bring its SOL back to a vault.
    pub sweepable: Option<String>,
    /// What should have been stopped and was not.
    #[serde(skip)]
    failures: Vec<Error>,
}

/// One failure does not stop the rest from being tried, but fails the whole.
pub fn panic(session: &Operator, args: PanicArgs) -> Result<Panic> {
    let agent = given(args.agent.as_deref()).map(|text| agent_of(session, text)).transpose()?;
    let vaults = session.vaults()?;
    if vaults.is_empty() {
        return Err(session.no_vault());
    }
    let mut report = Panic::default();
    report.exposed.extend(args.agent.and_then(|text| session.missed_namesakes(&text)));
    match agent {
        Some(agent) => {
            // First, so that nobody can give the key another intent while its own are revoked.
            report.ban(session, &vaults, agent)?;
            report.revoke(session, &vaults, agent)?;
        }
        None => {
            for vault in vaults.iter().filter(|vault| !vault.state.is_frozen()) {
                report.record(
                    format!("Vault {} is NOT frozen", vault.address),
                    freeze_vault(session, vault),
                );
            }
        }
    }
    for vault in &vaults {
        if let Err(cause) = report.recall_escrows(session, vault, agent) {
            let vault = vault.address;
            report
                .exposed
                .push(format!("The basket escrows of vault {vault} could not be read: {cause}"));
        }
    }
    if let Err(cause) = report.look_into_wallets(session, &vaults, agent) {
        report.exposed.push(format!("The agents' own wallets could not be read: {cause}"));
    }
    let sweepable = agent.filter(|&agent| super::is_sweepable(session, agent).unwrap_or(false));
    report.sweepable = sweepable.map(|agent| agent.to_string());
    match report.failures.first() {
        Some(failure) => Err(Error::new(failure.code.clone(), &report)),
        None => Ok(report),
    }
}

/// In a hurry it is easy to give the intent's address for its key's.
fn agent_of(session: &Session, text: &str) -> Result<Pubkey> {
    let (client, address) = (session.client()?, session.address(text)?);
    let accounts = client.snapshot([address])?;
    match IntentView::read(&client.programs().fuin, address, accounts.get(&address)) {
        Err(fuin_sdk::Error::NotFound(_)) => Ok(address),
        intent => Ok(intent?.state.agent),
    }
}

impl Panic {
    fn ban(&mut self, session: &Operator, vaults: &[VaultView], agent: Pubkey) -> Result<()> {
        let client = session.client()?;
        for vault in vaults.iter().filter(|vault| !vault.state.is_banned(&agent)) {
            let (address, plan) = (vault.address, client.ban(vault, agent));
            self.record(
                format!("{agent} is NOT banned from vault {address}"),
                session.stop_as_guardian(
                    format!("ban {agent} from vault {address}"),
                    address,
                    &plan,
                ),
            );
        }
        Ok(())
    }

    fn revoke(&mut self, session: &Operator, vaults: &[VaultView], agent: Pubkey) -> Result<()> {
        let client = session.client()?;
        // Oldest first, so that a parent goes before it can derive again, and takes its children along.
        for intent in client.intents_of(&agent)? {
            let stop = || {
                let context = client.context(intent.address)?;
                let (vault, address) = (&context.vault, intent.address);
                if context.status().is_dead() {
                    return Ok(None);
                }
                let plan = client.control(Control::Revoke, vault.state.guardian, &context);
                session.stop_as_guardian(format!("revoke {intent}"), address, &plan).map(Some)
            };
            if vaults.iter().any(|vault| vault.address == intent.state.vault) {
                if let Some(outcome) = stop().transpose() {
                    self.record(format!("{} is NOT revoked", intent.address), outcome);
                }
            } else if !intent.state.is_dead(vaults[0].now()) {
                let vault = intent.state.vault;
                self.exposed.push(format!(
                    "The key also holds {} in vault {vault}, which was not touched.",
                    intent.address
                ));
            }
        }
        Ok(())
    }

    fn record(&mut self, failure: String, outcome: Result<Done>) {
        match outcome {
            Ok(done) => self.done.push(done),
            Err(cause) => {
                self.exposed.push(format!("{failure}: {cause}"));
                self.failures.push(cause);
            }
        }
    }

    /// With `agent`, only the escrows whose intent is dead now. Otherwise all of them.
    fn recall_escrows(
        &mut self,
        session: &Operator,
        vault: &VaultView,
        agent: Option<Pubkey>,
    ) -> Result<()> {
        let client = session.client()?;
        let mut zaps = client.zaps(Some(&vault.address))?;
        if agent.is_some() && !zaps.is_empty() {
            let tree = client.tree(&client.vault(vault.address)?)?;
            let live = tree.nodes.iter().filter(|node| !node.status.is_dead());
            let live: BTreeSet<_> = live.map(|node| node.intent.state.serial).collect();
            zaps.retain(|zap| !live.contains(&zap.state.tag));
        }
        for zap in zaps {
            match recall_zap(session, vault, &zap) {
                Ok(done) => self.done.push(done),
                Err(cause) => self.exposed.push(format!(
                    "Vault {} still has money in the escrow of basket {}: {cause}",
                    vault.address, zap.state.basket
                )),
            }
        }
        Ok(())
    }

    /// Fee money and x402 draws have left the vault, so no freeze reaches them.
    fn look_into_wallets(
        &mut self,
        session: &Operator,
        vaults: &[VaultView],
        agent: Option<Pubkey>,
    ) -> Result<()> {
        let mut wallets = BTreeSet::new();
        for vault in vaults {
            let tree = session.client()?.tree(vault)?;
            let live = tree.nodes.iter().filter(|node| !node.status.is_dead());
            let others = live.clone().filter(|node| Some(node.intent.state.agent) != agent).count();
            if agent.is_some() && others > 0 && !vault.state.is_frozen() {
                self.exposed.push(format!(
                    "Vault {} is not frozen, and other keys hold live intents in it: {others}.",
                    vault.address
                ));
            }
            // A rotation takes an intent from its key, and leaves the children that the key paid for.
            let derived = live.clone().filter(|node| {
                let state = &node.intent.state;
                !state.is_root() && Some(state.payer) == agent
            });
            self.exposed.extend(derived.map(|node| crate::intent::still_live(vault, node)));
            wallets.extend(live.filter(|_| agent.is_none()).map(|node| node.intent.state.agent));
        }
        if let Some(agent) = agent {
            let made = session.keys().sub_agents(&agent)?;
            wallets.extend(made.iter().map(|saved| saved.key.address()).chain([agent]));
        }
        for wallet in wallets.iter().take(MAX_WALLETS) {
            let held = balance::in_wallet(session, *wallet)?;
            let held: Vec<_> =
                held.iter().filter(|it| it.units > 0).map(|it| it.to_string()).collect();
            if !held.is_empty() {
                self.exposed
                    .push(format!("Agent {wallet} has {} in its own wallet.", held.join(", ")));
            }
        }
        if wallets.len() > MAX_WALLETS {
            self.exposed.push(format!("So may {} more agents.", wallets.len() - MAX_WALLETS));
        }
        if fuin_store::MasterKey::path(session.folder()).exists() {
            self.exposed
                .push("Whatever the x402 payer on Base holds is outside every vault.".into());
        }
        Ok(())
    }
}

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.done.iter().try_for_each(|done| writeln!(f, "{done}"))?;
        if self.done.is_empty() && self.failures.is_empty() {
            writeln!(f, "It was all stopped already.")?;
        }
        if self.exposed.is_empty() {
            return write!(f, "Nothing else is exposed.");
        }
        write!(f, "Still exposed:")?;
        self.exposed.iter().try_for_each(|line| write!(f, "\n  - {line}"))
    }
}
