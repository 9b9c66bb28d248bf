//! Anchor's own clients and Agave's own test runtime, which know the program only by its IDL.

use std::process::Command;

use anyhow::Result;

use super::Tools;
use crate::{idl, shell};

pub fn run(tools: &Tools) -> Result<()> {
    idl::run(&idl::Args { check: true })?;
    let (rust, mut node) = (tools.outside_binary("consumers")?, tools.node()?.command()?);
    let validator = tools.validator()?;
    let bytecode = shell::root().join("clients/sandbox/programs/fuin.so");
    shell::run(Command::new(rust).arg(validator.url()).arg(bytecode).env("RUST_LOG", "error"))?;
    shell::run(node.args(["anchor/pay.ts", validator.url()]))
}
