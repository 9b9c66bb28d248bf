//! Issuing a root, from its worst case to the config that puts it to work.

use fuin_core::{
    install::{Client, Server},
    intent::{self, Preview, SignArgs},
    key,
};
use fuin_sdk::{Pubkey, Token};
use fuin_session::{Done, Operator, Result, keys};
use serde::{Deserialize, Serialize};

use crate::visit::Visit;

#[derive(Serialize)]
pub struct Previewed {
    #[serde(flatten)]
    preview: Preview,
    /// The name of a key that signing will make first. Until then `agent` means nothing.
    new_key: Option<String>,
}

#[derive(Deserialize)]
pub struct QuickStartArgs {
    intent: String,
}

#[derive(Serialize)]
pub struct QuickStart {
    agent: String,
    /// The agent's key, if it is among this machine's.
    key: Option<String>,
    /// It has no SOL for fees.
    unfunded: bool,
    /// What makes `fuin install` write the same config.
    options: String,
    clients: Vec<ClientConfig>,
}

#[derive(Serialize)]
struct ClientConfig {
    id: Client,
    title: &'static str,
    config: String,
}

pub fn preview(visit: &Visit, mut args: SignArgs) -> Result<Previewed> {
    let new_key = unused_name(&visit.session, &args.agent)?;
    if new_key.is_some() {
        args.agent = Pubkey::default().to_string();
    }
    Ok(Previewed { preview: intent::preview(&visit.session, args)?, new_key })
}

pub fn issue(session: &Operator, args: SignArgs) -> Result<Done> {
    if let Some(name) = unused_name(session, &args.agent)? {
        key::new(session, key::NewArgs { name })?;
    }
    Ok(intent::sign(session, args)?.done)
}

pub fn quick_start(visit: &Visit, args: QuickStartArgs) -> Result<QuickStart> {
    let session = &visit.session;
    let agent = session.any_intent(&args.intent)?.agent();
    let saved = session.keys().list()?.into_iter().find(|saved| saved.key.address() == agent);
    let key = saved.map(|saved| saved.name);
    let server = Server::new(session, key.as_deref())?;
    let config =
        |id: Client| Ok(ClientConfig { id, title: id.title(), config: id.config(&server)? });
    let clients = Client::ALL.into_iter().map(config).collect::<Result<_>>()?;
    let unfunded = session.client()?.balance(&agent, Token::SOL)?.units == 0;
    let options = server.args[1..].join(" ");
    Ok(QuickStart { agent: agent.to_string(), key, unfunded, options, clients })
}

fn unused_name(session: &Operator, text: &str) -> Result<Option<String>> {
    let Some(name) = keys::name(text) else { return Ok(None) };
    Ok(session.keys().find(&name)?.is_none().then_some(name))
}
