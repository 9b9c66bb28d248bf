//! Keeps a place among an intent's positions for the shares of each deposit that it has open.
//!
//! The program reserves none: shares that find no place are only the vault's, and redeeming them is
//! charged.

use ::dtf::Mode;
use fuin::state::{CAN_LP, CAN_TRADE, MAX_POSITIONS};

use crate::{Client, Error, FuinError, IntentContext, Pubkey, Refusal, Result, Token, TokenAmount};

impl Client {
    pub(super) fn require_place_for_shares(
        &self,
        context: &IntentContext,
        basket: &Pubkey,
    ) -> Result<()> {
        if context.intent().state.shares(basket) > 0 {
            return Ok(());
        }
        self.require_spare_place(context)
    }

    /// Refuses a swap whose output would take the place that an open deposit needs.
    pub fn require_place_for_swap(
        &self,
        context: &IntentContext,
        input: TokenAmount,
        bought: Token,
    ) -> Result<()> {
        let (intent, home) = (&context.intent().state, context.vault.home(context.intent()));
        let sold = input.token;
        let needs_one = intent.position(&bought.mint) == 0 && Some(bought) != home;
        let frees_one =
            (1..=input.units).contains(&intent.position(&sold.mint)) && Some(sold) != home;
        if !needs_one || frees_one {
            return Ok(());
        }
        self.require_spare_place(context)
    }

    fn require_spare_place(&self, context: &IntentContext) -> Result<()> {
        let (intent, vault) = (context.intent(), &context.vault);
        let (state, home) = (&intent.state, vault.home(intent).map(|token| token.mint));
        let tokens = state.positions().filter(|it| Some(it.asset) != home).count();
        let free = (MAX_POSITIONS - 1).saturating_sub(tokens + state.share_positions().count());
        let unheld: Vec<_> =
            vault.state.baskets().iter().filter(|basket| state.shares(basket) == 0).collect();
        let books_shares = state.limits.can(CAN_TRADE) && state.limits.can(CAN_LP);
        // With no place at all, the program refuses.
        if !books_shares || free == 0 || free > unheld.len() {
            return Ok(());
        }
        let mut promised = Vec::new();
        for basket in unheld {
            let zap = self.zap(basket, &vault.address)?.map(|zap| zap.state);
            if zap
                .is_some_and(|it| it.mode == Mode::Deposit && it.tag == state.serial && !it.stopped)
            {
                promised.push(basket.to_string());
            }
        }
        if free > promised.len() {
            return Ok(());
        }
        let message = format!(
            "{intent} has no room for another position, since its open deposit needs a place in \
             each of these baskets: {}. Cancel a deposit, or sell all of a position first.",
            promised.join(", ")
        );
        Err(Error::Refused(Refusal { message, ..FuinError::TooManyPositions.into() }))
    }
}
