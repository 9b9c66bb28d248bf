//! The transaction that opens a zap.

use fuin_markets::trade::table;
use fuin_sdk::{
    FuinError, Plan, Pubkey, Spending,
    dtf::{
        BasketView, DtfError, Mode, ZapParams,
        program::{
            Leg,
            rules::{plan_deposit, plan_redemption},
        },
        refusal,
    },
};

use super::{
    ZapOptions,
    order::{Opening, Order},
};
use crate::{amounts, batch, owner::Owner};
use fuin_session::{Code, Error, Result, Session};

pub(super) fn plan(
    session: &Session,
    basket: &BasketView,
    owner: &Owner,
    order: Order,
    options: &ZapOptions,
    nonce: u64,
) -> Result<(Plan, Opening)> {
    let (client, payer, usual) =
        (session.client()?, session.agent()?.address(), ZapParams::default());
    let read = if order.mode() == Mode::Deposit { amounts::shares } else { amounts::usdc };
    let min_out = options.min_out.as_ref().map(|it| read(basket, "minOut", it));
    let params = ZapParams {
        min_out: min_out.transpose()?,
        // Nobody would take the turn.
        first_turn: !options.open_only,
        nonce: Some(nonce),
        slippage_bps: options
            .slippage_bps
            .unwrap_or(usual.slippage_bps.min(owner.max_slippage_bps())),
        expiry_seconds: options.expiry_secs.unwrap_or(usual.expiry_seconds),
    };
    params.validate()?;
    let amount = checked_amount(session, basket, owner, order)?;

    let mut opening = Opening { amount, nonce, charged: None };
    let mut charging = |spending: Spending| {
        opening.charged = spending.value;
        spending.plan
    };
    let mut plan = match (owner, order) {
        (Owner::Wallet(_), Order::Redeem { in_kind: true, .. }) => {
            if params.min_out.is_some() {
                return Err(Error::invalid(
                    "A redemption in kind pays no USDC, so it has no minimum.",
                ));
            }
            return Ok((
                Plan::unique(payer, [basket.redeem_in_kind(payer, amount, nonce)]),
                opening,
            ));
        }
        (Owner::Vault(_), Order::Redeem { in_kind: true, .. }) => {
            let message = "A vault redeems for USDC. Its guardian can withdraw the shares, and \
                           redeem those in kind.";
            return Err(Error::invalid(message));
        }
        (Owner::Wallet(_), Order::Deposit { .. }) => {
            Plan::unique(payer, [basket.open_deposit(payer, amount, params)])
        }
        (Owner::Wallet(_), Order::Redeem { .. }) => {
            basket.prices()?;
            Plan::unique(payer, [basket.open_redeem(payer, amount, params)])
        }
        (Owner::Vault(context), Order::Deposit { .. }) => {
            charging(client.basket_deposit(context, basket, amount, params)?)
        }
        (Owner::Vault(context), Order::Redeem { .. }) => {
            charging(client.basket_redeem(context, basket, amount, params)?)
        }
    };

    // With the owner's account open from the start, any keeper can close the zap at no cost.
    let usdc = basket.factory.usdc();
    let payout = if order.mode() == Mode::Deposit { basket.share() } else { usdc };
    let mut setup =
        client.open_accounts(payer, &[(usdc, basket.address), (payout, owner.address())])?;
    setup.extend(basket.inspections());
    let whole = Plan { instructions: [&setup[..], &plan.instructions].concat(), ..plan.clone() };
    if whole.draft().is_ok() {
        return Ok((whole, opening));
    }
    if let Some(addresses) = table::fit(&client, &mut plan)? {
        session.progress(0, None, "Opening a lookup table, so that the transaction fits");
        table::open(&client, &mut plan, &addresses, |creation| {
            session.as_agent(creation).map(drop)
        })?;
    }
    // Last, since an inspection is good for only two minutes.
    for packed in batch::packed(setup.into_iter().map(|it| Plan::new(payer, [it]))) {
        session.as_agent(&packed)?;
    }
    Ok((plan, opening))
}

/// Refuses what the program would, but with the figures, which show a slip of units.
fn checked_amount(
    session: &Session,
    basket: &BasketView,
    owner: &Owner,
    order: Order,
) -> Result<u64> {
    let (token, unit) = match order {
        Order::Deposit { usdc } => {
            let (legs, _) =
                plan_deposit(&basket.state, &basket.prices()?, usdc).map_err(|cause| {
                    let (error, asked) =
                        (Error::from(refusal(cause)), basket.factory.usdc().units(usdc));
                    Error::new(
                        error.code.clone(),
                        format!("{error} This one is {}.", basket.factory.show(asked)),
                    )
                })?;
            require_enabled(basket, owner, &legs)?;
            require_mobile(session, basket, &legs)?;
            (basket.factory.usdc(), "USDC")
        }
        Order::Redeem { .. } => (basket.share(), "shares"),
    };
    let held = session.client()?.balance(&owner.address(), token)?;
    let amount = order.amount().unwrap_or_else(|| owner.all_shares(basket, held.units));
    if let (Owner::Vault(context), None, 0, 1..) = (owner, order.amount(), amount, held.units) {
        let message = format!(
            "{} holds no position in {}. To redeem the vault's other shares, give an amount.",
            context.intent(),
            basket.state.symbol
        );
        return Err(Error::new(Code::ZeroAmount, message));
    }
    // For a vault's USDC the vault program decides, so that a broken limit is named first.
    let is_ours_to_say = order.mode() == Mode::Redeem || matches!(owner, Owner::Wallet(_));
    if is_ours_to_say && (held.units == 0 || amount > held.units) {
        let (owner, held) = (owner.address(), held.number());
        let message = match amount {
            0 => format!("{owner} holds no {unit}."),
            _ => format!(
                "{owner} holds {held} {unit}, and this needs {}.",
                token.units(amount).number()
            ),
        };
        return Err(Error::new(Code::named(DtfError::InsufficientBalance.name()), message));
    }
    // A redemption that cannot be planned is left for the program to refuse.
    if let (Order::Redeem { in_kind: false, .. }, Ok(prices)) = (order, basket.prices())
        && let Ok(legs) = plan_redemption(&mut basket.state.clone(), &prices, amount)
    {
        require_enabled(basket, owner, &legs)?;
        require_mobile(session, basket, &legs)?;
    }
    Ok(amount)
}

/// Refuses what the vault program would, but names the token.
fn require_enabled(basket: &BasketView, owner: &Owner, legs: &[Leg]) -> Result<()> {
    let Owner::Vault(context) = owner else { return Ok(()) };
    let mut disabled = context.vault.state.listed().iter().filter(|asset| asset.enabled == 0);
    let Some(asset) = disabled.find(|asset| legs.iter().any(|leg| leg.mint == asset.mint)) else {
        return Ok(());
    };
    let message = format!(
        "The guardian has disabled {} in this vault, and this would trade it. Nothing was sent.",
        basket.factory.symbol(&asset.mint)
    );
    Err(Error::new(Code::named(FuinError::AssetNotListed.name()), message))
}

/// Refuses what the program would, but names the token.
fn require_mobile(session: &Session, basket: &BasketView, legs: &[Leg]) -> Result<()> {
    let factory = &basket.factory;
    let tokens = legs.iter().map(|leg| factory.token(&leg.mint)).collect::<Result<Vec<_>, _>>()?;
    if tokens.is_empty() {
        return Ok(());
    }
    let addresses = tokens.iter().flat_map(|it| [it.mint, it.account_of(&basket.address)]);
    let accounts = session.client()?.snapshot(addresses)?;
    let data = |address: &Pubkey| accounts.get(address).map_or(&[][..], |it| &it.data);
    for token in &tokens {
        let custody = token.account_of(&basket.address);
        if factory.asset(&token.mint)?.is_immobile(data(&token.mint), data(&custody)) {
            let message = format!(
                "The issuer of {} has stopped the basket's holding from moving, so it cannot be \
                 traded. Nothing was sent. A holder can still redeem in kind.",
                factory.symbol(&token.mint)
            );
            return Err(Error::new(Code::named(DtfError::TokenImmobile.name()), message));
        }
    }
    Ok(())
}
