//! Finding accounts by what they hold.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::json;

use super::Rpc;
use super::wire::{Base58, EncodedAccount, InContext};
use crate::chain::{Account, ChainError, Filter, Page};
use crate::{Pubkey, Signature};

const TOKEN_OWNER_OFFSET: usize = 32;
/// What a node takes.
const MAX_FILTERS: usize = 4;
const LONGEST_FILTER: usize = 128;
/// The most transactions that are read in place of one scan.
const LONGEST_HISTORY: usize = 500;
const MAX_SIGHTINGS: usize = 1024;

type Found = Vec<(Pubkey, Option<Account>)>;

#[derive(Deserialize)]
struct Keyed {
    pubkey: Base58<Pubkey>,
    account: EncodedAccount,
}

/// For a program and a key, the accounts that the key's transactions have given to the program.
#[derive(Default)]
pub struct Sightings(Mutex<HashMap<(Pubkey, Pubkey), Sighting>>);

#[derive(Clone, Default)]
struct Sighting {
    newest: Option<Signature>,
    accounts: BTreeSet<Pubkey>,
}

impl Sightings {
    fn lock(&self) -> MutexGuard<'_, HashMap<(Pubkey, Pubkey), Sighting>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Rpc {
    pub(super) fn scan_accounts(
        &self,
        program: &Pubkey,
        filters: &[Filter],
    ) -> Result<Vec<(Pubkey, Account)>, ChainError> {
        let candidates = if fuin_common::token::is_token_program(program) {
            self.token_accounts(program, filters)?
        } else {
            match (self.program_accounts(program, filters), filters.iter().find_map(key)) {
                (Err(refusal @ ChainError::Rejected { .. }), Some(key))
                    if !refusal.is_retryable() =>
                {
                    self.accounts_in_history(program, &key, refusal)?
                }
                (found, _) => found?,
            }
        };
        // The node was given only as many of the filters as it takes.
        let fits = |it: &Account| {
            it.owner == *program && filters.iter().all(|filter| filter.matches(&it.data))
        };
        let mut found: Vec<_> = candidates
            .into_iter()
            .filter_map(|(address, account)| Some((address, account.filter(fits)?)))
            .collect();
        found.sort_unstable_by_key(|(address, _)| *address);
        Ok(found)
    }

    /// Nodes refuse to scan the token programs, but index their accounts by owner.
    fn token_accounts(&self, program: &Pubkey, filters: &[Filter]) -> Result<Found, ChainError> {
        let owner = filters.iter().filter(|it| it.offset == TOKEN_OWNER_OFFSET).find_map(key);
        let owner = owner.ok_or_else(|| {
            ChainError::Unusable("a scan of token accounts must name their owner".into())
        })?;
        let by = json!({ "programId": program.to_string() });
        let params = json!([owner.to_string(), by, self.account_options()]);
        Ok(opened(self.call::<InContext<_>>("getTokenAccountsByOwner", params)?.value))
    }

    fn program_accounts(&self, program: &Pubkey, filters: &[Filter]) -> Result<Found, ChainError> {
        let memcmp = |Filter { offset, bytes }: &Filter| {
            let bytes = BASE64_STANDARD.encode(&bytes[..bytes.len().min(LONGEST_FILTER)]);
            json!({ "memcmp": { "offset": offset, "bytes": bytes, "encoding": "base64" } })
        };
        let mut options = self.account_options();
        options["filters"] = filters.iter().take(MAX_FILTERS).map(memcmp).collect();
        self.call("getProgramAccounts", json!([program.to_string(), options])).map(opened)
    }

    /// For plans that allow no scan. Fuin's programs write a key into an account only in a
    /// transaction that names both, so the key's history leads to every such account.
    fn accounts_in_history(
        &self,
        program: &Pubkey,
        key: &Pubkey,
        refusal: ChainError,
    ) -> Result<Found, ChainError> {
        let mut sighting =
            self.sightings.lock().get(&(*program, *key)).cloned().unwrap_or_default();
        let page = Page { before: None, until: sighting.newest, limit: LONGEST_HISTORY + 1 };
        let signatures =
            self.successes(key, &page)?.iter().map(|it| it.signature).collect::<Vec<_>>();
        if signatures.len() > LONGEST_HISTORY {
            return Err(ChainError::Unusable(format!(
                "{refusal}. {key} has over {LONGEST_HISTORY} transactions, too many to read instead. \
                 Add a fallback endpoint that allows getProgramAccounts"
            )));
        }
        let instructions =
            self.listed_records(&signatures)?.into_iter().flat_map(|it| it.instructions);
        sighting
            .accounts
            .extend(instructions.filter(|it| it.program == *program).flat_map(|it| it.accounts));
        sighting.newest = signatures.first().copied().or(sighting.newest);

        let addresses: Vec<_> = sighting.accounts.iter().copied().collect();
        let found: Found = addresses.iter().copied().zip(self.read_accounts(&addresses)?).collect();
        // An account that becomes the program's later does so in a transaction that is still to be read.
        let owned =
            found.iter().filter(|(_, it)| it.as_ref().is_some_and(|it| it.owner == *program));
        sighting.accounts = owned.map(|(address, _)| *address).collect();
        let mut sightings = self.sightings.lock();
        if sightings.len() >= MAX_SIGHTINGS {
            sightings.clear();
        }
        sightings.insert((*program, *key), sighting);
        Ok(found)
    }
}

fn key(filter: &Filter) -> Option<Pubkey> {
    Pubkey::try_from(filter.bytes.as_slice()).ok()
}

fn opened(accounts: Vec<Keyed>) -> Found {
    accounts.into_iter().map(|it| (it.pubkey.0, it.account.open())).collect()
}
