//! Test money, where a cluster gives it away.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use fuin_sdk::{
    Client, Pubkey, Token, TokenAmount,
    chain::{Cluster, rpc::Rpc},
};
use fuin_session::{Code, Error, Network, Result, Session};
use serde_json::{Value, json};

use crate::market;

const LAMPORTS_PER_SOL: u64 = 1_000_000_000;
/// The most that devnet's faucet gives at once.
const LARGEST_AIRDROP: u64 = 5 * LAMPORTS_PER_SOL;
/// A faucet that is rate-limited stays so for hours.
const PATIENCE: Duration = Duration::from_secs(1);
const LANDING: Duration = Duration::from_secs(45);
const POLL: Duration = Duration::from_millis(400);

pub struct Faucet {
    client: Client,
    rpc: Rpc,
    /// Surfpool writes any account on request.
    is_surfpool: bool,
}

impl Faucet {
    /// `None` on mainnet. Surfpool has one even when it copies mainnet, genesis hash and all.
    pub fn of(session: &Session) -> Result<Option<Self>> {
        let Network::Rpc(url) = session.network() else { return Ok(None) };
        let (client, rpc) = (session.client()?, Rpc::new(url.as_str())?.with_patience(PATIENCE));
        let is_mainnet = client.chain().cluster()? == Cluster::Mainnet;
        let version = rpc.call::<Value>("getVersion", json!([])).unwrap_or_default();
        let is_surfpool = version["surfnet-version"].is_string();
        Ok((is_surfpool || !is_mainnet).then_some(Self { client, rpc, is_surfpool }))
    }

    /// On Surfpool, sets up the mints and prices that a first vault lists. Returns whether any was
    /// missing.
    pub fn set_up_market(&self) -> Result<bool> {
        let missing = if self.is_surfpool { market::missing(&self.client)? } else { Vec::new() };
        for (address, account) in &missing {
            let update = json!({
                "lamports": account.lamports,
                "data": hex::encode(&account.data),
                "owner": account.owner.to_string(),
            });
            self.rpc.call::<Value>("surfnet_setAccount", json!([address.to_string(), update]))?;
        }
        Ok(!missing.is_empty())
    }

    pub(crate) fn gives(&self, token: Token) -> bool {
        token.is_sol() || self.is_surfpool
    }

    /// Brings what `owner` holds up to `wanted`.
    pub(crate) fn fill(&self, owner: Pubkey, wanted: TokenAmount) -> Result<()> {
        let held = || Ok::<_, Error>(self.client.balance(&owner, wanted.token)?.units);
        loop {
            let before = held()?;
            if before >= wanted.units {
                return Ok(());
            }
            self.ask(owner, wanted, before)?;
            let asked = Instant::now();
            while held()? <= before {
                if asked.elapsed() > LANDING {
                    let message = "Its transfer did not arrive";
                    return Err(Error::new(Code::InsufficientFunds, message));
                }
                sleep(POLL);
            }
        }
    }

    fn ask(&self, owner: Pubkey, wanted: TokenAmount, held: u64) -> Result<Value> {
        let (owner, Token { mint, program, .. }) = (owner.to_string(), wanted.token);
        if wanted.token.is_sol() {
            let short = (wanted.units - held).min(LARGEST_AIRDROP);
            let params = json!([owner, short.next_multiple_of(LAMPORTS_PER_SOL)]);
            return Ok(self.rpc.call("requestAirdrop", params)?);
        }
        let params =
            json!([owner, mint.to_string(), { "amount": wanted.units }, program.to_string()]);
        Ok(self.rpc.call("surfnet_setTokenAccount", params)?)
    }
}
