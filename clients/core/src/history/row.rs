use fuin_sdk::{
    Control, IntentView, Pubkey, Snapshot, Token, VaultView,
    history::{Entry, Operation},
    program::state::{MAX_NAME_LEN, MAX_REASON_LEN},
    text::short,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{exchanges, request::in_words, unit::Unit};
use fuin_session::{Untrusted, text::timestamp};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Row {
    pub time: String,
    /// Such as transfer, payment, swap, deposit, withdrawal, derive, revoke or request.
    pub kind: String,
    /// One line, with none of an agent's own words.
    pub summary: String,
    /// What moved, in whole tokens.
    pub amount: Option<String>,
    pub asset: Option<String>,
    pub mint: Option<String>,
    /// The recipient, exchange, basket or new agent.
    pub counterparty: Option<String>,
    /// What a spend's budget was charged, in `unit`. Null if the cluster cut the logs short.
    pub charged: Option<String>,
    pub unit: Option<String>,
    /// Who authorised it.
    pub signer: Option<String>,
    pub by_guardian: bool,
    pub intent: Option<String>,
    pub intent_name: Option<Untrusted>,
    /// A request's reason.
    pub reason: Option<Untrusted>,
    pub signature: String,
}

impl Row {
    pub(super) const COLUMNS: [&str; 14] = [
        "time",
        "kind",
        "amount",
        "asset",
        "mint",
        "counterparty",
        "charged",
        "unit",
        "signer",
        "intent",
        "intent_name",
        "summary",
        "reason",
        "signature",
    ];

    pub(super) fn new(
        vault: &VaultView,
        accounts: &Snapshot,
        intent: Option<IntentView>,
        entry: &Entry,
    ) -> Self {
        let token = |mint: &Pubkey| match vault.asset(mint) {
            Some(asset) => Token::from(asset),
            None if *mint == Token::SOL.mint => Token::SOL,
            // A mint that has been closed no longer tells its decimals, so it shows in base units.
            None => Token::read(*mint, accounts.get(mint)).unwrap_or(Token {
                mint: *mint,
                decimals: 0,
                ..Token::SOL
            }),
        };
        let tokens = moved(&entry.operation).map(|(mint, units)| token(&mint).units(units));
        let (kind, summary, counterparty) =
            describe(vault, entry, &tokens.map(|it| it.to_string()).unwrap_or_default(), token);
        let unit = entry.value.and_then(|charged| match &intent {
            Some(intent) => Some(Unit::of(vault, intent)),
            None => tokens.map(|spent| Unit::inferred(spent, charged)),
        });
        let (name, reason) = match &entry.operation {
            Operation::IntentCreated { name, .. } => (Some(name.clone()), None),
            Operation::RequestFiled { reason, .. } => (intent.map(|it| it.name()), Some(reason)),
            _ => (intent.map(|it| it.name()), None),
        };
        Self {
            time: timestamp(entry.time),
            kind: kind.into(),
            summary,
            amount: tokens.map(|tokens| tokens.number()),
            asset: tokens.map(|tokens| tokens.token.symbol()),
            mint: tokens.map(|tokens| tokens.token.mint.to_string()),
            counterparty: counterparty.map(|address| address.to_string()),
            charged: unit
                .zip(entry.value)
                .map(|(unit, value)| unit.money(value).number().to_string()),
            unit: unit.map(Unit::name),
            signer: entry.signer.map(|signer| signer.to_string()),
            by_guardian: entry.signer == Some(vault.state.guardian),
            intent: entry.intent.map(|intent| intent.to_string()),
            intent_name: name
                .filter(|name| !name.is_empty())
                .map(|name| Untrusted::line(&name, MAX_NAME_LEN)),
            reason: reason.map(|reason| Untrusted::line(reason, MAX_REASON_LEN)),
            signature: entry.signature.to_string(),
        }
    }

    /// `guardian`, or the signer's shortened address.
    pub fn by(&self) -> String {
        match self.signer.as_ref().and_then(|signer| signer.parse().ok()) {
            _ if self.by_guardian => "guardian".into(),
            Some(signer) => short(&signer),
            None => "anyone".into(),
        }
    }

    pub(super) fn cells(&self) -> [&str; 14] {
        fn plain(cell: &Option<String>) -> &str {
            cell.as_deref().unwrap_or_default()
        }
        fn foreign(cell: &Option<Untrusted>) -> &str {
            cell.as_ref().map_or("", Untrusted::as_str)
        }
        [
            &self.time,
            &self.kind,
            plain(&self.amount),
            plain(&self.asset),
            plain(&self.mint),
            plain(&self.counterparty),
            plain(&self.charged),
            plain(&self.unit),
            plain(&self.signer),
            plain(&self.intent),
            foreign(&self.intent_name),
            &self.summary,
            foreign(&self.reason),
            &self.signature,
        ]
    }
}

pub(super) fn mint(operation: &Operation) -> Option<Pubkey> {
    moved(operation).map(|(mint, _)| mint)
}

fn moved(operation: &Operation) -> Option<(Pubkey, u64)> {
    match operation {
        Operation::Deposit { mint, amount } | Operation::Withdrawal { mint, amount, .. } => {
            Some((*mint, *amount))
        }
        spend => spend.action().map(|action| (*action.mint, action.amount)),
    }
}

/// The kind, the summary and the counterparty.
fn describe(
    vault: &VaultView,
    entry: &Entry,
    tokens: &str,
    token: impl Fn(&Pubkey) -> Token,
) -> (&'static str, String, Option<Pubkey>) {
    let intent = entry.intent.as_ref().map(short).unwrap_or_default();
    let on = |listed: &bool| if *listed { "listed" } else { "delisted" };
    let plain = |kind, summary: &str| (kind, summary.into(), None);
    match &entry.operation {
        Operation::Transfer { recipient, .. } => {
            ("transfer", format!("sent {tokens} to {recipient}"), Some(*recipient))
        }
        Operation::Payment { .. } => {
            ("payment", format!("drew {tokens} for an x402 payment"), entry.signer)
        }
        Operation::Swap { output_mint, returned, exchange, .. } => {
            let output = token(output_mint);
            let got = returned.map_or(output.symbol(), |units| output.units(units).to_string());
            (
                "swap",
                format!("swapped {tokens} for {got} on {}", exchanges::name(exchange)),
                Some(*exchange),
            )
        }
        Operation::Basket { basket, shares: None, .. } => {
            ("basket-deposit", format!("put {tokens} into basket {basket}"), Some(*basket))
        }
        Operation::Basket { basket, .. } => (
            "basket-redemption",
            format!("redeemed shares worth {tokens} from basket {basket}"),
            Some(*basket),
        ),
        Operation::Proof => plain("proof", "proved that it is live"),
        Operation::Deposit { .. } => ("deposit", format!("deposited {tokens}"), entry.signer),
        Operation::Withdrawal { destination, .. } => {
            ("withdrawal", format!("withdrew {tokens} to {destination}"), Some(*destination))
        }
        Operation::VaultCreated => plain("create", "created the vault"),
        Operation::Frozen => plain("freeze", "froze the vault"),
        Operation::Unfrozen => plain("unfreeze", "unfroze the vault"),
        Operation::FreezerSet { freezer: Some(key) } => {
            ("freezer", format!("made {key} the freeze key"), Some(*key))
        }
        Operation::FreezerSet { freezer: None } => plain("freezer", "removed the freeze key"),
        Operation::AssetSet { mint, enabled, .. } => {
            plain("asset", &format!("{} {}", on(enabled), token(mint).symbol()))
        }
        Operation::ProgramSet { program, allowed } => (
            "program",
            format!("{} exchange {}", on(allowed), exchanges::name(program)),
            Some(*program),
        ),
        Operation::BasketSet { basket, listed } => {
            ("basket-listing", format!("{} basket {basket}", on(listed)), Some(*basket))
        }
        Operation::IntentCreated { agent, parent: None, .. } => {
            ("issue", format!("issued {intent} to {agent}"), Some(*agent))
        }
        Operation::IntentCreated { agent, .. } => {
            ("derive", format!("derived {intent} for {agent}"), Some(*agent))
        }
        Operation::BanSet { key, banned: true } => ("ban", format!("banned {key}"), Some(*key)),
        Operation::BanSet { key, .. } => ("unban", format!("unbanned {key}"), Some(*key)),
        Operation::GuardianProposed { next: Some(key) } => {
            ("guardian", format!("offered the vault to {key}"), Some(*key))
        }
        Operation::GuardianProposed { .. } => plain("guardian", "took back the offer of the vault"),
        Operation::GuardianAccepted => plain("guardian", "became the guardian"),
        Operation::Upgraded => plain("upgrade", "upgraded accounts to the current layout"),
        Operation::IntentRotated { agent } => {
            ("rotate", format!("moved {intent} to the key {agent}"), Some(*agent))
        }
        Operation::IntentUpdated { .. } | Operation::RecipientsEdited { .. } => {
            plain("update", &format!("changed the limits of {intent}"))
        }
        Operation::IntentControlled(Control::Pause) => plain("pause", &format!("paused {intent}")),
        Operation::IntentControlled(Control::Resume) => {
            plain("resume", &format!("resumed {intent}"))
        }
        Operation::IntentControlled(Control::Revoke) => {
            plain("revoke", &format!("revoked {intent}"))
        }
        Operation::IntentSwept => {
            plain("sweep", &format!("returned the budget of expired {intent}"))
        }
        Operation::IntentClosed => plain("close", &format!("closed {intent}")),
        Operation::RequestFiled { ask, .. } => {
            plain("request", &format!("asked to {}", in_words(vault, ask).1))
        }
        Operation::RequestApproved { ask, .. } => {
            plain("approve", &format!("approved a request to {}", in_words(vault, ask).1))
        }
        Operation::RequestRejected { request } => {
            plain("reject", &format!("rejected request {}", short(request)))
        }
    }
}
