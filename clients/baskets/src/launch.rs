use std::fmt;

use fuin_sdk::{
    Plan, Token,
    dtf::{FactoryView, Target, program, refusal},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::own_key;
use fuin_session::{Call, Code, Error, Receipt, Result, Session, text::given};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LaunchArgs {
    /// Up to 32 characters.
    pub name: String,
    /// Up to 10 characters, from A-Z, 0-9, _ and -.
    pub symbol: String,
    /// From 1 to 15 registered tokens, whose allocations sum to 10000.
    pub assets: Vec<Allocation>,
    /// A year, up to 2000. 100 is 1%.
    pub management_fee_bps: u16,
    /// Of each redemption, up to 1000. It can never change.
    pub exit_fee_bps: u16,
    /// Lets the admin change the management fee later.
    #[serde(default)]
    pub fees_mutable: bool,
    /// Any text that names this one launch, so that a repeated call returns the first receipt.
    #[serde(rename = "idempotency_key", skip_serializing)]
    pub idempotency_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Allocation {
    /// A registered token's mint. Give this, its symbol, or both.
    pub mint: Option<String>,
    pub symbol: Option<String>,
    /// 5000 is 50%.
    pub allocation_bps: u16,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Launched {
    /// The basket, which other tools take as `vault`.
    pub address: String,
    /// The same address.
    pub vault: String,
    pub symbol: String,
    pub share_mint: String,
    pub admin: String,
    pub creation_fee_sol: String,
}

pub fn launch(session: &Session, args: LaunchArgs) -> Result<Receipt<Launched>> {
    let (client, creator) = (session.client()?, own_key(session)?);
    session.once(Call::new("launch", &args).key(args.idempotency_key.as_deref()), || {
        let factory = client.factory()?;
        let (symbol, fee) =
            (args.symbol.trim().to_ascii_uppercase(), factory.state.terms.creation_fee);
        let terms = program::LaunchArgs {
            name: args.name.trim().into(),
            symbol: symbol.clone(),
            targets: targets(&factory, &[], &args.assets)?,
            management_fee_bps: args.management_fee_bps,
            exit_fee_bps: args.exit_fee_bps,
            fees_mutable: args.fees_mutable,
            max_creation_fee: fee,
        };
        terms.validate(&factory.state).map_err(refusal)?;
        let (basket, instructions) = factory.launch(creator, terms)?;
        if client.basket(basket).is_ok() {
            let message = format!("This key has launched {symbol} already, at {basket}.");
            return Err(Error::new(Code::BasketExists, message));
        }

        let mut plan = Plan::new(creator, instructions);
        if plan.draft().is_err() {
            // The first deposit opens the basket's USDC account instead.
            plan.instructions.truncate(1);
        }
        let launched = Launched {
            address: basket.to_string(),
            vault: basket.to_string(),
            symbol,
            share_mint: factory.dtf.share_mint(&basket).to_string(),
            admin: creator.to_string(),
            creation_fee_sol: Token::SOL.units(fee).number(),
        };
        Ok((plan, launched))
    })
}

/// Checked by the program's own rules.
pub(super) fn targets(
    factory: &FactoryView,
    held: &[program::Holding],
    assets: &[Allocation],
) -> Result<Vec<Target>> {
    let target = |asset: &Allocation| {
        let (mint, symbol) = (given(asset.mint.as_deref()), given(asset.symbol.as_deref()));
        let name =
            mint.or(symbol).ok_or_else(|| Error::invalid("Give each asset's mint or symbol."))?;
        let found = factory.find(name)?;
        // An unknown symbol is only a label. Another token's is a mix-up.
        if let Some(other) =
            symbol.and_then(|it| factory.find(it).ok()).filter(|it| it.mint != found.mint)
        {
            let (actual, claimed) = (&found.listing.symbol, &other.listing.symbol);
            return Err(Error::invalid(format!(
                "The mint {} is {actual}, not {claimed}.",
                found.mint
            )));
        }
        Ok(Target { mint: found.mint, weight_bps: asset.allocation_bps })
    };
    let targets = assets.iter().map(target).collect::<Result<Vec<_>>>()?;
    program::rules::check_targets(&targets, held, &factory.state).map_err(refusal)?;
    Ok(targets)
}

impl fmt::Display for Launched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { symbol, address, creation_fee_sol, .. } = self;
        writeln!(f, "Launched {symbol} at {address}, for a fee of {creation_fee_sol} SOL.")?;
        write!(f, "Its first deposit must be at least 10 USDC.")
    }
}
