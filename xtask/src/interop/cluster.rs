//! The workspace's own tests that need a validator, deployment among them.

use std::env;

use anyhow::Result;

use super::Tools;
use crate::shell;

pub fn run(tools: &Tools) -> Result<()> {
    let mut cargo = shell::cargo(shell::root());
    cargo.args(["test", "--workspace", "--test", "chain", "--test", "cluster", "--", "--ignored"]);
    cargo.env("FUIN_TEST_SURFPOOL", tools.surfpool()?).env("FUIN_TEST_XTASK", env::current_exe()?);
    shell::run(&mut cargo)
}
