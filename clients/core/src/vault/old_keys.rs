//! Keys that are no longer trusted: lifting a ban, and emptying their wallets.

use std::{collections::BTreeSet, fmt};

use fuin_sdk::{Prepared, Pubkey, TableStage, Token, VaultView, plan::LAMPORTS_PER_SIGNATURE};
use fuin_session::{Done, Error, Key, Operator, Result, Writes};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A system transfer and two compute budget instructions take 450.
const TRANSFER_UNITS: u32 = 1000;
/// Pays the fee for closing one lookup table, at any priority that Fuin would pay by default.
const CLOSING_FEE: u64 = 20_000;
/// One more than a deactivated table waits.
const COOLING_SLOTS: u32 = 513;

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
    /// What a later sweep has left to bring back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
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
/// moves whatever is there, so a repeat moves nothing twice. The rent of its lookup tables takes two
/// sweeps, a few minutes apart.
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
    // The key may have leaked, so no trouble with a table leaves its SOL behind.
    let (kept, note) = close_tables(operator, &key, &mut signatures).unwrap_or_else(|cause| {
        let next = "Any lookup tables of the key's are still open, and closing them takes a little \
                    SOL in its wallet.";
        (0, Some(format!("{next} {}", cause.message)))
    });
    if let Some((amount, signature)) = sweep_sol(operator, &key, &vault, kept)? {
        moved.push(amount);
        signatures.push(signature);
    }
    Ok(Swept { key: owner.to_string(), vault: vault.address.to_string(), moved, signatures, note })
}

/// Takes each table one step towards closed. Returns the lamports that the key needs for the steps
/// that remain, and says what those are.
fn close_tables(
    operator: &Operator,
    key: &Key,
    signatures: &mut Vec<String>,
) -> Result<(u64, Option<String>)> {
    let client = operator.client()?;
    let (mut cooling, mut rent) = (0, 0);
    for table in client.owned_lookup_tables(key.address())? {
        if let TableStage::Active(plan) | TableStage::Closable(plan) = &table.stage {
            signatures.push(client.execute(plan, &[key.signer()])?.to_string());
        }
        if !matches!(table.stage, TableStage::Closable(_)) {
            (cooling, rent) = (cooling + 1, rent + table.lamports);
        }
    }
    if cooling == 0 {
        return Ok((0, None));
    }
    // Time moves no slots there.
    if operator.capabilities().simulated {
        operator.sandbox()?.skip_slots(COOLING_SLOTS)?;
    }
    let kept = client.snapshot([])?.rent.minimum_balance(0) + cooling * CLOSING_FEE;
    let note = format!(
        "Sweep again in five minutes, when the key's lookup tables can be closed. That brings back \
         their {}, and the {} that stays for the fees.",
        Token::SOL.units(rent),
        Token::SOL.units(kept)
    );
    Ok((kept, Some(note)))
}

/// A wallet may end with nothing but not with less than its rent, so the fee must be known exactly.
fn sweep_sol(
    operator: &Operator,
    key: &Key,
    vault: &VaultView,
    kept: u64,
) -> Result<Option<(String, String)>> {
    let (client, owner) = (operator.client()?, key.address());
    let price = client.chain().priority_fee(&[owner, vault.address])?;
    let priority = price.saturating_mul(TRANSFER_UNITS.into()).div_ceil(1_000_000);
    let spare = lamports(operator, owner)?.saturating_sub(LAMPORTS_PER_SIGNATURE + priority + kept);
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
        let Self { key, vault, moved, signatures, note } = self;
        match moved.is_empty() {
            true => write!(f, "{key} holds nothing to sweep."),
            false => write!(f, "Moved {} from {key} into vault {vault}.", moved.join(" and ")),
        }?;
        note.iter().try_for_each(|note| write!(f, "\n{note}"))?;
        signatures.iter().try_for_each(|signature| write!(f, "\nSignature: {signature}"))
    }
}
