//! What `fuin init` has left to do on a cluster, and what the guardian's wallet needs for it.
//!
//! It is worked out from what is on chain, so a run that was cut short is finished by the next.

use std::fmt;

use fuin_sdk::{
    Amount, FuinError, Listing, Pubkey, Token, TokenAmount, VaultView,
    chain::Cluster,
    presets::{self, Preset, USDC},
    program::state::{Asset, Header, Intent, Vault},
};
use fuin_session::{Code, Error, Operator, Result, Session};

use crate::{Faucet, Report, deploy, doctor::cluster_and_program, market};

/// Enough for one transaction's fee at any priority that Fuin would pay by default.
const FEE_ALLOWANCE: u64 = 200_000;
/// A token account, with room for extensions.
const TOKEN_ACCOUNT_BYTES: usize = 256;
/// An intent's lists, beyond its fixed part.
const INTENT_LISTS_BYTES: usize = 1024;
/// Lamports for a new agent: enough for fees, a few token accounts and a sub-agent.
pub const FEE_MONEY: u64 = 20_000_000;

/// What the person asked for, besides a vault.
pub struct Wishes<'a> {
    /// The program's deployment, if it has to come first.
    pub deployment: Option<deploy::Outline<'a>>,
    /// What the vault is to hold at least.
    pub funds: &'a [TokenAmount],
    /// The agent's budget, if there is to be an agent.
    pub budget: Option<Amount>,
    /// An upgrade authority that is accepted besides the guardian.
    pub trusted_authority: Option<Pubkey>,
}

pub struct FirstVault<'a> {
    pub guardian: Pubkey,
    /// The guardian's vault, if it has one already.
    pub existing: Option<Pubkey>,
    /// What a new vault lists on this cluster.
    pub listings: Vec<Listing>,
    /// The presets among them. With none, SOL is listed without a price.
    presets: Vec<Preset>,
    pub deposits: Vec<TokenAmount>,
    pub deployment: Option<deploy::Outline<'a>>,
    /// Whose build the program that is there already is, and who can replace it.
    program: Option<String>,
    has_agent: bool,
    rent: TokenAmount,
    /// What the wallet needs, and what it holds, of each token that it has too little of.
    short: Vec<(TokenAmount, TokenAmount)>,
    faucet: Option<&'a Faucet>,
    cluster: Cluster,
    cluster_name: String,
}

/// Whether the program is still to be deployed. Refuses if it is, and `fuin init` must not do it.
pub fn needs_deployment(session: &Session, may_deploy: bool) -> Result<bool> {
    let mut report = Report::default();
    cluster_and_program(session, &mut report)?;
    let Some(problem) = report.problems().next() else { return Ok(false) };
    if may_deploy {
        return Ok(true);
    }
    let fix = problem.fix.as_deref().unwrap_or_default();
    Err(Error::new(Code::ProgramNotDeployed, format!("{} {fix}", problem.finding)))
}

impl<'a> FirstVault<'a> {
    /// Reads the cluster, and sends nothing.
    pub fn outline(
        session: &Operator,
        faucet: Option<&'a Faucet>,
        wishes: Wishes<'a>,
    ) -> Result<Self> {
        let Wishes { deployment, funds, budget, trusted_authority } = wishes;
        let has_agent = budget.is_some();
        let (client, guardian) = (session.client()?, session.guardian()?);
        let existing = match deployment {
            Some(_) => None,
            None => existing_vault(session, has_agent || !funds.is_empty())?,
        };
        let lacking = |wanted: &TokenAmount| {
            let held = existing.as_ref().map_or(Ok(0), |vault| match wanted.token.is_sol() {
                true => Ok(vault.balance(wanted.token).units),
                false => client.balance(&vault.address, wanted.token).map(|held| held.units),
            })?;
            Ok(wanted.token.units(wanted.units.saturating_sub(held)))
        };
        let mut deposits = funds.iter().map(lacking).collect::<Result<Vec<_>>>()?;
        deposits.retain(|deposit| deposit.units > 0);
        if deployment.is_none() && (existing.is_none() || !deposits.is_empty()) {
            crate::require_trusted_authority(session, trusted_authority)?;
        }

        let cluster = client.chain().cluster()?;
        let presets = if existing.is_none() { market::available(&client)? } else { Vec::new() };
        let mut listings =
            Vec::from_iter(presets.is_empty().then(|| Listing::new(Token::SOL.mint)));
        for preset in &presets {
            listings.push(Listing::preset(preset, cluster)?);
        }
        let spendable: Vec<_> = match &existing {
            Some(vault) => {
                let enabled = vault.state.listed().iter().filter(|it| it.enabled != 0);
                enabled.map(|it| (it.mint, it.has_feed() || it.fixed_price != 0)).collect()
            }
            None => listings.iter().map(|it| (it.mint, it.feed.is_some())).collect(),
        };
        require_spendable(session, &spendable, funds, budget.as_ref())?;

        let rents = client.snapshot([])?.rent;
        let rent = rents.minimum_balance(Vault::EMPTY_LEN + 4 * size_of::<Asset>());
        let mut costs = Vec::from_iter(deployment.as_ref().map(|it| it.needed.units));
        costs.extend(existing.is_none().then_some(rent));
        costs.extend(deposits.iter().map(|deposit| match deposit.token.is_sol() {
            true => deposit.units,
            false => rents.minimum_balance(TOKEN_ACCOUNT_BYTES),
        }));
        if has_agent {
            costs
                .extend([FEE_MONEY, rents.minimum_balance(Intent::EMPTY_LEN + INTENT_LISTS_BYTES)]);
        }
        // A wallet must keep its own rent too.
        let lamports = costs.iter().fold(rents.minimum_balance(0), |sum, cost| {
            sum.saturating_add(*cost).saturating_add(FEE_ALLOWANCE)
        });
        let sol = (!costs.is_empty()).then(|| Token::SOL.units(lamports));
        let mut short = Vec::new();
        for needed in
            sol.into_iter().chain(deposits.iter().copied().filter(|it| !it.token.is_sol()))
        {
            let held = client.balance(&guardian, needed.token)?;
            short.extend((held.units < needed.units).then_some((needed, held)));
        }

        let mut report = Report::default();
        if deployment.is_none() && existing.is_none() {
            crate::programs::compare(session, &deploy::Build::Embedded, &[], &mut report)?;
        }
        let outline = Self {
            program: report
                .checks
                .into_iter()
                .find(|it| it.topic == "bytecode")
                .map(|it| it.finding),
            guardian,
            listings,
            presets,
            existing: existing.map(|vault| vault.address),
            deposits,
            deployment,
            has_agent,
            rent: Token::SOL.units(rent),
            short,
            faucet,
            cluster,
            cluster_name: session.cluster(),
        };
        let is_given =
            |(needed, _): &(TokenAmount, _)| faucet.is_some_and(|it| it.gives(needed.token));
        match outline.short.iter().all(is_given) {
            true => Ok(outline),
            false => Err(outline.too_poor(&outline.short, "")),
        }
    }

    pub fn changes_anything(&self) -> bool {
        self.existing.is_none() || !self.deposits.is_empty() || self.has_agent
    }

    /// Has the faucet give the guardian what it lacks.
    pub fn gather_funds(&self, session: &Session) -> Result<()> {
        let Some(faucet) = self.faucet else { return Ok(()) };
        for &(needed, _) in &self.short {
            session.progress(0, None, format!("Asking the faucet for {}", needed.token.symbol()));
            if let Err(cause) = faucet.fill(self.guardian, needed) {
                let held = session.client()?.balance(&self.guardian, needed.token)?;
                let why = format!(" The faucet failed: {}.", cause.message.trim_end_matches('.'));
                return Err(self.too_poor(&[(needed, held)], &why));
            }
        }
        Ok(())
    }

    fn too_poor(&self, short: &[(TokenAmount, TokenAmount)], why: &str) -> Error {
        let each = short.iter().map(|(needed, held)| {
            let is_usdc = presets::by_mint(&needed.token.mint) == Some(&USDC);
            let source = match self.cluster {
                Cluster::Devnet | Cluster::Testnet if needed.token.is_sol() => {
                    " (https://faucet.solana.com gives it)"
                }
                Cluster::Devnet if is_usdc => " (https://faucet.circle.com gives it)",
                _ => "",
            };
            format!("has {held} and needs {needed}{source}")
        });
        let message = format!(
            "The guardian {} {}.{why} Fund that address, then run this again.",
            self.guardian,
            each.collect::<Vec<_>>().join(", and ")
        );
        Error::new(Code::InsufficientFunds, message)
    }
}

/// Refuses funds and a budget that no agent could spend. `listed` has each mint, and whether it has a
/// price.
fn require_spendable(
    session: &Session,
    listed: &[(Pubkey, bool)],
    funds: &[TokenAmount],
    budget: Option<&Amount>,
) -> Result<()> {
    let mut tokens = Vec::from_iter(funds.iter().map(|it| it.token));
    match budget {
        Some(Amount::Token { asset, .. }) => tokens.push(session.token(asset)?),
        Some(Amount::Usd(_)) if !listed.iter().any(|&(_, is_priced)| is_priced) => {
            return Err(Error::invalid(
                "Nothing that this vault lists has a price, so a budget in dollars could not be \
                 spent. Give one in a token, such as 1SOL.",
            ));
        }
        _ => {}
    }
    let is_unlisted = |token: &Token| listed.iter().all(|(mint, _)| *mint != token.mint);
    let Some(token) = tokens.into_iter().find(is_unlisted) else { return Ok(()) };
    let message = format!(
        "The vault would not list {}, so no agent could spend it. Run this without it, list it with \
         `fuin vault asset {}`, and run this again.",
        token.symbol(),
        token.mint
    );
    Err(Error::new(Code::named(FuinError::AssetNotListed.name()), message))
}

/// Among several, none is guessed when something is to be done with it.
fn existing_vault(session: &Operator, is_used: bool) -> Result<Option<VaultView>> {
    let guardian = session.guardian()?;
    let Some(first) = session.client()?.vaults(&guardian)?.into_iter().next() else {
        return Ok(None);
    };
    session.remember_guardian(guardian)?;
    if is_used { session.vault().map(Some) } else { Ok(Some(first)) }
}

impl fmt::Display for FirstVault<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { guardian, rent, cluster_name, .. } = self;
        let mut lines = Vec::from_iter(self.deployment.as_ref().map(ToString::to_string));
        lines.extend(self.program.clone());
        lines.push(match self.existing {
            Some(vault) => format!("This uses the vault {vault} on {cluster_name}."),
            None => format!(
                "This creates a vault on {cluster_name}, with {} listed.\n\
                 Only its guardian, {guardian}, can withdraw or grant. Fuin keeps no copy of that key.\n\
                 The guardian pays {rent} in rent, which stays in the vault for good.",
                match self.presets.is_empty() {
                    true => "only SOL, and no price,".into(),
                    false => Vec::from_iter(self.presets.iter().map(|it| it.symbol)).join(" and "),
                }
            ),
        });
        lines.extend(self.deposits.iter().map(|it| format!("It deposits {it} from the guardian.")));
        if self.has_agent {
            let fees = Token::SOL.units(FEE_MONEY);
            lines.push(format!("It brings the agent's key up to {fees}, for fees."));
        }
        let asked = self.short.iter().map(|(needed, _)| needed);
        lines.extend(asked.map(|it| format!("First, the faucet brings the guardian up to {it}.")));
        if self.has_agent && self.deployment.is_none() {
            lines.push(format!("Later commands will use {cluster_name}."));
        }
        f.write_str(&lines.join("\n"))
    }
}
