//! Which key an intent is given to, and which of a model's keys signs for a change to one.

use fuin_sdk::{
    IntentContext, IntentView, Plan, Pubkey, Token, TokenAmount, VaultView,
    program::state::{Header, Intent},
};
use fuin_session::{Authority, Error, Key, Result, Session, keys};

/// Lamports for a new sub-agent: enough for fees, a few token accounts and a child of its own.
const FEE_MONEY: u64 = 20_000_000;

/// Builds a transaction that gives `text` an intent, and that `signer` signs under `own`. `build` gets
/// the child's address and, if its key is a sub-agent's, its name.
///
/// A new key is saved once its transaction has passed a simulation, so that a refusal leaves none
/// behind, and before that is sent, so that no crash leaves a budget that nobody holds.
pub(super) fn for_child<T>(
    session: &Session,
    (signer, own): (&Session, &IntentContext),
    text: &str,
    build: impl Fn(Pubkey, Option<String>) -> Result<(Plan, T)>,
) -> Result<(Plan, T)> {
    let Some(name) = keys::name(text) else { return build(session.address(text)?, None) };
    if let Some(named) = session.named_address(&name)?.filter(|_| !session.is_confined()) {
        return build(named, None);
    }
    if let Some(key) = session.family_key(&name)? {
        return build(key.address(), Some(name));
    }
    let new = Key::generate();
    let built = build(new.address(), Some(name.clone()))?;
    signer.foresee(&built.0, own)?;
    match signer.save_sub_agent(&name, &new)?.address() {
        saved if saved == new.address() => Ok(built),
        // Another process took the name meanwhile.
        other => build(other, Some(name)),
    }
}

/// Tops the child up to [`FEE_MONEY`], with no more than half of what the giver can spare.
pub(super) fn fee_money(session: &Session, giver: Pubkey, child: Pubkey) -> Result<TokenAmount> {
    let accounts = session.client()?.snapshot([giver, child])?;
    let lamports = |address| accounts.get(&address).map_or(0, |account| account.lamports);
    let (rent, held) = (&accounts.rent, lamports(child));
    let kept = rent.minimum_balance(Intent::EMPTY_LEN) + rent.minimum_balance(0);
    let gift = FEE_MONEY.saturating_sub(held).min(lamports(giver).saturating_sub(kept) / 2);
    Ok(Token::SOL.units(if held + gift < rent.minimum_balance(0) { 0 } else { gift }))
}

pub(super) fn refuse_guardian(session: &Session, vault: &VaultView, agent: Pubkey) -> Result<()> {
    if agent == vault.state.guardian && !session.capabilities().agent_may_guard {
        return Err(Error::invalid(
            "The agent's key is the guardian's own, which no limit binds. Make it a key of its own.",
        ));
    }
    Ok(())
}

/// A rotation leaves an intent its label, and the old key its name. That name must not quietly give
/// a key that may have leaked a new budget beside it.
pub(super) fn refuse_replaced_key(
    session: &Session,
    vault: &VaultView,
    parent: Option<&IntentView>,
    text: &str,
) -> Result<()> {
    let Some(name) = keys::name(text) else { return Ok(()) };
    let Ok(key) = session.address(&name) else { return Ok(()) };
    let tree = session.client()?.tree(vault)?;
    let is_replaced = |it: &&IntentView| {
        let is_sibling = parent.map_or(it.state.is_root(), |parent| parent.is_parent_of(it));
        is_sibling && it.name() == name && it.state.agent != key && it.state.revision > 0
    };
    match tree.nodes.iter().map(|node| &node.intent).find(is_replaced) {
        Some(intent) => Err(Error::invalid(format!(
            "The key \"{name}\" was replaced in {intent}, and may have leaked. Choose a new name. To \
             trust that key again, give its address, {key}."
        ))),
        None => Ok(()),
    }
}

/// For a model, whichever of its keys stands highest in the lineage. With none there it is the agent
/// itself, whom the program then refuses. Anyone else signs as they chose.
pub(super) fn signer_above(by: &dyn Authority, context: &IntentContext) -> Result<Option<Session>> {
    let key = keys_from_the_root(by.session(), context).next().transpose()?;
    Ok(key.map(|key| by.session().with_agent(key)))
}

/// As [`signer_above`], but a key file that cannot be read does not keep the others from stopping it.
pub(super) fn signer_to_stop(by: &dyn Authority, context: &IntentContext) -> Option<Session> {
    let key = keys_from_the_root(by.session(), context).find_map(Result::ok)?;
    Some(by.session().with_agent(key))
}

fn keys_from_the_root(
    session: &Session,
    context: &IntentContext,
) -> impl Iterator<Item = Result<Key>> {
    let is_model = session.is_confined() && session.has_agent();
    let lineage = context.lineage.iter().rev().filter(move |_| is_model);
    lineage.filter_map(|intent| session.family_key(&intent.state.agent.to_string()).transpose())
}
