//! The dashboard in headless Chromium: on the sandbox, behind a TLS proxy, and with a browser wallet
//! on a validator.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Tools;
use crate::shell;

pub fn run(tools: &Tools) -> Result<()> {
    let (chromium, fuin, validator) = (chromium()?, tools.fuin()?, tools.validator()?);
    shell::run(
        tools
            .node()?
            .command()?
            // The tests mostly wait for the page's next poll, so they overlap well on few cores.
            .args([
                "--test",
                "--test-concurrency=3",
                "--test-timeout=300000",
                "dashboard/*.test.ts",
            ])
            .env("CHROMIUM", chromium)
            .env("FUIN_BIN", fuin)
            .env("SOLANA_RPC_URL", validator.url()),
    )
}

fn chromium() -> Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let mut places = env::split_paths(&path).flat_map(|folder| names.map(|name| folder.join(name)));
    let found =
        env::var_os("CHROMIUM").map(PathBuf::from).or_else(|| places.find(|it| it.is_file()));
    found.context("there is no Chromium on PATH: install it, or name it in CHROMIUM")
}
