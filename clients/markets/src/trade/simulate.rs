//! Simulates a transaction that holds somebody else's route, before it is signed.

use fuin_sdk::chain::Simulation;
use fuin_sdk::token::units_in;
use fuin_sdk::{Client, Error, Plan, Pubkey, Token};

use crate::route::RouteError;

/// An upper bound on a token account with the usual extensions.
const TOKEN_ACCOUNT_BYTES: usize = 200;
/// What the exchanges call a fill below the minimum that they were given.
const SLIPPAGE_ERRORS: [&str; 3] =
    ["BelowMinimumOut", "ExceededAmountSlippageTolerance", "SlippageToleranceExceeded"];

pub struct Rehearsal {
    /// Trades borrowed money, and so should end no poorer.
    pub taker: Pubkey,
    /// Each input and output.
    pub tokens: Vec<Token>,
    /// The account that is repaid.
    pub till: Pubkey,
    /// Whether it is repaid in lamports, as a vault is for SOL.
    pub in_lamports: bool,
}

pub struct Rehearsed {
    /// What the till would gain.
    pub gain: u64,
    pub simulation: Simulation,
}

impl Rehearsal {
    /// Refuses a route that would leave the taker itself poorer by more than fees and rent, or that
    /// reaches for Fuin's own accounts.
    pub fn run(&self, client: &Client, plan: &Plan) -> Result<Rehearsed, RouteError> {
        let takers = self.tokens.iter().map(|token| token.account_of(&self.taker));
        let watched: Vec<_> = [self.till, self.taker].into_iter().chain(takers).collect();
        let programs = client.programs();
        let ours = [programs.fuin, programs.dtf];
        let foreign = plan.instructions.iter().filter(|it| !ours.contains(&it.program_id));
        let named: Vec<_> = foreign.flat_map(|instruction| &instruction.accounts).collect();
        let written = || named.iter().filter(|meta| meta.is_writable).map(|meta| meta.pubkey);
        let before = client.snapshot(watched.iter().copied().chain(written()))?;

        // The exchange gets the agent's signature, with which it could spend, derive or revoke.
        let is_ours = |address| before.get(&address).is_some_and(|it| ours.contains(&it.owner));
        if named.iter().any(|meta| ours.contains(&meta.pubkey)) || written().any(is_ours) {
            return Err(RouteError::Unsafe(
                "could act in Fuin with the agent's signature".to_owned(),
            ));
        }

        let draft = plan.draft()?;
        let run = client.chain().simulate(&draft, &watched).map_err(Error::from)?;
        if let Some(error) = &run.error {
            return Err(client.explain(&draft, error, &run.logs).into());
        }

        let holdings = |index: usize, in_lamports: bool| {
            let after = run.accounts.get(index).and_then(Option::as_ref);
            [before.get(&watched[index]), after].map(|account| match in_lamports {
                true => account.map_or(0, |account| account.lamports),
                false => units_in(account),
            })
        };
        let loss = |[before, after]: [u64; 2]| before.saturating_sub(after);
        // Each instruction may open one account, as some exchanges do for a new trader.
        let rent = before.rent.minimum_balance(TOKEN_ACCOUNT_BYTES);
        let costs = rent * plan.instructions.len() as u64;
        let loses_tokens = (2..watched.len()).any(|index| loss(holdings(index, false)) > 0);
        if loss(holdings(1, true)) > costs || loses_tokens {
            return Err(RouteError::Unsafe("would spend the agent's own funds".to_owned()));
        }
        let [before, after] = holdings(0, self.in_lamports);
        Ok(Rehearsed { gain: after.saturating_sub(before), simulation: run })
    }
}

impl RouteError {
    /// Whether an exchange refused to fill at the minimum that it was given.
    pub fn is_slippage(&self) -> bool {
        matches!(self, Self::Sdk(Error::Failed { code, .. }) if SLIPPAGE_ERRORS.contains(&&**code))
    }
}
