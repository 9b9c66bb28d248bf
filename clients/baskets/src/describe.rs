//! Baskets, as anyone may read them.

use std::fmt;

use fuin_common::{BPS, mul_div};
use fuin_sdk::{
    Rounding,
    dtf::{BasketView, Target, program::Holding},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Auction, listed, percent, quantity};
use fuin_core::swap::Quantity;
use fuin_session::{
    Result, Session, Untrusted,
    amounts::dollars,
    text::{given, timestamp},
};

const ONE_SHARE: u64 = 1_000_000;
const DEFAULT_LIMIT: usize = 25;
const MAX_LIMIT: usize = 200;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct BasketArgs {
    /// The basket's address or symbol.
    pub address: String,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ListArgs {
    /// Only baskets with this in their name or symbol.
    pub query: Option<String>,
    /// By default 25, and at most 200.
    pub limit: Option<usize>,
    /// How many to skip.
    pub offset: Option<usize>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Baskets {
    /// How many match.
    pub total: usize,
    /// The largest first.
    pub dtfs: Vec<Basket>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Basket {
    pub address: String,
    pub name: Untrusted,
    /// Its creator's choice, and not unique.
    pub symbol: String,
    pub admin: String,
    pub pending_admin: Option<String>,
    pub share_mint: String,
    /// In base units, with fees accrued to now.
    pub total_shares: String,
    /// Shares that the admin has earned and not collected.
    pub fee_shares: String,
    /// Absent while a price is unusable.
    pub nav_usd: Option<String>,
    pub share_price_usd: Option<String>,
    pub price_error: Option<String>,
    /// A year.
    pub management_fee_bps: u16,
    pub exit_fee_bps: u16,
    /// Whether the admin may change the management fee, up to 2,000 bps.
    pub fees_mutable: bool,
    pub assets: Vec<Asset>,
    pub pending_assets: Option<Proposal>,
    pub rebalancer: Option<Rebalancer>,
    /// A holding that is for sale. Lists leave it out.
    pub auction: Option<Auction>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Asset {
    #[serde(flatten)]
    pub held: Quantity,
    /// The target. Zero for a removed asset that is not sold yet.
    pub allocation_bps: u16,
    /// Its part of the basket's value now, which is what a deposit buys.
    pub current_bps: Option<u16>,
    pub value_usd: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    /// Unix seconds.
    pub effective_at: i64,
    pub assets: Vec<Weight>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Weight {
    pub mint: String,
    pub symbol: String,
    pub allocation_bps: u16,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rebalancer {
    pub authority: String,
    pub max_slippage_bps: u16,
    /// In a window of 30 days.
    pub max_nav_loss_bps: u16,
    /// In the present window, rounded up.
    pub nav_loss_bps: u16,
    /// What the window's trades have sold, of the 5,000 allowed. Removed assets are not counted.
    pub turnover_bps: u16,
}

pub fn get(session: &Session, args: BasketArgs) -> Result<Basket> {
    let view = super::basket(session, &args.address)?;
    let client = session.client()?;
    let auction = client.auction(&view.address)?.map(|it| Auction::of(&client, &view, &it));
    let auction = auction.transpose()?.and_then(|for_sale| for_sale.ok());
    Ok(Basket { auction, ..Basket::of(&view)? })
}

pub fn list(session: &Session, args: ListArgs) -> Result<Baskets> {
    let mut baskets = session.client()?.baskets()?;
    if let Some(query) = given(args.query.as_deref()).map(str::to_lowercase) {
        let has = |text: &str| text.to_lowercase().contains(&query);
        baskets.retain(|basket| has(&basket.state.name) || has(&basket.state.symbol));
    }
    baskets.sort_by_cached_key(|basket| std::cmp::Reverse(basket.nav().ok()));
    let limit = args.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
    let page = baskets.iter().skip(args.offset.unwrap_or(0)).take(limit);
    Ok(Baskets { total: baskets.len(), dtfs: page.map(Basket::of).collect::<Result<_>>()? })
}

pub(super) fn weights(basket: &BasketView, targets: &[Target]) -> Vec<Weight> {
    let weight = |target: &Target| Weight {
        mint: target.mint.to_string(),
        symbol: basket.factory.symbol(&target.mint),
        allocation_bps: target.weight_bps,
    };
    targets.iter().map(weight).collect()
}

impl Basket {
    fn of(view: &BasketView) -> Result<Self> {
        let (state, factory, nav) = (&view.state, &view.factory, view.nav());
        let asset = |holding: &Holding| {
            let price = factory.price(&holding.mint).ok();
            let value = price.and_then(|price| price.value(holding.amount, Rounding::Down).ok());
            // In half basis points, so that it can be rounded to the nearest.
            let halves = value.zip(nav.as_ref().ok()).and_then(|(value, nav)| {
                mul_div(value.0, 2 * u64::from(BPS), nav.0, Rounding::Down)
            });
            Ok(Asset {
                held: quantity(factory, factory.token(&holding.mint)?.units(holding.amount)),
                allocation_bps: holding.weight_bps,
                current_bps: halves.map(|halves| halves.div_ceil(2) as u16),
                value_usd: value.map(dollars),
            })
        };
        Ok(Self {
            address: view.address.to_string(),
            name: Untrusted::line(&state.name, fuin_sdk::dtf::program::limits::MAX_NAME_CHARS),
            symbol: state.symbol.clone(),
            admin: state.admin.to_string(),
            pending_admin: state.pending_admin.map(|key| key.to_string()),
            share_mint: state.share_mint.to_string(),
            total_shares: state.total_shares.to_string(),
            fee_shares: state.fees.owed_shares.to_string(),
            nav_usd: nav.as_ref().ok().copied().map(dollars),
            share_price_usd: view.value(ONE_SHARE).map(dollars),
            price_error: nav.as_ref().err().map(ToString::to_string),
            management_fee_bps: state.fees.management_bps,
            exit_fee_bps: state.fees.exit_bps,
            fees_mutable: state.fees.mutable,
            assets: state.holdings.iter().map(asset).collect::<Result<_>>()?,
            pending_assets: state.proposal.as_ref().map(|proposal| Proposal {
                effective_at: proposal.effective_at,
                assets: weights(view, &proposal.targets),
            }),
            auction: None,
            rebalancer: state.rebalancer.map(|rebalancer| Rebalancer {
                authority: rebalancer.guards.authority.to_string(),
                max_slippage_bps: rebalancer.guards.max_slippage_bps,
                max_nav_loss_bps: rebalancer.guards.max_loss_bps,
                nav_loss_bps: rebalancer.used(view.now()).loss_ppm.div_ceil(100) as u16,
                turnover_bps: rebalancer.used(view.now()).turnover_bps,
            }),
        })
    }

    /// "$12.5", or a dash while there is no price.
    pub fn worth(usd: &Option<String>) -> String {
        let usd = usd.as_deref().and_then(|usd| fuin_session::amounts::price(usd).ok());
        usd.map_or("-".into(), fuin_sdk::amount::format_usd)
    }
}

impl fmt::Display for Weight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", percent(self.allocation_bps), self.symbol)
    }
}

impl fmt::Display for Basket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { symbol, name, address, admin, .. } = self;
        writeln!(f, "{symbol} {name} at {address}, managed by {admin}.")?;
        match (&self.price_error, &self.share_price_usd) {
            (Some(error), _) => writeln!(f, "It cannot be valued now. {error}")?,
            (_, None) => writeln!(f, "It is empty. The first deposit must be at least 10 USDC.")?,
            (_, price) => writeln!(
                f,
                "It is worth {}, or {} a share.",
                Self::worth(&self.nav_usd),
                Self::worth(price)
            )?,
        }
        for Asset { held, allocation_bps, current_bps, value_usd } in &self.assets {
            let now = current_bps.map_or("-".into(), percent);
            let (value, target) = (Self::worth(value_usd), percent(*allocation_bps));
            writeln!(f, "  {held} ({value}): {now} of it, with a target of {target}")?;
        }
        if let Some(Proposal { effective_at, assets }) = &self.pending_assets {
            writeln!(
                f,
                "From {} its targets become {}.",
                timestamp(*effective_at),
                listed(assets)
            )?;
        }
        if let Some(Rebalancer { authority, max_nav_loss_bps, nav_loss_bps, .. }) = &self.rebalancer
        {
            let (lost, most) = (percent(*nav_loss_bps), percent(*max_nav_loss_bps));
            writeln!(
                f,
                "{authority} may rebalance, and has lost {lost} of the {most} allowed in 30 days."
            )?;
        }
        if let Some(Auction { lot, price }) = &self.auction {
            writeln!(f, "Its {lot} is for sale, for {price} now.")?;
        }
        if let Some(heir) = &self.pending_admin {
            writeln!(f, "It is offered to {heir}.")?;
        }
        let (yearly, exit) = (percent(self.management_fee_bps), percent(self.exit_fee_bps));
        let change = if self.fees_mutable { "which the admin may change" } else { "fixed" };
        write!(f, "Fees: {yearly} a year ({change}), and {exit} on exit.")
    }
}

impl fmt::Display for Baskets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Basket { symbol, name, address, nav_usd, .. } in &self.dtfs {
            writeln!(f, "{symbol} {name} at {address}: {}", Basket::worth(nav_usd))?;
        }
        write!(f, "{} of {} baskets.", self.dtfs.len(), self.total)
    }
}
