//! What the guardian signs: here with the sandbox's key, and elsewhere in a browser wallet.

use fuin_core::{
    dashboard,
    intent::{self, ControlArgs, SignArgs, UpdateArgs},
    request, sandbox, vault,
};
use fuin_sdk::chain::Cluster;
use fuin_session::{Call, Code, Done, Error, Operator, Result, Unsigned};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{granting, visit::Visit};

/// Each carries the arguments of core's operation.
#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Action {
    CreateVault,
    Deposit(vault::DepositArgs),
    Withdraw(vault::WithdrawArgs),
    Freeze,
    Unfreeze,
    SetAsset(vault::AssetArgs),
    DisableAsset(vault::DisableArgs),
    SetProgram(vault::ListingArgs),
    Issue(Box<SignArgs>),
    Update(Box<UpdateArgs>),
    Pause(ControlArgs),
    Resume(ControlArgs),
    Revoke(ControlArgs),
    Approve(request::ApproveArgs),
    Reject(request::RequestArgs),
}

#[derive(Serialize)]
pub struct Acted {
    /// The vault, intent or request concerned.
    address: String,
    /// For the wallet to sign. Without it, the action has landed.
    unsigned: Option<Unsigned>,
    /// An earlier try did it, and this one did nothing more.
    duplicate: bool,
    /// The cluster, as Wallet Standard names it.
    chain: &'static str,
}

#[derive(Deserialize)]
pub struct Submission {
    /// What [`act`] was asked, and the address that it gave.
    action: Value,
    address: String,
    transaction: String,
    last_valid_height: u64,
}

#[derive(Serialize)]
pub struct Submitted {
    signature: Option<String>,
}

pub fn act(visit: &Visit, asked: Value) -> Result<Acted> {
    let action = Action::deserialize(&asked).map_err(Error::invalid)?;
    let session = match visit.wallet {
        Some(_) => visit.session.unsigned(),
        None if visit.session.capabilities().local_guardian => visit.session.clone(),
        None => return Err(Error::new(Code::NoGuardian, "Connect the guardian's wallet first.")),
    };
    let chain = match session.chain()?.cluster()? {
        Cluster::Mainnet => "solana:mainnet",
        Cluster::Devnet => "solana:devnet",
        Cluster::Testnet => "solana:testnet",
        Cluster::Sandbox | Cluster::Other(_) => "solana:localnet",
    };
    let first = matches!(action, Action::CreateVault)
        && session.capabilities().local_guardian
        && visit.guardian.vaults()?.is_empty();
    if first {
        return Ok(Acted {
            address: sandbox::init(&session)?.vault,
            duplicate: false,
            unsigned: None,
            chain,
        });
    }
    if visit.wallet.is_some()
        && !action.stops()
        && let Some(done) = session.submitted(call(visit, &asked))?
    {
        return Ok(Acted { address: done.address, duplicate: true, unsigned: None, chain });
    }
    let Done { address, duplicate, unsigned, .. } = run(&session, action)?;
    if let Some((Unsigned { signer, .. }, wallet)) = unsigned.as_ref().zip(visit.wallet)
        && *signer != wallet.to_string()
    {
        let message =
            format!("Only the guardian, {signer}, can sign this. Your wallet is {wallet}.");
        return Err(Error::new(Code::NotGuardian, message));
    }
    Ok(Acted { address, duplicate, unsigned, chain })
}

/// Sends what the wallet signed. Wallets add instructions of their own, so it may differ from ours.
pub fn submit(visit: &Visit, args: Submission) -> Result<Submitted> {
    let signed =
        dashboard::signed_by_wallet(&visit.session, &args.transaction, args.last_valid_height)?;
    if Action::deserialize(&args.action).map_err(Error::invalid)?.stops() {
        return Ok(Submitted {
            signature: Some(visit.session.client()?.submit(&signed)?.to_string()),
        });
    }
    let subject = args.address.parse().map_err(Error::invalid)?;
    let done = visit.session.submit_once(call(visit, &args.action), subject, signed)?;
    Ok(Submitted { signature: done.signature })
}

/// A wallet asks before it signs, so only an idempotency key or a lost answer makes this a repeat.
fn call(visit: &Visit, action: &Value) -> Call {
    Call::new("page", &(visit.session.selected_vault(), action)).without_duplicate_minute()
}

impl Action {
    /// These never wait on the journal.
    fn stops(&self) -> bool {
        matches!(self, Self::Freeze | Self::Pause(_) | Self::Revoke(_))
    }
}

fn run(session: &Operator, action: Action) -> Result<Done> {
    match action {
        Action::CreateVault => vault::create(session, vault::CreateArgs::default()),
        Action::Deposit(args) => vault::deposit(session, args),
        Action::Withdraw(args) => vault::withdraw(session, args),
        Action::Freeze => vault::freeze(session),
        Action::Unfreeze => vault::unfreeze(session),
        Action::SetAsset(args) => vault::set_asset(session, args),
        Action::DisableAsset(args) => vault::disable_asset(session, args),
        Action::SetProgram(args) => vault::set_program(session, args),
        Action::Issue(args) => granting::issue(session, *args),
        Action::Update(args) => Ok(intent::update(session, *args)?.done),
        Action::Pause(args) => intent::pause(session, args),
        Action::Resume(args) => intent::resume(session, args),
        Action::Revoke(args) => intent::revoke(session, args),
        Action::Approve(args) => request::approve(session, args),
        Action::Reject(args) => request::reject(session, args),
    }
}
