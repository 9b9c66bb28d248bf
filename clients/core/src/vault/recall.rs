//! Brings a vault's money back from basket escrows.

use fuin_sdk::{
    Client, Instruction, Plan, Pubkey, VaultView,
    dtf::{Mode, ZapView, program::Leg},
};
use fuin_session::{Code, Done, Error, Operator, Result};

/// Cancels the vault's escrows in a basket, whoever opened them, and brings their holdings back.
/// Unsigned, it gives the next of those transactions.
pub fn recall(session: &Operator, basket: &str) -> Result<Done> {
    let (client, vault) = (session.client()?, session.vault()?);
    let basket = crate::basket::find(session, basket)?.address;
    let open = client.zap(&basket, &vault.address)?;
    let others = match client.zaps(Some(&vault.address)) {
        // An endpoint that serves no scans must not keep the open one from being stopped.
        Err(_) if open.is_some() => Vec::new(),
        found => found?,
    };
    let open_at = client.dtf().zap_address(&basket, &vault.address);
    let parked = others.into_iter().filter(|it| it.state.basket == basket && it.address != open_at);
    let recalls = open.into_iter().chain(parked).map(|zap| recall_zap(session, &vault, &zap));
    try_each(session, recalls)?.ok_or_else(|| {
        let message = format!("{} has no open escrow in basket {basket}.", vault.address);
        Error::new(Code::NoZap, message)
    })
}

/// Takes every step, so that one which fails holds up no other, and gives the first failure or else
/// the first step. Unsigned, it gives the first step that would succeed.
fn try_each(session: &Operator, steps: impl Iterator<Item = Result<Done>>) -> Result<Option<Done>> {
    let mut taken = Vec::new();
    for step in steps {
        if session.is_unsigned() && step.is_ok() {
            return step.map(Some);
        }
        taken.push(step);
    }
    Ok(taken.into_iter().collect::<Result<Vec<_>>>()?.into_iter().next())
}

pub(super) fn recall_zap(session: &Operator, vault: &VaultView, zap: &ZapView) -> Result<Done> {
    let (client, authority) = (session.client()?, stopping_key(session, vault));
    let action = format!("recall the escrow in basket {}", zap.state.basket);
    let send = |plan: Plan| session.stop_as_guardian(action.clone(), vault.address, &plan);
    let mut sent = Vec::new();
    if !zap.state.stopped {
        let cancel = client.programs().basket_recall(authority, vault.address, zap.address);
        sent.push(send(Plan::new(authority, [cancel]))?);
        if session.is_unsigned() {
            return Ok(sent.remove(0));
        }
    }
    // Read again, since a leg may have filled before the cancellation landed.
    let zap = if sent.is_empty() { Some(zap.clone()) } else { client.zap_at(zap.address)? };
    if let Some(zap) = zap {
        let basket = client.basket(zap.state.basket)?;
        let held = zap.holdings(&basket)?;
        let refunds = held.into_iter().map(|tokens| {
            send(client.refund(&basket, &zap, tokens.token, authority)?).map_err(|error| {
                let held = basket.factory.show(tokens);
                Error { message: format!("{held} could not go back yet. {error}"), ..error }
            })
        });
        sent.extend(try_each(session, refunds)?);
    }
    let empty = || Error::new(Code::NoZap, "The escrow is cancelled, and holds nothing.");
    sent.into_iter().next().ok_or_else(empty)
}

/// The freeze key if the session has it, or else the guardian.
pub(super) fn stopping_key(session: &Operator, vault: &VaultView) -> Pubkey {
    let freezer = session.guardian().ok().filter(|key| *key == vault.state.freezer);
    freezer.unwrap_or(vault.state.guardian)
}

/// Instructions that cancel the vault's escrow in each listed basket, and do nothing where there is
/// none. They need no read, so they also catch one that opens just before they land.
pub(super) fn cancel_all(
    client: &Client,
    vault: &VaultView,
    authority: Pubkey,
) -> Vec<Instruction> {
    let zaps = vault.state.baskets().iter().map(|it| client.dtf().zap_address(it, &vault.address));
    zaps.map(|zap| client.programs().basket_recall(authority, vault.address, zap)).collect()
}

/// Instructions that cancel the vault's deposits which have yet to buy `mint`.
pub(super) fn cancel_buying(
    client: &Client,
    vault: &VaultView,
    mint: &Pubkey,
) -> Result<Vec<Instruction>> {
    let mut cancels = Vec::new();
    for basket in vault.state.baskets() {
        let Some(ZapView { address, state }) = client.zap(basket, &vault.address)? else {
            continue;
        };
        let is_unbought = |leg: &Leg| leg.mint == *mint && leg.amount_out.is_none();
        if state.mode == Mode::Deposit && state.legs.iter().any(is_unbought) {
            cancels.push(client.guardian(vault).basket_recall(address));
        }
    }
    Ok(cancels)
}
