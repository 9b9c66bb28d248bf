//! Reading accounts by address, and by what they hold.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use solana_rpc_client_api::{
    request::{MAX_GET_PROGRAM_ACCOUNT_FILTERS, MAX_MULTIPLE_ACCOUNTS, RpcRequest},
    response::{Response, RpcKeyedAccount, UiAccount},
};

use super::{Rpc, base58, in_parallel};
use crate::{
    Pubkey,
    chain::{Account, ChainError, Filter},
};

const TOKEN_OWNER_OFFSET: usize = 32;
const LONGEST_FILTER: usize = 128;

impl Rpc {
    pub(super) fn read_accounts(
        &self,
        addresses: &[Pubkey],
    ) -> Result<Vec<Option<Account>>, ChainError> {
        let batches: Vec<_> = addresses.chunks(MAX_MULTIPLE_ACCOUNTS).collect();
        let accounts = in_parallel(&batches, |batch| {
            let params = json!([base58(batch), self.account_options()]);
            let reply: Response<_> =
                self.transport.call(RpcRequest::GetMultipleAccounts, params)?;
            self.decode_accounts(reply.value, batch.len())
        })?;
        Ok(accounts.into_iter().flatten().collect())
    }

    pub(super) fn scan_accounts(
        &self,
        program: &Pubkey,
        filters: &[Filter],
    ) -> Result<Vec<(Pubkey, Account)>, ChainError> {
        let candidates = if [anchor_spl::token::ID, anchor_spl::token_2022::ID].contains(program) {
            self.token_accounts(program, filters)?
        } else {
            self.program_accounts(program, filters)?
        };
        let mut found = Vec::with_capacity(candidates.len());
        for RpcKeyedAccount { pubkey, account } in candidates {
            let account = self.decode_account(&account)?;
            // The node was given only as many of the filters as it takes.
            if account.lamports > 0 && filters.iter().all(|filter| filter.matches(&account.data)) {
                found.push((self.parse("address", &pubkey)?, account));
            }
        }
        found.sort_unstable_by_key(|(address, _)| *address);
        Ok(found)
    }

    /// Nodes refuse to scan the token programs, but index their accounts by owner.
    fn token_accounts(
        &self,
        program: &Pubkey,
        filters: &[Filter],
    ) -> Result<Vec<RpcKeyedAccount>, ChainError> {
        let owner = filters
            .iter()
            .filter(|filter| filter.offset == TOKEN_OWNER_OFFSET)
            .find_map(|filter| Pubkey::try_from(filter.bytes.as_slice()).ok())
            .ok_or_else(|| ChainError("a scan of token accounts must name their owner".into()))?;
        let by = json!({ "programId": program.to_string() });
        let params = json!([owner.to_string(), by, self.account_options()]);
        let reply: Response<_> =
            self.transport.call(RpcRequest::GetTokenAccountsByOwner, params)?;
        Ok(reply.value)
    }

    fn program_accounts(
        &self,
        program: &Pubkey,
        filters: &[Filter],
    ) -> Result<Vec<RpcKeyedAccount>, ChainError> {
        let memcmp = |Filter { offset, bytes }: &Filter| {
            let bytes = BASE64_STANDARD.encode(&bytes[..bytes.len().min(LONGEST_FILTER)]);
            json!({ "memcmp": { "offset": offset, "bytes": bytes, "encoding": "base64" } })
        };
        let mut options = self.account_options();
        options["filters"] =
            filters.iter().take(MAX_GET_PROGRAM_ACCOUNT_FILTERS).map(memcmp).collect();
        let params = json!([program.to_string(), options]);
        Ok(self.transport.call(RpcRequest::GetProgramAccounts, params)?)
    }

    fn account_options(&self) -> Value {
        self.transport.fresh(json!({ "encoding": "base64" }))
    }

    pub(super) fn decode_accounts(
        &self,
        accounts: Vec<Option<UiAccount>>,
        expected: usize,
    ) -> Result<Vec<Option<Account>>, ChainError> {
        if accounts.len() != expected {
            return Err(self.malformed("list of accounts"));
        }
        // A simulation shows a closed account as one with no lamports.
        let open = accounts.into_iter().map(|found| found.filter(|account| account.lamports > 0));
        open.map(|found| found.map(|account| self.decode_account(&account)).transpose()).collect()
    }

    fn decode_account(&self, account: &UiAccount) -> Result<Account, ChainError> {
        account.to_account().ok_or_else(|| self.malformed("account"))
    }
}
