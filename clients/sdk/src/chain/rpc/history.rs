//! Reading past transactions. A stretch of history comes back whole, or not at all.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};

use super::wire::{Base58, Base64, Commitment, Listed};
use super::{Rpc, in_parallel};
use crate::{
    Pubkey, Signature, VersionedTransaction,
    chain::{self, Balance, ChainError, Change, Executed, Page, Record, TokenBalance},
};

/// The most that `getSignaturesForAddress` gives.
pub const LONGEST_LIST: usize = 1000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fetched {
    slot: u64,
    block_time: Option<i64>,
    transaction: Base64,
    meta: Meta,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    err: Option<IgnoredAny>,
    inner_instructions: Option<Vec<Invocations>>,
    log_messages: Option<Vec<String>>,
    loaded_addresses: Option<LoadedAddresses>,
    #[serde(flatten)]
    balances: Balances,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Balances {
    fee: u64,
    pre_balances: Vec<u64>,
    post_balances: Vec<u64>,
    pre_token_balances: Option<Vec<Held>>,
    post_token_balances: Option<Vec<Held>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Held {
    account_index: usize,
    mint: Base58<Pubkey>,
    owner: Option<Base58<Pubkey>>,
    ui_token_amount: HeldAmount,
}

#[derive(Deserialize)]
struct HeldAmount {
    amount: String,
    decimals: u8,
}

#[derive(Default, Deserialize)]
struct LoadedAddresses {
    writable: Vec<Base58<Pubkey>>,
    readonly: Vec<Base58<Pubkey>>,
}

/// What the top-level instruction at `index` invoked.
#[derive(Deserialize)]
struct Invocations {
    index: usize,
    instructions: Vec<Invoked>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Invoked {
    program_id_index: u8,
    accounts: Vec<u8>,
    data: String,
    stack_height: Option<u8>,
}

impl Rpc {
    pub(super) fn read_record(&self, signature: &Signature) -> Result<Option<Record>, ChainError> {
        match self.call("getTransaction", fetch_params(signature))? {
            Some(fetched) => self.record(fetched),
            None => Ok(None),
        }
    }

    /// The records of transactions that were listed as successful.
    pub(super) fn listed_records(
        &self,
        signatures: &[Signature],
    ) -> Result<Vec<Record>, ChainError> {
        in_parallel(signatures, |signature| {
            let record = self.record(self.fetch_known(signature)?)?;
            record.ok_or_else(|| self.malformed("list of transactions"))
        })
    }

    /// A failed transaction's logs. Its error is known already, so they are not worth failing for.
    pub(super) fn logs(&self, signature: &Signature) -> Vec<String> {
        self.fetch_known(signature).ok().and_then(|it| it.meta.log_messages).unwrap_or_default()
    }

    /// Anyone can bury an address under failed transactions, so they do not count toward the limit.
    pub(super) fn successes(
        &self,
        address: &Pubkey,
        page: &Page,
    ) -> Result<Vec<chain::Listed>, ChainError> {
        let mut signatures = Vec::new();
        let mut before = page.before.map(|signature| signature.to_string());
        let until = page.until.map(|signature| signature.to_string());
        let mut limit = page.limit.saturating_mul(2).min(LONGEST_LIST);
        while signatures.len() < page.limit {
            let options = json!({ "before": before, "until": until, "limit": limit });
            let params = json!([address.to_string(), self.transport.fresh(options)]);
            let listed: Vec<Listed> = self.call("getSignaturesForAddress", params)?;
            for entry in &listed {
                if entry.confirmation_status == Some(Commitment::Processed) {
                    continue;
                }
                // A node that has not reached a page's bounds would answer as if there were none.
                self.transport.saw(entry.slot);
                if entry.err.is_none() {
                    let signature =
                        entry.signature.parse().map_err(|_| self.malformed("signature"))?;
                    signatures.push(chain::Listed { signature, slot: entry.slot });
                }
            }
            let last = listed.last().map(|entry| entry.signature.clone());
            if listed.len() < limit {
                break;
            } else if last == before {
                return Err(self.malformed("list of transactions"));
            }
            (before, limit) = (last, LONGEST_LIST);
        }
        signatures.truncate(page.limit);
        Ok(signatures)
    }

    /// Fetches a transaction that is known to be confirmed, so a node that lacks it is behind.
    fn fetch_known(&self, signature: &Signature) -> Result<Fetched, ChainError> {
        self.transport.call_until_found("getTransaction", &fetch_params(signature), signature)
    }

    /// `None` for a transaction that failed.
    fn record(&self, fetched: Fetched) -> Result<Option<Record>, ChainError> {
        let (malformed, meta) = (|| self.malformed("transaction"), fetched.meta);
        if meta.err.is_some() {
            return Ok(None);
        }
        let transaction = wincode::deserialize::<VersionedTransaction>(&fetched.transaction.0).ok();
        let transaction = transaction.filter(|it| it.sanitize().is_ok()).ok_or_else(malformed)?;
        let inner = meta.inner_instructions.ok_or_else(|| {
            let origin = self.origin();
            ChainError::Unusable(format!(
                "{origin} keeps no inner instructions, which history needs"
            ))
        })?;
        let loaded = meta.loaded_addresses.unwrap_or_default();
        let mut keys = transaction.message.static_account_keys().to_vec();
        keys.extend(loaded.writable.iter().chain(&loaded.readonly).map(|address| address.0));
        Ok(Some(Record {
            signature: transaction.signatures[0],
            slot: fetched.slot,
            time: match fetched.block_time {
                Some(time) => time,
                None => self.call("getBlockTime", json!([fetched.slot]))?,
            },
            fee_payer: keys[0],
            instructions: executed(&transaction, &inner, &keys).ok_or_else(malformed)?,
            logs: meta.log_messages.unwrap_or_default(),
            fee: meta.balances.fee,
            balances: meta.balances.changed(&keys).ok_or_else(malformed)?,
        }))
    }
}

impl Balances {
    fn changed(&self, keys: &[Pubkey]) -> Option<Vec<Balance>> {
        let (lamports, mut all) = (self.pre_balances.iter().zip(&self.post_balances), Vec::new());
        for (index, (&address, (&before, &after))) in keys.iter().zip(lamports).enumerate() {
            let held = [&self.pre_token_balances, &self.post_token_balances]
                .map(|list| list.iter().flatten().find(|held| held.account_index == index));
            let units =
                held.map(|it| it.map_or(Some(0), |it| it.ui_token_amount.amount.parse().ok()));
            let units = Change { before: units[0]?, after: units[1]? };
            let tokens = held[1].or(held[0]).and_then(|it| {
                let decimals = it.ui_token_amount.decimals;
                Some(TokenBalance { mint: it.mint.0, owner: it.owner?.0, decimals, units })
            });
            all.push(Balance { address, lamports: Change { before, after }, tokens });
        }
        all.retain(Balance::has_changed);
        Some(all)
    }
}

fn fetch_params(signature: &Signature) -> Value {
    let options = json!({
        "encoding": "base64",
        "commitment": "confirmed",
        "maxSupportedTransactionVersion": 1,
    });
    json!([signature.to_string(), options])
}

/// Every instruction in the order it ran. `None` if one names an account that is not among `keys`.
fn executed(
    transaction: &VersionedTransaction,
    inner: &[Invocations],
    keys: &[Pubkey],
) -> Option<Vec<Executed>> {
    let key = |index: &u8| keys.get(usize::from(*index)).copied();
    let resolve = |program: &u8, accounts: &[u8], data, stack_height| {
        let accounts = accounts.iter().map(key).collect::<Option<_>>()?;
        Some(Executed { program: key(program)?, accounts, data, stack_height })
    };
    let mut all = Vec::new();
    for (index, top) in transaction.message.instructions().iter().enumerate() {
        all.push(resolve(&top.program_id_index, &top.accounts, top.data.clone(), 1)?);
        let groups = inner.iter().filter(|group| group.index == index);
        for invoked in groups.flat_map(|group| &group.instructions) {
            let data = bs58::decode(&invoked.data).into_vec().ok()?;
            let height = invoked.stack_height.unwrap_or(2);
            all.push(resolve(&invoked.program_id_index, &invoked.accounts, data, height)?);
        }
    }
    Some(all)
}
