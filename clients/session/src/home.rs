use std::path::{Path, PathBuf};

use crate::{Code, Error, Result};

/// The folder that holds Fuin's state. Nothing is created in it until something is saved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home(PathBuf);

impl Home {
    /// `FUIN_HOME`, or else `fuin` in the platform's data folder.
    pub fn locate() -> Result<Self> {
        let named = std::env::var_os("FUIN_HOME").filter(|path| !path.is_empty());
        let path = named.map(PathBuf::from).or_else(|| Some(dirs::data_dir()?.join("fuin")));
        let path = path.ok_or_else(|| {
            Error::new(Code::NoHome, "This system has no data folder. Set FUIN_HOME to a folder.")
        })?;
        // An MCP client's config has no shell to expand `~`.
        let path = match (path.strip_prefix("~"), dirs::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path,
        };
        std::path::absolute(&path).map(Self).map_err(|cause| Error::io(&path, cause))
    }

    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }
}
