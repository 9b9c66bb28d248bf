//! What `fuin init` checks off the sandbox, before the guardian signs anything.

use std::fmt;

use fuin_sdk::{
    Pubkey, Token, TokenAmount,
    chain::Cluster,
    program::state::{Asset, Header, Vault},
};

use super::{Report, doctor::cluster_and_program};
use fuin_session::{Code, Error, Operator, Result, Session};

/// Enough for the fee at any priority that Fuin would pay by default.
const FEE_ALLOWANCE: u64 = 200_000;

pub enum FirstVault {
    /// The guardian has one already, and this home now knows it.
    Exists(Pubkey),
    ToCreate(Outline),
}

pub struct Outline {
    guardian: Pubkey,
    rent: TokenAmount,
    cluster: String,
}

/// Refuses a cluster on which Fuin is not deployed.
pub fn require_program(session: &Session) -> Result<()> {
    let mut report = Report::default();
    cluster_and_program(session, &mut report)?;
    report.problems().next().map_or(Ok(()), |problem| {
        let fix = problem.fix.as_deref().unwrap_or_default();
        Err(Error::new(Code::ProgramNotDeployed, format!("{} {fix}", problem.finding)))
    })
}

pub fn first_vault(session: &Operator) -> Result<FirstVault> {
    let (client, guardian) = (session.client()?, session.guardian()?);
    if let Some(vault) = client.vaults(&guardian)?.first() {
        session.remember_guardian(guardian)?;
        return Ok(FirstVault::Exists(vault.address));
    }
    let accounts = client.snapshot([guardian])?;
    let rent = accounts.rent.minimum_balance(Vault::EMPTY_LEN + 4 * size_of::<Asset>());
    let held = accounts.get(&guardian).map_or(0, |account| account.lamports);
    // A wallet must keep its own rent too.
    let needed = rent + accounts.rent.minimum_balance(0) + FEE_ALLOWANCE;
    if held < needed {
        let [held, needed] = [held, needed].map(|lamports| Token::SOL.units(lamports));
        let source = match client.chain().cluster()? {
            Cluster::Devnet | Cluster::Testnet => "Get some at https://faucet.solana.com",
            _ => "Send it some",
        };
        let message = format!(
            "The guardian {guardian} has {held}, and a vault needs {needed}. {source}, then run this again."
        );
        return Err(Error::new(Code::InsufficientFunds, message));
    }
    Ok(FirstVault::ToCreate(Outline {
        guardian,
        rent: Token::SOL.units(rent),
        cluster: session.cluster(),
    }))
}

impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { guardian, rent, cluster } = self;
        write!(
            f,
            "This creates an empty vault on {cluster}, with SOL and USDC listed.\n\
             Only its guardian, {guardian}, can withdraw or grant. Fuin keeps no copy of that key.\n\
             The guardian pays {rent} in rent, which stays in the vault for good."
        )
    }
}
