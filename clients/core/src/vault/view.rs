use fuin_sdk::{Holding, Limit, Pubkey, VaultView, program::state::SECONDS_PER_DAY};
use fuin_session::{Dollars, Result, Session};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    balance::Balance,
    exchanges,
    holdings::Holdings,
    unit::{Exposure, exposure, exposure_in_words},
};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct VaultInfo {
    pub address: String,
    pub guardian: String,
    /// Who has been offered the vault, and has not accepted yet.
    pub next_guardian: Option<String>,
    /// Keys that get no intent here.
    pub banned: Vec<String>,
    pub frozen: bool,
    /// The key that may freeze it and do nothing else.
    pub freezer: Option<String>,
    pub assets: Vec<AssetInfo>,
    /// What it holds of basket funds.
    pub shares: Vec<Balance>,
    /// What its unfinished basket deposits and redemptions hold.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub escrowed: Vec<Balance>,
    /// The worth of all those that have a price.
    pub total_usd: Dollars,
    /// The most that agents could still spend, or "unlimited". Null if a budget's token has no price.
    pub exposure_usd: Exposure,
    /// The exchanges that swaps may use.
    pub programs: Vec<String>,
    pub baskets: Vec<String>,
    /// How many intents are neither revoked nor expired.
    pub live_intents: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct AssetInfo {
    #[serde(flatten)]
    pub balance: Balance,
    /// Whether agents may touch it.
    pub enabled: bool,
    /// What one token is charged at. Null without a usable price.
    pub price_usd: Option<Dollars>,
    pub fixed_price: bool,
    pub price_account: Option<String>,
    /// For all agents together, in whole tokens.
    pub daily_cap: Option<String>,
    pub spent_today: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct VaultList {
    pub vaults: Vec<VaultInfo>,
}

pub fn show(session: &Session) -> Result<VaultInfo> {
    info(session, &session.vault()?)
}

pub fn list(session: &Session) -> Result<VaultList> {
    Ok(VaultList {
        vaults: session.vaults()?.iter().map(|it| info(session, it)).collect::<Result<_>>()?,
    })
}

fn info(session: &Session, vault: &VaultView) -> Result<VaultInfo> {
    let (tree, state) = (session.client()?.tree(vault)?, &vault.state);
    let holdings = Holdings::of(session, vault)?;
    Ok(VaultInfo {
        address: vault.address.to_string(),
        guardian: state.guardian.to_string(),
        next_guardian: (state.next_guardian != Pubkey::default())
            .then(|| state.next_guardian.to_string()),
        banned: state.banned().iter().map(Pubkey::to_string).collect(),
        frozen: state.is_frozen(),
        freezer: (state.freezer != Pubkey::default()).then(|| state.freezer.to_string()),
        assets: holdings.assets.iter().map(|holding| asset(vault, holding)).collect(),
        shares: holdings.shares.iter().map(Balance::of_shares).collect(),
        escrowed: holdings.escrowed.iter().map(Balance::of_escrowed).collect(),
        total_usd: holdings.total(),
        exposure_usd: exposure(vault, &tree),
        programs: state.programs().iter().map(exchanges::name).collect(),
        baskets: state.baskets().iter().map(Pubkey::to_string).collect(),
        live_intents: tree.nodes.iter().filter(|node| !node.status.is_dead()).count(),
    })
}

fn asset(vault: &VaultView, holding: &Holding) -> AssetInfo {
    let token = holding.tokens.token;
    let row = vault.asset(&token.mint);
    let one = 10u64.checked_pow(token.decimals.into()).map(|units| token.units(units));
    let today = row.map_or(0, |row| row.today.at(vault.now(), SECONDS_PER_DAY).spent);
    AssetInfo {
        balance: Balance::new(holding),
        enabled: row.is_some_and(|row| row.enabled != 0),
        price_usd: one.and_then(|one| vault.worth(one)).map(Dollars),
        fixed_price: row.is_some_and(|row| row.fixed_price != 0),
        price_account: row.filter(|row| row.has_feed()).map(|row| row.price_account.to_string()),
        daily_cap: row
            .and_then(|row| Limit::new(row.daily_cap).bound())
            .map(|cap| token.units(cap).number()),
        spent_today: token.units(today).number(),
    }
}

impl VaultInfo {
    pub fn exposure(&self) -> String {
        exposure_in_words(self.exposure_usd, self.frozen)
    }
}
