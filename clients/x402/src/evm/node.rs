use alloy_primitives::{Address, Bytes, U64};
use alloy_sol_types::{SolCall, sol};
use fuin_io::http::{Http, Method, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Trace, Usdc};
use crate::{Error, Settlement};

sol! {
    function balanceOf(address owner) returns (uint256);
    function authorizationState(address authorizer, bytes32 nonce) returns (bool);
}

/// A Base JSON-RPC endpoint, for reading only. Paying needs none.
pub struct Node {
    url: Url,
    http: Http,
}

impl Node {
    pub fn new(url: Url) -> Self {
        Self { url, http: Http::default() }
    }

    pub fn chain_id(&self) -> Result<u64, Error> {
        self.ask::<U64>("eth_chainId", json!([])).map(|id| id.to())
    }

    /// What `owner` holds, in micro-dollars.
    pub fn balance(&self, token: Usdc, owner: Address) -> Result<u64, Error> {
        let balance = self.call(token.address, &balanceOfCall { owner }, json!("latest"))?;
        Ok(balance.saturating_to())
    }

    /// `None` when this node is on another chain than the authorization.
    pub fn settlement(&self, trace: &Trace) -> Result<Option<Settlement>, Error> {
        #[derive(Deserialize)]
        struct Block {
            number: U64,
            timestamp: U64,
        }
        if self.chain_id()? != trace.chain_id {
            return Ok(None);
        }
        // Both facts come from one block: unused in a block past the deadline is unused for good.
        let block: Block = self.ask("eth_getBlockByNumber", json!(["latest", false]))?;
        let state = authorizationStateCall { authorizer: trace.payer, nonce: trace.nonce };
        Ok(Some(match self.call(trace.token, &state, json!(block.number))? {
            true => Settlement::Settled(None),
            false if block.timestamp.to::<u64>() >= trace.valid_before => Settlement::Lapsed,
            false => Settlement::Open,
        }))
    }

    fn call<C: SolCall>(&self, to: Address, call: &C, block: Value) -> Result<C::Return, Error> {
        let params = json!([{"to": to, "data": Bytes::from(call.abi_encode())}, block]);
        let returned: Bytes = self.ask("eth_call", params)?;
        C::abi_decode_returns(&returned).map_err(|_| Error::Node("eth_call"))
    }

    fn ask<T: DeserializeOwned>(&self, method: &'static str, params: Value) -> Result<T, Error> {
        #[derive(Deserialize)]
        struct Reply<T> {
            result: T,
        }
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let response = self.http.send(Method::POST, &self.url, |request| request.json(&body))?;
        response.json().map(|Reply { result }| result).map_err(|_| Error::Node(method))
    }
}
