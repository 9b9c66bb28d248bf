//! An agent pays a recipient from the vault.

use std::fmt;

use fuin_sdk::{
    Client, IntentContext, Pubkey, Spending, TokenAmount, VaultView, amount::parse_units, presets,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::unit::Unit;
use fuin_session::{Acting, Code, Decimal, Draft, Error, Receipt, Result, Session, amounts};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct SendArgs {
    /// With its unit, such as "20 USDC" or "1.5 SOL".
    pub amount: String,
    /// The recipient's wallet address.
    pub destination: String,
    #[serde(flatten)]
    pub acting: Acting,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct SolArgs {
    /// The recipient's wallet address.
    pub destination: String,
    /// In SOL, such as "0.25".
    pub amount_sol: Decimal,
    #[serde(flatten)]
    pub acting: Acting,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct SplArgs {
    /// A listed token's symbol, such as USDC, or its mint.
    pub mint: String,
    /// The recipient's wallet address, or a token account for this mint.
    pub destination: String,
    /// In base units: 1500000 is 1.5 USDC. Give this or amount_ui.
    pub amount: Option<Decimal>,
    /// In whole tokens, such as "1.5". Give this or amount.
    pub amount_ui: Option<Decimal>,
    #[serde(flatten)]
    pub acting: Acting,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Sent {
    pub asset: String,
    pub mint: String,
    /// What left the vault, in whole tokens.
    pub amount: String,
    /// The same in base units.
    pub base_units: String,
    /// What the recipient got, after any transfer fee.
    pub net: String,
    pub destination: String,
    pub vault: String,
    pub intent: String,
    /// What the budget counts in: USD, or a token.
    pub unit: String,
    /// What the budget was charged, at the prices read when it was signed.
    pub charged: String,
    /// What that left of the budget, not counting other spends made at the same moment.
    pub remaining: Option<String>,
}

/// How much of a token, before its decimals are known.
#[derive(Debug, Serialize)]
pub enum Quantity {
    Whole(String),
    BaseUnits(u64),
}

type Build = fn(&Client, &IntentContext, TokenAmount, Pubkey) -> fuin_sdk::Result<Spending>;

pub fn send(session: &Session, args: SendArgs) -> Result<Receipt<Sent>> {
    let (number, asset) = amounts::of_token(&args.amount)?;
    pay(session, &asset, Quantity::Whole(number), &args.destination, &args.acting, Client::transfer)
}

pub fn sol(session: &Session, args: SolArgs) -> Result<Receipt<Sent>> {
    let quantity = Quantity::whole(&args.amount_sol, "SOL")?;
    pay(session, "SOL", quantity, &args.destination, &args.acting, Client::transfer)
}

pub fn spl(session: &Session, args: SplArgs) -> Result<Receipt<Sent>> {
    pay_tokens(session, args, Client::transfer)
}

/// The same payment as a plain token transfer, which `verify_authorizes` releases.
pub fn verified_spl(session: &Session, args: SplArgs) -> Result<Receipt<Sent>> {
    pay_tokens(session, args, Client::verified_transfer)
}

fn pay_tokens(session: &Session, args: SplArgs, build: Build) -> Result<Receipt<Sent>> {
    let quantity = Quantity::either(("amount", args.amount), args.amount_ui, &args.mint)?;
    pay(session, &args.mint, quantity, &args.destination, &args.acting, build)
}

fn pay(
    session: &Session,
    asset: &str,
    quantity: Quantity,
    destination: &str,
    acting: &Acting,
    build: Build,
) -> Result<Receipt<Sent>> {
    let to = session.address(destination)?;
    let (session, call) = acting.begin(session, "transfer", &(quantity.spelling(asset)?, to))?;
    session.once(call, || {
        let context = session.intent_to_pay(acting.intent.as_deref(), to)?;
        let tokens = quantity.of(&context.vault, asset)?;
        let Spending { plan, sent, net, value } = build(&session.client()?, &context, tokens, to)?;
        let (unit, charged) = (Unit::of(&context.vault, context.intent()), value.unwrap_or(0));
        let left = unit.limit(context.intent().state.limits.budget);
        let details = Sent {
            asset: sent.token.symbol(),
            mint: sent.token.mint.to_string(),
            amount: sent.number(),
            base_units: sent.units.to_string(),
            net: net.number(),
            destination: to.to_string(),
            vault: context.vault.address.to_string(),
            intent: context.intent().address.to_string(),
            unit: unit.name(),
            charged: unit.number(charged),
            remaining: left.map(|_| unit.number(context.remaining().saturating_sub(charged))),
        };
        Ok(Draft::new(plan, details).under(context.intent().address))
    })
}

impl Quantity {
    /// Exactly one of a field in base units, given with its name, and `amount_ui`.
    pub fn either(
        (field, base_units): (&str, Option<Decimal>),
        amount_ui: Option<Decimal>,
        asset: &str,
    ) -> Result<Self> {
        let given = |amount: Option<Decimal>| amount.filter(|it| !it.as_str().is_empty());
        match (given(base_units), given(amount_ui)) {
            (None, Some(whole)) => Self::whole(&whole, asset),
            (Some(units), None) if !units.as_str().contains('.') => {
                Ok(Self::BaseUnits(parse_units(units.as_str(), 0)?))
            }
            (Some(_), None) => Err(Error::new(
                Code::InvalidAmount,
                format!(
                    "{field} counts base units, so it has no point. For whole tokens use amount_ui."
                ),
            )),
            _ => Err(Error::invalid(format!(
                "Give exactly one of {field} (base units) and amount_ui (whole tokens)."
            ))),
        }
    }

    /// A number of whole tokens, which may repeat its asset: `1.5` or `1.5 SOL`.
    fn whole(amount: &Decimal, asset: &str) -> Result<Self> {
        match amounts::of_token(amount.as_str()) {
            Ok((number, unit)) if canonical(&unit) == canonical(asset) => Ok(Self::Whole(number)),
            Ok((_, unit)) => {
                let message = format!("The amount is in {unit}, but the asset is another.");
                Err(Error::new(Code::InvalidAmount, message))
            }
            Err(_) => Ok(Self::Whole(amount.to_string())),
        }
    }

    /// That much of one of the vault's listed assets.
    pub fn of(&self, vault: &VaultView, asset: &str) -> Result<TokenAmount> {
        let token = vault.token(asset)?;
        match self {
            Self::Whole(number) => Ok(token.whole(number)?),
            Self::BaseUnits(units) => Ok(token.units(*units)),
        }
    }

    /// One spelling for each amount, so that `5 usdc` is a duplicate of `5.0USDC`.
    pub fn spelling(&self, asset: &str) -> Result<String> {
        let asset = canonical(asset);
        Ok(match (self, presets::by_symbol(&asset)) {
            (Self::BaseUnits(units), _) => format!("{units} units of {asset}"),
            (Self::Whole(number), Some(preset)) => {
                format!("{} units of {asset}", parse_units(number, preset.decimals)?)
            }
            (Self::Whole(number), None) if number.contains('.') => {
                format!("{} {asset}", number.trim_end_matches('0').trim_end_matches('.'))
            }
            (Self::Whole(number), None) => format!("{number} {asset}"),
        })
    }
}

fn canonical(asset: &str) -> String {
    let by_mint = || presets::by_mint(&asset.trim().parse().ok()?);
    presets::by_symbol(asset).or_else(by_mint).map_or(asset.trim(), |preset| preset.symbol).into()
}

impl fmt::Display for Sent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { amount, asset, destination, net, unit, .. } = self;
        write!(f, "Sent {amount} {asset} to {destination}")?;
        if net != amount {
            write!(f, ", of which {net} arrived after the token's fee")?;
        }
        match &self.remaining {
            Some(left) => write!(f, ". {} of the budget is left.", Unit::label(left, unit)),
            None => write!(f, "."),
        }
    }
}
