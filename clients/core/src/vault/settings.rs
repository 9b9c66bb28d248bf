//! The freeze switch, its key, and the lists of exchanges and baskets.

use fuin_sdk::{Instruction, Plan, VaultView, build::Guardian};
use schemars::JsonSchema;
use serde::Deserialize;

use super::recall;
use crate::exchanges;
use fuin_session::{Done, Operator, Result};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ListingArgs {
    /// An exchange's name or program address, or a basket's address.
    pub address: String,
    /// Take it off the list instead.
    #[serde(default)]
    pub remove: bool,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct FreezerArgs {
    /// The key that may freeze and do nothing else. Null for nobody.
    pub address: Option<String>,
}

/// Stops every agent at once. The guardian signs, or the vault's freeze key in its place.
pub fn freeze(session: &Operator) -> Result<Done> {
    freeze_vault(session, &session.vault()?)
}

pub fn unfreeze(session: &Operator) -> Result<Done> {
    configure(session, "unfreeze vault".into(), Guardian::unfreeze)
}

pub fn set_freezer(session: &Operator, args: FreezerArgs) -> Result<Done> {
    let freezer = args.address.map(|text| session.beneficiary(&text)).transpose()?;
    let action = freezer
        .map_or("remove the freeze key of vault".into(), |key| format!("let {key} freeze vault"));
    configure(session, action, |guardian| guardian.set_freezer(freezer))
}

pub fn set_program(session: &Operator, args: ListingArgs) -> Result<Done> {
    let program = exchanges::parse(&args.address)?;
    let verb = if args.remove { "disallow" } else { "allow" };
    let action = format!("{verb} exchange {} in vault", exchanges::name(&program));
    configure(session, action, |guardian| guardian.set_program(program, !args.remove))
}

pub fn set_basket(session: &Operator, args: ListingArgs) -> Result<Done> {
    // Anyone can launch a basket under any symbol, so where money is real only an address will do.
    let basket = match session.address(&args.address) {
        Err(_) if session.capabilities().trusted_names => {
            crate::basket::find(session, &args.address)?.address
        }
        address => address?,
    };
    let action =
        format!("{} basket {basket} in vault", if args.remove { "delist" } else { "list" });
    configure(session, action, |guardian| guardian.set_basket(basket, !args.remove))
}

/// Cancels the vault's open basket escrows in the same transaction, so that no leg trades after it.
pub(super) fn freeze_vault(session: &Operator, vault: &VaultView) -> Result<Done> {
    let (client, authority) = (session.client()?, recall::stopping_key(session, vault));
    let send = |cancels: &[Instruction]| {
        let freeze = [client.programs().freeze(authority, vault.address)];
        let plan = Plan::new(authority, [&freeze, cancels].concat());
        session.stop_as_guardian(format!("freeze vault {}", vault.address), vault.address, &plan)
    };
    match &recall::cancel_all(&client, vault, authority)[..] {
        [] => send(&[]),
        // Nothing that the basket program does may keep a vault from freezing.
        cancels => send(cancels).or_else(|_| send(&[])),
    }
}

fn configure(
    session: &Operator,
    action: String,
    build: impl FnOnce(&Guardian) -> Instruction,
) -> Result<Done> {
    let vault = session.vault()?;
    let plan = Plan::new(vault.state.guardian, [build(&session.client()?.guardian(&vault))]);
    session.as_guardian(format!("{action} {}", vault.address), vault.address, &plan)
}
