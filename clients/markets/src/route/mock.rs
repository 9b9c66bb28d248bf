//! The sandbox's constant-product pools.

use anchor_lang::AccountDeserialize;
use fuin_common::token::TokenAccount;
use fuin_sdk::Pubkey;
use fuin_sdk::chain::{Account, Chain};
use mock_amm::client::{Swap, house_pool, reserve};

use super::{Exchange, Order, Pool, Route, RouteError, read, token};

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
        "The sandbox exchange"
    }

    fn program(&self) -> Pubkey {
        Self::PROGRAM
    }

    fn route(&self, chain: &dyn Chain, order: &Order) -> Result<Route, RouteError> {
        let pool = self.pool.unwrap_or_else(|| house_pool(&order.input, &order.output));
        let [state, input, output] = read(chain, [pool, order.input, order.output])?;
        let (input, output) = (token(order.input, input)?, token(order.output, output)?);
        let state = state.as_ref().and_then(parse).ok_or_else(|| RouteError::NoRoute {
            exchange: self.name(),
            reason: "no pool holds both tokens".to_owned(),
        })?;
        order.sells_first(&pool, state.mints)?;

        let reserves = read(chain, [reserve(&pool, &input), reserve(&pool, &output)])?;
        let [reserve_in, reserve_out] = reserves.map(|account| {
            let account = account.unwrap_or_default();
            TokenAccount::parse(&account.owner, &account.data).map_or(0, TokenAccount::amount)
        });
        let expected = mock_amm::quote(order.amount, reserve_in, reserve_out, state.fee_bps);
        order.check_quote(expected)?;

        let swap = Swap {
            pool,
            trader: order.taker,
            input,
            output,
            source: order.account(&input),
            destination: order.account(&output),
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
