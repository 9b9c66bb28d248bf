//! Reading a faulty config far enough to stop agents: the cluster, the programs and the guardians.

use std::{fs::File, io::Read};

use fuin_sdk::Pubkey;
use toml::{Table, Value};

use super::{Config, FILE};
use crate::{Home, Network, Result};

const MAX_BYTES: u64 = 1 << 20;

/// What could be read of the config.
pub struct Salvaged {
    /// Only the settings that lead to a vault, and only those that are valid.
    pub config: Config,
    /// A line that was left out may have chosen the cluster.
    cluster_in_doubt: bool,
}

impl Config {
    /// Never fails, whatever the file holds. It grants nothing, so it must serve only to stop.
    pub fn salvage(home: &Home) -> Salvaged {
        let path = home.join(FILE);
        let mut bytes = Vec::new();
        let read = File::open(&path).and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes));
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}');
        let written = text.parse().unwrap_or_else(|_| line_by_line(text));

        let mut table = Table::new();
        for (name, value) in written {
            let name = name.to_ascii_lowercase();
            table.extend(usable(&[&name], value).map(|value| (name, value)));
        }
        let unread = read.is_err() && path.symlink_metadata().is_ok();
        let cluster_in_doubt =
            !table.contains_key("cluster") && (unread || may_name_a_cluster(text));
        Salvaged { config: Self { path, table }, cluster_in_doubt }
    }
}

impl Salvaged {
    /// Refuses to guess: freezing the sandbox in place of mainnet would look like success.
    pub fn network(&self) -> Result<Network> {
        if self.cluster_in_doubt {
            return Err(self.config.fault(
                "the cluster cannot be read from it, so nothing was stopped. Name the cluster, as \
                 in SOLANA_RPC_URL=mainnet, and repeat this.",
            ));
        }
        self.config.network()
    }
}

/// Whether some line looks like `cluster = …` under the wrong heading, or with a misspelt side.
fn may_name_a_cluster(text: &str) -> bool {
    let lines = || text.lines().map(|line| line.trim().to_ascii_lowercase());
    let mut above_sections = lines().take_while(|line| !line.starts_with('['));
    lines().any(|line| line.starts_with("cluster"))
        || above_sections.any(|line| {
            let setting = line.split('#').next().unwrap_or_default();
            let mut words =
                setting.split([' ', '\t', '=', '"', '\'']).filter(|word| !word.is_empty());
            setting.starts_with("cl") || words.any(|word| word.parse::<Network>().is_ok())
        })
}

/// Reads each setting on its own, under the heading before it.
fn line_by_line(text: &str) -> Table {
    let (mut table, mut heading, mut pending) = (Table::new(), "", String::new());
    for line in text.lines().map(str::trim) {
        if line.starts_with('[') {
            heading = line;
            pending.clear();
            continue;
        }
        // A list may go on over several lines, until the next setting begins.
        if line.contains('=') {
            pending.clear();
        }
        pending.extend([line, "\n"]);
        if line.contains('=') || line.contains(']') || heading.is_empty() {
            if let Ok(setting) = format!("{heading}\n{pending}").parse() {
                merge(&mut table, setting);
            }
            if heading.is_empty() || line.contains(']') {
                pending.clear();
            }
        }
    }
    table
}

fn merge(table: &mut Table, more: Table) {
    for (key, value) in more {
        match (table.get_mut(&key), value) {
            (Some(Value::Table(held)), Value::Table(more)) => merge(held, more),
            // Of two different values, neither can be trusted.
            (Some(held), value) if *held != value => *held = Value::Boolean(false),
            (_, value) => drop(table.insert(key, value)),
        }
    }
}

/// The part of the value at `path` that is valid and helps to reach a vault.
fn usable(path: &[&str], value: Value) -> Option<Value> {
    let is_address =
        |value: &Value| value.as_str().is_some_and(|it| it.trim().parse::<Pubkey>().is_ok());
    match (path, value) {
        (["programs" | "guardians" | "rpc" | "sandbox"] | ["programs", _], Value::Table(table)) => {
            let kept = table.into_iter().filter_map(|(key, value)| {
                let key = key.to_ascii_lowercase();
                let value = usable(&[path, &[&key]].concat(), value)?;
                Some((key, value))
            });
            Some(Value::Table(kept.collect()))
        }
        (["guardians", _], Value::Array(list)) => {
            Some(Value::Array(list.into_iter().filter(is_address).collect()))
        }
        (["cluster"], value) => value.as_str()?.parse::<Network>().is_ok().then_some(value),
        (["programs", _, "fuin" | "dtf"], value) => is_address(&value).then_some(value),
        (["rpc", "max_priority_fee"], value @ Value::Integer(0..)) => Some(value),
        (["sandbox", "file"], value @ Value::String(_)) => Some(value),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Code;

    const ADDRESS: &str = "Vote111111111111111111111111111111111111111";

    fn salvage(text: impl AsRef<[u8]>) -> Salvaged {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(FILE), text).unwrap();
        Config::salvage(&Home::at(folder.path()))
    }

    #[test]
    fn the_way_to_a_vault_survives_any_other_fault() {
        let devnet = "devnet".parse().unwrap();
        for fault in
            [&b"[x402]\nmax_per_day = 5USD"[..], b"[x402\nfuin = 1", b"[rpc]\nfee = 1", b"\xff"]
        {
            let good = format!(
                "version = 9\ncluster = \"devnet\"\n[Programs.Devnet]\nfuin = \"{ADDRESS}\"\ndtf = 3\n\
                 [guardians]\ndevnet = [\n  \"{ADDRESS}\",\n  \"typo\",\n]\n"
            );
            let salvaged = salvage([good.as_bytes(), fault].concat());

            assert_eq!(salvaged.network().as_ref(), Ok(&devnet));
            assert_eq!(salvaged.config.programs(&devnet).unwrap().fuin, ADDRESS.parse().ok());
            assert_eq!(salvaged.config.guardians(&devnet).unwrap(), [ADDRESS]);
        }
    }

    #[test]
    fn a_cluster_that_cannot_be_read_is_not_taken_for_the_sandbox() {
        for text in [
            "cluster = mainnet",
            "clustr = \"mainnet\"",
            "network = \"mainnet\"",
            "cluster = \"mainet\"",
            "cluster = \"sandbox\"\ncluster = \"mainnet\"",
            "[x402]\ncluster = \"mainnet\"",
        ] {
            assert_eq!(salvage(text).network().unwrap_err().code, Code::InvalidConfig, "{text}");
        }
        for text in
            ["# Not mainnet\n\n[x402]\nmax_per_day = 5USD", "verison = 1", "max_per_call = 1USD"]
        {
            assert_eq!(salvage(text).network(), Ok(Network::Sandbox), "{text}");
        }
    }
}
