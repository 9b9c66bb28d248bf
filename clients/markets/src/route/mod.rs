//! Ways to trade one token for another, behind one interface.
//!
//! A route sells from the taker's associated token account and buys into another. It neither opens
//! those two accounts nor wraps SOL: the loan and the settlement around it do.

mod error;
mod jupiter;
mod meteora;
mod mock;

pub use error::RouteError;
use fuin_sdk::chain::{Account, Chain};
use fuin_sdk::{Instruction, Pubkey, Snapshot, Token};
pub use jupiter::Jupiter;
pub use meteora::Meteora;
pub use mock::MockAmm;

pub trait Exchange: Send + Sync {
    fn name(&self) -> &'static str;

    fn program(&self) -> Pubkey;

    fn route(&self, chain: &dyn Chain, order: &Order) -> Result<Route, RouteError>;
}

/// Sell exactly `amount` of one mint for at least `min_out` of another, in base units. SOL is the
/// wrapped mint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    pub taker: Pubkey,
    pub input: Pubkey,
    pub output: Pubkey,
    pub amount: u64,
    pub min_out: u64,
    /// A wish for a route with no more accounts than this. Only an aggregator has the choice.
    pub max_accounts: u8,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub program: Pubkey,
    /// Opens the taker's accounts for tokens that the route passes through. It runs before the loan.
    pub setup: Vec<Instruction>,
    /// All of them call `program`.
    pub instructions: Vec<Instruction>,
    /// Read these from the chain: a service's word on what they hold could redirect the swap.
    pub lookup_tables: Vec<Pubkey>,
    /// `None` when only a simulation can tell.
    pub expected_out: Option<u64>,
}

/// One pool, on whichever exchange owns it.
pub struct Pool {
    pub exchange: Box<dyn Exchange>,
    pub mints: [Pubkey; 2],
}

impl Pool {
    pub fn open(chain: &dyn Chain, address: &Pubkey) -> Result<Self, RouteError> {
        let accounts = Snapshot::read(chain, [*address])?;
        let pool = accounts.get(address).and_then(|account| Self::read(address, account));
        pool.ok_or(RouteError::NotAPool(*address))
    }

    pub fn read(address: &Pubkey, account: &Account) -> Option<Self> {
        Meteora::open(address, account).or_else(|| MockAmm::open(address, account))
    }
}

impl Order {
    /// Whether the order sells the first of a pool's two mints.
    fn sells_first(&self, pool: &Pubkey, mints: [Pubkey; 2]) -> Result<bool, RouteError> {
        match [self.input, self.output] {
            ours if ours == mints => Ok(true),
            [input, output] if [output, input] == mints => Ok(false),
            _ => Err(RouteError::WrongPool { pool: *pool, mints }),
        }
    }

    /// Reads the input and output tokens, and `others` in the same round trip.
    fn read(
        &self,
        chain: &dyn Chain,
        others: &[Pubkey],
    ) -> Result<([Token; 2], Snapshot), RouteError> {
        let accounts = Snapshot::read(chain, [&[self.input, self.output], others].concat())?;
        let token = |mint| Token::read(mint, accounts.get(&mint));
        Ok(([token(self.input)?, token(self.output)?], accounts))
    }

    fn check_quote(&self, expected: u64) -> Result<(), RouteError> {
        if expected < self.min_out.max(1) {
            return Err(RouteError::BelowMinimum { expected, minimum: self.min_out.max(1) });
        }
        Ok(())
    }
}

impl Route {
    fn direct(instruction: Instruction, expected_out: Option<u64>) -> Self {
        Self {
            program: instruction.program_id,
            setup: Vec::new(),
            instructions: vec![instruction],
            lookup_tables: Vec::new(),
            expected_out,
        }
    }
}
