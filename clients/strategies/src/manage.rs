//! Making, reading, changing and deleting strategies.

use fuin_sdk::VaultView;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{
    Created, Deleted, Details, Kind, Overview, Params, Status, Strategies,
    growth::Observations,
    holdings::Others,
    params::{AnyCase, invalid},
    plan,
    saved::Strategy,
    store::StrategyStore,
};
use fuin_core::data::{IdArgs, PageArgs};
use fuin_session::{Authority, Call, Code, Error, Result, Session, Writes, text::given};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct CreateArgs {
    #[schemars(with = "Kind")]
    pub kind: AnyCase<Kind>,
    #[schemars(with = "Params")]
    pub params: Map<String, Value>,
    /// The delegate or intent to trade under. Needed only when the key holds several.
    pub intent: Option<String>,
    /// Any text that names this one strategy. Without it, an identical strategy that is active already
    /// is returned in place of a second one.
    pub idempotency_key: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct UpdateArgs {
    pub id: String,
    #[schemars(with = "Option<Status>")]
    pub status: Option<AnyCase<Status>>,
    /// The parameters to change. The others stay, and null restores one's default.
    pub params: Option<Map<String, Value>>,
    /// Trade under this delegate or intent from now on.
    pub intent: Option<String>,
}

pub fn create(session: &Session, args: CreateArgs) -> Result<Created> {
    session.require_writes(Writes::Vault)?;
    let mut strategy = Strategy::new(session, Params::parse(args.kind.0, args.params)?)?;
    let (intent, key) = (given(args.intent.as_deref()), args.idempotency_key.as_deref());
    let call = Call::new("create strategy", &(&strategy.params, intent)).key(key);
    let ticket = session.ticket(call.without_duplicate_minute(), None)?;
    let (mut store, name) = (StrategyStore::open(session)?, hex::encode(ticket.id()));

    let mut earlier = store.tagged(name.clone())?.pop();
    if earlier.is_none() {
        if ticket.was_delivered() && key.is_some() {
            let message = "The strategy that this idempotency key made has been deleted.";
            return Err(Error::new(Code::RecordNotFound, message));
        }
        let has_no_guardian = session.caller().is_some() || session.known_guardians()?.is_empty();
        match admit(session, &mut strategy, intent, has_no_guardian) {
            Ok(Some(vault)) => {
                // Taken now, so that no other strategy's turn comes between this and its first.
                let others = Others::beside(&mut store, None, &strategy.params, &vault)?;
                strategy.position.weighed = others.left_for(&strategy.params, &vault)?;
            }
            Ok(None) => {}
            Err(refusal) => return ticket.release().and(Err(refusal)),
        }
        if key.is_none() && !session.is_again() {
            let twins = store.tagged(strategy.fingerprint())?;
            earlier = twins.into_iter().find(|twin| {
                twin.strategy.status == Status::Active && twin.strategy.vault == strategy.vault
            });
        }
    }
    let duplicate = earlier.is_some();
    strategy.created_by = Some(name);
    let saved = earlier.map_or_else(|| store.add(strategy), Ok)?;
    ticket.finish();
    Ok(Created::new(saved.into(), duplicate))
}

pub fn list(session: &Session, args: PageArgs) -> Result<Strategies> {
    let mut shelf = StrategyStore::open(session)?;
    let ids = shelf.ids(args.page()?)?;
    let mut page =
        Strategies { strategies: Vec::new(), next_cursor: ids.next, damaged: ids.damaged };
    for id in ids.items {
        match shelf.get(&id) {
            Ok(saved) => page.strategies.push(Overview::from(&saved)),
            Err(_) => page.damaged.push(id),
        }
    }
    Ok(page)
}

pub fn get(session: &Session, args: IdArgs) -> Result<Details> {
    Ok(StrategyStore::open(session)?.get(&args.id)?.into())
}

/// No change earns an extra turn in the period under way.
pub fn update(by: &dyn Authority, args: UpdateArgs) -> Result<Details> {
    let session = by.session();
    session.require_writes(Writes::Vault)?;
    let intent = given(args.intent.as_deref());
    if args.status.is_none() && args.params.is_none() && intent.is_none() {
        return Err(Error::invalid("There is nothing to change. Give a status, params or intent."));
    }
    let mut shelf = StrategyStore::lock(session)?;
    let mut saved = shelf.get(&args.id)?;
    let strategy = &mut saved.strategy;

    // A pause alone asks nothing of the chain, so it works whatever state that is in.
    strategy.status = args.status.map_or(strategy.status, |status| status.0);
    let changes = args.params.filter(|changes| !changes.is_empty());
    if changes.is_some() || intent.is_some() {
        // Under another key the journal would not know a swap that landed, and it would be made again.
        if intent.is_some()
            && let Ok(sender) = strategy.session(by)
        {
            strategy.settle(&sender)?;
        }
        let params = strategy.params.with(changes.unwrap_or_default())?;
        let before = std::mem::replace(&mut strategy.params, params);
        let vault = strategy.vault.clone();
        // Only the person at the terminal can give a strategy to another key, as after a rotation.
        if let Some(intent) = intent.filter(|_| !session.has_agent())
            && let Ok(context) = session.any_intent(intent)
            && intent == context.intent().address.to_string()
        {
            strategy.agent = context.agent().to_string();
        }
        let listed = admit(&strategy.session(by)?, strategy, intent, false)?;

        if before.cadence() != strategy.params.cadence() {
            strategy.schedule.restart();
        }
        let [was, is] = [&before, &strategy.params].map(|it| mints(it, listed.as_ref()));
        // A DCA and a yield strategy name last the token that they hold.
        let holds_the_same =
            if before.kind() == Kind::Rebalance { was == is } else { was.last() == is.last() };
        if !holds_the_same || vault != strategy.vault {
            strategy.forget_position();
        } else if was != is {
            strategy.position.observations = Observations::default();
        }
        if before.target_weights() != strategy.params.target_weights() {
            strategy.position.weighed.clear();
        }
    }
    shelf.save(&mut saved)?;
    Ok(saved.into())
}

/// One spelling for each of its assets.
fn mints(params: &Params, vault: Option<&VaultView>) -> Vec<String> {
    let mint = |name: &str| match vault.and_then(|vault| vault.token(name).ok()) {
        Some(token) => token.mint.to_string(),
        None => name.trim().to_uppercase(),
    };
    params.assets().into_iter().map(mint).collect()
}

pub fn delete(session: &Session, args: IdArgs) -> Result<Deleted> {
    session.require_writes(Writes::Vault)?;
    Ok(Deleted { id: StrategyStore::lock(session)?.delete(&args.id)?.id })
}

pub fn restore(session: &Session, args: IdArgs) -> Result<Details> {
    Ok(StrategyStore::lock(session)?.restore(&args.id)?.into())
}

/// Checks the parameters against the chain. A strategy may be written before its agent is granted
/// anything in a vault that the user chose, and is then checked when it runs.
fn admit(
    session: &Session,
    strategy: &mut Strategy,
    intent: Option<&str>,
    may_take_any_grant: bool,
) -> Result<Option<VaultView>> {
    let client = session.client()?;
    let now = client.now()?;
    if strategy.params.expires_at()?.is_some_and(|end| end <= now) {
        return Err(invalid("expiresAt has passed, by the cluster's clock."));
    }
    if let Some(intent) = intent {
        let context = session.intent(Some(intent))?;
        strategy.intent = Some(context.intent().address.to_string());
        strategy.vault = Some(context.vault.address.to_string());
    } else if client.intents_of(&session.agent()?.address())?.is_empty() {
        return Ok(None);
    }
    let context = match strategy.context(session, None) {
        // A home with no guardian has only the grant to go by, and the reply names its vault.
        Err(error) if error.code == Code::VaultNotChosen && may_take_any_grant => {
            strategy.vault = Some(session.intent(None)?.vault.address.to_string());
            strategy.context(session, None)?
        }
        Err(error) if error.code == Code::VaultNotChosen => return Ok(None),
        context => context?,
    };
    plan::check(&strategy.params, &context.vault)?;
    Ok(Some(context.vault))
}
