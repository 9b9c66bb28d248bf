//! What an agent holds, in public and shielded, with dollar totals.

use std::fmt;

use fuin_core::holdings::{self, Holdings};
use fuin_sdk::{
    Holding, Pubkey, TokenAmount, Usd, VaultView, amount::parse_units, chain::Cluster,
    token::TOKEN_2022_PROGRAM,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::{active, confidential::Owner, prices::appraise};
use fuin_payments::{BasePayer, base_payer};
use fuin_session::{Dollars, NoArgs, Result, Session};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Balance {
    pub mint: String,
    pub symbol: String,
    /// In whole tokens.
    pub amount: String,
    /// Null without a fresh price, and then left out of the totals.
    pub usd: Option<Dollars>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Holder {
    pub address: String,
    pub balances: Vec<Balance>,
    pub total_usd: Dollars,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Public {
    /// The guardians' money. An agent may spend only its intents' budgets of it.
    pub vaults: Vec<Holder>,
    /// Those of several vaults whose guardian this machine does not know. The total leaves them out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncounted: Vec<String>,
    pub agent: Option<Holder>,
    pub base: BasePayer,
    pub total_usd: Dollars,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Shielded {
    #[serde(flatten)]
    pub holder: Holder,
    /// Why some balance is missing.
    pub unreadable: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Full {
    pub public: Public,
    pub shielded: Shielded,
    pub total_usd: Dollars,
}

pub fn public(session: &Session, _: NoArgs) -> Result<Public> {
    let session = &active(session)?;
    let (all, known) = (session.vaults()?, session.known_guardians()?);
    let (mut vaults, mut uncounted, mut counted) = (Vec::new(), Vec::new(), Vec::new());
    for vault in &all {
        // Anyone can grant a key an intent, in a vault with any balance and prices of their own.
        let is_trusted =
            session.selected_vault().is_some() || known.contains(&vault.state.guardian);
        let holder = in_vault(session, vault, is_trusted)?;
        match is_trusted || all.len() == 1 {
            true => counted.push(holder.total_usd),
            false => uncounted.push(holder.address.clone()),
        }
        vaults.push(holder);
    }
    let agent = session.has_agent().then(|| own_tokens(session)).transpose()?;
    let base = base_payer(session)?;

    // Test money and real money are never added together.
    let is_real = session.chain()?.cluster()? == Cluster::Mainnet;
    let is_alike = is_real == (base.network.as_deref() == Some("eip155:8453"));
    let usdc = base.usdc.as_deref().filter(|_| is_alike);
    let usdc = usdc.and_then(|usdc| parse_units(usdc, Usd::DECIMALS).ok()).map(Usd).map(Dollars);
    let total_usd =
        counted.into_iter().chain(agent.iter().map(|it| it.total_usd)).chain(usdc).sum();
    Ok(Public { vaults, uncounted, agent, base, total_usd })
}

pub fn shielded(session: &Session, _: NoArgs) -> Result<Shielded> {
    let session = &active(session)?;
    let (client, key) = (session.client()?, session.agent()?);
    // Only associated accounts: anyone can hand a key others, and each can be slow to decrypt.
    let mut held = client.token_accounts(&key.address())?;
    held.retain(|(address, TokenAmount { token, .. })| {
        token.program == TOKEN_2022_PROGRAM && *address == token.account_of(&key.address())
    });
    let accounts = client.snapshot(held.iter().map(|(address, _)| *address))?;

    let (owner, mut tokens, mut unreadable) = (Owner::new(key.signer())?, Vec::new(), Vec::new());
    for (address, TokenAmount { token, .. }) in held {
        match owner.balance(&address, accounts.get(&address)) {
            Ok(balance) => tokens.extend(balance.map(|balance| token.units(balance.total()))),
            Err(cause) => unreadable.push(cause.message),
        }
    }
    Ok(Shielded { holder: Holder::new(key.address(), appraise(session, tokens)?), unreadable })
}

pub fn full(session: &Session, _: NoArgs) -> Result<Full> {
    let (public, shielded) = (public(session, NoArgs {})?, shielded(session, NoArgs {})?);
    let total_usd = [public.total_usd, shielded.holder.total_usd].into_iter().sum();
    Ok(Full { public, shielded, total_usd })
}

fn in_vault(session: &Session, vault: &VaultView, at_its_own_prices: bool) -> Result<Holder> {
    let mut holdings = Holdings::of(session, vault)?;
    if !at_its_own_prices {
        let escrowed = holdings.escrowed.drain(..).map(|it| it.holding);
        let tokens = holdings.assets.drain(..).chain(escrowed).map(|it| it.tokens);
        holdings.assets = appraise(session, holdings::merged(tokens))?;
    }
    Ok(Holder::new(vault.address, holdings.counted().copied().collect()))
}

fn own_tokens(session: &Session) -> Result<Holder> {
    let address = session.agent()?.address();
    Ok(Holder::new(address, appraise(session, holdings::in_wallet(&session.client()?, address)?)?))
}

impl Holder {
    /// The most valuable first. Anyone can send a key worthless tokens, so the list is bounded.
    fn new(address: Pubkey, mut holdings: Vec<Holding>) -> Self {
        const MAX_BALANCES: usize = 100;
        holdings.retain(|holding| holding.tokens.units > 0);
        holdings.sort_by_key(|holding| std::cmp::Reverse(holding.usd));
        let balances = holdings.iter().take(MAX_BALANCES).map(|Holding { tokens, usd }| Balance {
            mint: tokens.token.mint.to_string(),
            symbol: tokens.token.symbol(),
            amount: tokens.number(),
            usd: usd.map(Dollars),
        });
        let total_usd = holdings::total(&holdings);
        Self { address: address.to_string(), balances: balances.collect(), total_usd }
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.address, self.total_usd)?;
        self.balances.iter().try_for_each(|Balance { symbol, amount, usd, .. }| match usd {
            Some(usd) => writeln!(f, "  {amount} {symbol} ({usd})"),
            None => writeln!(f, "  {amount} {symbol} (no price, not counted)"),
        })
    }
}

impl fmt::Display for Public {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.vaults.iter().try_for_each(|vault| write!(f, "Vault {vault}"))?;
        self.uncounted.iter().try_for_each(|vault| {
            writeln!(f, "Vault {vault} is not counted: its guardian is not known here.")
        })?;
        self.agent.iter().try_for_each(|agent| write!(f, "Agent {agent}"))?;
        write!(f, "Base payer {}: ", self.base.address)?;
        match self.base.usdc.as_ref().zip(self.base.network.as_ref()) {
            Some((usdc, network)) => writeln!(f, "{usdc} USDC on {network}")?,
            None => writeln!(f, "not read, as no node in BASE_RPC_URL answers")?,
        }
        writeln!(f, "Public total: {}", self.total_usd)
    }
}

impl fmt::Display for Shielded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Shielded by {}", self.holder)?;
        self.unreadable.iter().try_for_each(|why| writeln!(f, "{why}"))
    }
}

impl fmt::Display for Full {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}Total: {}", self.public, self.shielded, self.total_usd)
    }
}
