//! Pausing, resuming, revoking and closing, as an agent or as the guardian.

use fuin_sdk::{Client, Control, IntentContext, Plan, Pubkey, Status};
use schemars::JsonSchema;
use serde::Deserialize;

use fuin_session::{Authority, Change, Done, Error, Result, text::given};

use super::agent_key::{signer_above, signer_to_stop};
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

#[derive(Clone, Copy)]
enum Verb {
    Pause,
    Resume,
    Revoke,
    Sweep,
    Close,
}

pub fn pause(by: &dyn Authority, args: ControlArgs) -> Result<Done> {
    stop(by, args, Verb::Pause)
}

pub fn resume(by: &dyn Authority, args: ControlArgs) -> Result<Done> {
    act(by, args, Verb::Resume)
}

/// Ends the intent and its whole subtree for good. The unspent budget returns to the parent.
pub fn revoke(by: &dyn Authority, args: ControlArgs) -> Result<Done> {
    stop(by, args, Verb::Revoke)
}

/// Returns an expired intent's unspent budget to its parent.
pub fn sweep(by: &dyn Authority, args: ControlArgs) -> Result<Done> {
    act(by, args, Verb::Sweep)
}

/// Returns a dead intent's rent to whoever paid it.
pub fn close(by: &dyn Authority, args: ControlArgs) -> Result<Done> {
    act(by, args, Verb::Close)
}

/// Whether or not it succeeds, it says who else bears the name.
fn stop(by: &dyn Authority, args: ControlArgs, verb: Verb) -> Result<Done> {
    let Some(missed) = by.session().missed_namesakes(&args.pda) else { return act(by, args, verb) };
    match act(by, args, verb) {
        Ok(done) => Ok(Done { note: Some(missed), ..done }),
        Err(error) => Err(Error { message: format!("{} {missed}", error.message), ..error }),
    }
}

fn act(by: &dyn Authority, args: ControlArgs, verb: Verb) -> Result<Done> {
    let session = by.session();
    let context = session.any_intent(&args.pda)?;
    let stops = matches!(verb, Verb::Pause | Verb::Revoke);
    let agent = match given(args.sub_agent.as_deref()) {
        None if stops => signer_to_stop(by, &context),
        None => signer_above(by, &context)?,
        named => Some(session.acting_as(named)?),
    };
    let by = agent.as_ref().map_or(by, |agent| agent);
    let plan = verb.plan(&session.client()?, by.signer(&context.vault)?, &context);
    let change = Change::new(verb.in_words(&context), context.intent().address, plan);
    if stops { by.stop(change) } else { by.apply(change) }
}

impl Verb {
    fn plan(self, client: &Client, signer: Pubkey, context: &IntentContext) -> Plan {
        match self {
            Self::Pause => client.control(Control::Pause, signer, context),
            Self::Resume => client.control(Control::Resume, signer, context),
            Self::Revoke => client.control(Control::Revoke, signer, context),
            Self::Sweep => client.sweep(signer, context),
            Self::Close => client.close(signer, context),
        }
    }

    fn in_words(self, context: &IntentContext) -> String {
        let intent = context.intent();
        match self {
            Self::Pause => format!("pause {intent}"),
            Self::Resume => format!("resume {intent}{}", stopped_above(context)),
            Self::Revoke => {
                format!("revoke {intent}{}", leaving(context, "for the guardian to unwind"))
            }
            Self::Sweep => format!("sweep {intent}"),
            Self::Close => format!("close {intent}{}", leaving(context, "with its other holdings")),
        }
    }
}

fn stopped_above(context: &IntentContext) -> String {
    let mut statuses = context.lineage[1..].iter().map(|it| (it, it.own_status(context.now())));
    match statuses.find(|(_, status)| *status != Status::Active) {
        Some((above, status)) => {
            format!(", which stays stopped because {above} above it is {status}")
        }
        None => String::new(),
    }
}

fn leaving(context: &IntentContext, next: &str) -> String {
    let held: Vec<_> = sellable_positions(context).iter().map(ToString::to_string).collect();
    match held.is_empty() {
        true => String::new(),
        false => format!(", leaving its {} in the vault {next}", held.join(" and ")),
    }
}
