//! The sandbox's constant-product pools.

use anchor_lang::AccountDeserialize;
use fuin_sdk::chain::{Account, Chain};
use fuin_sdk::{Pubkey, Token, token::units_in};
use mock_amm::client::{self, Swap, house_pool};

use super::{Exchange, Order, Pool, Route, RouteError};

/// By default, the pool that the sandbox itself keeps for an order's two tokens.
#[derive(Clone, Copy, Debug, Default)]
pub struct MockAmm {
    pool: Option<Pubkey>,
}

impl MockAmm {
    pub const PROGRAM: Pubkey = mock_amm::ID;

    pub(super) fn open(address: &Pubkey, account: &Account) -> Option<Pool> {
        let mints = parse(account)?.mints;
        Some(Pool { exchange: Box::new(Self { pool: Some(*address) }), mints })
    }
}

impl Exchange for MockAmm {
    fn name(&self) -> &'static str {
        "The sandbox"
    }

    fn program(&self) -> Pubkey {
        Self::PROGRAM
    }

    fn route(&self, chain: &dyn Chain, order: &Order) -> Result<Route, RouteError> {
        let pool = self.pool.unwrap_or_else(|| house_pool(&order.input, &order.output));
        let ([input, output], mut accounts) = order.read(chain, &[pool])?;
        let state = accounts.get(&pool).and_then(parse).ok_or_else(|| RouteError::NoRoute {
            exchange: self.name(),
            reason: "no pool holds both tokens".to_owned(),
        })?;
        order.sells_first(&pool, state.mints)?;

        let reserves = [input, output].map(|token| token.account_of(&pool));
        accounts.load(chain, reserves)?;
        let [reserve_in, reserve_out] = reserves.map(|reserve| units_in(accounts.get(&reserve)));
        let expected = mock_amm::quote(order.amount, reserve_in, reserve_out, state.fee_bps);
        order.check_quote(expected)?;

        let side = |Token { mint, program, .. }| client::Token { mint, program };
        let swap = Swap {
            pool,
            trader: order.taker,
            input: side(input),
            output: side(output),
            source: input.account_of(&order.taker),
            destination: output.account_of(&order.taker),
            amount_in: order.amount,
            minimum_out: order.min_out,
        };
        Ok(Route::direct(swap.instruction(), Some(expected)))
    }
}

fn parse(account: &Account) -> Option<mock_amm::Pool> {
    let pool = mock_amm::Pool::try_deserialize(&mut account.data.as_slice()).ok();
    pool.filter(|_| account.owner == MockAmm::PROGRAM)
}
