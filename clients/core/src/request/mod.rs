//! What agents ask of the guardian: one exact action above a threshold, or an exchange to allow.

mod ask;
mod decide;

use std::fmt;

pub use ask::{ApprovalArgs, Filed, ProgramArgs, ask_approval, ask_program};
pub use decide::{ApproveArgs, RequestArgs, approve, close, reject};
use fuin_sdk::{
    Client, IntentContext, IntentView, Pubkey, RequestView, Snapshot, Token, VaultView,
    amount::format_usd,
    program::state::{Ask, MAX_NAME_LEN, MAX_REASON_LEN, RequestStatus},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::exchanges;
use fuin_session::{Result, Session, Untrusted, text::timestamp};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ListArgs {
    /// Also those that are decided or have lapsed.
    #[serde(default)]
    pub all: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RequestInfo {
    pub address: String,
    /// pending, approved, rejected, used or expired.
    pub status: String,
    /// Rejected after it had been approved.
    pub taken_back: bool,
    /// transfer, payment, swap, basket or program.
    pub kind: String,
    /// What approving it allows, read from the chain.
    pub action: String,
    /// The agent's own words, which prove nothing.
    pub reason: Untrusted,
    /// Names this one filing, so that an approval cannot apply to a request put in its place.
    pub digest: String,
    pub vault: String,
    pub intent: String,
    pub intent_name: Option<Untrusted>,
    pub agent: String,
    pub created_at: String,
    /// When the question lapses, or once approved, the approval.
    pub expires_at: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RequestList {
    pub vault: String,
    /// Oldest first.
    pub requests: Vec<RequestInfo>,
}

pub fn list(session: &Session, args: ListArgs) -> Result<RequestList> {
    let (client, vault) = (session.client()?, session.vault()?);
    let mut found = client.requests(&vault.address)?;
    found.retain(|it| {
        args.all || (it.state.status == RequestStatus::Pending && it.state.is_open(vault.now()))
    });
    let intents = client.snapshot(found.iter().map(|request| request.state.intent))?;
    let requests =
        found.iter().map(|it| info(session, &vault, &intents, it)).collect::<Result<_>>()?;
    Ok(RequestList { vault: vault.address.to_string(), requests })
}

pub fn get(session: &Session, args: RequestArgs) -> Result<RequestInfo> {
    let (vault, request) = read(session, &args.request)?;
    info(session, &vault, &session.client()?.snapshot([request.state.intent])?, &request)
}

/// `None` once it is closed.
pub(crate) fn intent_in(
    client: &Client,
    accounts: &Snapshot,
    address: Pubkey,
) -> Option<IntentView> {
    IntentView::read(&client.programs().fuin, address, accounts.get(&address)).ok()
}

/// The intent's newest requests.
pub(crate) fn of_intent(session: &Session, context: &IntentContext) -> Result<Vec<RequestInfo>> {
    let (vault, serial) = (&context.vault, context.intent().state.serial);
    let found = session.client()?.requests(&vault.address)?;
    let own = found.iter().rev().filter(|request| request.state.intent_serial == serial);
    own.take(20).map(|request| info(session, vault, &vault.accounts, request)).collect()
}

/// What `ask` would do, in words that its author had no say in.
pub fn in_words(vault: &VaultView, ask: &Ask) -> (&'static str, String) {
    let token = |mint: &Pubkey| vault.asset(mint).map(Token::from);
    let tokens = |mint, units| match token(mint).map(|token| token.units(units)) {
        Some(tokens) => vault
            .worth(tokens)
            .map_or(tokens.to_string(), |usd| format!("{tokens} ({})", format_usd(usd))),
        None => format!("{units} base units of the unlisted mint {mint}"),
    };
    match ask {
        Ask::Transfer { mint, amount, recipient } => {
            ("transfer", format!("send {} to {recipient}", tokens(mint, *amount)))
        }
        Ask::Payment { mint, amount } => (
            "payment",
            format!("draw {} to its own account, for an x402 payment", tokens(mint, *amount)),
        ),
        Ask::PaymentTo { mint, amount, seller } => {
            let seller = fuin_sdk::text::seller(seller);
            ("payment", format!("draw {} for an x402 payment to {seller}", tokens(mint, *amount)))
        }
        Ask::Redeem { mint, amount, basket } => (
            "basket",
            format!("redeem shares worth {} from basket {basket}", tokens(mint, *amount)),
        ),
        Ask::Swap { mint, amount, output_mint } => {
            let output = token(output_mint).map_or(output_mint.to_string(), |token| token.symbol());
            ("swap", format!("swap {} for {output}", tokens(mint, *amount)))
        }
        Ask::Basket { mint, amount, basket } => {
            ("basket", format!("put {} into basket {basket}", tokens(mint, *amount)))
        }
        Ask::Program { program } => (
            "program",
            format!("allow {} as an exchange for the whole vault", exchanges::name(program)),
        ),
    }
}

fn read(session: &Session, address: &str) -> Result<(VaultView, RequestView)> {
    let client = session.client()?;
    let request = client.request(session.address(crate::recipient::split_override(address).0)?)?;
    Ok((client.vault(request.state.vault)?, request))
}

pub fn digest(request: &RequestView) -> String {
    let state = &request.state;
    let content = match state.serial {
        // A request of layout 1 has no serial number, and keeps the digest that it was listed with.
        0 => format!("{} {:?}", state.intent_serial, state.ask).into_bytes(),
        serial => borsh::to_vec(&(serial, &state.ask)).expect("writing to memory cannot fail"),
    };
    hex::encode(&Sha256::digest(content)[..12])
}

fn is_pending(session: &Session, request: Pubkey) -> Result<bool> {
    match session.client()?.request(request) {
        Err(fuin_sdk::Error::NotFound(_)) => Ok(false),
        request => Ok(request?.state.status == RequestStatus::Pending),
    }
}

fn info(
    session: &Session,
    vault: &VaultView,
    intents: &Snapshot,
    request: &RequestView,
) -> Result<RequestInfo> {
    let (state, (kind, action)) = (&request.state, in_words(vault, &request.state.ask));
    let asker = intent_in(&session.client()?, intents, state.intent);
    let status = match state.status {
        RequestStatus::Rejected => "rejected",
        RequestStatus::Used => "used",
        _ if state.is_expired(vault.now()) => "expired",
        RequestStatus::Pending => "pending",
        RequestStatus::Approved => "approved",
    };
    Ok(RequestInfo {
        address: request.address.to_string(),
        status: status.into(),
        taken_back: state.taken_back,
        kind: kind.into(),
        action,
        reason: Untrusted::line(&state.reason, MAX_REASON_LEN),
        digest: digest(request),
        vault: state.vault.to_string(),
        intent: state.intent.to_string(),
        intent_name: asker
            .filter(|intent| intent.state.serial == state.intent_serial)
            .map(|intent| Untrusted::line(&intent.name(), MAX_NAME_LEN)),
        agent: state.agent.to_string(),
        created_at: timestamp(state.created_at),
        expires_at: timestamp(state.expires_at),
    })
}

impl RequestInfo {
    /// Its status, in the words for a person.
    pub fn outcome(&self) -> &str {
        if self.taken_back { "taken back" } else { &self.status }
    }
}

impl fmt::Display for RequestInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.intent_name.as_ref().map(|name| format!("{name} ")).unwrap_or_default();
        writeln!(f, "Request {} ({}, digest {})", self.address, self.outcome(), self.digest)?;
        writeln!(f, "  From:            {name}{}", self.intent)?;
        writeln!(f, "  Asks to:         {}", self.action)?;
        write!(f, "  The agent says:  {}", self.reason)
    }
}

impl fmt::Display for RequestList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.requests.is_empty() {
            return write!(f, "No requests.");
        }
        self.requests.iter().try_for_each(|request| writeln!(f, "{request}\n"))
    }
}
