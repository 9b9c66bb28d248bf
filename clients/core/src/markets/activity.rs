//! What a wallet or a token has lately been doing, from the chain alone.

use std::{cmp::Reverse, collections::HashMap, fmt};

use fuin_sdk::{
    Client, Pubkey, TokenAmount,
    chain::{Page, Record},
    presets,
    token::Mint,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{bounded, movements};
use crate::swap::Quantity;
use fuin_session::{Result, Session, text::timestamp};

/// A token sent to a wallet names only its token account, so these are read too.
const MAX_TOKEN_ACCOUNTS: usize = 8;
const TOP: usize = 10;

#[derive(Debug, Deserialize, JsonSchema)]
pub struct ActivityArgs {
    /// A wallet, a vault, or a token's mint or well-known symbol.
    pub address: String,
    /// How many of the latest successful transactions to read, up to 100. By default 25.
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Activity {
    pub address: String,
    /// `token` for a mint, and otherwise `wallet`.
    pub scope: &'static str,
    /// The transactions read, newest first. All the figures are for these alone.
    pub signatures: Vec<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    /// What the wallet received. For a token, all that changed hands.
    pub received: Vec<Quantity>,
    /// What the wallet sent, apart from fees and rent.
    pub sent: Vec<Quantity>,
    /// The wallets that it dealt with most, by number of transfers.
    pub counterparties: Vec<Tally>,
    /// The programs called most at the top level.
    pub programs: Vec<Tally>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Tally {
    pub address: String,
    pub count: usize,
}

pub fn activity(session: &Session, args: ActivityArgs) -> Result<Activity> {
    let (client, limit) = (session.client()?, bounded(args.limit, 25, 100)?);
    let address = subject(session, &args.address)?;
    let accounts = client.snapshot([address])?;
    let is_token = accounts.get(&address).and_then(|it| Mint::parse(&it.owner, &it.data)).is_some();
    let records = latest(&client, address, is_token, limit)?;

    let (mut received, mut sent, mut parties) = (Vec::new(), Vec::new(), Vec::new());
    for movement in movements::read(&client, &records)?.into_iter().flatten() {
        if is_token && movement.tokens.token.mint == address {
            received.push(movement.tokens);
            parties.extend([movement.from, movement.to]);
        } else if movement.to == address {
            received.push(movement.tokens);
            parties.push(movement.from);
        } else if movement.from == address {
            sent.push(movement.tokens);
            parties.push(movement.to);
        }
    }
    Ok(Activity {
        address: address.to_string(),
        scope: if is_token { "token" } else { "wallet" },
        signatures: records.iter().map(|record| record.signature.to_string()).collect(),
        from: records.last().map(|record| timestamp(record.time)),
        to: records.first().map(|record| timestamp(record.time)),
        received: totals(received),
        sent: totals(sent),
        counterparties: commonest(parties),
        programs: programs(&records),
    })
}

/// A well-known symbol's mint on this cluster, or else an address or a key's name.
pub(super) fn subject(session: &Session, text: &str) -> Result<Pubkey> {
    match presets::by_symbol(text) {
        Some(_) => Ok(session.token(text)?.mint),
        None => session.address(text),
    }
}

pub(super) fn programs(records: &[Record]) -> Vec<Tally> {
    let calls = records.iter().flat_map(|record| &record.instructions);
    commonest(calls.filter(|call| call.stack_height == 1).map(|call| call.program))
}

fn latest(client: &Client, address: Pubkey, is_token: bool, limit: usize) -> Result<Vec<Record>> {
    let mut held = if is_token { Vec::new() } else { client.token_accounts(&address)? };
    held.sort_by_key(|(account, tokens)| {
        (presets::by_mint(&tokens.token.mint).is_none(), *account)
    });
    let token_accounts = held.into_iter().take(MAX_TOKEN_ACCOUNTS).map(|(account, _)| account);
    let mut records = Vec::new();
    for address in [address].into_iter().chain(token_accounts) {
        records.extend(client.chain().transactions(&address, &Page::newest(limit))?);
    }
    records.sort_by_key(|record| (Reverse(record.slot), record.signature));
    records.dedup_by_key(|record| record.signature);
    records.truncate(limit);
    Ok(records)
}

fn totals(amounts: Vec<TokenAmount>) -> Vec<Quantity> {
    let mut sums = crate::holdings::merged(amounts);
    sums.sort_by_cached_key(|sum| sum.token.symbol());
    sums.into_iter().map(Quantity::from).collect()
}

fn commonest(addresses: impl IntoIterator<Item = Pubkey>) -> Vec<Tally> {
    let mut counts = HashMap::<_, usize>::new();
    addresses.into_iter().for_each(|address| *counts.entry(address).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_unstable_by_key(|&(address, count)| (Reverse(count), address));
    let tally = |(address, count): (Pubkey, _)| Tally { address: address.to_string(), count };
    counts.into_iter().take(TOP).map(tally).collect()
}

impl fmt::Display for Activity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Some(from), Some(to)) = (&self.from, &self.to) else {
            return write!(f, "{} has no transactions on this cluster.", self.address);
        };
        let list = |amounts: &[Quantity]| match amounts {
            [] => "nothing".to_owned(),
            some => some.iter().map(Quantity::to_string).collect::<Vec<_>>().join(", "),
        };
        write!(f, "Transactions read: {}, from {from} to {to}. ", self.signatures.len())?;
        match self.scope {
            "token" => write!(f, "In them, {} changed hands.", list(&self.received)),
            _ => write!(f, "It received {}, and sent {}.", list(&self.received), list(&self.sent)),
        }
    }
}
