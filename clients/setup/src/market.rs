//! The mints and prices that a first vault lists, and making them up for a local validator.

use anchor_lang::solana_program::program_pack::Pack;
use anchor_spl::token_2022::spl_token_2022::state::Mint;
use fuin_common::{
    pyth::{PUSH_ORACLES, RECEIVERS, Update, push_account},
    token::TOKEN_PROGRAM,
};
use fuin_sdk::{
    Client, Price, Pubkey, Usd,
    chain::Account,
    presets::{Preset, SOL, USDC},
};
use fuin_session::Result;

/// With the prices that they get where Pyth has none, which are the sandbox's.
const ASSETS: [(Preset, Usd); 2] = [(SOL, Usd(100_000_000)), (USDC, Usd(1_000_000))];

/// Nobody publishes to a local validator, so its prices are dated 2100 and never go stale.
const FAR_FUTURE: i64 = 4_102_444_800;

/// More than the rent of any account here.
const LAMPORTS: u64 = 10_000_000;

/// Those that have a mint and a Pyth account on this cluster.
pub(crate) fn available(client: &Client) -> Result<Vec<Preset>> {
    let (cluster, mut found) = (client.chain().cluster()?, Vec::new());
    for (preset, _) in ASSETS {
        let Some(mint) = preset.mint_on(cluster) else { continue };
        if exists(client, mint)? && latest(client, &preset)?.is_some() {
            found.push(preset);
        }
    }
    Ok(found)
}

/// The accounts to write so that a local validator has every mint, and prices that last. A fork of
/// a real cluster keeps its mints, and the prices that it copied.
pub(crate) fn missing(client: &Client) -> Result<Vec<(Pubkey, Account)>> {
    let (cluster, mut accounts) = (client.chain().cluster()?, Vec::new());
    for (preset, dollars) in ASSETS {
        if let Some(address) = preset.mint_on(cluster)
            && !exists(client, address)?
        {
            accounts.push((address, mint(&preset, None)));
        }
        match latest(client, &preset)? {
            Some(update) if update.published_at == FAR_FUTURE => {}
            Some(update) => accounts.extend(prices(&preset, update.price)),
            None => accounts.extend(prices(&preset, Price::fixed(dollars))),
        }
    }
    Ok(accounts)
}

/// Mainnet's USDC mint with `issuer` as its authority, and prices that last, for a validator's genesis.
pub fn genesis_accounts(issuer: Pubkey) -> Vec<(Pubkey, Account)> {
    let priced = ASSETS.iter().flat_map(|(preset, dollars)| prices(preset, Price::fixed(*dollars)));
    priced.chain([(USDC.mint, mint(&USDC, Some(issuer)))]).collect()
}

fn exists(client: &Client, address: Pubkey) -> Result<bool> {
    Ok(client.snapshot([address])?.get(&address).is_some())
}

fn latest(client: &Client, preset: &Preset) -> Result<Option<Update>> {
    let addresses = PUSH_ORACLES.map(|oracle| push_account(&oracle, &preset.feed_id));
    let accounts = client.chain().accounts(&addresses)?.into_iter().flatten();
    let updates =
        accounts.filter_map(|it| Update::parse(&it.owner, &it.data, &preset.feed_id).ok());
    Ok(updates.max_by_key(|update| update.published_at))
}

fn mint(preset: &Preset, issuer: Option<Pubkey>) -> Account {
    let (mut data, decimals) = (vec![0; Mint::LEN], preset.decimals);
    Mint { mint_authority: issuer.into(), decimals, is_initialized: true, ..Mint::default() }
        .pack_into_slice(&mut data);
    account(TOKEN_PROGRAM, data)
}

fn prices(preset: &Preset, price: Price) -> [(Pubkey, Account); 2] {
    let data = Update { price, published_at: FAR_FUTURE }.to_account_data(&preset.feed_id);
    [0, 1].map(|at| {
        (push_account(&PUSH_ORACLES[at], &preset.feed_id), account(RECEIVERS[at], data.into()))
    })
}

fn account(owner: Pubkey, data: Vec<u8>) -> Account {
    Account { lamports: LAMPORTS, data, owner, ..Account::default() }
}
