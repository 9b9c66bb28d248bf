//! Issuing and changing a grant, from its worst case to the config that puts it to work.

use fuin_books::live::label;
use fuin_core::{
    intent::{
        self, Conditions, Granted, IntentInfo, Preview, RotateArgs, Rotated, SignArgs, UpdateArgs,
    },
    key,
    recipient::Recipient,
};
use fuin_install::{Client, Server};
use fuin_sdk::{Pubkey, Token};
use fuin_session::{Code, Error, Money, Operator, Result, keys};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{money::spelling, visit::Visit};

#[derive(Serialize)]
pub struct Previewed {
    #[serde(flatten)]
    preview: Preview,
    /// The name of a key that signing will make first. Until then `agent` means nothing.
    new_key: Option<String>,
    /// The keys and contacts that have the agent's address.
    known_as: Vec<String>,
}

impl Previewed {
    fn new(session: &Operator, preview: Preview, new_key: Option<String>) -> Self {
        let own = session.own_addresses().into_iter();
        let known_as = own.filter(|(address, _)| address.to_string() == preview.agent);
        Self { known_as: known_as.map(|(_, what)| what).collect(), preview, new_key }
    }
}

#[derive(Deserialize)]
pub struct IntentArgs {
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
    Ok(Previewed::new(&visit.session, intent::preview(&visit.session, args)?, new_key))
}

pub fn preview_update(visit: &Visit, args: UpdateArgs) -> Result<Previewed> {
    Ok(Previewed::new(&visit.session, intent::preview_update(&visit.signing()?, args)?, None))
}

pub fn preview_rotation(visit: &Visit, mut args: RotateArgs) -> Result<Previewed> {
    let session = &visit.session;
    let new_key = unused_name(session, &args.to)?;
    let agent = match new_key {
        Some(_) => Pubkey::default(),
        None => Recipient::read(session, &args.to)?.address,
    };
    // After a lost reply the key holds this intent already, which must not count twice.
    if new_key.is_some() || agent == session.any_intent(&args.intent)?.agent() {
        args.to = Pubkey::default().to_string();
    }
    let preview = Preview { agent: agent.to_string(), ..intent::preview_rotation(session, &args)? };
    Ok(Previewed::new(session, preview, new_key))
}

pub fn issue(session: &Operator, args: SignArgs) -> Result<Granted> {
    if let Some(name) = unused_name(session, &args.agent)? {
        // A grant that would be refused makes no key.
        intent::preview(
            session,
            SignArgs { agent: Pubkey::default().to_string(), ..args.clone() },
        )?;
        make_key(session, name)?;
    }
    intent::sign(session, args)
}

pub fn rotate(session: &Operator, args: RotateArgs) -> Result<Rotated> {
    if let Some(name) = unused_name(session, &args.to)? {
        session.any_intent(&args.intent)?;
        make_key(session, name)?;
    }
    intent::rotate(session, args)
}

/// An intent's limits as the form's fields hold them. Times are left out, since the form counts
/// them from now.
pub fn terms(visit: &Visit, args: IntentArgs) -> Result<Value> {
    let context = visit.session.any_intent(&args.intent)?;
    let info = IntentInfo::of(&context);
    let Conditions { read_only, dex, recipients, sellers, .. } = &info.predicate;
    let Conditions { assets, price_token, min_price_usd, max_price_usd, .. } = &info.predicate;
    // A token with no well-known symbol is shown by a shortened mint, which cannot be read back.
    let tokens = || context.vault.state.listed().iter().map(Token::from);
    let spelled = |symbol: &String| tokens().find(|it| it.symbol() == *symbol).map(spelling);
    let text = |money: Option<Money>| {
        money.map(|money| match money {
            Money::Usd(_) => format!("{} USD", money.number()),
            Money::Token(tokens) => format!("{} {}", money.number(), spelling(tokens.token)),
        })
    };
    let mut grant = json!({
        "budget": text(info.budget),
        "per_action": text(info.per_action),
        "approve_above": text(info.approve_above),
        "approve_above_daily": text(info.approve_above_daily),
        "max_loss": text(info.max_loss),
        "uses": info.max_uses.map(|uses| uses.to_string()),
        "levels_below": info.levels_below,
        "max_slippage_bps": info.max_slippage_bps,
        "permissions": info.permissions,
        "predicate": {
            "read_only": read_only.then_some(true),
            "dex": dex,
            "recipients": recipients,
            "sellers": sellers,
            "assets": assets.as_ref().map(|all| all.iter().filter_map(spelled).collect::<Vec<_>>()),
            "price_token": price_token.as_ref().and_then(spelled),
            "min_price_usd": min_price_usd,
            "max_price_usd": max_price_usd,
        },
    });
    for cap in &info.caps {
        let is_calendar = matches!(&*cap.period, "day" | "week" | "month");
        let period = if is_calendar { &cap.period } else { "period" };
        grant[format!("per_{period}")] = json!(text(Some(cap.amount)));
        if !is_calendar {
            grant["period"] = json!(cap.period);
        }
    }
    Ok(json!({ "name": label(context.intent()), "grant": grant }))
}

pub fn quick_start(visit: &Visit, args: IntentArgs) -> Result<QuickStart> {
    let session = &visit.session;
    let agent = session.any_intent(&args.intent)?.agent();
    let saved = session.keys().list()?.into_iter().find(|saved| saved.key.address() == agent);
    let key = saved.map(|saved| saved.name);
    // Each agent's entry has a name of its own, so that adding one never replaces another's.
    let own = key.clone().unwrap_or_else(|| agent.to_string()[..8].to_lowercase());
    let name = keys::name(&format!("fuin-{own}")).unwrap_or(own);
    let server = Server { name, ..Server::new(session, key.as_deref())? };
    let config =
        |id: Client| Ok(ClientConfig { id, title: id.title(), config: id.config(&server)? });
    let clients = Client::ALL.into_iter().map(config).collect::<Result<_>>()?;
    let unfunded = session.client()?.balance(&agent, Token::SOL)?.units == 0;
    let options = format!("{} --name {}", server.args[1..].join(" "), server.name);
    Ok(QuickStart { agent: agent.to_string(), key, unfunded, options, clients })
}

/// The text as a key's name, unless a key or a contact has that name already.
pub fn unused_name(session: &Operator, text: &str) -> Result<Option<String>> {
    let Some(name) = keys::name(text) else { return Ok(None) };
    if session.keys().get(&name)?.is_some() || session.contact(&name)?.is_some() {
        return Ok(None);
    }
    // Agents name their sub-agents, so one could take a name that the guardian is likely to type.
    match session.keys().find(&name)? {
        None => Ok(Some(name)),
        Some(key) => Err(Error::invalid(format!(
            "An agent made a key named \"{name}\", and can sign with it. Choose another name, or \
             to mean that key, give its address, {}.",
            key.address()
        ))),
    }
}

/// The key is made before anything is signed, so whoever could not sign is refused first.
fn make_key(session: &Operator, name: String) -> Result<()> {
    let guardian = session.vault()?.state.guardian;
    if session.guardian()? != guardian {
        return Err(Error::new(
            Code::NotGuardian,
            format!("Only the guardian, {guardian}, can do this."),
        ));
    }
    key::new(session, key::NewArgs { name }).map(drop)
}
