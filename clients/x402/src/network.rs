//! Networks, under their CAIP-2 ids and the names that version 1 used.

use std::fmt;

use fuin_sdk::chain::Cluster;

const BASE: &str = "eip155:8453";
const BASE_SEPOLIA: &str = "eip155:84532";
const MAINNET: &str = "solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp";
const DEVNET: &str = "solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1";
const TESTNET: &str = "solana:4uhcVJyU9pJkvQyS88uRDiswHXSCkY3z";
const SANDBOX: &str = "solana:sandbox";

const NAMES: [(&str, &str); 5] = [
    ("base", BASE),
    ("base-sepolia", BASE_SEPOLIA),
    ("solana", MAINNET),
    ("solana-devnet", DEVNET),
    ("solana-testnet", TESTNET),
];

/// Other names that sellers write.
const ALIASES: [(&str, &str); 8] = [
    ("base-mainnet", BASE),
    ("solana-mainnet", MAINNET),
    ("solana-mainnet-beta", MAINNET),
    ("solana:mainnet", MAINNET),
    ("solana:mainnet-beta", MAINNET),
    ("solana:devnet", DEVNET),
    ("solana:testnet", TESTNET),
    ("solana:sandbox", SANDBOX),
];

/// A network's CAIP-2 id, or the seller's own name for one that Fuin does not know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Network(String);

impl Network {
    pub fn new(name_or_id: &str) -> Self {
        let mut names = NAMES.iter().chain(&ALIASES);
        if let Some((_, id)) = names.find(|(name, _)| name.eq_ignore_ascii_case(name_or_id)) {
            return Self((*id).to_owned());
        }
        // CAIP-2 keeps 32 characters of a genesis hash, and some sellers write all of it.
        Self(match name_or_id.split_once(':') {
            Some((namespace, id)) => format!("{}:{id:.32}", namespace.to_ascii_lowercase()),
            None => name_or_id.to_owned(),
        })
    }

    pub fn of(cluster: Cluster) -> Self {
        Self(match cluster {
            Cluster::Sandbox => SANDBOX.to_owned(),
            Cluster::Mainnet => MAINNET.to_owned(),
            Cluster::Devnet => DEVNET.to_owned(),
            Cluster::Testnet => TESTNET.to_owned(),
            Cluster::Other(genesis) => format!("solana:{:.32}", genesis.to_string()),
        })
    }

    pub fn id(&self) -> &str {
        &self.0
    }

    pub fn is_solana(&self) -> bool {
        self.0.starts_with("solana:")
    }

    pub fn evm_chain_id(&self) -> Option<u64> {
        self.0.strip_prefix("eip155:")?.parse().ok()
    }
}

/// The short name where there is one.
impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known = NAMES.iter().find(|(_, id)| *id == self.0);
        f.write_str(known.map_or(&self.0, |(name, _)| name))
    }
}

#[cfg(test)]
mod tests {
    use fuin_sdk::chain::Hash;

    use super::*;

    #[test]
    fn an_old_name_and_its_id_are_one_network() {
        assert_eq!(Network::new("base").evm_chain_id(), Some(8453));
        assert_eq!(Network::new("solana-devnet"), Network::of(Cluster::Devnet));
        assert_eq!(Network::new("eip155:84532").to_string(), "base-sepolia");
    }

    #[test]
    fn a_private_cluster_is_named_by_the_start_of_its_genesis_hash() {
        let genesis: Hash = "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d".parse().unwrap();
        assert_eq!(Network::of(Cluster::Other(genesis)).id(), MAINNET);
    }
}
