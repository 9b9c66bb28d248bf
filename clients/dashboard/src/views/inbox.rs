//! Requests, with what the chain says kept apart from what the agent says.

use fuin_books::live::Places;
use fuin_core::request::{self, ListArgs, RequestInfo};
use fuin_sdk::{
    FuinError, IntentContext, Pubkey, Refusal,
    program::{
        policy::{Action, Purpose},
        state::{Ask, FLAG_DEX},
    },
};
use fuin_session::Result;
use serde::{Deserialize, Serialize};

use super::{node::Nodes, sentence};
use crate::visit::Visit;

const MAX_OPEN: usize = 50;
const MAX_DECIDED: usize = 20;

#[derive(Deserialize)]
pub struct Args {
    /// The one that a link names, which is shown however many come before it.
    request: Option<String>,
}

#[derive(Serialize)]
pub struct Inbox {
    /// Oldest first, so that a new request never slides under the pointer.
    waiting: Vec<Request>,
    more: usize,
    /// Approved, and not used yet.
    approved: Vec<Request>,
    /// Newest first.
    decided: Vec<Request>,
}

#[derive(Serialize)]
struct Request {
    address: String,
    digest: String,
    status: String,
    action: String,
    /// The contact that it would pay.
    payee: Option<String>,
    reason: String,
    agent: String,
    lineage: Vec<String>,
    expires_at: String,
    note: &'static str,
    /// Why an approval would not be enough.
    warnings: Vec<String>,
}

pub fn inbox(visit: &Visit, args: Args) -> Result<Inbox> {
    let (reading, contacts) = (visit.reading()?, visit.session.contacts()?);
    let (places, mut nodes) = (Places::new(&reading.tree), Nodes::new(&reading));
    let mut all = request::list(&visit.session, ListArgs { all: true })?.requests;
    let mut take = |status: &str| all.extract_if(.., |it| it.status == status).collect::<Vec<_>>();
    let (mut waiting, mut approved) = (take("pending"), take("approved"));
    all.reverse();
    for list in [&mut waiting, &mut approved, &mut all] {
        list.sort_by_key(|it| Some(&it.address) != args.request.as_ref());
    }

    let mut show = |info: RequestInfo| {
        let (intent, address) =
            (info.intent.parse().unwrap_or_default(), info.address.parse().ok());
        let state =
            reading.requests.iter().find(|it| Some(it.address) == address).map(|it| &it.state);
        let warnings = state.filter(|it| it.is_open(reading.vault.now())).map(|state| {
            let context = nodes.place_of(&intent).map(|place| nodes.context(place));
            warnings(context.filter(|it| it.intent().state.serial == state.intent_serial), state)
        });
        let payee = state.and_then(|state| match state.ask {
            Ask::Transfer { recipient, .. } => contacts.iter().find(|it| it.address == recipient),
            _ => None,
        });
        Request {
            note: match &*info.kind {
                "program" => "Every agent that may swap could then use it.",
                _ => "An approval works once, within a day. Every other limit still holds.",
            },
            warnings: warnings.unwrap_or_default(),
            payee: payee.map(|it| it.name.clone()),
            lineage: places.lineage(&intent),
            status: sentence(info.outcome()),
            address: info.address,
            digest: info.digest,
            action: sentence(&info.action),
            reason: info.reason.as_str().into(),
            agent: info.agent,
            expires_at: info.expires_at,
        }
    };
    Ok(Inbox {
        more: waiting.len().saturating_sub(MAX_OPEN),
        waiting: waiting.into_iter().take(MAX_OPEN).map(&mut show).collect(),
        approved: approved.into_iter().map(&mut show).collect(),
        decided: all.into_iter().take(MAX_DECIDED).map(&mut show).collect(),
    })
}

fn warnings(
    context: Option<&IntentContext>,
    request: &fuin_sdk::program::state::Request,
) -> Vec<String> {
    let Some(context) = context else {
        return vec!["The agent that asked has been closed.".into()];
    };
    if context.status().is_dead() {
        return vec![format!(
            "The agent that asked is {}, and can never spend again.",
            context.status()
        )];
    }
    let rotated = (context.agent() != request.agent)
        .then(|| "The key that asked has been replaced since, and may have leaked.".into());
    let refusals = refusals(context, &request.ask).into_iter();
    let refusals =
        refusals.map(|it| format!("Even if approved, it would be refused now. {}", it.message));
    rotated.into_iter().chain(refusals).collect()
}

/// What the program would say to the approved action, on the terms that suit the agent best.
fn refusals(context: &IntentContext, ask: &Ask) -> Vec<Refusal> {
    let slippage_bps = context.max_slippage_bps();
    let judge = |mint, amount: &u64, purpose| {
        context.findings(Action { mint, amount: *amount, purpose }, true)
    };
    match ask {
        Ask::Transfer { mint, amount, recipient } => {
            judge(mint, amount, Purpose::Transfer { recipient })
        }
        Ask::Basket { mint, amount, basket } => {
            judge(mint, amount, Purpose::Basket { basket, slippage_bps })
        }
        Ask::Swap { mint, amount, output_mint } => {
            let is_allowed = |exchange: &&Pubkey| {
                let mut lineage = context.lineage.iter().map(|it| &it.state);
                lineage.all(|it| !it.limits.has(FLAG_DEX) || it.exchanges().contains(exchange))
            };
            let exchange = &context
                .vault
                .state
                .programs()
                .iter()
                .find(is_allowed)
                .copied()
                .unwrap_or_default();
            judge(mint, amount, Purpose::Swap { exchange, output_mint, slippage_bps })
        }
        Ask::Payment { mint, amount } | Ask::PaymentTo { mint, amount, .. } => {
            // A request names a host or a payee, and a list may allow that seller by the other.
            let mut found = judge(mint, amount, Purpose::Payment { seller: None });
            found.retain(|it| it.error != FuinError::SellerNotAllowed);
            found
        }
        // What a redemption is charged depends on shares that the request does not count.
        Ask::Redeem { .. } => context.liveness_findings(0),
        Ask::Program { .. } => Vec::new(),
    }
}
