//! The runtime features that the programs need.

use fuin_sdk::{Client, Pubkey, chain::Cluster};
use fuin_session::Result;

const SBPF_V3: Pubkey = Pubkey::from_str_const("5cC3foj77CWun58pC51ebHFUWavHWKarWyR5UUik7dnC");
const P_TOKEN: Pubkey = Pubkey::from_str_const("ptokFjwyJtrwCa9Kgo9xoDS59V4QccBGEaRFnRPnSdP");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    /// Without it the cluster cannot load the programs.
    pub sbpf_v3: bool,
    /// Without it a vault cannot unwrap SOL, so swaps into SOL fail.
    pub p_token: bool,
}

impl Features {
    pub fn of(client: &Client) -> Result<Self> {
        // A local validator may run a feature that it keeps no account for.
        let local = matches!(client.chain().cluster()?, Cluster::Other(_) | Cluster::Sandbox);
        let accounts = client.snapshot([SBPF_V3, P_TOKEN])?;
        // A feature's account holds the slot of its activation, as an option.
        let active = |id| accounts.get(&id).map_or(local, |it| it.data.first() == Some(&1));
        Ok(Self { sbpf_v3: active(SBPF_V3), p_token: active(P_TOKEN) })
    }
}
