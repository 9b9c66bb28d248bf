//! What a caller asks to trade, and where.

use fuin_markets::route::{Exchange, Jupiter, MockAmm, Pool, RouteError};
use fuin_sdk::{
    IntentContext, Token, TokenAmount, chain::Cluster, presets, program::state::CAN_TRADE,
};
use fuin_session::{
    Code, Decimal, Error, Quantity, Result, Session,
    amounts::{ALL, after_all},
    text::given,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What to trade.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct SwapTerms {
    /// The asset to sell: a listed symbol such as USDC, or its mint.
    pub input_mint: String,
    /// The asset to buy. With `pool_address`, it is the pool's other token by default.
    pub output_mint: Option<String>,
    /// A Meteora DLMM or sandbox pool to trade in. Without one, Jupiter finds the route.
    pub pool_address: Option<String>,
    /// How much to sell, such as "250 USDC"; a bare number is base units. Give this or `amount_ui`.
    pub amount_in: Option<Decimal>,
    /// How much to sell, in whole tokens, or "all".
    pub amount_ui: Option<Decimal>,
    /// How far under the oracle's rate it may fill; 100 is 1%. By default, the intent's own limit.
    pub max_slippage_bps: Option<u16>,
}

pub(crate) struct Sides {
    pub input: TokenAmount,
    pub output: Token,
    pub exchange: Box<dyn Exchange>,
}

impl SwapTerms {
    /// Sells an amount that names its token, such as `50USDC` or `all SOL`.
    pub fn selling(amount: &str) -> Result<Self> {
        let (number, input_mint) = match after_all(amount) {
            Some("") => return Err(Error::invalid("Name the asset to sell, as in \"all SOL\".")),
            Some(asset) => (ALL.into(), asset.into()),
            None => fuin_session::amounts::of_token(amount)?,
        };
        Ok(Self { input_mint, amount_ui: Some(number.into()), ..Self::default() })
    }

    pub(crate) fn sides(&self, session: &Session, context: &IntentContext) -> Result<Sides> {
        let input = self.input(context)?;
        let (exchange, other) = venue(session, self.pool_address.as_deref(), input.token)?;
        let output = given(self.output_mint.as_deref()).or(other.as_deref());
        let output = output.ok_or_else(|| Error::invalid("Name the asset to buy, or a pool."))?;
        Ok(Sides { input, output: context.vault.token(output)?, exchange })
    }

    /// Whether the one amount given is "all", alone or followed by the asset to sell.
    pub(super) fn sells_all(&self) -> bool {
        let amounts = self.amount_in.iter().chain(&self.amount_ui).map(Decimal::as_str);
        let amounts: Vec<_> = amounts.filter(|amount| !amount.is_empty()).collect();
        let is_input = |asset: &str| asset.is_empty() || mint(asset) == mint(&self.input_mint);
        matches!(amounts[..], [only] if after_all(only).is_some_and(is_input))
    }

    /// The position of an intent that trades. For any other, the vault's whole holding.
    pub(super) fn all(&self, context: &IntentContext) -> Result<TokenAmount> {
        let held = context.vault.balance(context.vault.token(&self.input_mint)?);
        let state = &context.intent().state;
        let own =
            if state.limits.can(CAN_TRADE) { state.position(&held.token.mint) } else { u64::MAX };
        Ok(held.token.units(held.units.min(own)))
    }

    /// What is sold and what is bought, each by its mainnet mint if it is a preset.
    pub(super) fn pair(&self, session: &Session) -> [String; 2] {
        let canonical = |asset: &str| {
            let preset = asset.trim().parse().ok().and_then(|mint| presets::by_mint(&mint));
            preset.map_or_else(|| mint(asset), |preset| preset.mint.to_string())
        };
        let input = canonical(&self.input_mint);
        // A pool that cannot be read fails a new swap later, and must not fail the repeat of an old one.
        let other_in_pool = || {
            let pool = session.address(given(self.pool_address.as_deref())?).ok()?;
            let mints = Pool::open(&*session.chain().ok()?, &pool).ok()?.mints;
            mints.iter().map(|mint| canonical(&mint.to_string())).find(|mint| *mint != input)
        };
        let output = given(self.output_mint.as_deref()).map(canonical).or_else(other_in_pool);
        [input, output.unwrap_or_default()]
    }

    /// One spelling for each swap, so that a retry is known however it is written.
    pub(super) fn spelling(&self) -> Result<impl Serialize> {
        let sold = match self.sells_all() {
            true => format!("{ALL} {}", mint(&self.input_mint)),
            false => self.quantity()?.spelling()?,
        };
        let output = given(self.output_mint.as_deref()).map(mint);
        Ok((sold, output, given(self.pool_address.as_deref()), self.max_slippage_bps))
    }

    fn quantity(&self) -> Result<Quantity> {
        let base_units = ("amount_in", self.amount_in.as_ref());
        Quantity::either(base_units, self.amount_ui.as_ref(), &self.input_mint)
    }

    fn input(&self, context: &IntentContext) -> Result<TokenAmount> {
        if !self.sells_all() {
            return self.quantity()?.of(&context.vault);
        }
        let all = self.all(context)?;
        if all.units > 0 {
            return Ok(all);
        }
        let symbol = all.token.symbol();
        let message = match context.vault.balance(all.token).units {
            0 => format!("The vault holds no {symbol} to sell."),
            _ => format!(
                "{} holds no position in {symbol}. To sell the vault's other {symbol}, give an amount.",
                context.intent()
            ),
        };
        Err(Error::new(Code::ZeroAmount, message))
    }
}

/// The exchange for a trade that names no pool: the sandbox's own, or else Jupiter.
pub fn default_exchange(session: &Session) -> Result<Box<dyn Exchange>> {
    match session.chain()?.cluster()? {
        Cluster::Sandbox => Ok(Box::new(MockAmm::default())),
        Cluster::Mainnet | Cluster::Other(_) => Ok(Box::new(Jupiter::from_env())),
        Cluster::Devnet | Cluster::Testnet => Err(Error::new(
            Code::NoRoute,
            "Jupiter routes only on mainnet. Name a Meteora DLMM pool to trade in.",
        )),
    }
}

/// Where `input` is traded and, in a named pool, the mint of that pool's other token.
pub(super) fn venue(
    session: &Session,
    pool: Option<&str>,
    input: Token,
) -> Result<(Box<dyn Exchange>, Option<String>)> {
    let Some(pool) = given(pool) else { return Ok((default_exchange(session)?, None)) };
    let pool = session.address(pool)?;
    let Pool { exchange, mints } = Pool::open(&*session.chain()?, &pool)?;
    let side = mints.iter().position(|mint| *mint == input.mint);
    let other = mints[1 - side.ok_or(RouteError::WrongPool { pool, mints })?];
    Ok((exchange, Some(other.to_string())))
}

fn mint(asset: &str) -> String {
    let asset = asset.trim();
    presets::by_symbol(asset).map_or(asset.into(), |preset| preset.mint.to_string())
}
