//! An entry as callers see it: its figures in whole units, with what this machine knows beside them.

use std::collections::HashMap;

use fuin_core::unit::Unit;
use fuin_payments::DrawSummary;
use fuin_sdk::{
    Pubkey, Usd,
    memo::{MAX_MEMO_BYTES, MAX_REFERENCE_BYTES},
    program::state::{MAX_HOST_LEN, MAX_NAME_LEN, MAX_REASON_LEN},
    text::short,
};
use fuin_session::{Dollars, Result, Session, Untrusted, text::timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use super::changes;
use crate::{
    Kind,
    index::{Entry, Index, Leg},
    names::{self, Names, ShareNames},
};

const MAX_URL_CHARS: usize = 300;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Row {
    pub time: String,
    /// Such as transfer, payment, swap, deposit, withdrawal, derive, revoke or request.
    pub kind: Kind,
    /// One line, with none of an agent's own words.
    pub summary: String,
    /// What moved, or what a request asks to move, in whole tokens.
    pub amount: Option<String>,
    pub asset: Option<String>,
    pub mint: Option<String>,
    /// What a swap brought in.
    pub received: Option<Amount>,
    /// The recipient, seller, depositor, exchange, basket or new agent.
    pub counterparty: Option<String>,
    pub counterparty_name: Option<Untrusted>,
    /// What a spend's budget was charged, in `unit`. Null if the cluster cut the logs short.
    pub charged: Option<String>,
    pub unit: Option<String>,
    /// A spend's worth when it happened.
    pub usd: Option<Dollars>,
    /// Who authorised it.
    pub signer: Option<String>,
    pub signer_name: Option<String>,
    pub by_guardian: bool,
    pub intent: Option<String>,
    pub intent_name: Option<Untrusted>,
    pub request: Option<String>,
    /// A request's reason.
    pub reason: Option<Untrusted>,
    pub memo: Option<Untrusted>,
    pub reference: Option<Untrusted>,
    /// The host that a payment declared.
    pub seller: Option<Untrusted>,
    /// What a payment was for. Only the machine that paid knows it.
    pub local_url: Option<Untrusted>,
    /// The transaction's fee and rent in SOL, on its first entry. Its signers paid them.
    pub fee: Option<String>,
    pub rent: Option<String>,
    pub signature: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Amount {
    /// In whole tokens.
    pub amount: String,
    pub asset: String,
    pub mint: String,
}

/// Makes rows, and keeps what it looks up for them.
pub(crate) struct Rows {
    pub names: Names,
    /// This machine's draws by their signatures, read when the first one is shown.
    draws: Option<HashMap<String, DrawSummary>>,
    baskets: HashMap<Pubkey, Option<String>>,
    shares: ShareNames,
}

impl Rows {
    pub fn new(session: &Session) -> Result<Self> {
        let (baskets, shares) = Default::default();
        Ok(Self { names: Names::load(session)?, draws: None, baskets, shares })
    }

    pub fn row(&mut self, index: &Index, entry: &Entry) -> Result<Row> {
        let (posting, slot) = (&entry.posting, entry.position.slot);
        let (mut details, signature) = (index.details(entry)?, index.signature(entry.position)?);
        let mut moved = posting.sent.or(posting.received).or(details.asked).map(Amount::from);
        if let Some(Amount { amount, asset, mint }) = &mut moved {
            let unnamed = format!("{amount} {asset}");
            self.shares.apply(index, mint, asset);
            details.summary = details.summary.replacen(&unnamed, &format!("{amount} {asset}"), 1);
        }
        let intent = posting.intent.and_then(|it| index.intents.at(&it, slot));
        let unit = match posting.intent.and_then(|it| index.intents.unit(&it, slot)) {
            Some(unit) => Some(Unit::numbered(&index.vault, unit)),
            None => posting
                .sent
                .zip(posting.charged)
                .map(|(it, charged)| Unit::inferred(it.tokens(), charged)),
        };
        let charged = unit.zip(posting.charged);

        let (mut counterparty, mut local_url) = (posting.counterparty, None);
        if posting.kind == Kind::Payment
            && let Some(draw) = self.draws(&index.session)?.get(&signature.to_string())
        {
            counterparty = counterparty.or_else(|| draw.seller.as_ref()?.parse().ok());
            local_url = draw.url.clone();
        }
        let counterparty_name = match (counterparty, posting.kind) {
            (Some(basket), Kind::BasketDeposit | Kind::BasketRedemption | Kind::BasketListing) => {
                self.baskets
                    .entry(basket)
                    .or_insert_with(|| names::basket(&index.session, basket))
                    .clone()
            }
            (Some(address), _) => self.names.of_payee(&address, &signature)?,
            (None, _) => None,
        };
        let summary = match (posting.kind, &moved) {
            (Kind::Return, Some(it)) => {
                format!("returned {} {} that it had drawn", it.amount, it.asset)
            }
            (Kind::Update, _) => match changes::of(index, entry)? {
                Some(changes) => format!("{} ({changes})", details.summary),
                None => details.summary,
            },
            _ => details.summary,
        };
        let foreign = |text: Option<&String>, max| text.map(|text| Untrusted::line(text, max));
        let sol = |lamports: i128| (lamports != 0).then(|| crate::units::whole(lamports, 9));
        Ok(Row {
            time: timestamp(posting.time),
            kind: posting.kind,
            summary,
            amount: moved.as_ref().map(|it| it.amount.clone()),
            asset: moved.as_ref().map(|it| it.asset.clone()),
            mint: moved.map(|it| it.mint),
            received: posting.sent.and(posting.received).map(Amount::from),
            counterparty: counterparty.map(|it| it.to_string()),
            counterparty_name: foreign(counterparty_name.as_ref(), 2 * MAX_NAME_LEN),
            charged: charged.map(|(unit, value)| unit.money(value).number().to_string()),
            unit: charged.map(|(unit, _)| unit.name()),
            usd: posting.usd.map(|micros| Dollars(Usd(micros))),
            signer: posting.signer.map(|it| it.to_string()),
            signer_name: posting.signer.and_then(|it| self.names.of(&it)),
            by_guardian: details.by_guardian,
            intent: posting.intent.map(|it| it.to_string()),
            intent_name: foreign(
                intent.map(|it| &it.name).filter(|it| !it.is_empty()),
                MAX_NAME_LEN,
            ),
            request: details.request.map(|it| it.to_string()),
            reason: foreign(details.reason.as_ref(), MAX_REASON_LEN),
            memo: foreign(details.memo.as_ref(), MAX_MEMO_BYTES),
            reference: foreign(details.reference.as_ref(), MAX_REFERENCE_BYTES),
            seller: foreign(details.host.as_ref(), MAX_HOST_LEN),
            local_url: foreign(local_url.as_ref(), MAX_URL_CHARS),
            fee: sol(posting.fee.into()),
            rent: sol(posting.rent.into()),
            signature: signature.to_string(),
        })
    }

    fn draws(&mut self, session: &Session) -> Result<&HashMap<String, DrawSummary>> {
        if self.draws.is_none() {
            let draws = fuin_payments::draws(session)?.into_iter();
            self.draws = Some(draws.map(|draw| (draw.signature.clone(), draw)).collect());
        }
        Ok(self.draws.get_or_insert_default())
    }
}

impl From<Leg> for Amount {
    fn from(leg: Leg) -> Self {
        let tokens = leg.tokens();
        Self { amount: tokens.number(), asset: tokens.token.symbol(), mint: leg.mint.to_string() }
    }
}

/// The header and the cells, from one list.
macro_rules! columns {
    (|$row:ident, $cluster:ident| $($name:literal => $cell:expr,)*) => {
        pub(super) const COLUMNS: [&str; [$($name),*].len()] = [$($name),*];

        pub(super) fn cells(&self, $cluster: &str) -> [String; Self::COLUMNS.len()] {
            let $row = self;
            [$($cell),*]
        }
    };
}

impl Row {
    columns! { |row, cluster|
        "time" => row.time.clone(),
        "kind" => row.kind.to_string(),
        "amount" => plain(&row.amount),
        "asset" => plain(&row.asset),
        "mint" => plain(&row.mint),
        "counterparty" => plain(&row.counterparty),
        "charged" => plain(&row.charged),
        "unit" => plain(&row.unit),
        "signer" => plain(&row.signer),
        "intent" => plain(&row.intent),
        "intent_name" => foreign(&row.intent_name),
        "summary" => row.summary.clone(),
        "reason" => foreign(&row.reason),
        "signature" => row.signature.clone(),
        "cluster" => cluster.into(),
        "received_amount" => row.received.iter().map(|it| it.amount.as_str()).collect(),
        "received_asset" => row.received.iter().map(|it| it.asset.as_str()).collect(),
        "received_mint" => row.received.iter().map(|it| it.mint.as_str()).collect(),
        "usd" => row.usd.iter().map(|it| crate::units::whole(it.0.0.into(), Usd::DECIMALS)).collect(),
        "memo" => foreign(&row.memo),
        "reference" => foreign(&row.reference),
        "seller" => foreign(&row.seller),
        "local_url" => foreign(&row.local_url),
        "counterparty_name" => foreign(&row.counterparty_name),
        "signer_name" => plain(&row.signer_name),
        "fee" => plain(&row.fee),
        "rent" => plain(&row.rent),
    }

    /// `guardian`, or the signer's shortened address.
    pub fn by(&self) -> String {
        match self.signer.as_ref().and_then(|signer| signer.parse().ok()) {
            _ if self.by_guardian => "guardian".into(),
            Some(signer) => short(&signer),
            None => "anyone".into(),
        }
    }

    /// The summary, followed by whichever names and notes it has, each in quotes.
    pub fn what(&self) -> String {
        let notes = [
            ("", &self.counterparty_name),
            ("at ", &self.seller),
            ("reference ", &self.reference),
            ("memo ", &self.memo),
        ];
        let notes =
            notes.iter().filter_map(|(label, text)| Some(format!("{label}{}", text.as_ref()?)));
        match notes.collect::<Vec<_>>().join(", ") {
            notes if notes.is_empty() => self.summary.clone(),
            notes => format!("{} ({notes})", self.summary),
        }
    }
}

fn plain(cell: &Option<String>) -> String {
    cell.clone().unwrap_or_default()
}

fn foreign(cell: &Option<Untrusted>) -> String {
    cell.iter().map(Untrusted::as_str).collect()
}
