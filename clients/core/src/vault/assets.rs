//! Creating a vault, and its table of the assets that agents may touch.

use fuin_sdk::{
    Amount, Listing, Plan, Usd, VaultView, presets,
    program::{instructions::Feed, state::Asset},
};
use schemars::JsonSchema;
use serde::Deserialize;

use fuin_session::{
    Call, Change, Code, Done, Error, Operator, Result, amounts, duration,
    text::{given, quoted},
};

/// More would not fit in the transaction that creates the vault.
const MAX_FIRST_ASSETS: usize = 4;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct CreateArgs {
    /// Up to four presets to list at once. SOL and USDC by default.
    pub assets: Option<Vec<String>>,
}

/// What is left out keeps its present value or, for a new preset, takes the preset's.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct AssetArgs {
    /// A preset's symbol, or a mint.
    pub asset: String,
    /// A Pyth feed id in hex, a preset's symbol for its feed, or "none".
    pub feed: Option<String>,
    /// The feed's account. By default its sponsored push account.
    pub price_account: Option<String>,
    /// The oldest price that is accepted, such as "2m".
    pub max_age: Option<String>,
    /// Dollars charged for one token in place of the feed's price, or "none".
    pub fixed_price: Option<String>,
    /// The most that all agents together may spend in a UTC day, such as "5 SOL", or "unlimited".
    pub daily_cap: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct DisableArgs {
    pub asset: String,
}

pub fn create(session: &Operator, args: CreateArgs) -> Result<Done> {
    let symbols = args.assets.unwrap_or_else(|| vec!["SOL".into(), "USDC".into()]);
    if symbols.len() > MAX_FIRST_ASSETS {
        let message =
            format!("List up to {MAX_FIRST_ASSETS} assets at first, and more afterwards.");
        return Err(Error::invalid(message));
    }
    let cluster = session.client()?.chain().cluster()?;
    let listing = |symbol: &String| Ok(Listing::preset(preset(symbol)?, cluster)?);
    create_with(session, &symbols.iter().map(listing).collect::<Result<Vec<_>>>()?)
}

/// Creates a vault and lists these in one transaction.
pub fn create_with(session: &Operator, listings: &[Listing]) -> Result<Done> {
    let (client, guardian) = (session.client()?, session.guardian()?);
    session.require_trusted_program(guardian)?;
    session.remember_guardian(guardian)?;
    let mints: Vec<_> = listings.iter().map(|listing| listing.mint).collect();
    session.once_as_guardian(Call::new("create vault", &mints), || {
        let (vault, plan) = client.create_vault(guardian, listings)?;
        Ok(Change::new(format!("create vault {vault}"), vault, plan))
    })
}

/// Lists an asset, or changes its settings and enables it again.
pub fn set_asset(session: &Operator, args: AssetArgs) -> Result<Done> {
    let (client, vault) = (session.client()?, session.vault()?);
    let (token, cluster) =
        (crate::sandbox::token(session, &args.asset)?, client.chain().cluster()?);
    let mut listing = match (vault.asset(&token.mint), presets::by_mint(&token.mint)) {
        (Some(asset), _) => as_listed(asset),
        (None, Some(preset)) => Listing { mint: token.mint, ..Listing::preset(preset, cluster)? },
        (None, None) => Listing::new(token.mint),
    };
    if let Some(text) = given(args.feed.as_deref()) {
        let max_age_seconds =
            listing.feed.map_or(Listing::default_max_age(cluster), |it| it.max_age_seconds);
        listing.feed = unless_none(text, feed_id)?.map(|id| Feed { id, max_age_seconds });
        listing.price_account = None;
    }
    let needs_feed =
        || Error::invalid("A price account and a maximum age belong to a feed. Name one.");
    if let Some(text) = given(args.price_account.as_deref()) {
        listing.feed.ok_or_else(needs_feed)?;
        listing.price_account = Some(session.address(text)?);
    }
    if let Some(text) = given(args.max_age.as_deref()) {
        let seconds = duration::parse(text)?.as_secs().try_into().unwrap_or(u32::MAX);
        listing.feed.as_mut().ok_or_else(needs_feed)?.max_age_seconds = seconds;
    }
    if let Some(text) = given(args.fixed_price.as_deref()) {
        listing.fixed_price = unless_none(text, amounts::price)?;
    }
    if let Some(text) = given(args.daily_cap.as_deref()) {
        listing.daily_cap = match text.parse()? {
            Amount::Unlimited => None,
            Amount::Token { number, asset } if session.token(&asset)? == token => {
                Some(token.whole(&number)?.units)
            }
            _ => {
                return Err(Error::invalid(format!(
                    "This cap counts in {} itself.",
                    token.symbol()
                )));
            }
        };
    }
    // A feed that the vault has already is left alone, so that its other settings can still change.
    let bound = vault.asset(&token.mint).map(|asset| asset.feed_id);
    if let Some(feed) =
        listing.feed.filter(|feed| Some(feed.id) != bound && listing.fixed_price.is_none())
        && let Some(time) = client.dormant_since(&feed.id, listing.price_account)?
    {
        return Err(Error::invalid(format!(
            "Nobody has updated {}'s Pyth feed since {}, so it cannot price a spend. Name another \
             feed, or the feed \"none\" to list it for budgets in the token itself.",
            token.symbol(),
            fuin_session::text::timestamp(time)
        )));
    }
    let unpriced = listing.feed.is_none() && listing.fixed_price.is_none();
    let caveat =
        if unpriced { ", with no price, so only a budget in this token can spend it" } else { "" };
    let action = format!("list {} in vault {}{caveat}", token.symbol(), vault.address);
    session.as_guardian(action, vault.address, &client.set_asset(&vault, &listing)?)
}

/// Stops agents from touching an asset. The guardian can still withdraw it.
pub fn disable_asset(session: &Operator, args: DisableArgs) -> Result<Done> {
    let vault: VaultView = session.vault()?;
    let (token, builder) = (vault.token(&args.asset)?, session.client()?.guardian(&vault));
    let cancels = super::recall::cancel_buying(&session.client()?, &vault, &token.mint)?;
    let plan =
        Plan::new(builder.guardian, [vec![builder.disable_asset(token.mint)], cancels].concat());
    session.as_guardian(
        format!("disable {} in vault {}", token.symbol(), vault.address),
        vault.address,
        &plan,
    )
}

fn as_listed(asset: &Asset) -> Listing {
    Listing {
        mint: asset.mint,
        feed: asset
            .has_feed()
            .then_some(Feed { id: asset.feed_id, max_age_seconds: asset.max_age_seconds }),
        price_account: asset.has_feed().then_some(asset.price_account),
        fixed_price: (asset.fixed_price != 0).then_some(Usd(asset.fixed_price)),
        daily_cap: fuin_sdk::Limit::new(asset.daily_cap).bound(),
    }
}

fn preset(symbol: &str) -> Result<&'static presets::Preset> {
    presets::by_symbol(symbol).ok_or_else(|| {
        let known: Vec<_> = presets::ALL.iter().map(|preset| preset.symbol).collect();
        Error::new(
            Code::UnknownAsset,
            format!("{} is not a preset. Choose from {}.", quoted(symbol), known.join(", ")),
        )
    })
}

pub fn feed_id(text: &str) -> Result<[u8; 32]> {
    let from_hex = || hex::decode(text.trim_start_matches("0x")).ok()?.try_into().ok();
    presets::by_symbol(text).map(|preset| preset.feed_id).or_else(from_hex).ok_or_else(|| {
        Error::invalid("A feed is Pyth's id in 64 hex digits, a preset's symbol, or none.")
    })
}

fn unless_none<T>(text: &str, read: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
    (!text.eq_ignore_ascii_case("none")).then(|| read(text)).transpose()
}
