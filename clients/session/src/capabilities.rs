//! What is allowed on the sandbox and nowhere else. This is the one place that decides it.

use crate::Network;

/// Code asks for the capability that it needs, not for which cluster it is on. Only the sandbox has
/// any: devnet is treated as mainnet is, so that what works there works with real money.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// The chain runs in this process. It has a faucet, a clock and prices that can be set, and reads
    /// cost nothing.
    pub simulated: bool,
    /// Nothing of value is at stake, so nobody is asked to confirm, and rent is not worth saving.
    pub play_money: bool,
    /// The guardian may be one of Fuin's named keys, which Fuin then signs with unasked.
    pub local_guardian: bool,
    /// An agent's key may also guard a vault, where no limit binds it.
    pub agent_may_guard: bool,
    /// No stranger can launch a basket or issue a delegate, so a symbol or a key alone is a safe name.
    pub trusted_names: bool,
    /// An x402 seller may be on this machine.
    pub loopback_sellers: bool,
    /// A server that listens only on this machine may serve callers who have not signed in.
    pub anonymous_callers: bool,
}

impl Capabilities {
    pub fn of(network: &Network) -> Self {
        let is_sandbox = *network == Network::Sandbox;
        Self {
            simulated: is_sandbox,
            play_money: is_sandbox,
            local_guardian: is_sandbox,
            agent_may_guard: is_sandbox,
            trusted_names: is_sandbox,
            loopback_sellers: is_sandbox,
            anonymous_callers: is_sandbox,
        }
    }
}
