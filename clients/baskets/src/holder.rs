//! Who the agent is, and what it and its vaults hold.

use std::{collections::HashMap, fmt};

use fuin_sdk::{Pubkey, Token, Usd, amount::format_usd};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Basket, Status, listed,
    owner::{Owner, own_addresses},
};
use fuin_session::{Result, Session, Writes, amounts::dollars, text::given};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct PortfolioArgs {
    /// Any owner. By default the agent's wallet and its Fuin vaults.
    pub user: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Portfolio {
    pub positions: Vec<Position>,
    /// Of the positions that have a price. Escrows are not counted.
    pub total_value_usd: String,
    pub open_zaps: Vec<Status>,
    #[serde(skip)]
    total: Usd,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Position {
    /// The basket.
    pub vault: String,
    pub symbol: String,
    pub user: String,
    /// In base units, as `redeem` takes them.
    pub shares: String,
    pub shares_ui: String,
    /// At mid prices, before the exit fee. Absent while a price is unusable.
    pub value_usd: Option<String>,
    pub exit_fee_bps: u16,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Whoami {
    /// The agent's key.
    pub address: String,
    pub cluster: String,
    /// The agent's own SOL, which pays fees and rent.
    pub sol: String,
    /// Whose USDC `deposit` spends: a Fuin vault, or the agent's wallet.
    pub user: String,
    /// What that owner holds.
    pub usdc: String,
    /// The intent whose limits apply, when the owner is a Fuin vault.
    pub intent: Option<String>,
    /// The baskets that the vault's guardian has listed.
    pub allowed_baskets: Option<Vec<String>>,
    /// Whether it may use its own wallet and manage baskets.
    pub can_manage: bool,
}

pub fn portfolio(session: &Session, args: PortfolioArgs) -> Result<Portfolio> {
    let client = session.client()?;
    let users = match given(args.user.as_deref()) {
        Some(user) => vec![session.address(user)?],
        None => own_addresses(session)?,
    };
    let baskets = client.baskets()?;
    let by_mint: HashMap<_, _> = baskets.iter().map(|it| (it.state.share_mint, it)).collect();
    let (mut positions, mut open_zaps, mut total) = (Vec::new(), Vec::new(), Usd(0));
    for user in users {
        for (account, shares) in client.token_accounts(&user)? {
            let basket = by_mint.get(&shares.token.mint);
            let redeemable = shares.units > 0 && account == shares.token.account_of(&user);
            let Some(basket) = basket.filter(|_| redeemable) else { continue };
            let value = basket.value(shares.units);
            total.0 = total.0.saturating_add(value.unwrap_or_default().0);
            let position = Position {
                vault: basket.address.to_string(),
                symbol: basket.state.symbol.clone(),
                user: user.to_string(),
                shares: shares.units.to_string(),
                shares_ui: shares.number(),
                value_usd: value.map(dollars),
                exit_fee_bps: basket.state.fees.exit_bps,
            };
            positions.push((value, position));
        }
        for zap in client.zaps(Some(&user))? {
            open_zaps.push(Status::of(session, &client.basket(zap.state.basket)?, &zap)?);
        }
    }
    let shown = fuin_core::balance::most_valuable(session, positions, |(value, _)| *value);
    let mut positions: Vec<_> = shown.into_iter().map(|(_, position)| position).collect();
    positions.sort_by(|a, b| (&a.symbol, &a.vault, &a.user).cmp(&(&b.symbol, &b.vault, &b.user)));
    Ok(Portfolio { positions, total_value_usd: dollars(total), open_zaps, total })
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct WhoamiArgs {
    /// The delegate or intent to describe. Needed only when the key holds several.
    pub intent: Option<String>,
}

pub fn whoami(session: &Session, args: WhoamiArgs) -> Result<Whoami> {
    let (client, agent) = (session.client()?, session.agent()?.address());
    let owner = Owner::of(session, args.intent.as_deref(), false)?;
    let context = if let Owner::Vault(context) = &owner { Some(context) } else { None };
    let listed = |baskets: &[Pubkey]| baskets.iter().map(Pubkey::to_string).collect();
    Ok(Whoami {
        address: agent.to_string(),
        cluster: session.cluster(),
        sol: client.balance(&agent, Token::SOL)?.number(),
        user: owner.address().to_string(),
        usdc: client.balance(&owner.address(), client.factory()?.usdc())?.number(),
        intent: context.map(|it| it.intent().address.to_string()),
        allowed_baskets: context.map(|it| listed(it.vault.state.baskets())),
        can_manage: session.writes() == Writes::All,
    })
}

impl fmt::Display for Portfolio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Position { shares_ui, symbol, vault, user, value_usd, .. } in &self.positions {
            writeln!(
                f,
                "{user} holds {shares_ui} {symbol} ({}) of basket {vault}.",
                Basket::worth(value_usd)
            )?;
        }
        for zap in &self.open_zaps {
            writeln!(f, "{zap}")?;
        }
        write!(f, "Shares in all: {}.", format_usd(self.total))
    }
}

impl fmt::Display for Whoami {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { address, cluster, sol, user, usdc, .. } = self;
        writeln!(f, "Agent {address} on {cluster}, with {sol} SOL for fees.")?;
        match &self.allowed_baskets {
            Some(baskets) if baskets.is_empty() => {
                write!(f, "It deposits from vault {user} ({usdc} USDC), which lists no basket yet.")
            }
            Some(baskets) => {
                write!(f, "It deposits from vault {user} ({usdc} USDC), into {}.", listed(baskets))
            }
            None if self.can_manage => write!(f, "It deposits from its own wallet ({usdc} USDC)."),
            None => write!(f, "It holds no intent, and its own wallet needs the write mode all."),
        }
    }
}
