//! What is left to do for a zap, and the transactions that do it.

use ::dtf::Mode;
use fuin_common::BPS;

use super::{BasketView, ZapView};
use crate::{Client, Instruction, Plan, Pubkey, Result, Token, TokenAmount};

/// Sell `input` for at least `floor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trade {
    pub input: TokenAmount,
    pub floor: TokenAmount,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Next {
    /// These legs, by their index, in any order.
    Trade(Vec<(u8, Trade)>),
    Close,
    /// It expired with legs unfilled.
    Cancel,
    /// It has stopped, and still holds these.
    Refund(Vec<TokenAmount>),
}

impl ZapView {
    pub fn next(&self, basket: &BasketView) -> Result<Next> {
        let zap = &self.state;
        Ok(if zap.stopped {
            Next::Refund(self.holdings(basket)?)
        } else if zap.is_filled() {
            Next::Close
        } else if zap.is_expired(basket.now()) {
            Next::Cancel
        } else {
            let open = (0..).zip(&zap.legs).filter(|(_, leg)| leg.amount_out.is_none());
            let trades = open.map(|(index, _)| Ok((index, self.trade(basket, index)?)));
            Next::Trade(trades.collect::<Result<_>>()?)
        })
    }

    /// The floor is the one that the program would apply now, or without prices the one at open.
    ///
    /// # Panics
    /// If the zap has no such leg.
    pub fn trade(&self, basket: &BasketView, leg: u8) -> Result<Trade> {
        let leg = &self.state.legs[usize::from(leg)];
        let (input, output) = self.state.pair(leg);
        let prices = basket.factory.price(&input).ok().zip(basket.factory.price(&output).ok());
        let now =
            prices.and_then(|(input, output)| self.state.floor_now(leg, &input, &output).ok());
        Ok(Trade {
            input: basket.factory.token(&input)?.units(leg.amount_in),
            floor: basket.factory.token(&output)?.units(now.unwrap_or(self.state.floor(leg))),
        })
    }

    /// What cancelling would return. An empty zap gives zero USDC, since refunding that closes it.
    pub fn holdings(&self, basket: &BasketView) -> Result<Vec<TokenAmount>> {
        let mut holdings = vec![basket.factory.usdc().units(self.state.usdc)];
        for leg in &self.state.legs {
            if leg.mint == self.state.usdc_mint {
                holdings[0].units += leg.held;
            } else {
                holdings.push(basket.factory.token(&leg.mint)?.units(leg.held));
            }
        }
        if self.state.is_empty() {
            holdings.truncate(1);
        } else {
            holdings.retain(|tokens| tokens.units > 0);
        }
        Ok(holdings)
    }

    /// Whether its next step is a trade that `cranker` may not make yet.
    pub fn waits_for_opener(&self, basket: &BasketView, cranker: &Pubkey) -> bool {
        let (zap, now) = (&self.state, basket.now());
        !(zap.stopped || zap.is_filled() || zap.is_expired(now) || zap.may_fill(cranker, now))
    }

    /// Whether it has been moved from its owner's address in the basket, and only waits for refunds.
    pub fn is_parked(&self, basket: &BasketView) -> bool {
        self.address != basket.dtf().zap_address(&basket.address, &self.state.owner)
    }

    /// The slippage at which each floor is `percent` under where it stands now.
    pub fn loosened_by(&self, percent: u8) -> u16 {
        let kept = u32::from(BPS - self.state.slippage_bps) * u32::from(100 - percent.min(100));
        BPS - kept.div_ceil(100) as u16
    }
}

impl Client {
    /// Opens, at `payer`'s cost, each of these owners' token accounts that does not exist.
    pub fn open_accounts(
        &self,
        payer: Pubkey,
        needed: &[(Token, Pubkey)],
    ) -> Result<Vec<Instruction>> {
        let accounts =
            self.snapshot(needed.iter().map(|(token, owner)| token.account_of(owner)))?;
        let open = |(token, owner): &(Token, Pubkey)| accounts.open_account(*token, &payer, owner);
        Ok(needed.iter().filter_map(open).collect())
    }

    /// Opens the accounts that a leg or a rebalance needs, and says how much of the input will reach
    /// the trader after any transfer fee.
    pub fn prepare_trade(
        &self,
        basket: &BasketView,
        trade: &Trade,
        trader: Pubkey,
    ) -> Result<(Vec<Instruction>, TokenAmount)> {
        let (input, output) = (trade.input.token, trade.floor.token);
        let needed = [(input, trader), (output, trader), (output, basket.address)];
        let mint = self.snapshot([input.mint])?;
        let lent = trade.input.after_fee(mint.get(&input.mint), mint.clock.epoch);
        Ok((self.open_accounts(trader, &needed)?, lent))
    }

    /// Mints a filled deposit's shares, or pays out a filled redemption. Shares that an intent with
    /// `trade` paid for become its position.
    pub fn close_zap(&self, basket: &BasketView, zap: &ZapView, payer: Pubkey) -> Result<Plan> {
        let (token, close) = match zap.state.mode {
            Mode::Deposit if !zap.state.is_supervised() => {
                (basket.share(), basket.close_deposit(zap))
            }
            Mode::Deposit if payer == zap.state.owner => {
                (basket.share(), basket.close_deposit_as(zap, Some(payer)))
            }
            Mode::Deposit => (basket.share(), self.programs().basket_close(basket, zap)),
            Mode::Redeem => (basket.factory.usdc(), basket.close_redeem(zap)),
        };
        let open = self.open_accounts(payer, &[(token, zap.state.owner)])?;
        Ok(Plan::new(payer, open.into_iter().chain([close])))
    }

    /// Sends a stopped zap's owner all that it holds of one token.
    pub fn refund(
        &self,
        basket: &BasketView,
        zap: &ZapView,
        token: Token,
        payer: Pubkey,
    ) -> Result<Plan> {
        let open = self.open_accounts(payer, &[(token, zap.state.owner)])?;
        let refund = match zap.state.is_supervised() {
            true if payer == zap.state.owner => basket.refund_as(zap, token, Some(payer)),
            true => self.programs().basket_refund(basket, zap, token, payer),
            false => basket.refund(zap, token),
        };
        Ok(Plan::new(payer, open.into_iter().chain([refund])))
    }
}
