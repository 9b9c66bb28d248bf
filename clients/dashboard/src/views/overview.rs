//! What every view needs: the cluster, the guardian's vaults, and the selected one's figures.

use fuin_books::live::CachedVault;
use fuin_core::exchanges;
use fuin_core::holdings::Holdings;
use fuin_sdk::{
    Holding, Limit, Rounding, Status, VaultView,
    chain::Cluster,
    program::state::{RequestStatus, SECONDS_PER_DAY},
};
use fuin_session::Session;
use fuin_session::{Code, Result};
use serde::{Serialize, de::IgnoredAny};

use crate::{
    money::{count, dollars, exactly, number, share},
    visit::Visit,
};

#[derive(Serialize)]
pub struct Overview {
    cluster: String,
    sandbox: bool,
    mainnet: bool,
    /// Who would sign: the wallet, or the sandbox's key.
    signer: Option<String>,
    vaults: Vec<String>,
    /// Those of them that are not frozen.
    open_vaults: Vec<String>,
    /// The visitor is at the machine, and has not signed in from elsewhere.
    local: bool,
    vault: Option<Vault>,
    poll_ms: u32,
}

#[derive(Serialize)]
struct Vault {
    address: String,
    guardian: String,
    frozen: bool,
    exposure: String,
    exposure_share: u16,
    exposure_note: String,
    total: String,
    total_note: String,
    assets: Vec<Asset>,
    shares: Vec<Asset>,
    /// What its unfinished basket deposits and redemptions hold.
    escrowed: Vec<Asset>,
    /// What it holds of tokens that it does not list.
    unlisted: Vec<Asset>,
    programs: Vec<Program>,
    /// Requests that wait for a decision.
    waiting: usize,
}

#[derive(Serialize)]
struct Asset {
    mint: String,
    symbol: String,
    balance: String,
    value: Option<String>,
    note: String,
    enabled: bool,
}

#[derive(Serialize)]
struct Program {
    address: String,
    name: Option<String>,
}

pub fn overview(visit: &Visit, _: IgnoredAny) -> Result<Overview> {
    let session = &visit.session;
    let (sandbox, own) = (session.capabilities().local_guardian, visit.guardian.vaults()?);
    let vaults = own.iter().map(|vault| vault.address.to_string()).collect();
    let open = own.iter().filter(|vault| !vault.state.is_frozen());
    let open_vaults = open.map(|vault| vault.address.to_string()).collect();
    let wanted = session.selected_vault();
    let chosen =
        match own.iter().find(|it| wanted.is_none_or(|text| text == it.address.to_string())) {
            Some(vault) => Some(vault.clone()),
            // The page may remember a vault from before the sandbox was reset, or from another cluster.
            None => match session.vault() {
                Err(error) if matches!(error.code, Code::NotFound | Code::NoVault) => {
                    own.into_iter().next()
                }
                found => Some(found?),
            },
        };
    let reading = chosen.map(|vault| visit.cache.read(session, vault)).transpose()?;
    Ok(Overview {
        cluster: session.cluster(),
        sandbox,
        mainnet: session.chain()?.cluster()? == Cluster::Mainnet,
        signer: visit.guardian.guardian().ok().map(|address| address.to_string()),
        vaults,
        open_vaults,
        local: visit.require_local().is_ok(),
        vault: reading.as_ref().map(|cached| vault(session, cached)).transpose()?,
        poll_ms: if sandbox { 1_000 } else { 6_000 },
    })
}

fn vault(session: &Session, reading: &CachedVault) -> Result<Vault> {
    let CachedVault { vault, tree, requests } = reading;
    let holdings = Holdings::of(session, vault)?;
    let total = holdings.total().0;
    let unpriced = holdings.counted().filter(|it| it.usd.is_none() && it.tokens.units > 0).count()
        + holdings.unlisted.len();
    let most = tree.exposure(vault);
    let exposure = most.and_then(Limit::bound);
    let live = tree.nodes.iter().filter(|node| node.intent.state.is_root() && node.unspent > 0);

    let paused = live.clone().filter(|root| root.status == Status::Paused).count();
    let pending = requests.iter().filter(|it| it.state.status == RequestStatus::Pending);
    let program = |address: &fuin_sdk::Pubkey| {
        let (name, address) = (exchanges::name(address), address.to_string());
        Program { name: Some(name).filter(|name| *name != address), address }
    };
    Ok(Vault {
        address: vault.address.to_string(),
        guardian: vault.state.guardian.to_string(),
        frozen: vault.state.is_frozen(),
        exposure: match most {
            Some(Limit::Of(usd)) => dollars(usd, Rounding::Up),
            Some(Limit::Unlimited) => "No limit".into(),
            None => "No price".into(),
        },
        exposure_share: exposure.map_or(1000, |usd| share(usd.0, total.0)),
        exposure_note: exposure_note(vault, live.count(), paused, exposure.map(|it| it > total)),
        total: dollars(total, Rounding::Down),
        total_note: match unpriced {
            0 => "Listed assets, basket shares and escrows. Only the guardian can withdraw.".into(),
            some => format!("Leaves out {} with no usable price.", count(some, "asset", "assets")),
        },
        assets: holdings.assets.iter().map(|holding| asset(vault, holding)).collect(),
        shares: holdings
            .shares
            .iter()
            .map(|it| Asset {
                symbol: format!("{} shares", it.symbol),
                ..asset(vault, &it.holding)
            })
            .collect(),
        escrowed: holdings.escrowed.iter().map(|it| asset(vault, &it.holding)).collect(),
        unlisted: (holdings.unlisted.iter())
            .map(|&tokens| asset(vault, &Holding { tokens, usd: None }))
            .collect(),
        programs: vault.state.programs().iter().map(program).collect(),
        waiting: pending.filter(|request| request.state.is_open(vault.now())).count(),
    })
}

fn exposure_note(
    vault: &VaultView,
    roots: usize,
    paused: usize,
    over_holdings: Option<bool>,
) -> String {
    if roots == 0 {
        return "No agent holds a budget.".into();
    }
    let paused = if paused > 0 { format!(", {paused} of them paused") } else { String::new() };
    let caveat = match over_holdings {
        _ if vault.state.is_frozen() => " None of it can move while the vault is frozen.",
        None => " One is unlimited, or counts in a token that has no price now.",
        Some(true) => " That is more than the vault holds, so it covers later deposits too.",
        Some(false) => "",
    };
    format!("What is left of {}{paused}.{caveat}", count(roots, "budget", "budgets"))
}

fn asset(vault: &VaultView, &Holding { tokens, usd }: &Holding) -> Asset {
    let (token, row) = (tokens.token, vault.asset(&tokens.token.mint));
    let one =
        10u64.checked_pow(token.decimals.into()).and_then(|one| vault.worth(token.units(one)));
    let price = one.map(|usd| format!("{} each", exactly(usd)));
    let cap = row.filter(|row| !Limit::new(row.daily_cap).is_unlimited()).map(|row| {
        let left = row.today.at(vault.now(), SECONDS_PER_DAY).left(row.daily_cap);
        format!(
            "{} of {} left today",
            number(token.units(left)),
            number(token.units(row.daily_cap))
        )
    });
    Asset {
        mint: token.mint.to_string(),
        symbol: token.symbol(),
        balance: number(tokens),
        value: usd.map(|usd| dollars(usd, Rounding::Down)),
        note: [price, cap].into_iter().flatten().collect::<Vec<_>>().join(" · "),
        enabled: row.is_some_and(|row| row.enabled != 0),
    }
}
