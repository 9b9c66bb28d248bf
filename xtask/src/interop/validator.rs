//! A running Surfpool.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

use crate::{anchor, shell};

/// An offline validator on loopback, with mainnet's USDC mint and live prices for SOL ($100) and
/// USDC ($1). `requestAirdrop` gives SOL, and `surfnet_setTokenAccount` gives tokens.
pub struct Validator {
    process: Child,
    url: String,
}

impl Validator {
    /// `command` runs Surfpool, and may name further programs.
    pub(super) fn start(mut command: Command) -> Result<Self> {
        for name in anchor::PROGRAMS {
            let bytecode = shell::root().join(format!("clients/sandbox/programs/{name}.so"));
            command.arg(anchor::declared_id(shell::root(), name)?).arg(bytecode);
        }
        let process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut validator = Self { process, url: String::new() };
        let stdout = validator.process.stdout.take().context("Surfpool has no output")?;
        validator.url =
            BufReader::new(stdout).lines().next().context("Surfpool did not start")??;
        Ok(validator)
    }

    /// The JSON-RPC URL.
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Validator {
    fn drop(&mut self) {
        // Waiting closes its standard input, which is what stops it.
        let _ = self.process.wait();
    }
}
