//! Lowers the floors of a zap that has stalled.

use std::fmt;

use fuin_sdk::{Plan, dtf::DtfError};
use fuin_session::{Call, Code, Error, Result, Session};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Status, ZapArgs, owner::Owner, percent};

const DEFAULT_LOOSEN_PCT: u8 = 5;
const MAX_LOOSEN_PCT: u8 = 50;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LoosenArgs {
    #[serde(flatten)]
    pub zap: ZapArgs,
    /// How far to lower each floor from where it stands, in percent, from 0 to 50. By default 5.
    pub loosen_pct: Option<u8>,
    /// Names this one call, so that a repeat does nothing more.
    #[serde(rename = "idempotency_key")]
    pub idempotency_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Loosened {
    /// Absent when nothing changed.
    pub signature: Option<String>,
    /// The floors went only as far as the limit, which is less than was asked.
    pub capped: bool,
    /// An earlier call did this.
    pub duplicate: bool,
    #[serde(flatten)]
    pub status: Status,
}

/// What the journal keeps.
#[derive(Serialize, Deserialize)]
struct Loosening {
    capped: bool,
}

pub fn loosen(session: &Session, args: LoosenArgs) -> Result<Loosened> {
    let pct = args.loosen_pct.unwrap_or(DEFAULT_LOOSEN_PCT);
    if pct > MAX_LOOSEN_PCT {
        return Err(Error::invalid(format!("loosenPct is from 0 to {MAX_LOOSEN_PCT}.")));
    }
    let (session, basket, owner, zap) = args.zap.find(session)?;
    if zap.state.is_expired(basket.now()) && !zap.state.is_filled() {
        return Err(fuin_sdk::dtf::refusal(DtfError::ZapExpired.into()).into());
    }
    if pct == 0 {
        let status = Status::of(&session, &basket, &zap)?;
        return Ok(Loosened { signature: None, capped: false, duplicate: false, status });
    }

    let (client, wanted) = (session.client()?, zap.loosened_by(pct));
    let most = owner.max_slippage_bps().min(zap.state.max_slippage_bps());
    // Loosening twice in a row is usual, so only a call that was never answered is a duplicate.
    let call = Call::new("loosen", &(zap.address, zap.state.nonce, pct)).without_duplicate_minute();
    let receipt = session.once(call.key(args.idempotency_key.as_deref()), || {
        let slippage_bps = wanted.min(most);
        if slippage_bps <= zap.state.slippage_bps {
            return Err(at_the_limit(zap.state.slippage_bps, most));
        }
        let plan = match &owner {
            Owner::Wallet(key) => Plan::new(*key, [client.dtf().loosen(&zap, slippage_bps)]),
            Owner::Vault(context) => client.basket_loosen(context, &basket, &zap, slippage_bps)?,
        };
        Ok((plan, Loosening { capped: wanted > most }))
    })?;
    Ok(Loosened {
        signature: Some(receipt.signature),
        capped: receipt.details.capped,
        duplicate: receipt.duplicate,
        status: Status::of(&session, &basket, &client.zap_at(zap.address)?.unwrap_or(zap))?,
    })
}

fn at_the_limit(slippage_bps: u16, most: u16) -> Error {
    let message = format!(
        "The floors are already {} under the prices at open, and the limit for this escrow is {}. \
         Wait for the market, or cancel.",
        percent(slippage_bps),
        percent(most)
    );
    Error::new(Code::named("SlippageTooHigh"), message)
}

impl fmt::Display for Loosened {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let done = match self {
            Self { signature: None, .. } => "Nothing changed.",
            Self { duplicate: true, .. } => {
                "An earlier call loosened it, and nothing more was sent."
            }
            Self { capped: true, .. } => "Loosened as far as the limit allows.",
            _ => "Loosened.",
        };
        write!(f, "{done} Now finish the escrow.\n{}", self.status)
    }
}
