use fuin_sdk::{
    Control, IntentView, Pubkey, Snapshot, Token, VaultView,
    history::{Deed, Entry},
    program::state::{MAX_NAME_LEN, MAX_REASON_LEN},
    text::short,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Untrusted, exchanges, intent::Unit, request::in_words, text::timestamp};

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
        let coins = moved(&entry.deed).map(|(mint, units)| token(&mint).units(units));
        let (kind, summary, counterparty) =
            describe(vault, entry, &coins.map(|it| it.to_string()).unwrap_or_default(), token);
        let unit = entry.value.and_then(|charged| match intent {
            Some(intent) => Some(Unit::of(vault, &intent)),
            None => coins.map(|spent| Unit::inferred(spent, charged)),
        });
        let (name, reason) = match &entry.deed {
            Deed::IntentCreated { name, .. } => (Some(name.clone()), None),
            Deed::RequestFiled { reason, .. } => (intent.map(|it| it.name()), Some(reason)),
            _ => (intent.map(|it| it.name()), None),
        };
        Self {
            time: timestamp(entry.time),
            kind: kind.into(),
            summary,
            amount: coins.map(|coins| coins.number()),
            asset: coins.map(|coins| coins.token.symbol()),
            mint: coins.map(|coins| coins.token.mint.to_string()),
            counterparty: counterparty.map(|address| address.to_string()),
            charged: unit.zip(entry.value).map(|(unit, value)| unit.number(value)),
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

pub(super) fn mint(deed: &Deed) -> Option<Pubkey> {
    moved(deed).map(|(mint, _)| mint)
}

fn moved(deed: &Deed) -> Option<(Pubkey, u64)> {
    match deed {
        Deed::Deposit { mint, amount } | Deed::Withdrawal { mint, amount, .. } => {
            Some((*mint, *amount))
        }
        spend => spend.action().map(|action| (*action.mint, action.amount)),
    }
}

/// The kind, the summary and the counterparty.
fn describe(
    vault: &VaultView,
    entry: &Entry,
    coins: &str,
    token: impl Fn(&Pubkey) -> Token,
) -> (&'static str, String, Option<Pubkey>) {
    let intent = entry.intent.as_ref().map(short).unwrap_or_default();
    let on = |listed: &bool| if *listed { "listed" } else { "delisted" };
    let plain = |kind, summary: &str| (kind, summary.into(), None);
    match &entry.deed {
        Deed::Transfer { recipient, .. } => {
            ("transfer", format!("sent {coins} to {recipient}"), Some(*recipient))
        }
        Deed::Payment { .. } => {
            ("payment", format!("drew {coins} for an x402 payment"), entry.signer)
        }
        Deed::Swap { output_mint, returned, exchange, .. } => {
            let output = token(output_mint);
            let got = returned.map_or(output.symbol(), |units| output.units(units).to_string());
            (
                "swap",
                format!("swapped {coins} for {got} on {}", exchanges::name(exchange)),
                Some(*exchange),
            )
        }
        Deed::Basket { basket, shares: None, .. } => {
            ("basket-deposit", format!("put {coins} into basket {basket}"), Some(*basket))
        }
        Deed::Basket { basket, .. } => (
            "basket-redemption",
            format!("redeemed shares worth {coins} from basket {basket}"),
            Some(*basket),
        ),
        Deed::Proof => plain("proof", "proved that it is live"),
        Deed::Deposit { .. } => ("deposit", format!("deposited {coins}"), entry.signer),
        Deed::Withdrawal { destination, .. } => {
            ("withdrawal", format!("withdrew {coins} to {destination}"), Some(*destination))
        }
        Deed::VaultCreated => plain("create", "created the vault"),
        Deed::Frozen => plain("freeze", "froze the vault"),
        Deed::Unfrozen => plain("unfreeze", "unfroze the vault"),
        Deed::FreezerSet { freezer: Some(key) } => {
            ("freezer", format!("made {key} the freeze key"), Some(*key))
        }
        Deed::FreezerSet { freezer: None } => plain("freezer", "removed the freeze key"),
        Deed::AssetSet { mint, enabled } => {
            plain("asset", &format!("{} {}", on(enabled), token(mint).symbol()))
        }
        Deed::ProgramSet { program, allowed } => (
            "program",
            format!("{} exchange {}", on(allowed), exchanges::name(program)),
            Some(*program),
        ),
        Deed::BasketSet { basket, listed } => {
            ("basket-listing", format!("{} basket {basket}", on(listed)), Some(*basket))
        }
        Deed::IntentCreated { agent, parent: None, .. } => {
            ("issue", format!("issued {intent} to {agent}"), Some(*agent))
        }
        Deed::IntentCreated { agent, .. } => {
            ("derive", format!("derived {intent} for {agent}"), Some(*agent))
        }
        Deed::IntentUpdated { .. } => plain("update", &format!("changed the limits of {intent}")),
        Deed::IntentControlled(Control::Pause) => plain("pause", &format!("paused {intent}")),
        Deed::IntentControlled(Control::Resume) => plain("resume", &format!("resumed {intent}")),
        Deed::IntentControlled(Control::Revoke) => plain("revoke", &format!("revoked {intent}")),
        Deed::IntentSwept => plain("sweep", &format!("returned the budget of expired {intent}")),
        Deed::IntentClosed => plain("close", &format!("closed {intent}")),
        Deed::RequestFiled { ask, .. } => {
            plain("request", &format!("asked to {}", in_words(vault, ask).1))
        }
        Deed::RequestApproved { ask, .. } => {
            plain("approve", &format!("approved a request to {}", in_words(vault, ask).1))
        }
        Deed::RequestRejected { request } => {
            plain("reject", &format!("rejected request {}", short(request)))
        }
    }
}
