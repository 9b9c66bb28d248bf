//! Whether an agent can act right now.

use std::fmt;

use fuin_core::intent::Loss;
use fuin_sdk::{Status, Token};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Wallet, active, resolve};
use fuin_session::{NoArgs, Result, Session};

/// Anyone can issue a key intents, so only this many are read in full.
const MAX_INTENTS: usize = 12;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WalletStatus {
    #[serde(flatten)]
    pub wallet: Wallet,
    /// The key's own SOL, which pays fees unless a relayer does.
    pub fee_sol: String,
    /// The oldest twelve that are neither revoked nor expired.
    pub intents: Vec<Grant>,
    /// Whether some intent's limits allow a spend at this moment. Prices are not looked at.
    pub can_spend: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub address: String,
    pub vault: String,
    pub vault_frozen: bool,
    pub status: Status,
    /// It may swap only to sell its positions.
    pub loss_limit_reached: bool,
    /// With its unit.
    pub remaining: String,
}

pub fn status(session: &Session, _: NoArgs) -> Result<WalletStatus> {
    let (client, agent) = (session.client()?, active(session)?.agent()?.address());
    let (held, now) = (client.intents_of(&agent)?, client.now()?);
    let (mut intents, mut can_spend) = (Vec::new(), false);
    for intent in held.iter().filter(|intent| !intent.state.is_dead(now)).take(MAX_INTENTS) {
        let context = client.context(intent.address)?;
        let (status, vault_frozen) = (context.status(), context.vault.state.is_frozen());
        can_spend |= fuin_core::intent::can_spend(&context);
        intents.push(Grant {
            address: intent.address.to_string(),
            vault: context.vault.address.to_string(),
            vault_frozen,
            status,
            loss_limit_reached: Loss::of(&context).is_some_and(Loss::is_at_limit),
            remaining: context.show(context.remaining()),
        });
    }
    let fee_sol = client.balance(&agent, Token::SOL)?.number();
    Ok(WalletStatus { wallet: resolve(session, NoArgs {})?, fee_sol, intents, can_spend })
}

impl fmt::Display for WalletStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} It has {} SOL for fees.", self.wallet, self.fee_sol)?;
        if self.intents.is_empty() {
            writeln!(f, "It holds no live intent. The guardian must issue it one.")?;
        }
        self.intents.iter().try_for_each(
            |Grant { address, vault_frozen, status, loss_limit_reached, remaining, .. }| {
                let frozen = if *vault_frozen { " Its vault is frozen." } else { "" };
                let stopped = if *loss_limit_reached { " It is at its loss limit." } else { "" };
                writeln!(f, "Intent {address} is {status}, with {remaining} left.{frozen}{stopped}")
            },
        )
    }
}
