//! Anchor's command-line tool, and the programs that it deploys.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell;

/// The members of `Anchor.toml`'s workspace.
pub const PROGRAMS: [&str; 2] = ["fuin", "dtf"];

const VERSION: &str = "1.2.2";

/// The first call installs it.
pub fn binary() -> Result<PathBuf> {
    let home = shell::installed(&format!("anchor-{VERSION}"), |home| {
        // Unoptimised, it builds in a fraction of the time, and it mostly waits on the cluster.
        let mut cargo = Command::new("cargo");
        cargo.args(["install", "--debug", "--locked", &format!("anchor-cli@{VERSION}"), "--root"]);
        cargo.arg(home).env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
        shell::run(&mut cargo)
    })?;
    Ok(home.join("bin/anchor"))
}

/// `anchor`, to be run in `workspace` with `target` as its build folder.
pub fn command(workspace: &Path, target: &Path) -> Result<Command> {
    let mut anchor = Command::new(binary()?);
    anchor.current_dir(workspace).env("CARGO_TARGET_DIR", target);
    // `cargo run` sets this, and Anchor would take it as an order to install a toolchain.
    anchor.env_remove("RUSTUP_TOOLCHAIN");
    Ok(anchor)
}

/// The address in a program's `declare_id!`.
pub fn declared_id(workspace: &Path, program: &str) -> Result<String> {
    let source = fs::read_to_string(workspace.join(format!("programs/{program}/src/lib.rs")))?;
    let id = source.split_once("declare_id!(\"").and_then(|(_, rest)| rest.split('"').next());
    id.map(str::to_owned).with_context(|| format!("{program} declares no id"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn anchor_deploys_only_the_real_programs_at_their_declared_ids() {
        let config = fs::read_to_string(shell::root().join("Anchor.toml")).unwrap();
        assert!(config.contains(r#"members = ["programs/fuin", "programs/dtf"]"#));
        for program in PROGRAMS {
            let id = declared_id(shell::root(), program).unwrap();
            assert!(config.contains(&format!("{program} = \"{id}\"")), "{program} is at {id}");
        }
    }
}
