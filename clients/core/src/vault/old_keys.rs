//! Keys that are no longer trusted: lifting a ban, and emptying their wallets.

use std::{collections::BTreeSet, fmt};

use fuin_sdk::{Prepared, Pubkey, Token, VaultView, plan::LAMPORTS_PER_SIGNATURE};
use fuin_session::{Done, Error, Key, Operator, Result, Writes};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A system transfer and two compute budget instructions take 450.
const TRANSFER_UNITS: u32 = 1000;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct KeyArgs {
    /// A key's name, keypair file or address.
    pub key: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Swept {
    pub key: String,
    pub vault: String,
    /// Each amount that moved, with its token.
    pub moved: Vec<String>,
    pub signatures: Vec<String>,
}

/// Lets a key be given intents again. Those that were revoked stay revoked.
pub fn unban(operator: &Operator, args: KeyArgs) -> Result<Done> {
    let (key, vault) = (operator.address(&args.key)?, operator.vault()?);
    let action = format!("lift any ban on {key} in vault {}", vault.address);
    operator.as_guardian(action, vault.address, &operator.client()?.unban(&vault, key))
}

/// Whether [`sweep`] would get SOL back from `agent`: this home has its key, and it holds no intent.
pub fn is_sweepable(operator: &Operator, agent: Pubkey) -> Result<bool> {
    let is_here = operator.keys().find(&agent.to_string())?.is_some();
    Ok(is_here
        && !is_in_use(operator, agent)?
        && lamports(operator, agent)? > LAMPORTS_PER_SIGNATURE)
}

/// Moves a retired key's SOL, and its tokens that the vault lists, into the vault. The key signs. It
/// moves whatever is there, so a repeat moves nothing twice.
pub fn sweep(operator: &Operator, args: KeyArgs) -> Result<Swept> {
    operator.require_writes(Writes::Vault)?;
    if operator.is_unsigned() {
        return Err(Error::invalid(
            "The old key signs a sweep, so the guardian has nothing to sign.",
        ));
    }
    let (client, key, vault) = (operator.client()?, operator.key(&args.key)?, operator.vault()?);
    let owner = key.address();
    if is_in_use(operator, owner)? {
        return Err(Error::invalid(format!(
            "{owner} is still in use, and needs its SOL for fees. Revoke or rotate what it holds first."
        )));
    }
    let (mut moved, mut signatures) = (Vec::new(), Vec::new());
    for token in vault.state.listed().iter().map(Token::from).filter(|token| !token.is_sol()) {
        let tokens = client.balance(&owner, token)?;
        if tokens.units > 0 {
            let plan = client.deposit(owner, vault.address, tokens);
            signatures.push(client.execute(&plan, &[key.signer()])?.to_string());
            moved.push(tokens.to_string());
        }
    }
    if let Some((amount, signature)) = sweep_sol(operator, &key, &vault)? {
        moved.push(amount);
        signatures.push(signature);
    }
    Ok(Swept { key: owner.to_string(), vault: vault.address.to_string(), moved, signatures })
}

/// A wallet may end with nothing but not with less than its rent, so the fee must be known exactly.
fn sweep_sol(
    operator: &Operator,
    key: &Key,
    vault: &VaultView,
) -> Result<Option<(String, String)>> {
    let (client, owner) = (operator.client()?, key.address());
    let price = client.chain().priority_fee(&[owner, vault.address])?;
    let priority = price.saturating_mul(TRANSFER_UNITS.into()).div_ceil(1_000_000);
    let spare = lamports(operator, owner)?.saturating_sub(LAMPORTS_PER_SIGNATURE + priority);
    if spare == 0 {
        return Ok(None);
    }
    let (sol, recent) = (Token::SOL.units(spare), client.chain().recent_blockhash()?);
    let plan = client.deposit(owner, vault.address, sol);
    let transaction = plan.compile(TRANSFER_UNITS, Some(price), recent.blockhash)?;
    let signature = client.submit(&Prepared { transaction, recent }.sign(&[key.signer()])?)?;
    Ok(Some((sol.to_string(), signature.to_string())))
}

fn lamports(operator: &Operator, owner: Pubkey) -> Result<u64> {
    Ok(operator.client()?.snapshot([owner])?.get(&owner).map_or(0, |account| account.lamports))
}

/// Whether the key guards, may freeze or holds a live intent in any vault of the selected vault's
/// guardian, or of one that this home knows. No other vault counts, since anyone can issue any key an
/// intent in a vault of theirs.
fn is_in_use(operator: &Operator, key: Pubkey) -> Result<bool> {
    let client = operator.client()?;
    let mut guardians = BTreeSet::from_iter(operator.known_guardians()?);
    guardians.extend(operator.vaults()?.iter().map(|vault| vault.state.guardian));
    let mut ours = BTreeSet::new();
    for guardian in &guardians {
        for VaultView { address, state, .. } in client.vaults(guardian)? {
            if key == state.guardian || key == state.freezer {
                return Ok(true);
            }
            ours.insert(address);
        }
    }
    for intent in client.intents_of(&key)?.iter().filter(|it| ours.contains(&it.state.vault)) {
        if !client.context(intent.address)?.status().is_dead() {
            return Ok(true);
        }
    }
    Ok(false)
}

impl fmt::Display for Swept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { key, vault, moved, signatures } = self;
        if moved.is_empty() {
            return write!(f, "{key} holds nothing to sweep.");
        }
        write!(f, "Moved {} from {key} into vault {vault}.", moved.join(" and "))?;
        signatures.iter().try_for_each(|signature| write!(f, "\nSignature: {signature}"))
    }
}
