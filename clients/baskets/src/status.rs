//! An open zap, as it stands.

use std::fmt;

use fuin_sdk::{
    Pubkey,
    dtf::{BasketView, Mode, ZapView},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    failures::{self, LegFailure},
    listed,
    owner::own_addresses,
    percent, quantity,
};
use fuin_core::swap::Quantity;
use fuin_session::{
    Code, Error, Result, Session,
    text::{given, timestamp},
};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct StatusArgs {
    /// The basket's address or symbol.
    pub vault: String,
    /// The escrow's owner. By default the agent's Fuin vault, or else its wallet.
    pub user: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Deposit,
    Redeem,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// Whether there is an escrow. Without one, only its addresses follow.
    pub open: bool,
    pub escrow_pda: String,
    /// The basket.
    pub vault: String,
    pub user: String,
    #[serde(flatten)]
    pub escrow: Option<Escrow>,
}

/// Amounts are base units, and each list has one entry for each leg.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Escrow {
    pub mode: Direction,
    pub asset_mints: Vec<String>,
    pub planned_amount_in: Vec<String>,
    /// The floors.
    pub min_outs: Vec<String>,
    /// "0" for a leg that is not filled.
    pub actual_outs: Vec<String>,
    pub legs_filled: usize,
    pub legs_total: usize,
    pub ready_to_close: bool,
    /// Attempts that failed from this machine.
    pub leg_failures: Vec<LegFailure>,
    /// Unix seconds.
    pub opened_at: i64,
    pub expires_at: i64,
    /// Until then only the key that opened it may fill its legs.
    pub open_to_all_at: i64,
    pub is_expired: bool,
    /// It was cancelled or closed, and has only to return what it holds.
    pub is_stopped: bool,
    pub slippage_bps: u16,
    pub min_shares_out: String,
    pub min_usdc_out: String,
    /// What cancelling would return.
    pub holdings: Vec<Quantity>,
    /// Each leg in words.
    #[serde(skip)]
    lines: Vec<String>,
}

pub fn status(session: &Session, args: StatusArgs) -> Result<Status> {
    let (client, basket) = (session.client()?, super::basket(session, &args.vault)?);
    let users = match given(args.user.as_deref()) {
        Some(user) => vec![session.address(user)?],
        None => own_addresses(session)?,
    };
    for user in &users {
        if let Some(zap) = client.zap(&basket.address, user)? {
            return Status::of(session, &basket, &zap);
        }
    }
    Ok(Status::closed(&basket, users[0]))
}

pub(super) fn open_zap(session: &Session, basket: &BasketView, user: Pubkey) -> Result<ZapView> {
    let zap = session.client()?.zap_or_parked(&basket.address, &user)?;
    zap.ok_or_else(|| Error::new(Code::NoZap, Status::closed(basket, user)))
}

impl Status {
    pub(super) fn of(session: &Session, basket: &BasketView, view: &ZapView) -> Result<Self> {
        let (zap, factory) = (&view.state, &basket.factory);
        let each =
            |field: &dyn Fn(_) -> u64| zap.legs.iter().map(|leg| field(leg).to_string()).collect();
        let floors = zap.legs.iter().map(|leg| zap.floor(leg));
        let line = |(index, leg): (u8, &fuin_sdk::dtf::program::Leg)| {
            let trade = view.trade(basket, index)?;
            let outcome = match leg.amount_out {
                Some(out) => format!("bought {}", factory.show(trade.floor.token.units(out))),
                None => format!("must buy {}", factory.show(trade.floor)),
            };
            Ok(format!("{} {outcome}", factory.show(trade.input)))
        };
        let escrow = Escrow {
            mode: zap.mode.into(),
            asset_mints: zap.legs.iter().map(|leg| leg.mint.to_string()).collect(),
            planned_amount_in: each(&|leg| leg.amount_in),
            min_outs: each(&|leg| zap.floor(leg)),
            actual_outs: each(&|leg| leg.amount_out.unwrap_or(0)),
            legs_filled: zap.legs.iter().filter(|leg| leg.amount_out.is_some()).count(),
            legs_total: zap.legs.len(),
            ready_to_close: zap.is_filled() && !zap.stopped,
            leg_failures: failures::of(session, view)?,
            opened_at: zap.opened_at,
            expires_at: zap.expires_at,
            open_to_all_at: zap.open_to_all_at,
            is_expired: zap.is_expired(basket.now()),
            is_stopped: zap.stopped,
            slippage_bps: zap.slippage_bps,
            min_shares_out: if zap.mode == Mode::Deposit { zap.min_shares() } else { 0 }
                .to_string(),
            min_usdc_out: if zap.mode == Mode::Redeem { floors.sum() } else { 0u64 }.to_string(),
            holdings: view.holdings(basket)?.into_iter().map(|it| quantity(factory, it)).collect(),
            lines: (0..).zip(&zap.legs).map(line).collect::<Result<_>>()?,
        };
        let escrow_pda = view.address.to_string();
        Ok(Self { open: true, escrow_pda, escrow: Some(escrow), ..Self::closed(basket, zap.owner) })
    }

    fn closed(basket: &BasketView, user: Pubkey) -> Self {
        Self {
            open: false,
            escrow_pda: basket.factory.dtf.zap_address(&basket.address, &user).to_string(),
            vault: basket.address.to_string(),
            user: user.to_string(),
            escrow: None,
        }
    }
}

impl From<Mode> for Direction {
    fn from(mode: Mode) -> Self {
        if mode == Mode::Deposit { Self::Deposit } else { Self::Redeem }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { user, vault, .. } = self;
        let Some(zap) = &self.escrow else {
            return write!(f, "{user} has no open escrow in basket {vault}.");
        };
        let kind = if matches!(zap.mode, Direction::Deposit) { "deposit" } else { "redemption" };
        let stage = match zap {
            Escrow { is_stopped: true, .. } => "has stopped, and waits to be refunded".into(),
            Escrow { ready_to_close: true, .. } => "is ready to close".into(),
            Escrow { is_expired: true, .. } => "has expired, and anyone may cancel it".into(),
            _ => format!("trades until {}", timestamp(zap.expires_at)),
        };
        writeln!(f, "The {kind} of {user} in basket {vault} {stage}.")?;
        let Escrow { legs_filled, legs_total, .. } = zap;
        writeln!(
            f,
            "{legs_filled} of {legs_total} legs are filled, at {} slippage:",
            percent(zap.slippage_bps)
        )?;
        for (line, failure) in zap.lines.iter().zip(&zap.leg_failures) {
            match &failure.last_error {
                Some(error) => {
                    writeln!(f, "  {line} (failures: {}; the last: {error})", failure.count)?
                }
                None => writeln!(f, "  {line}")?,
            }
        }
        write!(f, "It holds {}.", listed(&zap.holdings))
    }
}
