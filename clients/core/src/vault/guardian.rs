//! Handing a vault to another guardian, in two steps.

use fuin_sdk::{Pubkey, VaultView};
use fuin_session::{Call, Change, Code, Done, Error, Operator, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::recipient::Recipient;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct OfferArgs {
    /// Who may become the guardian. Null takes the offer back.
    pub address: Option<String>,
}

/// Nothing changes until the next guardian accepts, so a mistyped address cannot lose the vault.
pub fn offer(operator: &Operator, args: OfferArgs) -> Result<Done> {
    let (client, vault) = (operator.client()?, operator.vault()?);
    let next = args.address.map(|text| successor(operator, &vault, &text)).transpose()?;
    let action = match next {
        Some(next) => format!("offer vault {} to {next} as its guardian", vault.address),
        None => format!("take back the offer of vault {}", vault.address),
    };
    operator.as_guardian(action, vault.address, &client.propose_guardian(&vault, next))
}

/// Signed by the key that the vault was offered to. The vault's address and intents stay.
pub fn accept(operator: &Operator) -> Result<Done> {
    let (client, next) = (operator.client()?, operator.guardian()?);
    let call = Call::new("accept guardian", &operator.selected_vault());
    let stands = |_| Ok(offered(operator, next)?.is_empty());
    let (done, ()) = operator.once_as_guardian_while(call, stands, || {
        let vault = match &offered(operator, next)?[..] {
            [only] => only.clone(),
            [] => {
                let message = format!(
                    "No vault that is known here is offered to {next}. Name the vault, and see \
                     that its guardian has made the offer."
                );
                return Err(Error::new(Code::NoVault, message));
            }
            several => {
                let all: Vec<_> = several.iter().map(|it| it.address.to_string()).collect();
                let message = format!("Several vaults are offered. Name one: {}.", all.join(", "));
                return Err(Error::new(Code::AmbiguousVault, message));
            }
        };
        let action =
            format!("make {next} the guardian of vault {}, with no freeze key", vault.address);
        Ok((Change::new(action, vault.address, client.accept_guardian(&vault, next)), ()))
    })?;
    operator.remember_guardian(next)?;
    Ok(done)
}

fn successor(operator: &Operator, vault: &VaultView, text: &str) -> Result<Pubkey> {
    let next = Recipient::read(operator, text)?.check(operator, vault)?;
    if next == vault.state.guardian {
        return Err(Error::invalid(format!("{next} is this vault's guardian already.")));
    }
    let held = operator.client()?.intents_of(&next)?;
    let is_agent =
        held.iter().any(|it| it.state.vault == vault.address) || vault.state.is_banned(&next);
    if is_agent {
        return Err(Error::invalid(format!(
            "{next} is or was an agent's key in this vault, and no limit binds a guardian. Name a \
             key that no agent has held."
        )));
    }
    Ok(next)
}

/// Of the vault that was named, or else of this home's guardians' vaults.
fn offered(operator: &Operator, next: Pubkey) -> Result<Vec<VaultView>> {
    let mut vaults = Vec::new();
    if operator.selected_vault().is_some() {
        vaults.push(operator.vault()?);
    } else {
        for guardian in operator.known_guardians()? {
            vaults.extend(operator.client()?.vaults(&guardian)?);
        }
    }
    vaults.retain(|vault| vault.state.next_guardian == next);
    Ok(vaults)
}
