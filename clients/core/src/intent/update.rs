//! Topping up or changing an intent in place, as the guardian or an ancestor's agent.

use fuin_sdk::{FuinError, Grant, IntentContext};
use fuin_session::{Authority, Call, Change, Code, Decimal, Done, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Granted, Preview, Terms, agent_key::signer_above, loss::require_room_for, preview::simulated,
    recipients, terms::amount, usable::require_paying,
};

/// Each lost race means that another change has landed, so this many can overlap.
const RACES: usize = 32;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct UpdateArgs {
    /// The intent's address, or the name of the key that holds it.
    #[serde(alias = "pda")]
    pub intent: String,
    /// A new lifetime total, which counts what is spent already.
    pub budget: Option<Decimal>,
    /// Raises what is left by exactly this much, such as "10 USD".
    pub top_up: Option<Decimal>,
    #[serde(flatten)]
    pub terms: Terms,
    /// Any text that names this one change. Repeating a call with the same key never repeats it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idempotency_key: Option<String>,
}

/// What the journal keeps of an update.
#[derive(Serialize, Deserialize)]
struct Outcome {
    preview: Preview,
    budget: u64,
}

/// Says what [`update`] would leave allowed, and signs nothing.
pub fn preview_update(by: &dyn Authority, args: UpdateArgs) -> Result<Preview> {
    let (context, grant) = resolve(by, &args)?;
    Ok(prepare(by, &context, &grant)?.1.preview)
}

/// Changes only what `args` name, whatever else changes meanwhile.
pub fn update(by: &dyn Authority, args: UpdateArgs) -> Result<Granted> {
    let (context, grant) = resolve(by, &args)?;
    let agent = signer_above(by, &context)?;
    let by = agent.as_ref().map_or(by, |agent| agent);
    let (session, address) = (by.session(), context.intent().address);
    let afresh = || {
        let context = session.client()?.context(address)?;
        let (change, outcome) = prepare(by, &context, &grant)?;
        require_room(&context, outcome.budget)?;
        Ok((change, outcome))
    };

    let key = args.idempotency_key.as_deref().or(by.idempotency_key());
    // Only a top-up adds up when repeated. A tightening must never be taken for a duplicate unasked.
    let is_journaled = grant.top_up.is_some() || key.is_some();
    let (done, Outcome { preview, .. }) = if is_journaled {
        let call = Call::new("update", &(address, &args.budget, &args.top_up, &args.terms));
        once(by, &context, call.key(key), key.is_some(), afresh)?
    } else {
        despite_races(|| afresh().and_then(|(change, outcome)| Ok((by.apply(change)?, outcome))))?
    };
    if let (1.., Some(signature), Some(wanted)) =
        (preview.further_transactions, &done.signature, &grant.recipients)
    {
        match is_journaled {
            true => recipients::write_once(by, address, wanted, signature)?,
            false => recipients::write(by, address, wanted)?,
        }
    }
    Ok(Granted { preview: preview.refreshed(session, &done)?, done })
}

/// The program refuses a change to an intent that has changed since it was read.
pub(super) fn despite_races<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    for _ in 1..RACES {
        match attempt() {
            Err(lost) if lost.code == Code::named(FuinError::StaleRevision.name()) => {}
            outcome => return outcome,
        }
    }
    attempt()
}

fn once(
    by: &dyn Authority,
    target: &IntentContext,
    call: Call,
    is_keyed: bool,
    prepare: impl Fn() -> Result<(Change, Outcome)>,
) -> Result<(Done, Outcome)> {
    // Two commands that run side by side are two top-ups. A model's client, though, sends a slow
    // call again while the first is still running.
    let session = by.session();
    let turn =
        (!is_keyed && !session.is_confined()).then(|| session.take_turn(&call)).transpose()?;
    let again = turn.as_ref().is_some_and(|turn| turn.overlapped).then(|| by.repeating());
    let by = again.as_deref().unwrap_or(by);

    // A top-up that has been taken back since is not what a repeated call asks for.
    let is_in_effect = |first: &Outcome| {
        let now = session.client()?.context(target.intent().address)?;
        Ok(now.intent().state.limits.budget >= first.budget)
    };
    despite_races(|| by.apply_once(call.clone(), target, is_in_effect, &prepare))
}

/// The program refuses this too, but cannot say how much of the new budget is new.
fn require_room(context: &IntentContext, budget: u64) -> Result<()> {
    let added = budget.saturating_sub(context.intent().state.taken());
    match context.lineage.get(1).filter(|parent| added > parent.remaining().stored()) {
        Some(parent) => Err(Error::new(
            Code::named(FuinError::ChildBudgetTooLarge.name()),
            format!(
                "Refused: adding {} is more than the {} that {parent} has left to hand down.",
                context.show(added),
                context.show(parent.remaining().stored())
            ),
        )),
        None => Ok(()),
    }
}

fn resolve(by: &dyn Authority, args: &UpdateArgs) -> Result<(IntentContext, Grant)> {
    let top_up = amount(args.top_up.as_ref())?;
    let grant = Grant { top_up, ..args.terms.grant(by.session(), args.budget.as_ref())? };
    match &grant {
        Grant { top_up: Some(_), budget: Some(_), .. } => {
            Err(Error::invalid("Give a new budget or a top-up, not both."))
        }
        _ if !grant.name.is_empty() => Err(Error::invalid("An intent's name cannot change.")),
        _ if grant == Grant::default() => {
            Err(Error::invalid("Say what to change, such as a top-up or a new cap."))
        }
        _ => Ok((by.session().any_intent(&args.intent)?, grant)),
    }
}

fn prepare(
    by: &dyn Authority,
    context: &IntentContext,
    grant: &Grant,
) -> Result<(Change, Outcome)> {
    let (vault, intent, state) = (&context.vault, context.intent(), &context.intent().state);
    let update = grant.for_update(vault, intent)?;
    let keeps_recipients = update.keep_recipients;
    let mut terms = update.into_terms(state);
    // The program would refuse a long list only at a later step, with the earlier ones written.
    let finding = context.update_findings(&terms, 0).into_iter().next();
    if finding.is_none() && context.lineage.len() > 1 {
        let parent = IntentContext { vault: vault.clone(), lineage: context.lineage[1..].into() };
        let taken = state.extras().map_or(0, |extras| extras.loss_taken);
        require_room_for(&parent, terms.max_loss.saturating_sub(taken))?;
    }
    if keeps_recipients {
        terms.predicate.recipients = state.recipients().to_vec();
    }
    require_paying(grant.sellers.as_deref(), &terms)?;
    let preview = Preview::of(&simulated(vault, state, &terms, &context.lineage[1..])?);

    let mut steps = by.session().client()?.update_in_steps(by.signer(vault)?, context, grant)?;
    if steps.len() > 1 {
        finding.map_or(Ok(()), |refusal| Err(fuin_sdk::Error::Refused(refusal)))?;
        // Whoever signs elsewhere gets one transaction at a time, so each must get further.
        terms.predicate.recipients.clear();
        if terms == state.terms_without_recipients() {
            steps.remove(0);
        }
    }
    let change = Change::new(format!("update {}", intent.address), intent.address, steps.remove(0));
    let preview = Preview { further_transactions: steps.len(), ..preview };
    Ok((change, Outcome { preview, budget: terms.budget }))
}
