//! Pausing, resuming, revoking and closing, as an agent or as the guardian.

use fuin_sdk::{Client, Control, IntentContext, IntentView, Plan, Pubkey, Status};
use schemars::JsonSchema;
use serde::Deserialize;

use fuin_session::{Authority, Change, Done, Result, Session, text::given};

use crate::swap::sellable_positions;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ControlArgs {
    /// The intent's address, or the name of the key that holds it.
    #[serde(alias = "intent")]
    pub pda: String,
    /// Sign as this sub-agent. By default, whichever of this agent's keys stands highest above it.
    #[serde(rename = "as")]
    pub sub_agent: Option<String>,
}

pub fn pause(by: &dyn Authority, args: ControlArgs) -> Result<Done> {
    act(by, args, "pause", |client, by, it| client.control(Control::Pause, by, it))
}

pub fn resume(by: &dyn Authority, args: ControlArgs) -> Result<Done> {
    act(by, args, "resume", |client, by, it| client.control(Control::Resume, by, it))
}

/// Ends the intent and its whole subtree for good. The unspent budget returns to the parent.
pub fn revoke(by: &dyn Authority, args: ControlArgs) -> Result<Done> {
    act(by, args, "revoke", |client, by, it| client.control(Control::Revoke, by, it))
}

/// Returns an expired intent's unspent budget to its parent.
pub fn sweep(by: &dyn Authority, args: ControlArgs) -> Result<Done> {
    act(by, args, "sweep", Client::sweep)
}

/// Returns a dead intent's rent to whoever paid it.
pub fn close(by: &dyn Authority, args: ControlArgs) -> Result<Done> {
    act(by, args, "close", Client::close)
}

fn act(
    by: &dyn Authority,
    args: ControlArgs,
    verb: &str,
    build: impl FnOnce(&Client, Pubkey, &IntentContext) -> Plan,
) -> Result<Done> {
    let session = by.session();
    let (client, context) = (session.client()?, session.any_intent(&args.pda)?);
    let (mut action, address) = (format!("{verb} {}", context.intent()), context.intent().address);
    let stopped = |above: &&IntentView| above.own_status(context.now()) != Status::Active;
    if let Some(above) = context.lineage[1..].iter().find(stopped).filter(|_| verb == "resume") {
        action += &format!(
            ", which stays stopped because {above} above it is {}",
            above.own_status(context.now())
        );
    }
    let held: Vec<_> = sellable_positions(&context).iter().map(ToString::to_string).collect();
    if matches!(verb, "revoke" | "close") && !held.is_empty() {
        let next =
            if verb == "revoke" { "for the guardian to unwind" } else { "with its other holdings" };
        action += &format!(", leaving its {} in the vault {next}", held.join(" and "));
    }
    let agent = match given(args.sub_agent.as_deref()) {
        None => superior(by, &context)?,
        named => Some(session.acting_as(named)?),
    };
    let by = agent.as_ref().map_or(by, |agent| agent);
    let change = Change::new(action, address, build(&client, by.signer(&context.vault)?, &context));
    if matches!(verb, "pause" | "revoke") { by.stop(change) } else { by.apply(change) }
}

/// For a model, whichever of its keys stands highest in the lineage. With none there it is the agent
/// itself, whom the program then refuses. Anyone else signs as they chose.
pub(super) fn superior(by: &dyn Authority, context: &IntentContext) -> Result<Option<Session>> {
    let session = by.session();
    if !(session.is_confined() && session.has_agent()) {
        return Ok(None);
    }
    let family = session.family()?;
    let mut from_the_root = context.lineage.iter().rev().map(|intent| intent.state.agent);
    let key = from_the_root.find_map(|agent| family.iter().find(|key| key.address() == agent));
    Ok(key.map(|key| session.with_agent(key.clone())))
}
