//! One intent as replies show it.

use std::iter;

use fuin_sdk::Limit;
use fuin_sdk::{IntentContext, Node, Status, Token, Tree, Usd, VaultView, program::state::*};
use fuin_session::Money;
use schemars::JsonSchema;
use serde::Serialize;

use super::Loss;
use crate::exchanges;
use crate::unit::Unit;
use fuin_session::{Untrusted, amounts::dollars, text::timestamp};

/// Amounts are decimal strings of whole `unit`s. A null limit means that there is none.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct IntentInfo {
    pub address: String,
    /// The label that its maker chose.
    pub name: Untrusted,
    pub vault: String,
    pub agent: String,
    pub parent: Option<String>,
    /// The number of its ancestors.
    pub depth: u8,
    /// How many levels may hang under it. A root with none is a delegate.
    pub levels_below: u8,
    /// Taking its ancestors into account.
    pub status: Status,
    /// A frozen vault stops every intent, whatever its status.
    pub vault_frozen: bool,
    /// Whatever its status, its own loss limit or an ancestor's lets it swap only to sell its positions.
    pub loss_limit_reached: bool,
    /// USD, or the one token that its tree may spend.
    pub unit: String,
    pub budget: Option<Money>,
    /// By it and all its descendants.
    pub spent: Money,
    /// What its own agent can still spend or hand down, or "unlimited".
    pub remaining: Limit<Money>,
    /// What it and its descendants together can still spend, or "unlimited".
    pub unspent: Limit<Money>,
    pub per_action: Option<Money>,
    /// Its period caps, of which there are at most two. The next four fields repeat the first.
    pub caps: Vec<CapInfo>,
    pub per_period: Option<Money>,
    pub period_seconds: u32,
    /// Left of its own `per_period`. An ancestor's may be less.
    pub period_left: Option<Money>,
    pub period_resets_at: String,
    pub uses: u64,
    pub max_uses: Option<u64>,
    pub approve_above: Option<Money>,
    pub approve_above_daily: Option<Money>,
    /// Null unless it may trade.
    pub max_loss: Option<Money>,
    pub permissions: Vec<String>,
    pub max_slippage_bps: u16,
    pub predicate: Conditions,
    pub created_at: String,
    pub expires_at: String,
    pub expires_in_seconds: u64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CapInfo {
    /// day, week, month, or a length such as 6h.
    pub period: String,
    pub amount: Money,
    pub left: Money,
    pub resets_at: String,
}

/// A null condition does not apply. An empty list allows nothing.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Conditions {
    pub read_only: bool,
    pub dex: Option<Vec<String>>,
    pub recipients: Option<Vec<String>>,
    /// It has no list of its own, and may pay whom its parent may.
    pub parents_recipients: bool,
    pub sellers: Option<Vec<String>>,
    pub assets: Option<Vec<String>>,
    pub opens_at: Option<String>,
    pub closes_at: Option<String>,
    pub price_token: Option<String>,
    pub min_price_usd: Option<String>,
    pub max_price_usd: Option<String>,
}

impl IntentInfo {
    pub fn of(context: &IntentContext) -> Self {
        let (status, remaining) = (context.status(), context.remaining());
        let unspent = context.unspent();
        let node =
            Node { intent: context.intent().clone(), parent: None, status, unspent, remaining };
        Self::with_loss(&context.vault, &node, Loss::of(context))
    }

    /// `node` is one of `tree`'s.
    pub fn new(vault: &VaultView, tree: &Tree, node: &Node) -> Self {
        let lineage = iter::successors(Some(node), |node| tree.nodes.get(node.parent?));
        Self::with_loss(vault, node, Loss::along(vault, lineage.map(|node| &node.intent)))
    }

    fn with_loss(vault: &VaultView, node: &Node, loss: Option<Loss>) -> Self {
        let (intent, state, now) = (&node.intent, &node.intent.state, vault.now());
        let (unit, window) = (Unit::of(vault, intent), state.window_at(now));
        let Terms {
            budget,
            per_action,
            caps: [first_cap, _],
            max_uses,
            approve_above,
            approve_above_daily,
            max_loss,
            expires_at,
            permissions,
            levels_below,
            predicate,
        } = state.terms();
        let cap = |(cap, window): (PeriodCap, Window)| CapInfo {
            period: fuin_sdk::text::period(cap.period_seconds),
            amount: unit.money(cap.amount),
            left: unit.money(window.left(cap.amount)),
            resets_at: timestamp(window.ends_at),
        };
        Self {
            address: intent.address.to_string(),
            name: Untrusted::line(&intent.name(), MAX_NAME_LEN),
            vault: state.vault.to_string(),
            agent: state.agent.to_string(),
            parent: (!state.is_root()).then(|| state.parent.to_string()),
            depth: state.depth,
            levels_below,
            status: node.status,
            vault_frozen: vault.state.is_frozen(),
            loss_limit_reached: loss.is_some_and(Loss::is_at_limit),
            unit: unit.name(),
            budget: unit.limit(budget).bound(),
            spent: unit.money(state.spent),
            remaining: unit.limit(node.remaining),
            unspent: unit.limit(node.unspent),
            per_action: unit.limit(per_action).bound(),
            caps: state.caps_at(now).map(cap).collect(),
            per_period: unit.limit(first_cap.amount).bound(),
            period_seconds: first_cap.period_seconds,
            period_left: first_cap.is_limited().then(|| unit.money(window.left(first_cap.amount))),
            period_resets_at: timestamp(window.ends_at),
            uses: state.uses,
            max_uses: Limit::new(max_uses).bound(),
            approve_above: unit.limit(approve_above).bound(),
            approve_above_daily: unit.limit(approve_above_daily).bound(),
            max_loss: (permissions & CAN_TRADE != 0).then(|| unit.money(max_loss)),
            permissions: intent.permissions().names().into_iter().map(Into::into).collect(),
            max_slippage_bps: predicate.max_slippage_bps,
            predicate: Conditions::new(vault, predicate),
            created_at: timestamp(state.created_at),
            expires_at: timestamp(expires_at),
            expires_in_seconds: expires_at.saturating_sub(now).try_into().unwrap_or(0),
        }
    }

    /// Its status, or else what stops an intent that is active.
    pub fn standing(&self) -> String {
        match self.status {
            Status::Active if self.vault_frozen => "frozen".into(),
            Status::Active if self.loss_limit_reached => "at its loss limit".into(),
            status => status.to_string(),
        }
    }

    /// `$40.00 of $100.00`.
    pub fn left(&self) -> String {
        match &self.budget {
            Some(budget) => format!("{} of {budget}", self.remaining),
            None if self.status.is_dead() => "nothing".into(),
            None if self.remaining.is_unlimited() => "an unlimited budget".into(),
            None => self.remaining.to_string(),
        }
    }

    /// `transfer, swap`, `read-only` or `nothing`.
    pub fn can(&self) -> String {
        match &self.permissions[..] {
            _ if self.predicate.read_only => "read-only".into(),
            [] => "nothing".into(),
            names => names.join(", "),
        }
    }
}

impl Conditions {
    fn new(vault: &VaultView, predicate: GoalPredicate) -> Self {
        let GoalPredicate {
            flags,
            max_slippage_bps: _,
            price_asset,
            min_price,
            max_price,
            opens_at,
            closes_at,
            assets,
            exchanges,
            sellers,
            recipients,
        } = predicate;
        let has = |flag: u8| flags & flag != 0;
        let (timed, priced) = (has(FLAG_TIME), has(FLAG_PRICE));
        let price =
            |micros, unbounded| (priced && micros != unbounded).then(|| dollars(Usd(micros)));
        let time = |seconds, unbounded| (timed && seconds != unbounded).then(|| timestamp(seconds));
        Self {
            read_only: has(FLAG_READ_ONLY),
            dex: has(FLAG_DEX).then(|| exchanges.iter().map(exchanges::name).collect()),
            recipients: has(FLAG_RECIPIENT)
                .then(|| recipients.iter().map(ToString::to_string).collect()),
            parents_recipients: has(FLAG_PARENT_RECIPIENTS),
            sellers: has(FLAG_SELLER).then(|| sellers.iter().map(fuin_sdk::text::seller).collect()),
            assets: has(FLAG_ASSET)
                .then(|| vault.tokens_in(assets).map(|it| it.symbol()).collect()),
            opens_at: time(opens_at, 0),
            closes_at: time(closes_at, i64::MAX),
            price_token: priced.then(|| Token::from(vault.state.asset(price_asset)).symbol()),
            min_price_usd: price(min_price, 0),
            max_price_usd: price(max_price, NO_LIMIT),
        }
    }
}
