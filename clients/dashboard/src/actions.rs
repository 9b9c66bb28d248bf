//! What the guardian signs: here with the sandbox's key, and elsewhere in a browser wallet.

use fuin_core::{
    intent::{self, ControlArgs, Granted, RotateArgs, SignArgs, UpdateArgs},
    recipient::Recipient,
    request, sandbox, vault,
};
use fuin_sdk::chain::Cluster;
use fuin_session::{Call, Code, Done, Error, Result, Unsigned};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{funds, granting, signed, visit::Visit};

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
    SetBasket(vault::ListingArgs),
    Recall {
        basket: String,
    },
    /// Bans a key from the vault, and revokes all that it holds there.
    Ban(vault::KeyArgs),
    Unban(vault::KeyArgs),
    SweepKey(vault::KeyArgs),
    Issue(Box<SignArgs>),
    Update(Box<UpdateArgs>),
    Pause(ControlArgs),
    Resume(ControlArgs),
    Revoke(ControlArgs),
    Rotate(RotateArgs),
    Sweep(ControlArgs),
    Close(ControlArgs),
    Approve(request::ApproveArgs),
    Reject(request::RequestArgs),
}

#[derive(Default, Serialize)]
pub struct Acted {
    /// The vault, intent or request concerned.
    address: String,
    /// What was asked, as its fields were read. A submission repeats it.
    action: Value,
    /// For the wallet to sign. Without it, the action has landed.
    unsigned: Option<Unsigned>,
    /// An earlier try did it, and this one did nothing more.
    duplicate: bool,
    /// The cluster, as Wallet Standard names it.
    chain: &'static str,
    /// Its recipients take more transactions, which the wallet must sign as updates.
    unfinished: bool,
    /// Asking again, once this has landed, gives the next transaction to sign.
    has_more: bool,
    /// What else the guardian should know of the outcome.
    notes: Vec<String>,
}

#[derive(Deserialize)]
pub struct Submission {
    /// The action and the address that [`act`] returned.
    action: Value,
    address: String,
    /// What the wallet was given, and what it returned.
    prepared: String,
    transaction: String,
    last_valid_height: u64,
}

#[derive(Serialize)]
pub struct Submitted {}

pub fn act(visit: &Visit, asked: Value) -> Result<Acted> {
    let action = Action::deserialize(&asked).map_err(Error::invalid)?;
    let session = visit.signing()?;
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
        return Ok(Acted { address: sandbox::init(&session)?.vault, ..Acted::default() });
    }
    if visit.wallet.is_some()
        && !action.stops()
        && let Some(done) = session.submitted(call(visit, &asked))?
    {
        // The journal does not say whether they fitted in that one transaction.
        let unfinished = asked["predicate"]["recipients"].is_array();
        return Ok(Acted { unfinished, ..done.into() });
    }
    let acted = run(visit, action)?;
    if let Some((Unsigned { signer, .. }, wallet)) = acted.unsigned.as_ref().zip(visit.wallet)
        && *signer != wallet.to_string()
    {
        let message =
            format!("Only the guardian, {signer}, can sign this. Your wallet is {wallet}.");
        return Err(Error::new(Code::NotGuardian, message));
    }
    Ok(Acted { chain, action: asked, ..acted })
}

/// Sends what the wallet signed. Wallets add instructions of their own, so it may differ from ours.
pub fn submit(visit: &Visit, args: Submission) -> Result<Submitted> {
    let Submission { prepared, transaction, last_valid_height, .. } = &args;
    let signed = signed::by_wallet(&visit.session, prepared, transaction, *last_valid_height)?;
    let (session, action) =
        (&visit.session, Action::deserialize(&args.action).map_err(Error::invalid)?);
    if action.stops() {
        session.client()?.submit(&signed)?;
        return Ok(Submitted {});
    }
    let rotated = match &action {
        Action::Rotate(args) => {
            Some((session.any_intent(&args.intent)?, Recipient::read(session, &args.to)?))
        }
        _ => None,
    };
    let subject = args.address.parse().map_err(Error::invalid)?;
    session.submit_once(call(visit, &args.action), subject, signed)?;

    // Core does these itself only for what it has signed itself.
    if let Some((before, new)) = rotated.filter(|(before, new)| before.agent() != new.address) {
        intent::pass_sub_agents(session, &before, before.agent(), new.address)?;
    }
    if let Action::Withdraw(vault::WithdrawArgs { to: Some(to), .. }) = action {
        Recipient::read(session, &to)?.remember(session);
    }
    Ok(Submitted {})
}

/// A wallet asks before it signs, so only an idempotency key or a lost answer makes this a repeat.
fn call(visit: &Visit, action: &Value) -> Call {
    Call::new("page", &(visit.session.selected_vault(), action)).without_duplicate_minute()
}

impl Action {
    /// These never wait on the journal.
    fn stops(&self) -> bool {
        matches!(
            self,
            Self::Freeze | Self::Ban(_) | Self::Pause(_) | Self::Revoke(_) | Self::Recall { .. }
        )
    }
}

impl From<Done> for Acted {
    fn from(Done { address, duplicate, unsigned, .. }: Done) -> Self {
        Self { address, duplicate, unsigned, ..Self::default() }
    }
}

impl From<Granted> for Acted {
    fn from(Granted { done, preview }: Granted) -> Self {
        let unfinished = done.unsigned.is_some() && preview.further_transactions > 0;
        Self { unfinished, ..done.into() }
    }
}

fn run(visit: &Visit, action: Action) -> Result<Acted> {
    let session = &visit.signing()?;
    Ok(match action {
        Action::CreateVault => vault::create(session, vault::CreateArgs::default())?.into(),
        Action::Deposit(args) => {
            let notes = funds::deposit_notes(session, &args)?;
            Acted { notes, ..vault::deposit_keeping(session, args, funds::FEE_LAMPORTS)?.into() }
        }
        Action::Withdraw(args) => vault::withdraw(session, args)?.into(),
        Action::Freeze => vault::freeze(session)?.into(),
        Action::Unfreeze => vault::unfreeze(session)?.into(),
        Action::SetAsset(args) => vault::set_asset(session, args)?.into(),
        Action::DisableAsset(args) => vault::disable_asset(session, args)?.into(),
        Action::SetProgram(args) => vault::set_program(session, args)?.into(),
        Action::SetBasket(args) => vault::set_basket(session, args)?.into(),
        Action::Recall { basket } => match vault::recall(session, &basket) {
            Err(error) if error.code == Code::NoZap => Acted::default(),
            done => Acted { has_more: session.is_unsigned(), ..done?.into() },
        },
        Action::Ban(vault::KeyArgs { key }) => {
            let report = vault::panic(session, vault::PanicArgs { agent: Some(key) })?;
            let has_more = session.is_unsigned() && report.done.len() > 1;
            let first = report.done.into_iter().next().unwrap_or_default();
            Acted { has_more, notes: report.exposed, ..first.into() }
        }
        Action::Unban(args) => vault::unban(session, args)?.into(),
        Action::SweepKey(args) => funds::sweep_key(visit, args)
            .map(|note| Acted { notes: vec![note], ..Acted::default() })?,
        Action::Issue(args) => granting::issue(session, *args)?.into(),
        Action::Update(args) => intent::update(session, *args)?.into(),
        Action::Pause(args) => intent::pause(session, args)?.into(),
        Action::Resume(args) => intent::resume(session, args)?.into(),
        Action::Revoke(args) => intent::revoke(session, args)?.into(),
        Action::Rotate(args) => {
            let rotated = granting::rotate(session, args)?;
            Acted { notes: rotated.exposed, ..rotated.done.into() }
        }
        Action::Sweep(args) => intent::sweep(session, args)?.into(),
        Action::Close(args) => intent::close(session, args)?.into(),
        Action::Approve(args) => request::approve(session, args)?.into(),
        Action::Reject(args) => request::reject(session, args)?.into(),
    })
}
