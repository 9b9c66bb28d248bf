//! Jupiter's aggregator, through its `/swap/v2/build` API.

mod reply;
mod vet;

use fuin_sdk::Pubkey;
use fuin_sdk::chain::Chain;

use super::{Exchange, Order, Route, RouteError};
use crate::service::{Endpoint, Problem, Service, ServiceError};

/// The most that the API takes, and that a transaction can lock.
const MAX_ACCOUNTS: u8 = 64;

pub struct Jupiter(Service);

impl Jupiter {
    pub const PROGRAM: Pubkey =
        Pubkey::from_str_const("JUP6LkbZbjS1jKKwapdHNy74zcZ3tLUZoi5QNyVTaV4");

    pub fn new(endpoint: Endpoint) -> Self {
        Self(Service::new("Jupiter", endpoint))
    }

    /// At `JUPITER_API_URL` or the public address, with `JUPITER_API_KEY` if it is set.
    pub fn from_env() -> Self {
        Self::new(crate::jupiter_from_env())
    }

    fn failure(&self, error: ServiceError) -> RouteError {
        match error.problem {
            Problem::Refused { status: 400, reason } if means_no_route(&reason) => {
                RouteError::NoRoute { exchange: self.name(), reason: format!("{reason:?}") }
            }
            _ => error.into(),
        }
    }
}

impl Exchange for Jupiter {
    fn name(&self) -> &'static str {
        "Jupiter"
    }

    fn program(&self) -> Pubkey {
        Self::PROGRAM
    }

    fn route(&self, chain: &dyn Chain, order: &Order) -> Result<Route, RouteError> {
        let query = [
            ("inputMint", order.input.to_string()),
            ("outputMint", order.output.to_string()),
            ("amount", order.amount.to_string()),
            ("taker", order.taker.to_string()),
            ("maxAccounts", order.max_accounts.clamp(1, MAX_ACCOUNTS).to_string()),
            ("wrapAndUnwrapSol", "false".to_owned()),
        ];
        let reply = self.0.get(&["swap", "v2", "build"], &query);
        vet::route(chain, order, reply.map_err(|error| self.failure(error))?)
    }
}

fn means_no_route(reason: &str) -> bool {
    let reason = reason.to_lowercase().replace('_', " ");
    ["no route", "any route", "not tradable"].iter().any(|words| reason.contains(words))
}
