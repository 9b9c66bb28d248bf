//! Pausing, resuming, revoking and closing, as the session's agent if it has one, or else the guardian.

use fuin_sdk::{Client, Control, IntentContext, IntentView, Plan, Pubkey, Status};
use schemars::JsonSchema;
use serde::Deserialize;

use fuin_session::{Done, Result, Session, text::given};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ControlArgs {
    /// The intent's address, or the name of the key that holds it.
    #[serde(alias = "intent")]
    pub pda: String,
    /// Sign as this sub-agent. By default, whichever of this agent's keys stands highest above it.
    #[serde(rename = "as")]
    pub sub_agent: Option<String>,
}

pub fn pause(session: &Session, args: ControlArgs) -> Result<Done> {
    act(session, args, "pause", |client, by, it| client.control(Control::Pause, by, it))
}

pub fn resume(session: &Session, args: ControlArgs) -> Result<Done> {
    act(session, args, "resume", |client, by, it| client.control(Control::Resume, by, it))
}

/// Ends the intent and its whole subtree for good. The unspent budget returns to the parent.
pub fn revoke(session: &Session, args: ControlArgs) -> Result<Done> {
    act(session, args, "revoke", |client, by, it| client.control(Control::Revoke, by, it))
}

/// Returns an expired intent's unspent budget to its parent.
pub fn sweep(session: &Session, args: ControlArgs) -> Result<Done> {
    act(session, args, "sweep", Client::sweep)
}

/// Returns a dead intent's rent to whoever paid it.
pub fn close(session: &Session, args: ControlArgs) -> Result<Done> {
    act(session, args, "close", Client::close)
}

fn act(
    session: &Session,
    args: ControlArgs,
    verb: &str,
    build: impl FnOnce(&Client, Pubkey, &IntentContext) -> Plan,
) -> Result<Done> {
    let (client, context) = (session.client()?, session.any_intent(&args.pda)?);
    let (mut action, address) = (format!("{verb} {}", context.intent()), context.intent().address);
    let stopped = |above: &&IntentView| above.own_status(context.now()) != Status::Active;
    if let Some(above) = context.lineage[1..].iter().find(stopped).filter(|_| verb == "resume") {
        action += &format!(
            ", which stays stopped because {above} above it is {}",
            above.own_status(context.now())
        );
    }
    let signer = match given(args.sub_agent.as_deref()) {
        None if session.is_confined() => highest(session, &context)?,
        named => session.acting_as(named)?,
    };
    let authority = signer.agent().map_or(context.vault.state.guardian, |key| key.address());
    signer.as_either(action, address, &build(&client, authority, &context))
}

/// With no key in the lineage it is the agent itself, whom the program then refuses.
fn highest(session: &Session, context: &IntentContext) -> Result<Session> {
    let family = session.family()?;
    let mut from_the_root = context.lineage.iter().rev().map(|intent| intent.state.agent);
    let key = from_the_root.find_map(|agent| family.iter().find(|key| key.address() == agent));
    Ok(key.map_or_else(|| session.clone(), |key| session.with_agent(key.clone())))
}
