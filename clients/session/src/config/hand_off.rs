//! The config of a home that is made for a sub-agent.

use toml_edit::{DocumentMut, Item, table, value};

use super::Config;
use crate::{Error, Home, Network, Result};

/// Copied whole, so that a setting added to one later is carried too. `[mcp]` is left behind: it
/// only adds servers and their credentials.
const INHERITED: [&str; 3] = ["programs", "rpc", "x402"];

/// Variables that override a setting under `[x402]`. The other process may not inherit them.
const VARIABLES: [(&str, &str); 2] =
    [("FUIN_X402_MAX_PER_CALL", "max_per_call"), ("FUIN_X402_MAX_PER_DAY", "max_per_day")];

impl Config {
    /// Gives `home` the way to `network`, and every setting that bounds an agent here.
    pub fn hand_off(&self, home: &Home, network: &Network) -> Result<()> {
        let own: DocumentMut = self.table.to_string().parse().map_err(Error::internal)?;
        let sandbox = self.sandbox_file()?;
        Self::edit(home, |config| {
            match network {
                Network::Rpc(url) => config["cluster"] = value(url.as_str()),
                Network::Sandbox => {
                    config["cluster"] = value("sandbox");
                    section(config, "sandbox")["file"] = value(&*sandbox.to_string_lossy());
                }
            }
            for name in INHERITED {
                let settings = own.get(name).and_then(Item::as_table_like);
                for (key, setting) in settings.into_iter().flat_map(|it| it.iter()) {
                    section(config, name)[key] = setting.clone();
                }
            }
            for (variable, key) in VARIABLES {
                if let Some(text) = std::env::var(variable).ok().filter(|it| !it.trim().is_empty())
                {
                    section(config, "x402")[key] = value(text.trim());
                }
            }
            Ok(())
        })
        .map(drop)
    }
}

fn section<'a>(config: &'a mut DocumentMut, name: &str) -> &'a mut Item {
    config.entry(name).or_insert(table())
}
