//! One of a strategy's swaps, put to the vault's swap operation.

use fuin_sdk::{IntentContext, Token, TokenAmount};

use super::{Params, Trade, saved::Effect};
use fuin_core::swap;
use fuin_session::{Acting, Error, Result, Session};

#[derive(Clone, Copy, PartialEq)]
pub struct Leg {
    pub sell: TokenAmount,
    pub buy: Token,
    pub effect: Effect,
}

impl Leg {
    pub fn selling(self, units: u64) -> Self {
        Self { sell: self.sell.token.units(units), ..self }
    }

    pub fn order(
        &self,
        params: &Params,
        context: &IntentContext,
        key: Option<String>,
    ) -> swap::Args {
        let terms = swap::SwapTerms {
            input_mint: self.sell.token.mint.to_string(),
            output_mint: Some(self.buy.mint.to_string()),
            pool_address: params.pool_address().map(Into::into),
            amount_in: Some(self.sell.units.to_string().into()),
            amount_ui: None,
            max_slippage_bps: Some(params.max_slippage_bps().min(context.max_slippage_bps())),
        };
        let intent = Some(context.intent().address.to_string());
        swap::Args { terms, acting: Acting { intent, idempotency_key: key, sub_agent: None } }
    }

    /// Fails as the swap itself would.
    pub fn preview(
        &self,
        session: &Session,
        params: &Params,
        context: &IntentContext,
    ) -> Result<Trade> {
        swap::preview(session, self.order(params, context, None))?.try_into()
    }
}

impl TryFrom<swap::Preview> for Trade {
    type Error = Error;

    fn try_from(preview: swap::Preview) -> Result<Self> {
        let bought = preview.expected.unwrap_or(preview.floor);
        preview.refusal.map_or(Ok(Trade { sold: preview.sell, bought, signature: None }), Err)
    }
}
