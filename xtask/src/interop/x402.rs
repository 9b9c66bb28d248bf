//! The official x402 server and facilitator take our payments: on anvil, and from a vault.

use anyhow::Result;

use super::Tools;
use crate::shell;

pub fn run(tools: &Tools) -> Result<()> {
    let (fuin, node) = (tools.fuin()?, tools.node()?);
    shell::run(node.command()?.arg("x402/base.ts").arg(fuin))?;
    let validator = tools.validator()?;
    shell::run(node.command()?.arg("x402/solana.ts").arg(fuin).arg(validator.url()))
}
