//! `config.toml`: the cluster, program ids, and a section for each feature that has settings.

mod hand_off;
mod layout;
mod salvage;

use std::{collections::BTreeMap, fmt::Display, path::PathBuf};

use fuin_sdk::Pubkey;
pub use salvage::Salvaged;
use serde::{Deserialize, de::DeserializeOwned};
pub use toml_edit::DocumentMut;

use crate::{Code, Error, Home, Network, Result, files, secrets};

const VERSION: i64 = 1;
const FILE: &str = "config.toml";

#[derive(Clone)]
pub struct Config {
    path: PathBuf,
    table: toml::Table,
}

/// Where Fuin's programs are deployed on one cluster. `None` is the id that the program was built with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ProgramIds {
    pub fuin: Option<Pubkey>,
    pub dtf: Option<Pubkey>,
}

impl Config {
    /// Reads the config. A missing file is an empty one.
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.join(FILE);
        let text = files::read_text(&path)?.unwrap_or_default();
        Self::parse(path, &text)
    }

    /// Changes the file atomically, keeping its comments and other sections.
    pub fn edit(home: &Home, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<Self> {
        let path = home.join(FILE);
        let _turn = files::lock(&path.with_extension("lock"))?;
        let text = files::read_text(&path)?.unwrap_or_default();
        let current = Self::parse(path.clone(), &text)?;
        let mut document: DocumentMut = text.parse().map_err(|_| current.fault("not TOML."))?;
        document.entry("version").or_insert(toml_edit::value(VERSION));
        change(&mut document)?;
        let text = document.to_string();
        let changed = Self::parse(path, &text)?;
        // A link stays a link.
        let target = changed.path.canonicalize().unwrap_or_else(|_| changed.path.clone());
        files::replace(&target, text.as_bytes())?;
        Ok(changed)
    }

    /// The cluster that `fuin use` chose, or else the sandbox.
    pub fn network(&self) -> Result<Network> {
        let name: Option<String> = self.section("cluster")?;
        name.map_or(Ok(Network::Sandbox), |name| name.parse().map_err(|cause| self.fault(cause)))
    }

    /// The ids under `[programs.NAME]`, where NAME is [`Network::name`].
    pub fn programs(&self, network: &Network) -> Result<ProgramIds> {
        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Written {
            fuin: Option<String>,
            dtf: Option<String>,
        }
        let name = network.name();
        let mut clusters: BTreeMap<String, Written> = self.section("programs")?;
        let written = clusters.remove(&name).unwrap_or_default();
        let address = |program: &str, text: Option<String>| {
            let parsed = text.map(|text| text.trim().parse()).transpose();
            parsed.map_err(|_| self.fault(format!("programs.{name}.{program} is not an address.")))
        };
        Ok(ProgramIds { fuin: address("fuin", written.fuin)?, dtf: address("dtf", written.dtf)? })
    }

    /// The addresses under `[guardians]` for this cluster.
    pub fn guardians(&self, network: &Network) -> Result<Vec<String>> {
        let mut clusters: BTreeMap<String, Vec<String>> = self.section("guardians")?;
        Ok(clusters.remove(&network.name()).unwrap_or_default())
    }

    /// The address under `[authorities]` for this cluster.
    pub fn trusted_authority(&self, network: &Network) -> Result<Option<Pubkey>> {
        let name = network.name();
        let mut clusters: BTreeMap<String, String> = self.section("authorities")?;
        let parsed = clusters.remove(&name).map(|text| text.trim().parse()).transpose();
        parsed.map_err(|_| self.fault(format!("authorities.{name} is not an address.")))
    }

    /// The sandbox's file. A home made for a sub-agent names its maker's, under `[sandbox]`.
    pub fn sandbox_file(&self) -> Result<PathBuf> {
        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Written {
            file: Option<PathBuf>,
        }
        let file = self.section::<Written>("sandbox")?.file;
        Ok(self.path.with_file_name("").join(file.unwrap_or("sandbox.db".into())))
    }

    /// One feature's settings, or their defaults when the file has no such section.
    pub fn section<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        self.table.get(name).map_or(Ok(T::default()), |value| {
            let read = value.clone().try_into();
            read.map_err(|cause| self.fault(format!("in `{name}`: {}", cause.to_string().trim())))
        })
    }

    fn parse(path: PathBuf, text: &str) -> Result<Self> {
        let mut config = Self { path, table: toml::Table::new() };
        // The parser's own report quotes the line, which may hold a URL with an API key.
        config.table = text.parse().map_err(|cause: toml::de::Error| {
            let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            config.fault(format!("line {}: {}", before.split('\n').count(), cause.message()))
        })?;
        let version = config.section::<Option<i64>>("version")?.unwrap_or(VERSION);
        if version > VERSION {
            return Err(Error::newer_format(&config.path, version, VERSION));
        }
        layout::check(&config.table).map_err(|cause| config.fault(cause))?;
        Ok(config)
    }

    fn fault(&self, cause: impl Display) -> Error {
        let cause = secrets::redact(&cause.to_string(), &self.table.to_string());
        Error::new(Code::InvalidConfig, format!("{}: {cause}", self.path.display()))
    }
}
