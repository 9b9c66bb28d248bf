//! The guardian's way to stop a vault's zap.

use fuin_sdk::{
    Plan,
    dtf::{BasketView, ZapView},
};
use fuin_session::{Done, Operator, Result, Session};

use crate::{listed, status::open_zap};

/// The guardian cancels the vault's zap in a basket, whoever opened it, and brings its holdings back.
/// Unsigned, it gives the next of those transactions.
pub fn recall(session: &Operator, basket: &str) -> Result<Done> {
    let (client, vault) = (session.client()?, session.vault()?);
    let (basket, guardian) = (super::basket(session, basket)?, client.guardian(&vault));
    let zap = open_zap(session, &basket, vault.address)?;
    let (action, plans) = recalling(session, &basket, &zap, guardian.guardian)?;

    let cancel = Plan::new(guardian.guardian, [guardian.basket_recall(zap.address)]);
    let plans = (!zap.state.stopped).then_some(cancel).into_iter().chain(plans);
    // One token that will not move must not keep the others out of the vault.
    let sent: Vec<_> = plans
        .take(if session.is_unsigned() { 1 } else { usize::MAX })
        .map(|plan| session.stop_as_guardian(action.clone(), vault.address, &plan))
        .collect();
    Ok(sent.into_iter().collect::<Result<Vec<_>>>()?.remove(0))
}

fn recalling(
    session: &Session,
    basket: &BasketView,
    zap: &ZapView,
    payer: fuin_sdk::Pubkey,
) -> Result<(String, Vec<Plan>)> {
    let (client, held) = (session.client()?, zap.holdings(basket)?);
    let shown = listed(held.iter().map(|&tokens| basket.factory.show(tokens)));
    let refunds = held.iter().map(|tokens| Ok(client.refund(basket, zap, tokens.token, payer)?));
    let action = format!("recall {shown} from basket {}", basket.address);
    Ok((action, refunds.collect::<Result<_>>()?))
}
