//! Stops a zap, and brings its holdings back.

use std::fmt;

use fuin_core::swap::Quantity;
use fuin_sdk::{
    Plan,
    dtf::{BasketView, ZapView},
};
use fuin_session::{Call, Code, Error, Result, Session, text::given};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ZapArgs,
    crank::{Crank, is_disabled},
    driver::opening_ticket,
    listed, own_key,
    owner::Owner,
    quantity,
    status::open_zap,
    trusted_basket,
};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct CancelArgs {
    #[serde(flatten)]
    pub zap: ZapArgs,
    /// Another owner, whose escrow has expired. Needs --writes all.
    pub user: Option<String>,
    /// Names this one call, so that a repeat cancels no later escrow.
    pub idempotency_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Cancelled {
    /// Absent when the escrow had already stopped.
    pub signature: Option<String>,
    pub user: String,
    pub returned: Vec<Quantity>,
}

/// What the journal keeps: which zap was cancelled.
#[derive(Serialize, Deserialize)]
struct Cancelling {
    user: String,
    nonce: u64,
}

pub fn cancel(session: &Session, args: CancelArgs) -> Result<Cancelled> {
    let signer = session.acting_as(args.zap.sub_agent.as_deref())?;
    let (client, basket) = (signer.client()?, trusted_basket(session, &args.zap.vault)?);
    // Stopping must work without a journal, so only a call with a key is recorded.
    let call = args.idempotency_key.as_deref().map(|key| {
        Call::new("cancel_zap", &(basket.address, given(args.user.as_deref()))).key(Some(key))
    });
    let earlier = call.clone().map(|call| signer.earlier::<Cancelling>(call)).transpose()?;
    if let Some(receipt) = earlier.flatten() {
        let Cancelling { user, nonce } = receipt.details;
        let zap = client.zap(&basket.address, &signer.address(&user)?)?;
        let left = zap.filter(|zap| zap.state.nonce == nonce);
        let returned = left.map_or(Ok(Vec::new()), |zap| refund(&signer, &basket, zap))?;
        return Ok(Cancelled { signature: Some(receipt.signature), user, returned });
    }

    let (owner, zap) = target(session, &basket, &args)?;
    let (payer, user) = (signer.agent()?.address(), zap.state.owner.to_string());
    let cancel = match &owner {
        _ if zap.state.stopped => None,
        Owner::Vault(context) if !zap.state.is_expired(basket.now()) => {
            Some(client.agent(context).basket_cancel(zap.address))
        }
        _ => Some(client.dtf().cancel(&zap, payer)),
    };
    let details = || Cancelling { user: user.clone(), nonce: zap.state.nonce };
    let signature = match (cancel.map(|cancel| Plan::new(payer, [cancel])), call) {
        (None, _) => None,
        (Some(plan), None) => Some(signer.as_agent(&plan)?.to_string()),
        (Some(plan), Some(call)) => {
            Some(signer.once(call, || Ok((plan.clone(), details())))?.signature)
        }
    };
    // A zap that had stopped already may have closed, which its own call has yet to report.
    let ticket = signature.as_ref().and_then(|_| opening_ticket(&signer, &owner, &args.zap, &zap));
    let returned = refund(&signer, &basket, zap)?;
    ticket.map(|ticket| ticket.release()).transpose()?;
    Ok(Cancelled { signature, user, returned })
}

/// The zap that `args` names, and as whom to cancel it.
fn target(session: &Session, basket: &BasketView, args: &CancelArgs) -> Result<(Owner, ZapView)> {
    if let Some(user) = given(args.user.as_deref()) {
        let user = session.address(user)?;
        let own = Owner::of(session, args.zap.intent.as_deref(), args.zap.own_wallet);
        if !own.is_ok_and(|own| own.address() == user) {
            return Ok((Owner::Wallet(own_key(session)?), open_zap(session, basket, user)?));
        }
    }
    let (_, _, owner, zap) = args.zap.find(session)?;
    Ok((owner, zap))
}

fn refund(session: &Session, basket: &BasketView, zap: ZapView) -> Result<Vec<Quantity>> {
    // A leg may have filled since the zap was read.
    let crank = Crank::owners(session);
    let Some(zap) = crank.reread(&zap)? else { return Ok(Vec::new()) };
    let run = crank.run(basket, &zap, |plan| session.as_agent(plan))?;
    if !run.stuck.is_empty() {
        let advice = if run.stuck.values().all(is_disabled) { "" } else { " Cancel again later." };
        let message = format!(
            "The escrow is cancelled, but some of it could not go back yet.{advice}\n{}",
            run.reasons(basket)
        );
        return Err(Error::new(Code::RefundStalled, message));
    }
    Ok(run.returned.iter().map(|&tokens| quantity(&basket.factory, tokens)).collect())
}

impl fmt::Display for Cancelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.returned[..] {
            [] => write!(f, "Cancelled. Its holdings are back with {}.", self.user),
            returned => write!(f, "Cancelled. Returned {} to {}.", listed(returned), self.user),
        }
    }
}
