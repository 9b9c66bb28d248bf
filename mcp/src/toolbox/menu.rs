//! The names of the toolsets, and the choice that `--tools` or `?tools=` makes among them.

use fuin_session::{Code, Error, keys, text::quoted};

use crate::{Toolset, config};

pub(crate) struct Menu {
    names: Vec<String>,
    defaults: Vec<String>,
}

impl Menu {
    pub fn of(toolsets: &[Toolset]) -> Self {
        let name = |toolset: &Toolset| toolset.name.clone();
        Self {
            names: toolsets.iter().map(name).collect(),
            defaults: toolsets.iter().filter(|toolset| toolset.is_default).map(name).collect(),
        }
    }

    /// Returns the name as `--tools` spells it.
    pub fn add_mount(&mut self, text: &str) -> Result<String, Error> {
        let name = keys::name(text)
            .filter(|name| self.words().all(|taken| taken != name))
            .ok_or_else(|| {
                let rule = "Use up to 31 letters, digits, - and _, and no other toolset's name";
                config::invalid(
                    "mcp.mounts",
                    format!("{} cannot name a mount. {rule}", quoted(text)),
                )
            })?;
        self.names.push(name.clone());
        self.defaults.push(name.clone());
        Ok(name)
    }

    pub fn defaults(&self) -> Vec<String> {
        self.defaults.clone()
    }

    /// Reads a list such as `default, Markets`. An empty one chooses nothing in particular.
    pub fn choose(&self, list: &str) -> Result<Option<Vec<String>>, Error> {
        let mut chosen = Vec::new();
        for word in list
            .to_lowercase()
            .split(|c: char| c == ',' || c.is_whitespace())
            .filter(|word| !word.is_empty())
        {
            match word {
                "all" => chosen.extend(self.words().map(String::from)),
                "default" => chosen.extend(self.defaults()),
                _ if self.words().any(|known| known == word) => chosen.push(word.into()),
                _ => {
                    let known = self.words().collect::<Vec<_>>().join(", ");
                    return Err(Error::new(
                        Code::UnknownToolset,
                        format!("{} is not a toolset. Choose from: {known}.", quoted(word)),
                    ));
                }
            }
        }
        chosen.sort();
        chosen.dedup();
        Ok(Some(chosen).filter(|chosen| !chosen.is_empty()))
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str).chain(["default", "all"])
    }
}
