//! The basket program's factory. Nobody has its admin's key: the sandbox registers each token itself.

use anchor_lang::{AccountDeserialize, AccountSerialize};
use dtf::limits::{MAX_REGISTERED, MAX_SYMBOL_LEN};
use dtf::{Asset, Factory, FactoryTerms, Layout, Listing};
use fuin_sdk::{Pubkey, presets};

use crate::error::Result;
use crate::ledger::Ledger;
use crate::programs::rent_exempt;
use crate::tokens::Token;

/// 0.01 SOL.
const CREATION_FEE: u64 = 10_000_000;
const MAX_PRICE_AGE_SECONDS: u32 = 60;

/// Lets baskets hold `token`, if the registry has room and does not know it yet.
pub(crate) fn register(ledger: &Ledger, token: &Token, symbol: Option<String>) -> Result<()> {
    let (address, bump) = Pubkey::find_program_address(&[dtf::seeds::FACTORY_SEED], &dtf::ID);
    let stored = ledger.account(&address)?.unwrap_or_default();
    let mut factory = Factory::try_deserialize(&mut &stored.data[..]).unwrap_or_else(|_| {
        let nobody = Pubkey::find_program_address(&[b"treasury"], &dtf::ID).0;
        let terms = FactoryTerms { admin: nobody, treasury: nobody, creation_fee: CREATION_FEE };
        Factory { version: dtf::VERSION, bump, terms, assets: Vec::new(), feed_changes: Vec::new() }
    });
    let known = factory.assets.iter().any(|asset| asset.mint == token.mint);
    if known || factory.assets.len() == MAX_REGISTERED {
        return Ok(());
    }

    let symbol = symbol.unwrap_or_else(|| match presets::by_mint(&token.mint) {
        Some(preset) => preset.symbol.into(),
        None => token.mint.to_string()[..MAX_SYMBOL_LEN].to_uppercase(),
    });
    let Token { mint, program, decimals, feed_id, .. } = *token;
    let listing =
        Listing { symbol, feed_id, max_age_seconds: MAX_PRICE_AGE_SECONDS, enabled: true };
    let price_account = token.price_account();
    let at = if mint == presets::USDC.mint { 0 } else { factory.assets.len() };
    factory
        .assets
        .insert(at, Asset { mint, token_program: program, decimals, price_account, listing });

    factory.version = dtf::VERSION;
    let mut data = vec![0; Factory::SPACE];
    factory.try_serialize(&mut &mut data[..]).expect("the account has room for a full registry");
    ledger.put(&address, &rent_exempt(dtf::ID, data))
}
