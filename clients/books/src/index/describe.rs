//! What each of the vault's operations is called, what it moves, and how it reads.

use fuin_core::{exchanges, request::in_words};
use fuin_sdk::{
    Control, Limit, Pubkey, Token, Usd, VaultView,
    amount::format_usd,
    history::{self, Operation},
    program::{
        instructions::AssetSettings,
        state::{Ask, SellerId},
    },
    text::short,
    token::symbol,
};

use super::{Details, Leg, Posting, decisions::Filing};
use crate::Kind;

pub fn operation(entry: &history::Entry, leg: impl Fn(&Pubkey, u64) -> Leg) -> (Posting, Details) {
    let mut details = Details {
        memo: entry.note.memo().map(Into::into),
        reference: entry.note.reference().map(Into::into),
        ..Details::default()
    };
    let (mut sent, mut received, mut usd) = (None, None, None);
    if let Some(action) = entry.operation.action() {
        sent = Some(leg(action.mint, action.amount));
    }
    let mut asking = |request: &Pubkey, ask: &Ask| {
        let (moved, counterparty) = asked(ask);
        (details.request, details.asked) =
            (Some(*request), moved.map(|(mint, units)| leg(&mint, units)));
        counterparty
    };
    let (kind, counterparty) = match &entry.operation {
        Operation::Transfer { recipient, .. } => (Kind::Transfer, Some(*recipient)),
        Operation::Payment { seller, .. } => {
            details.host = seller.as_ref().map(|it| it.host.clone());
            (Kind::Payment, seller.as_ref().map(|it| it.payee))
        }
        Operation::Swap { output_mint, returned, exchange, .. } => {
            received = returned.map(|units| leg(output_mint, units));
            (Kind::Swap, Some(*exchange))
        }
        Operation::Basket { basket, shares: None, .. } => (Kind::BasketDeposit, Some(*basket)),
        Operation::Basket { basket, amount, .. } => {
            // It is charged in USDC, and what leaves is shares, which the balances name.
            (sent, usd) = (None, Some(*amount));
            (Kind::BasketRedemption, Some(*basket))
        }
        Operation::Proof => (Kind::Proof, None),
        Operation::Deposit { mint, amount } => {
            received = Some(leg(mint, *amount));
            (Kind::Deposit, entry.signer)
        }
        Operation::Withdrawal { mint, amount, destination } => {
            sent = Some(leg(mint, *amount));
            (Kind::Withdrawal, Some(*destination))
        }
        Operation::VaultCreated => (Kind::Create, None),
        Operation::Frozen => (Kind::Freeze, None),
        Operation::Unfrozen => (Kind::Unfreeze, None),
        Operation::FreezerSet { freezer } => (Kind::Freezer, *freezer),
        Operation::AssetSet { .. } => (Kind::Asset, None),
        Operation::ProgramSet { program, .. } => (Kind::Program, Some(*program)),
        Operation::BasketSet { basket, .. } => (Kind::BasketListing, Some(*basket)),
        Operation::IntentCreated { agent, parent: None, .. } => (Kind::Issue, Some(*agent)),
        Operation::IntentCreated { agent, .. } => (Kind::Derive, Some(*agent)),
        Operation::IntentUpdated { .. } | Operation::RecipientsEdited { .. } => {
            (Kind::Update, None)
        }
        Operation::IntentRotated { agent } => (Kind::Rotate, Some(*agent)),
        Operation::BanSet { key, banned } => {
            (if *banned { Kind::Ban } else { Kind::Unban }, Some(*key))
        }
        Operation::GuardianProposed { next } => (Kind::Guardian, *next),
        Operation::GuardianAccepted => (Kind::Guardian, None),
        Operation::Upgraded => (Kind::Upgrade, None),
        Operation::IntentControlled(Control::Pause) => (Kind::Pause, None),
        Operation::IntentControlled(Control::Resume) => (Kind::Resume, None),
        Operation::IntentControlled(Control::Revoke) => (Kind::Revoke, None),
        Operation::IntentSwept => (Kind::Sweep, None),
        Operation::IntentClosed => (Kind::Close, None),
        Operation::RequestFiled { request, ask, reason } => {
            let counterparty = asking(request, ask);
            details.reason = Some(reason.clone());
            (Kind::Request, counterparty)
        }
        Operation::RequestApproved { request, ask } => (Kind::Approve, asking(request, ask)),
        Operation::RequestRejected { request } => {
            details.request = Some(*request);
            (Kind::Reject, None)
        }
    };
    let (intent, signer, charged) = (entry.intent, entry.signer, entry.value);
    let posting = Posting::new(entry.time, kind);
    (Posting { intent, signer, counterparty, sent, received, charged, usd, ..posting }, details)
}

/// One line, with none of an agent's own words. A posting that only balances show has no operation.
pub fn summary(vault: &VaultView, posting: &Posting, operation: Option<&Operation>) -> String {
    let show = |leg: Option<Leg>| leg.map(|leg| leg.tokens().to_string()).unwrap_or_default();
    let (sent, received) = (show(posting.sent), show(posting.received));
    let intent = posting.intent.as_ref().map(short).unwrap_or_default();
    let on = |listed: &bool| if *listed { "listed" } else { "delisted" };
    let Some(operation) = operation.filter(|_| posting.kind != Kind::BasketProceeds) else {
        return match posting.kind {
            Kind::BasketProceeds => format!("received {received} from a basket"),
            Kind::Outflow => format!("{sent} left by no instruction of the vault's"),
            _ => format!("deposited {received}"),
        };
    };
    match operation {
        Operation::Transfer { recipient, .. } => format!("sent {sent} to {recipient}"),
        Operation::Payment { seller: Some(seller), .. } => {
            format!("drew {sent} to pay {}", seller.payee)
        }
        Operation::Payment { .. } => format!("drew {sent} for an x402 payment"),
        Operation::Swap { output_mint, returned, exchange, .. } => {
            let got = returned.map_or_else(|| symbol(output_mint), |_| received);
            format!("swapped {sent} for {got} on {}", exchanges::name(exchange))
        }
        Operation::Basket { basket, shares: None, .. } => {
            format!("put {sent} into basket {basket}")
        }
        Operation::Basket { basket, mint, amount, .. } => {
            let worth = vault.asset(mint).map(|asset| Token::from(asset).units(*amount).into());
            format!("redeemed shares worth {} from basket {basket}", show(worth))
        }
        Operation::Proof => "proved that it is live".into(),
        Operation::Deposit { .. } => format!("deposited {received}"),
        Operation::Withdrawal { destination, .. } => {
            format!("withdrew {sent} to {}", posting.counterparty.unwrap_or(*destination))
        }
        Operation::VaultCreated => "created the vault".into(),
        Operation::Frozen => "froze the vault".into(),
        Operation::Unfrozen => "unfroze the vault".into(),
        Operation::FreezerSet { freezer: Some(key) } => format!("made {key} the freeze key"),
        Operation::FreezerSet { freezer: None } => "removed the freeze key".into(),
        Operation::AssetSet { mint, settings: Some(settings), .. } => {
            let token = vault
                .asset(mint)
                .map_or(Token { mint: *mint, decimals: 0, ..Token::SOL }, Token::from);
            let AssetSettings { feed, fixed_price, daily_cap } = settings;
            let price = match fixed_price {
                Some(price) => format!("a fixed price of {}", format_usd(Usd(*price))),
                None => if feed.is_some() { "a price feed" } else { "no price" }.into(),
            };
            let cap = Limit::new(*daily_cap)
                .bound()
                .map(|cap| format!(" and a cap of {} a day", token.units(cap)));
            format!("listed {} with {price}{}", token.symbol(), cap.unwrap_or_default())
        }
        Operation::AssetSet { mint, enabled, .. } => format!("{} {}", on(enabled), symbol(mint)),
        Operation::ProgramSet { program, allowed } => {
            format!("{} exchange {}", on(allowed), exchanges::name(program))
        }
        Operation::BasketSet { basket, listed } => format!("{} basket {basket}", on(listed)),
        Operation::IntentCreated { agent, unit: Some(unit), terms, .. } => {
            format!("issued {intent} to {agent} (budget: {})", vault.show(terms.budget, *unit))
        }
        Operation::IntentCreated { agent, .. } => format!("derived {intent} for {agent}"),
        Operation::IntentUpdated { .. } => format!("changed the limits of {intent}"),
        Operation::RecipientsEdited { add, remove } => {
            let list = |keys: &[Pubkey]| keys.iter().map(short).collect::<Vec<_>>().join(", ");
            let parts = [("added", add), ("removed", remove)]
                .into_iter()
                .filter(|(_, keys)| !keys.is_empty());
            let parts: Vec<_> =
                parts.map(|(verb, keys)| format!("{verb} {}", list(keys))).collect();
            format!("changed the recipients of {intent} ({})", parts.join("; "))
        }
        Operation::IntentRotated { agent } => format!("moved {intent} to the key {agent}"),
        Operation::BanSet { key, banned: true } => format!("banned {key}"),
        Operation::BanSet { key, .. } => format!("unbanned {key}"),
        Operation::GuardianProposed { next: Some(key) } => format!("offered the vault to {key}"),
        Operation::GuardianProposed { next: None } => "took back the offer of the vault".into(),
        Operation::GuardianAccepted => "became the guardian".into(),
        Operation::Upgraded => "upgraded accounts to the current layout".into(),
        Operation::IntentControlled(Control::Pause) => format!("paused {intent}"),
        Operation::IntentControlled(Control::Resume) => format!("resumed {intent}"),
        Operation::IntentControlled(Control::Revoke) => format!("revoked {intent}"),
        Operation::IntentSwept => format!("returned the budget of expired {intent}"),
        Operation::IntentClosed => format!("closed {intent}"),
        Operation::RequestFiled { ask, .. } => format!("asked to {}", in_short(vault, ask)),
        Operation::RequestApproved { ask, .. } => {
            format!("approved a request to {}", in_short(vault, ask))
        }
        Operation::RequestRejected { request } => format!("rejected request {}", short(request)),
    }
}

/// The summary of a rejection whose request is known.
pub fn rejection(vault: &VaultView, filing: &Filing) -> String {
    let verb = if filing.was_approved { "took back its approval" } else { "rejected a request" };
    format!("{verb} to {}", in_short(vault, &filing.ask))
}

/// A host is the agent's own text, so it is left out.
fn in_short(vault: &VaultView, ask: &Ask) -> String {
    match *ask {
        Ask::PaymentTo { mint, amount, seller: SellerId::Host(_) } => {
            in_words(vault, &Ask::Payment { mint, amount }).1
        }
        _ => in_words(vault, ask).1,
    }
}

/// What a request would move, and to whom.
fn asked(ask: &Ask) -> (Option<(Pubkey, u64)>, Option<Pubkey>) {
    match *ask {
        Ask::Transfer { mint, amount, recipient } => (Some((mint, amount)), Some(recipient)),
        Ask::Payment { mint, amount } | Ask::Swap { mint, amount, .. } => {
            (Some((mint, amount)), None)
        }
        Ask::PaymentTo { mint, amount, seller: SellerId::Payee(payee) } => {
            (Some((mint, amount)), Some(payee))
        }
        Ask::PaymentTo { mint, amount, .. } => (Some((mint, amount)), None),
        Ask::Basket { mint, amount, basket } | Ask::Redeem { mint, amount, basket } => {
            (Some((mint, amount)), Some(basket))
        }
        Ask::Program { program } => (None, Some(program)),
    }
}
