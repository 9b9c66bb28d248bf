use fuin_sdk::dtf::{BasketView, ZapView};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{owner::Owner, status::open_zap, trusted_basket};
use fuin_session::{Acting, Decimal, Result, Session};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DepositArgs {
    /// The basket's address.
    pub vault: String,
    /// Such as "12 USDC"; a bare number is base units. At least 10 USDC in an empty basket, and otherwise 1.
    pub usdc_amount: Decimal,
    #[serde(flatten)]
    pub options: ZapOptions,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RedeemArgs {
    /// The basket's address.
    pub vault: String,
    /// Such as "2.5 shares" or "all"; a bare number is millionths of a share.
    pub shares: Decimal,
    /// Take the basket's tokens instead of USDC, which needs no price and no exchange. Own wallet only.
    #[serde(default)]
    pub in_kind: bool,
    #[serde(flatten)]
    pub options: ZapOptions,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ZapOptions {
    /// How far under the oracle's rate a leg may fill, from 10 to 1000. By default 100, which is 1%.
    pub slippage_bps: Option<u16>,
    /// How long the legs may trade, from 60 to 1800. By default 300.
    pub expiry_secs: Option<u32>,
    /// The least to accept, such as "11.9 shares" for a deposit or "11.9 USDC" for a redemption.
    pub min_out: Option<Decimal>,
    /// Only open the escrow. Anyone may then fill its legs, and keep the slippage.
    #[serde(default)]
    pub open_only: bool,
    /// Use the agent's own wallet even though it may use a Fuin vault. Needs --writes all.
    #[serde(default)]
    pub own_wallet: bool,
    #[serde(flatten)]
    pub acting: Acting,
}

/// Names the caller's own zap in a basket.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ZapArgs {
    /// The basket's address.
    pub vault: String,
    /// The escrow is the agent's own, and not its Fuin vault's. Needs --writes all.
    #[serde(default)]
    pub own_wallet: bool,
    /// The delegate or intent to act under. Needed only when the key holds several.
    pub intent: Option<String>,
    /// Act as this sub-agent, by the name it was derived for.
    #[serde(rename = "as")]
    pub sub_agent: Option<String>,
}

impl ZapArgs {
    /// The session that signs, the basket, the owner and their zap.
    pub(crate) fn find(&self, session: &Session) -> Result<(Session, BasketView, Owner, ZapView)> {
        let session = session.acting_as(self.sub_agent.as_deref())?;
        let basket = trusted_basket(&session, &self.vault)?;
        let owner = Owner::acting(&session, self.intent.as_deref(), self.own_wallet)?;
        let zap = open_zap(&session, &basket, owner.address())?;
        Ok((session, basket, owner, zap))
    }
}
