//! What the guardian signs: here with the sandbox's key, and elsewhere in a browser wallet.

use fuin_core::{
    intent::{self, ControlArgs, SignArgs, UpdateArgs},
    request, sandbox, vault,
};
use fuin_sdk::{
    Signed,
    chain::{Cluster, RecentBlockhash, rpc},
};
use fuin_session::{Code, Done, Error, Result, Session, Unsigned};
use serde::{Deserialize, Serialize};

use crate::{api::Visit, granting};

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
    /// The cluster, as Wallet Standard names it.
    chain: &'static str,
}

#[derive(Deserialize)]
pub struct Submission {
    transaction: String,
    last_valid_height: u64,
}

#[derive(Serialize)]
pub struct Submitted {
    signature: String,
}

pub fn act(visit: &Visit, action: Action) -> Result<Acted> {
    let session = match visit.wallet {
        Some(_) => visit.session.unsigned(),
        None if visit.session.is_sandbox() => visit.session.clone(),
        None => return Err(Error::new(Code::NoGuardian, "Connect the guardian's wallet first.")),
    };
    let chain = match session.chain()?.cluster()? {
        Cluster::Mainnet => "solana:mainnet",
        Cluster::Devnet => "solana:devnet",
        Cluster::Testnet => "solana:testnet",
        Cluster::Sandbox | Cluster::Other(_) => "solana:localnet",
    };
    let first = matches!(action, Action::CreateVault)
        && session.is_sandbox()
        && visit.guardian.vaults()?.is_empty();
    if first {
        return Ok(Acted { address: sandbox::init(&session)?.vault, unsigned: None, chain });
    }
    let Done { address, unsigned, .. } = run(&session, action)?;
    if let Some((Unsigned { signer, .. }, wallet)) = unsigned.as_ref().zip(visit.wallet)
        && *signer != wallet.to_string()
    {
        let message =
            format!("Only the guardian, {signer}, can sign this. Your wallet is {wallet}.");
        return Err(Error::new(Code::NotGuardian, message));
    }
    Ok(Acted { address, unsigned, chain })
}

/// Sends what the wallet signed. Wallets add instructions of their own, so it may differ from ours.
pub fn submit(visit: &Visit, args: Submission) -> Result<Submitted> {
    let transaction = rpc::decode(&args.transaction);
    let transaction = transaction.filter(|it| it.verify_with_results().iter().all(|valid| *valid));
    let transaction = transaction.ok_or_else(|| {
        Error::invalid("The wallet did not return a signed transaction. Nothing was sent.")
    })?;
    let client = visit.session.client()?;
    // The wallet may have put in a newer blockhash, and "expired" must be said only when it is sure.
    let recent = RecentBlockhash {
        blockhash: *transaction.message.recent_blockhash(),
        last_valid_height: client
            .chain()
            .recent_blockhash()?
            .last_valid_height
            .max(args.last_valid_height),
    };
    Ok(Submitted { signature: client.submit(&Signed { transaction, recent })?.to_string() })
}

fn run(session: &Session, action: Action) -> Result<Done> {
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
