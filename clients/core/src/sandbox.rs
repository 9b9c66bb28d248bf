//! The sandbox's first vault, faucet, prices and clock.

use std::fmt;

use fuin_markets::route::MockAmm;
use fuin_sdk::{
    Listing, Plan, Price, Pubkey, Token, TokenAmount, amount::format_usd, chain::Cluster, presets,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use fuin_session::{
    Code, Error, Key, Operator, Result, SANDBOX_GUARDIAN, Session, amounts, duration, files,
    text::timestamp,
};

const LAMPORTS_PER_SOL: u64 = 1_000_000_000;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Initialised {
    pub vault: String,
    pub guardian: String,
    /// False when the vault was there already, and was left as it is.
    pub created: bool,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct WarpArgs {
    /// Such as "90m" or "7d".
    pub duration: String,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct PriceArgs {
    pub asset: String,
    pub usd: String,
    /// The half-width of the confidence interval, in dollars. Zero by default.
    pub confidence: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct FundArgs {
    pub address: String,
    /// With its token, such as "100 USDC".
    pub amount: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Changed {
    pub message: String,
    /// The sandbox's clock.
    pub now: String,
}

/// Makes the key `guardian` and its vault, unless they exist.
pub fn init(session: &Operator) -> Result<Initialised> {
    session.sandbox()?;
    let _turn = files::lock(&session.folder().join("init.lock"))?;
    let guardian = session.keys().get_or_create(None, SANDBOX_GUARDIAN)?;
    let (vault, created) = first_vault(session, &guardian)?;
    let guardian = session.client()?.vault(vault)?.state.guardian;
    Ok(Initialised { vault: vault.to_string(), guardian: guardian.to_string(), created })
}

/// A vault with 100 SOL and 10,000 USDC, four assets and the sandbox's exchange. Each step may be
/// repeated, so a run that was killed is finished by the next.
pub fn first_vault(session: &Session, guardian: &Key) -> Result<(Pubkey, bool)> {
    let (client, address) = (session.client()?, guardian.address());
    let first = client.programs().vault_address(&address, 0);
    // The first vault may have another guardian by now.
    if matches!(client.vault(first), Err(fuin_sdk::Error::NotFound(_))) {
        top_up(session, address, Token::SOL.units(10 * LAMPORTS_PER_SOL))?;
        let assets = [presets::SOL, presets::USDC, presets::JUP, presets::ETH];
        let listings = assets.iter().map(|preset| Listing::preset(preset, Cluster::Sandbox));
        let (_, plan) = client.create_vault(address, &listings.collect::<Result<Vec<_>, _>>()?)?;
        client.execute(&plan, &[guardian.signer()])?;
    }
    let vault = client.vault(first)?;
    if client.chain().transactions(&first, &fuin_sdk::chain::Page::newest(2))?.len() > 1 {
        return Ok((first, false));
    }
    let rent = client.balance(&first, Token::SOL)?.units - vault.spare_lamports();
    top_up(session, first, Token::SOL.units(100 * LAMPORTS_PER_SOL + rent))?;
    top_up(session, first, vault.token("USDC")?.whole("10000")?)?;
    let allow = client.guardian(&vault).set_program(MockAmm::PROGRAM, true);
    client.execute(&Plan::new(address, [allow]), &[guardian.signer()])?;
    Ok((first, true))
}

pub fn warp(session: &Session, args: WarpArgs) -> Result<Changed> {
    let by = duration::parse(&args.duration)?;
    let now = session.sandbox()?.warp(by)?;
    changed(
        session,
        format!(
            "Moved the clock on by {}, to {}.",
            fuin_sdk::text::span(by.as_secs()),
            timestamp(now)
        ),
    )
}

/// Sets a token's feed and moves its pools to match. A preset that the sandbox lacks is added.
pub fn price(session: &Session, args: PriceArgs) -> Result<Changed> {
    let (sandbox, usd) = (session.sandbox()?, amounts::price(&args.usd)?);
    let confidence =
        args.confidence.as_deref().map(amounts::price).transpose()?.unwrap_or_default();
    if let Some(preset) = absent_preset(session, &args.asset)? {
        sandbox.add_token(&fuin_sandbox::Token::preset(preset, usd))?;
    }
    let token = session.token(&args.asset)?;
    sandbox.set_price(&token.mint, Price { confidence: confidence.0, ..Price::fixed(usd) })?;
    changed(session, format!("{} now costs {}.", token.symbol(), format_usd(usd)))
}

pub fn fund(session: &Session, args: FundArgs) -> Result<Changed> {
    let (sandbox, address) = (session.sandbox()?, session.address(&args.address)?);
    let (number, asset) = amounts::of_token(&args.amount)?;
    let tokens = token(session, &asset)?.whole(&number)?;
    sandbox.fund(&address, &tokens.token.mint, tokens.units)?;
    changed(session, format!("Gave {tokens} to {address}."))
}

/// Forgets every account and transaction. Keys stay, and get their fee money again.
pub fn reset(session: &Operator) -> Result<Changed> {
    session.sandbox()?.reset()?;
    for saved in session.keys().list()?.iter().filter(|saved| saved.made_by.is_none()) {
        give_fee_money(session, saved.key.address())?;
    }
    changed(
        session,
        "The sandbox is new again, and your keys are kept. It has no vault yet.".into(),
    )
}

/// On the sandbox, brings a key up to 1 SOL. Elsewhere it does nothing.
pub fn give_fee_money(session: &Session, address: Pubkey) -> Result<()> {
    if session.capabilities().simulated {
        top_up(session, address, Token::SOL.units(LAMPORTS_PER_SOL))
    } else {
        Ok(())
    }
}

/// As [`Session::token`], and says how to add a preset that the sandbox does not have yet.
pub fn token(session: &Session, asset: &str) -> Result<Token> {
    if let Some(&presets::Preset { symbol, .. }) = absent_preset(session, asset)? {
        let message = format!("The sandbox has no {symbol} yet. Giving it a price adds it.");
        return Err(Error::new(Code::UnknownAsset, message));
    }
    session.token(asset)
}

fn absent_preset(session: &Session, asset: &str) -> Result<Option<&'static presets::Preset>> {
    let Some(preset) = presets::by_symbol(asset).filter(|_| session.capabilities().simulated)
    else {
        return Ok(None);
    };
    let present = session.sandbox()?.tokens()?.iter().any(|token| token.mint == preset.mint);
    Ok((!present).then_some(preset))
}

fn top_up(session: &Session, owner: Pubkey, target: TokenAmount) -> Result<()> {
    let (sandbox, mint) = (session.sandbox()?, target.token.mint);
    let missing = target.units.saturating_sub(sandbox.balance(&owner, &mint)?);
    if missing > 0 {
        sandbox.fund(&owner, &mint, missing)?;
    }
    Ok(())
}

fn changed(session: &Session, message: String) -> Result<Changed> {
    Ok(Changed { message, now: timestamp(session.sandbox()?.now()?) })
}

impl fmt::Display for Initialised {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = if self.created {
            "holds 100 SOL and 10,000 USDC of test money"
        } else {
            "is there already"
        };
        let name = if self.created { "the key \"guardian\", " } else { "" };
        write!(f, "Vault {} {state}.\nIts guardian is {name}{}.", self.vault, self.guardian)
    }
}

impl fmt::Display for Changed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
