//! The first agent: its key, its fee money, its delegate and its client's config.

use std::fmt;

use fuin_core::{
    intent::{self, SignArgs},
    key,
};
use fuin_install::{self as install, Client, Installed};
use fuin_sdk::{Amount, IntentContext, Pubkey, Token};
use fuin_session::{Call, Change, Code, Error, Operator, Result, keys};
use fuin_setup::FEE_MONEY;
use serde::Serialize;

use super::as_a_step;
use crate::{commands::grant::ceilings, context::Context, flags::TermsFlags};

const DEFAULT_EXPIRY: &str = "7d";

#[derive(clap::Args)]
#[command(mut_group("TermsFlags", |terms| terms.requires("agent")))]
#[command(mut_arg("expires", |expires| expires.help("How long it lasts [default: 7d]")))]
pub struct Flags {
    /// Give this agent a delegate and fee money: a key, an address, or a new name, which makes a key
    #[arg(long, value_name = "KEY", requires = "budget", conflicts_with = "unsigned")]
    agent: Option<String>,
    /// The agent's lifetime total: 100USD, or 2SOL to allow only SOL
    #[arg(long, value_name = "AMT", requires = "agent")]
    budget: Option<String>,
    /// Add the agent to this MCP client's config, as `fuin install` does
    #[arg(long, requires = "agent")]
    client: Option<Client>,
    #[command(flatten)]
    terms: TermsFlags,
}

pub struct Wanted {
    grant: SignArgs,
    budget: Amount,
    client: Option<Client>,
}

#[derive(Serialize)]
pub struct Ready {
    address: String,
    intent: String,
    /// False when the key held a live intent in the vault already, which was left as it is.
    issued: bool,
    /// SOL that the guardian gave it.
    fee_money: String,
    /// Why it will not be able to take more from its grant.
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
    installed: Option<Installed>,
    #[serde(skip)]
    text: Vec<String>,
}

impl Flags {
    /// Finds what is mistyped before anything is paid for.
    pub fn checked(self, session: &Operator) -> Result<Option<Wanted>> {
        let (Some(agent), Some(budget)) = (self.agent, self.budget) else { return Ok(None) };
        let mut terms = self.terms.terms(Some(0))?;
        terms.expires_in.get_or_insert(DEFAULT_EXPIRY.into());
        let grant = SignArgs { agent, budget: budget.clone().into(), terms };
        intent::check_spelling(session, &grant)?;
        if !is_new_name(session, &grant.agent)? && self.client.is_some() {
            session.key(&grant.agent)?;
        }
        Ok(Some(Wanted { grant, budget: budget.parse()?, client: self.client }))
    }
}

impl Wanted {
    pub fn budget(&self) -> Amount {
        self.budget.clone()
    }

    /// `ask` is for a guardian who must first see what the delegate would allow.
    pub fn set_up(self, session: &Operator, ask: Option<&Context>) -> Result<Ready> {
        let (name, vault) = (self.grant.agent.trim().to_owned(), session.vault()?);
        let mut text = Vec::new();
        if is_new_name(session, &name)? {
            text.push(key::new(session, key::NewArgs { name: name.clone() })?.to_string());
        }
        let address = session.address(&name)?;
        let live = live_intent(session, address, vault.address)?;
        let intent = match &live {
            Some(live) => {
                let (intent, left) = (live.intent().address, live.show(live.remaining()));
                text.push(format!(
                    "It holds {intent} already, which is {} and has {left} left. `fuin delegate` changes that.",
                    live.status()
                ));
                intent.to_string()
            }
            None => {
                let with_ceilings = ceilings(session, &self.grant)?;
                if let Some(cx) = ask {
                    cx.confirm(
                        with_ceilings(intent::preview(session, self.grant.clone())?),
                        false,
                    )?;
                }
                let granted = intent::sign(session, self.grant)?;
                text.extend(ask.is_none().then(|| with_ceilings(granted.preview).to_string()));
                text.push(granted.done.to_string());
                granted.done.address
            }
        };
        let fee_money = as_a_step(session, |session| give_fee_money(session, address))?;
        if fee_money != "0" {
            text.push(format!("The guardian gave it {fee_money} SOL for fees."));
        }
        let context = session.client()?.context(session.address(&intent)?)?;
        let obstacle = session.fee_money_obstacle(&context)?;
        let warning = obstacle.filter(|_| !session.capabilities().simulated).map(|why| {
            format!("When its SOL runs low it cannot take fee money, because {why}. Running this again tops it up.")
        });
        text.extend(warning.clone());
        let install = |client| {
            let args = install::Args {
                client,
                key: Some(name.clone()),
                tools: None,
                writes: None,
                name: None,
                global: false,
                file: None,
                dry_run: false,
            };
            install::install(session, args)
        };
        let installed = self.client.map(install).transpose()?;
        text.push(installed.as_ref().map_or_else(
            || {
                format!(
                    "\nNext, pay as the agent, or connect a client:\n  \
                     fuin send AMT --to ADDR --key {name}\n  fuin install claude-code --key {name}"
                )
            },
            |installed| format!("\n{installed}"),
        ));
        let (address, issued) = (address.to_string(), live.is_none());
        Ok(Ready { address, intent, issued, fee_money, warning, installed, text })
    }
}

/// An intent under an ancestor that has ended is dead too.
fn live_intent(session: &Operator, agent: Pubkey, vault: Pubkey) -> Result<Option<IntentContext>> {
    let client = session.client()?;
    for intent in client.intents_of(&agent)?.iter().filter(|it| it.state.vault == vault) {
        let context = client.context(intent.address)?;
        if !context.status().is_dead() {
            return Ok(Some(context));
        }
    }
    Ok(None)
}

fn is_new_name(session: &Operator, agent: &str) -> Result<bool> {
    match session.address(agent) {
        Err(Error { code: Code::InvalidAddress, .. }) if keys::name(agent).is_some() => Ok(true),
        Err(error) => Err(error),
        Ok(_) => session.beneficiary(agent).map(|_| false),
    }
}

/// Brings a key up to [`FEE_MONEY`] from the guardian's wallet, and returns the SOL that this took.
fn give_fee_money(session: &Operator, agent: Pubkey) -> Result<String> {
    let client = session.client()?;
    let held = client.balance(&agent, Token::SOL)?.units;
    let gift = Token::SOL.units(FEE_MONEY.saturating_sub(held));
    if gift.units > 0 {
        let plan = client.deposit(session.guardian()?, agent, gift);
        session.once_as_guardian(Call::new("fee money", &(agent, held)), || {
            Ok(Change::new(format!("give {gift} to {agent}"), agent, plan.clone()))
        })?;
    }
    Ok(gift.number())
}

impl fmt::Display for Ready {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text.join("\n"))
    }
}
