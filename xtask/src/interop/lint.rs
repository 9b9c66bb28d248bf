//! The type checker and linters, over all source that is not Rust.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::Tools;
use crate::shell;

pub fn run(tools: &Tools) -> Result<()> {
    let node = tools.node()?;
    shell::run(&mut node.tool("tsc")?)?;

    // Biome reads nothing above the folder of its settings.
    fs::rename(node.root().join("tests/interop/biome.json"), node.root().join("biome.json"))?;
    shell::run(node.tool("biome")?.current_dir(node.root()).args(["lint", "--error-on-warnings"]))?;

    let mut scripts = shell::checkout_files()?;
    scripts.retain(|file| {
        let text = fs::read(shell::root().join(file)).unwrap_or_default();
        let first = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
        first.starts_with(b"#!/") && first.ends_with(b"sh")
    });
    if scripts.is_empty() {
        return Ok(());
    }
    let shellcheck = Tools::conda("shellcheck", "0.11")?.join("shellcheck");
    shell::run(Command::new(shellcheck).current_dir(shell::root()).args(scripts))
}
