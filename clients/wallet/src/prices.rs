//! Dollar values for tokens outside a vault.
//!
//! No vault's table is used: anyone can grant a key an intent, in a vault with prices of their own.

use fuin_common::{
    Tokens,
    pyth::{PUSH_ORACLES, Update, push_account},
};
use fuin_sdk::{Holding, Rounding, TokenAmount, presets};

use fuin_session::{Result, Session};

/// Nothing is spent by these values, so they allow for devnet's slow feeds.
const MAX_AGE_SECONDS: u32 = 900;

/// By the Pyth feed of each preset, and of each of the sandbox's own tokens.
pub fn appraise(session: &Session, amount: Vec<TokenAmount>) -> Result<Vec<Holding>> {
    let local =
        if session.capabilities().simulated { session.sandbox()?.tokens()? } else { Vec::new() };
    let feed = |amount: &TokenAmount| {
        let made = || local.iter().find(|it| it.mint == amount.token.mint).map(|it| it.feed_id);
        let feed_id = presets::by_mint(&amount.token.mint).map(|it| it.feed_id).or_else(made)?;
        Some((feed_id, PUSH_ORACLES.map(|oracle| push_account(&oracle, &feed_id))))
    };
    let feeds: Vec<_> = amount.iter().map(feed).collect();
    let accounts = session.client()?.snapshot(feeds.iter().flatten().flat_map(|feed| feed.1))?;

    let holdings = amount.into_iter().zip(feeds).map(|(amount, feed)| {
        let price = feed.and_then(|(feed_id, addresses)| {
            addresses.iter().filter_map(|address| accounts.get(address)).find_map(|account| {
                let update = Update::parse(&account.owner, &account.data, &feed_id).ok()?;
                update.usable(MAX_AGE_SECONDS, accounts.now()).ok()
            })
        });
        let tokens = Tokens { units: amount.units, decimals: amount.token.decimals };
        Holding { tokens: amount, usd: price.and_then(|price| price.value(tokens, Rounding::Down)) }
    });
    Ok(holdings.collect())
}
