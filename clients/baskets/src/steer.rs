//! Frees a zap that has stalled, by loosening it or by cancelling it.

use std::fmt;

use fuin_sdk::{
    Plan,
    dtf::{BasketView, DtfError, ZapView},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Status, VaultArgs, ZapArgs, crank::Crank, listed, own_key, owner::Owner, percent, quantity,
    send, status::open_zap, trusted_basket,
};
use fuin_core::swap::Quantity;
use fuin_session::{Code, Done, Error, Operator, Result, Session, text::given};

const DEFAULT_LOOSEN_PCT: u8 = 5;
const MAX_LOOSEN_PCT: u8 = 50;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LoosenArgs {
    #[serde(flatten)]
    pub zap: ZapArgs,
    /// How far to lower each floor from where it stands, in percent, from 0 to 50. By default 5.
    pub loosen_pct: Option<u8>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct CancelArgs {
    #[serde(flatten)]
    pub zap: ZapArgs,
    /// Another owner, whose escrow has expired. Needs --writes all.
    pub user: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Loosened {
    /// Absent when nothing changed.
    pub signature: Option<String>,
    /// The floors went only as far as the limit, which is less than was asked.
    pub capped: bool,
    #[serde(flatten)]
    pub status: Status,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Cancelled {
    /// Absent when the escrow had already stopped.
    pub signature: Option<String>,
    pub user: String,
    pub returned: Vec<Quantity>,
}

pub fn loosen(session: &Session, args: LoosenArgs) -> Result<Loosened> {
    let pct = args.loosen_pct.unwrap_or(DEFAULT_LOOSEN_PCT);
    if pct > MAX_LOOSEN_PCT {
        return Err(Error::invalid(format!("loosenPct is from 0 to {MAX_LOOSEN_PCT}.")));
    }
    let (session, basket, owner, mut zap) = args.zap.find(session)?;
    if zap.state.is_expired(basket.now()) && !zap.state.is_filled() {
        return Err(Error::new(
            Code::named(DtfError::ZapExpired.name()),
            format!("{}.", DtfError::ZapExpired),
        ));
    }
    let (client, wanted, most) = (
        session.client()?,
        zap.loosened_by(pct),
        owner.max_slippage_bps().min(zap.state.max_slippage_bps()),
    );
    let slippage_bps = wanted.min(most);
    let signature = match &owner {
        _ if pct == 0 => None,
        _ if slippage_bps <= zap.state.slippage_bps => {
            let message = format!(
                "The floors are already {} under the prices at open, and the limit for this escrow is \
                 {}. Wait for the market, or cancel.",
                percent(zap.state.slippage_bps),
                percent(most)
            );
            return Err(Error::new(Code::SlippageTooHigh, message));
        }
        Owner::Wallet(_) => Some(send(&session, [client.dtf().loosen(&zap, slippage_bps)])?),
        Owner::Vault(context) => {
            let plan = client.basket_loosen(context, &basket, &zap, slippage_bps)?;
            Some(session.as_agent(&plan)?.to_string())
        }
    };
    zap.state.slippage_bps = zap.state.slippage_bps.max(slippage_bps);
    Ok(Loosened { signature, capped: wanted > most, status: Status::of(&session, &basket, &zap)? })
}

pub fn cancel(session: &Session, args: CancelArgs) -> Result<Cancelled> {
    let (session, basket, owner, mut zap) = match given(args.user.as_deref()) {
        None => args.zap.find(session)?,
        Some(user) => {
            let basket = trusted_basket(session, &args.zap.vault)?;
            let zap = open_zap(session, &basket, session.address(user)?)?;
            let own = Owner::of(session, args.zap.intent.as_deref(), args.zap.own_wallet);
            match own {
                Ok(own) if own.address() == zap.state.owner => args.zap.find(session)?,
                _ => (session.clone(), basket, Owner::Wallet(own_key(session)?), zap),
            }
        }
    };
    let client = session.client()?;
    let cancel = match &owner {
        _ if zap.state.stopped => None,
        Owner::Vault(context) if !zap.state.is_expired(basket.now()) => {
            Some(client.agent(context).basket_cancel(zap.address))
        }
        _ => Some(client.dtf().cancel(&zap, session.agent()?.address())),
    };
    let signature = cancel.map(|cancel| send(&session, [cancel])).transpose()?;
    zap.state.stopped = true;

    let run = Crank::owners(&session).run(&basket, &zap, |plan| session.as_agent(plan))?;
    if !run.stuck.is_empty() {
        let message = format!(
            "The escrow is cancelled, but some of it could not go back yet. Cancel again later.\n{}",
            run.reasons(&basket)
        );
        return Err(Error::new(Code::RefundStalled, message));
    }
    let returned = run.returned.iter().map(|&tokens| quantity(&basket.factory, tokens)).collect();
    Ok(Cancelled { signature, user: zap.state.owner.to_string(), returned })
}

/// The guardian cancels the vault's zap in a basket, whoever opened it, and brings its holdings back.
/// Unsigned, it gives the next of those transactions.
pub fn recall(session: &Operator, args: VaultArgs) -> Result<Done> {
    let (client, vault) = (session.client()?, session.vault()?);
    let (basket, guardian) = (super::basket(session, &args.vault)?, client.guardian(&vault));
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

impl fmt::Display for Loosened {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let done = match (&self.signature, self.capped) {
            (None, _) => "Nothing changed.",
            (_, true) => "Loosened as far as the limit allows.",
            (_, false) => "Loosened.",
        };
        write!(f, "{done} Carry on with zap_finish (`fuin dtf finish`).\n{}", self.status)
    }
}

impl fmt::Display for Cancelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.returned[..] {
            [] => write!(f, "Cancelled. Its holdings are back with {}.", self.user),
            returned => write!(f, "Cancelled. Returned {} to {}.", listed(returned), self.user),
        }
    }
}
