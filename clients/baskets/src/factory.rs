//! The registry of tokens that baskets may hold, and what its admin does.

use fuin_common::pyth::{PUSH_ORACLES, Update, push_account};
use fuin_sdk::{
    Client, Pubkey, Token,
    dtf::FactoryView,
    dtf::program::{
        Asset, FactoryTerms, FeedChange, Listing,
        limits::{MAX_PRICE_AGE_SECONDS, TIMELOCK_SECONDS},
    },
    presets,
    text::moment,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::change::{Change, Changed, change};
use fuin_core::vault::feed_id;
use fuin_session::{Call, Code, Error, Result, Session, duration};

/// What is left out keeps its value. At first the signer is admin and treasury, and the fee is zero.
#[derive(Clone, Debug, Default, Serialize)]
pub struct FactoryArgs {
    pub admin: Option<String>,
    pub treasury: Option<String>,
    /// An amount of SOL, with its unit.
    pub creation_fee: Option<String>,
    #[serde(skip)]
    pub idempotency_key: Option<String>,
}

/// What is left out keeps its value or, for a new preset, takes the preset's.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RegisterArgs {
    /// A preset's symbol, or a mint.
    pub asset: String,
    pub symbol: Option<String>,
    /// A Pyth feed id in hex, or a preset's symbol for its feed.
    pub feed: Option<String>,
    pub price_account: Option<String>,
    pub max_age: Option<String>,
    pub disable: bool,
    #[serde(skip)]
    pub idempotency_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Registry {
    pub address: String,
    pub admin: String,
    pub creation_fee_sol: String,
    pub tokens: Vec<Registered>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Registered {
    pub symbol: String,
    pub mint: String,
    pub decimals: u8,
    /// Absent while its feed is unusable.
    pub price_usd: Option<String>,
    /// Whether a basket may add it.
    pub enabled: bool,
    /// Unix seconds, from which the admin may apply a new price account or maximum age.
    pub feed_changes_at: Option<i64>,
}

pub fn registry(session: &Session) -> Result<Registry> {
    let factory = session.client()?.factory()?;
    let tokens = factory.state.assets.iter().map(|asset| {
        let whole = fuin_common::Tokens { units: 1, decimals: 0 };
        let price = factory.price(&asset.mint).ok();
        let price = price.and_then(|it| it.price.value(whole, fuin_sdk::Rounding::Down));
        Registered {
            symbol: asset.listing.symbol.clone(),
            mint: asset.mint.to_string(),
            decimals: asset.decimals,
            price_usd: price.map(fuin_session::amounts::dollars),
            enabled: asset.listing.enabled,
            feed_changes_at: factory.feed_change(&asset.mint).map(|it| it.effective_at),
        }
    });
    Ok(Registry {
        address: factory.dtf.factory_address().to_string(),
        admin: factory.state.terms.admin.to_string(),
        creation_fee_sol: Token::SOL.units(factory.state.terms.creation_fee).number(),
        tokens: tokens.collect(),
    })
}

pub fn add_sample_tokens(session: &Session) -> Result<Registry> {
    session.sandbox()?.add_sample_tokens()?;
    registry(session)
}

/// Signed by the program's upgrade authority. `usdc.asset` is the token that deposits are made in.
pub fn init_factory(session: &Session, args: FactoryArgs, usdc: RegisterArgs) -> Result<Changed> {
    let (client, key) = (session.client()?, args.idempotency_key.as_deref());
    let (dtf, address) = (client.dtf(), client.dtf().factory_address());
    change(session, Call::new("init_factory", &(&args, &usdc)).key(key), address, |signer| {
        if client.factory().is_ok() {
            let message = format!("The factory exists already, at {address}.");
            return Err(Error::new(Code::FactoryExists, message));
        }
        let first = FactoryTerms { admin: signer, treasury: signer, creation_fee: 0 };
        let terms = terms(session, args.clone(), first)?;
        let summary = format!("Created the factory, with {} as its admin.", terms.admin);
        Ok(Change::new(summary, [dtf.init_factory(signer, terms, entry(session, usdc.clone())?)]))
    })
}

pub fn update_factory(session: &Session, args: FactoryArgs) -> Result<Changed> {
    let factory = session.client()?.factory()?;
    let call = Call::new("update_factory", &args).key(args.idempotency_key.as_deref());
    change(session, call, factory.dtf.factory_address(), |admin| {
        let terms = terms(session, args, factory.state.terms)?;
        let FactoryTerms { admin: heir, treasury, creation_fee } = terms;
        let fee = Token::SOL.units(creation_fee);
        let summary = format!("The admin is {heir}, and each launch pays {fee} to {treasury}.");
        Ok(Change::new(summary, [factory.dtf.update_factory(admin, terms)]))
    })
}

pub fn register(session: &Session, args: RegisterArgs) -> Result<Changed> {
    let factory = session.client()?.factory()?;
    let call = Call::new("register_asset", &args).key(args.idempotency_key.as_deref());
    change(session, call, factory.dtf.factory_address(), |admin| {
        let entry = entry(session, args)?;
        let (mint, _, Listing { symbol, enabled, .. }) = &entry;
        let may = if *enabled { "may" } else { "may no longer" };
        // A call that disables a token changes nothing else.
        let disables = !enabled && factory.asset(mint).is_ok_and(|it| it.listing.enabled);
        let delay = if disables { String::new() } else { delay(&factory, &entry) };
        let summary = format!("Baskets {may} add {symbol} ({mint}).{delay}");
        Ok(Change::new(summary, [factory.dtf.register_asset(admin, entry)]))
    })
}

/// Says when an entry's price account and maximum age take effect, unless that is now.
fn delay(factory: &FactoryView, (mint, price, listing): &(Pubkey, Pubkey, Listing)) -> String {
    let (source, now) = ((*price, listing.max_age_seconds), factory.accounts.now());
    let is_new = |it: &Asset| (it.price_account, it.listing.max_age_seconds) != source;
    let is_proposed = |it: &FeedChange| (it.price_account, it.max_age_seconds) == source;
    let proposed = factory.feed_change(mint).filter(is_proposed);
    let due = proposed.map_or(now + TIMELOCK_SECONDS, |it| it.effective_at);
    if due <= now || !factory.asset(mint).is_ok_and(is_new) {
        return String::new();
    }
    format!(" Its new source of prices waits until {}. Repeat this call then.", moment(due, now))
}

fn terms(session: &Session, args: FactoryArgs, old: FactoryTerms) -> Result<FactoryTerms> {
    let address =
        |text: Option<String>, old| text.map_or(Ok(old), |text| session.beneficiary(&text));
    let creation_fee = match args.creation_fee.map(|text| session.tokens(&text)).transpose()? {
        Some(fee) if fee.token.is_sol() => fee.units,
        Some(_) => return Err(Error::invalid("The creation fee is in SOL.")),
        None => old.creation_fee,
    };
    let (admin, treasury) =
        (address(args.admin, old.admin)?, address(args.treasury, old.treasury)?);
    Ok(FactoryTerms { admin, treasury, creation_fee })
}

/// A mint, its price account and its listing.
fn entry(session: &Session, args: RegisterArgs) -> Result<(Pubkey, Pubkey, Listing)> {
    let (client, mint) = (session.client()?, session.token(&args.asset)?.mint);
    let known = client.factory().ok().and_then(|factory| factory.asset(&mint).ok().cloned());
    let usual = match &known {
        Some(known) => Some((known.listing.symbol.clone(), known.listing.feed_id)),
        None => presets::by_mint(&mint).map(|preset| (preset.symbol.into(), preset.feed_id)),
    };
    let (symbol, feed) = usual.unzip();
    let symbol = args.symbol.map(|symbol| symbol.trim().to_ascii_uppercase()).or(symbol);
    let feed = args.feed.as_deref().map(feed_id).transpose()?.or(feed);
    let (symbol, feed_id) = symbol
        .zip(feed)
        .ok_or_else(|| Error::invalid("Give this token a symbol and a feed id."))?;

    let max_age_seconds = match (args.max_age, &known) {
        (Some(text), _) => duration::parse(&text)?.as_secs().try_into().unwrap_or(u32::MAX),
        (None, Some(known)) => known.listing.max_age_seconds,
        (None, None) => fuin_sdk::Listing::default_max_age(client.chain().cluster()?),
    };
    let price = match (args.price_account, known) {
        (Some(text), _) => session.address(&text)?,
        (None, Some(known)) => known.price_account,
        (None, None) => live_push_account(&client, &feed_id)?,
    };
    Ok((mint, price, Listing { symbol, feed_id, max_age_seconds, enabled: !args.disable }))
}

/// The feed's account under Pyth's newer program, which updates far more often, or else the older.
fn live_push_account(client: &Client, feed_id: &[u8; 32]) -> Result<Pubkey> {
    let [older, newer] = PUSH_ORACLES.map(|oracle| push_account(&oracle, feed_id));
    let accounts = client.snapshot([older, newer])?;
    let is_live = |address: &Pubkey| {
        let update =
            accounts.get(address).and_then(|it| Update::parse(&it.owner, &it.data, feed_id).ok());
        update.is_some_and(|it| accounts.now() - it.published_at <= MAX_PRICE_AGE_SECONDS.into())
    };
    [newer, older].into_iter().find(is_live).ok_or_else(|| {
        let message = format!(
            "Pyth has not updated that feed in the last ten minutes, at {newer} or {older}."
        );
        Error::new(Code::NotFound, message)
    })
}

impl std::fmt::Display for Registry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for token in self.tokens.iter().filter(|token| token.enabled) {
            writeln!(f, "{} {}", token.symbol, token.mint)?;
        }
        write!(f, "A launch costs {} SOL, and rent.", self.creation_fee_sol)
    }
}
