//! What a strategy would trade, given the vault as it stands.

use fuin_common::{BPS, Price, Rounding, Usd, mul_div};
use fuin_sdk::{
    FuinError, IntentContext, Token, TokenAmount, VaultView,
    program::{policy::Prices, state::Asset},
};

use super::{
    Params,
    growth::{Observation, Stance},
    holdings::{Others, by_mint},
    leg::Leg,
    params::{Rebalance, Size, Yield, invalid},
    saved::{Effect, Position},
    steps::{self, Steps},
    weights::{SMALLEST_SWAP, Slice, rebalance},
};
use fuin_session::{Code, Decimal, Error, Result};

/// A position this close to its size is left alone, so that each day's growth is not a trade.
const ALLOCATION_BAND_BPS: u64 = 200;

pub struct Decision {
    pub legs: Vec<Leg>,
    pub reason: String,
}

impl Decision {
    fn new(legs: impl IntoIterator<Item = Leg>, reason: impl Into<String>) -> Self {
        let legs = legs.into_iter().filter(|leg| leg.sell.units > 0).collect();
        Self { legs, reason: reason.into() }
    }

    /// For a strategy that plans afresh each turn. A DCA that bought a part would buy it again.
    fn in_steps(self, context: &IntentContext) -> Self {
        let Steps { legs, is_partial } = steps::within(steps::CAPS, context, &self.legs);
        let rest = " The intent's caps leave the rest for later turns.";
        Self { legs, reason: self.reason + if is_partial { rest } else { "" } }
    }
}

/// Refuses parameters that this vault could never trade. It needs no fresh price.
pub fn check(params: &Params, vault: &VaultView) -> Result<()> {
    let mut tokens = Vec::new();
    for name in params.assets() {
        let token = vault.token(name)?;
        if tokens.contains(&token) {
            return Err(invalid(format!("{} is named twice.", token.symbol())));
        }
        tokens.push(token);
    }
    match params {
        Params::Dca(dca) => {
            quantity(vault, tokens[0], "amountPerRun", &dca.amount_per_run).map(drop)
        }
        Params::Yield(it) => {
            quantity(vault, tokens[0], "maxAllocation", &it.max_allocation).map(drop)
        }
        Params::Rebalance(_) => Ok(()),
    }
}

/// Also brings `position` up to date: its holdings, and for a yield strategy today's prices.
pub fn decide(
    params: &Params,
    position: &mut Position,
    context: &IntentContext,
    others: &Others,
) -> Result<Decision> {
    let vault = &context.vault;
    check(params, vault)?;
    position.reconcile(params, context);
    match params {
        Params::Dca(dca) => {
            let (from, buy) = (vault.token(&dca.from_asset)?, vault.token(&dca.to_asset)?);
            let sell = amount(vault, from, "amountPerRun", &dca.amount_per_run)?;
            if others.spendable(vault, from).units < sell.units.min(vault.balance(from).units) {
                let message = format!(
                    "It needs {sell}, and would have to sell some that another strategy bought. \
                     Deposit more, or delete that strategy to free what it holds."
                );
                return Err(Error::new(Code::InsufficientFunds, message));
            }
            Ok(Decision::new(
                [Leg { sell, buy, effect: Effect::Enters }],
                "It is this period's buy.",
            ))
        }
        Params::Rebalance(basket) => {
            Ok(restore_weights(basket, position, vault, others)?.in_steps(context))
        }
        Params::Yield(params) => {
            let mut decision = follow_growth(params, position, vault, others)?;
            decision
                .legs
                .retain(|leg| worth(vault, leg.sell).is_ok_and(|usd| usd >= SMALLEST_SWAP));
            Ok(decision.in_steps(context))
        }
    }
}

fn restore_weights(
    basket: &Rebalance,
    position: &mut Position,
    vault: &VaultView,
    others: &Others,
) -> Result<Decision> {
    let (held, mut slices) = (others.to_weigh(basket, position, vault)?, Vec::new());
    for (&balance, &target_bps) in held.iter().zip(basket.target_weights.values()) {
        slices.push(Slice { value: worth(vault, balance)?, target_bps });
    }
    if slices.iter().all(|slice| slice.value < SMALLEST_SWAP) {
        let reason = "It has nothing to weigh: its assets are spent, or held by other strategies.";
        return Ok(Decision::new([], reason));
    }
    // One that weighs everything claims nothing, or no other strategy could hold anything.
    position.weighed = by_mint(if basket.whole_vault { &[] } else { &held });
    let legs = rebalance(&slices, basket.tolerance).into_iter().map(|step| Leg {
        sell: part(held[step.from], step.value, slices[step.from].value),
        buy: held[step.to].token,
        effect: if basket.whole_vault { Effect::None } else { Effect::Rebalances },
    });
    let legs: Vec<_> = legs.collect();
    let reason = if legs.is_empty() { "are close enough to" } else { "have drifted from" };
    Ok(Decision::new(legs, format!("The weights {reason} their targets.")))
}

fn follow_growth(
    params: &Yield,
    position: &mut Position,
    vault: &VaultView,
    others: &Others,
) -> Result<Decision> {
    let (base, token) = (vault.token(&params.asset)?, vault.token(&params.protocol)?);
    let seen = Observation::new(vault.now(), &price(vault, token)?, &price(vault, base)?);
    let Some(apr) = position.observations.observe(seen.ok_or_else(out_of_range)?) else {
        return Ok(Decision::new([], "Watching the token's price. Growth takes a day to show."));
    };
    let growth = format!("Growth is {} to {} bps a year", apr.low_bps, apr.high_bps);

    let held = token.units(others.unclaimed(vault, token).units.max(position.bought));
    let exit = |units: u64| Leg {
        sell: token.units(units.min(position.bought)),
        buy: base,
        effect: Effect::Exits,
    };
    let allocation = amount(vault, base, "maxAllocation", &params.max_allocation)?;
    let (limit, value) = (worth(vault, allocation)?, worth(vault, held)?);
    let gap = Usd(limit.0.abs_diff(value.0));
    let is_sized = mul_div(gap.0, BPS.into(), limit.0, Rounding::Up)
        .is_some_and(|bps| bps <= ALLOCATION_BAND_BPS);

    Ok(match apr.stance(params.min_apr_bps.into()) {
        Stance::Leave => Decision::new([exit(u64::MAX)], format!("{growth}, below the minimum.")),
        _ if value > limit && !is_sized => Decision::new(
            [exit(part(held, gap, value).units)],
            "The holding is over the allocation.",
        ),
        Stance::Wait => Decision::new([], format!("{growth}, too close to the minimum to tell.")),
        Stance::Hold if is_sized => {
            Decision::new([], format!("{growth}, and the allocation is full."))
        }
        Stance::Hold => {
            let sell = base
                .units(part(allocation, gap, limit).units.min(others.spendable(vault, base).units));
            let enter = Leg { sell, buy: token, effect: Effect::Enters };
            Decision::new([enter], format!("{growth}, which meets the minimum."))
        }
    })
}

enum Quantity {
    Usd(Usd),
    TokenAmount(TokenAmount),
}

fn quantity(vault: &VaultView, token: Token, field: &str, text: &Decimal) -> Result<Quantity> {
    match Size::parse(field, text)? {
        Size::Usd(usd) => Ok(Quantity::Usd(usd)),
        Size::Tokens { asset: Some(asset), .. } if vault.token(&asset).ok() != Some(token) => {
            Err(invalid(format!("{field} must be in {} or in dollars.", token.symbol())))
        }
        Size::Tokens { number, .. } => token
            .whole(&number)
            .map(Quantity::TokenAmount)
            .map_err(|cause| invalid(format!("{field}: {cause}"))),
    }
}

/// Dollars are converted as the program charges them, so $50 never takes more than $50 of a budget.
fn amount(vault: &VaultView, token: Token, field: &str, text: &Decimal) -> Result<TokenAmount> {
    let usd = match quantity(vault, token, field, text)? {
        Quantity::TokenAmount(amount) => return Ok(amount),
        Quantity::Usd(usd) => usd,
    };
    let price = priced(vault, token, VaultView::spending_price)?;
    let charged = Price { mid: price.mid.saturating_add(price.confidence), ..price };
    match charged.tokens(usd, token.decimals, Rounding::Down).ok_or_else(out_of_range)?.units {
        0 => Err(invalid(format!("{field} is less than one base unit of {}.", token.symbol()))),
        units => Ok(token.units(units)),
    }
}

/// The share of `amount` that `share` is of `whole`, rounded down.
fn part(amount: TokenAmount, share: Usd, whole: Usd) -> TokenAmount {
    amount.token.units(mul_div(amount.units, share.0, whole.0, Rounding::Down).unwrap_or(0))
}

fn worth(vault: &VaultView, amount: TokenAmount) -> Result<Usd> {
    let tokens = fuin_common::Tokens { units: amount.units, decimals: amount.token.decimals };
    price(vault, amount.token)?.value(tokens, Rounding::Down).ok_or_else(out_of_range)
}

/// The price that the program sets swap floors by.
fn price(vault: &VaultView, token: Token) -> Result<Price> {
    priced(vault, token, VaultView::market_price)
}

fn priced(
    vault: &VaultView,
    token: Token,
    read: fn(&VaultView, &Asset) -> Result<Price, FuinError>,
) -> Result<Price> {
    let price =
        vault.asset(&token.mint).ok_or(FuinError::AssetNotListed).and_then(|it| read(vault, it));
    price.map_err(|cause| {
        Error::new(
            Code::named(cause.name()),
            format!("{} has no usable price: {cause}.", token.symbol()),
        )
    })
}

fn out_of_range() -> Error {
    invalid("its amounts are too large, or too small, for today's prices.")
}
