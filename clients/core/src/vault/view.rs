use fuin_sdk::{
    Holding, Pubkey, Usd, VaultView,
    program::state::{NO_LIMIT, SECONDS_PER_DAY},
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{balance::Balance, exchanges, unit::exposure_in_words};
use fuin_session::{Result, Session, amounts::dollars};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct VaultInfo {
    pub address: String,
    pub guardian: String,
    pub frozen: bool,
    /// The key that may freeze it and do nothing else.
    pub freezer: Option<String>,
    pub assets: Vec<AssetInfo>,
    /// The worth of the assets that have a price.
    pub total_usd: String,
    /// The most that agents could still spend. Null if a budget's token has no price.
    pub exposure_usd: Option<String>,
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
    pub price_usd: Option<String>,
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
    let (tree, holdings, state) = (session.client()?.tree(vault)?, vault.holdings(), &vault.state);
    let total =
        holdings.iter().filter_map(|it| it.usd).fold(0, |sum: u64, it| sum.saturating_add(it.0));
    Ok(VaultInfo {
        address: vault.address.to_string(),
        guardian: state.guardian.to_string(),
        frozen: state.is_frozen(),
        freezer: (state.freezer != Pubkey::default()).then(|| state.freezer.to_string()),
        assets: holdings.iter().map(|holding| asset(vault, holding)).collect(),
        total_usd: dollars(Usd(total)),
        exposure_usd: tree.exposure(vault).map(dollars),
        programs: state.programs.as_slice().iter().map(exchanges::name).collect(),
        baskets: state.baskets.as_slice().iter().map(Pubkey::to_string).collect(),
        live_intents: tree.nodes.iter().filter(|node| !node.status.is_dead()).count(),
    })
}

fn asset(vault: &VaultView, &Holding { tokens, usd }: &Holding) -> AssetInfo {
    let (token, row) = (tokens.token, vault.asset(&tokens.token.mint));
    let one = 10u64.checked_pow(token.decimals.into()).map(|units| token.units(units));
    let today = row.map_or(0, |row| row.today.at(vault.now(), SECONDS_PER_DAY).spent);
    AssetInfo {
        balance: Balance::new(tokens, usd),
        enabled: row.is_some_and(|row| row.enabled != 0),
        price_usd: one.and_then(|one| vault.worth(one)).map(dollars),
        fixed_price: row.is_some_and(|row| row.fixed_price != 0),
        price_account: row.filter(|row| row.has_feed()).map(|row| row.price_account.to_string()),
        daily_cap: row
            .filter(|row| row.daily_cap != NO_LIMIT)
            .map(|row| token.units(row.daily_cap).number()),
        spent_today: token.units(today).number(),
    }
}

impl VaultInfo {
    pub fn exposure(&self) -> String {
        exposure_in_words(self.exposure_usd.as_deref())
    }
}
