//! `cargo xtask programs`: builds SBPF v3 bytecode, which is committed so that users need only cargo.

mod sources;
mod toolchain;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use sha2::{Digest, Sha256};

use crate::shell;
pub use sources::Sources;
use toolchain::Toolchain;

/// Each program's package, and the folder in which its bytecode is committed.
const PROGRAMS: [(&str, &str); 5] = [
    ("fuin", "clients/sandbox/programs"),
    ("dtf", "clients/sandbox/programs"),
    ("mock-amm", "clients/sandbox/programs"),
    ("mock-channels", "clients/demo/programs"),
    ("hostile-exchange", "tests/hostile-exchange"),
];

#[derive(clap::Args)]
pub struct Args {
    /// The programs to build [default: all]
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(PROGRAMS.map(|p| p.0)))]
    names: Vec<String>,
    /// Use Solana's platform-tools, through `cargo build-sbf`, in place of stock Rust
    #[arg(long)]
    build_sbf: bool,
}

#[derive(Clone, Copy)]
pub enum Compiler {
    /// Stock Rust with `sbpf-linker`, installed on first use.
    Stock,
    /// `cargo build-sbf`, which must be on the PATH.
    PlatformTools,
}

pub fn run(args: &Args) -> Result<()> {
    let compiler = if args.build_sbf { Compiler::PlatformTools } else { Compiler::Stock };
    let sources = Sources::of(shell::root())?;
    for (package, folder) in PROGRAMS {
        if !args.names.is_empty() && !args.names.iter().any(|name| name == package) {
            continue;
        }
        // Taken first, so that an edit made during the build shows as stale.
        let hash = sources.hash(package)?;
        let bytecode = fs::read(build(shell::root(), package, compiler)?)?;
        let file = committed(package, folder);
        fs::create_dir_all(shell::root().join(folder))?;
        fs::write(&file, &bytecode)?;
        fs::write(file.with_extension("sources"), hash + "\n")?;
        println!("{package}: {} bytes in {folder}", bytecode.len());
    }
    Ok(())
}

/// Builds one program of the workspace at `workspace`, and returns the path of its bytecode.
///
/// Each program needs a cargo call of its own. In a shared call, one that depends on another would
/// turn on that one's `no-entrypoint` feature.
pub fn build(workspace: &Path, package: &str, compiler: Compiler) -> Result<PathBuf> {
    let workspace = workspace
        .canonicalize()
        .with_context(|| format!("no workspace at {}", workspace.display()))?;
    // Cargo judges freshness by file times, so two checkouts must not share a cache.
    let key = Sha256::digest(workspace.as_os_str().as_encoded_bytes());
    let target = shell::cache()?.join("sbf-target").join(hex::encode(&key[..8]));
    let library = package.replace('-', "_");

    let mut cargo = Command::new("cargo");
    cargo.current_dir(&workspace).env("CARGO_TARGET_DIR", &target);
    let file = match compiler {
        Compiler::Stock => {
            Toolchain::installed()?.configure(cargo.args(["build", "--package", package]));
            target.join(toolchain::TARGET).join(format!("release/lib{library}.so"))
        }
        Compiler::PlatformTools => {
            let out = target.join("deploy");
            cargo.args(["build-sbf", "--arch", "v3", "--sbf-out-dir"]).arg(&out);
            cargo.arg("--manifest-path").arg(Sources::of(&workspace)?.manifest(package)?);
            out.join(format!("{library}.so"))
        }
    };
    if package == "fuin" {
        optimise_for_size(&mut cargo);
    }
    shell::run(&mut cargo).with_context(|| format!("cannot build {package}"))?;
    Ok(file)
}

/// Rent is paid on every byte. The spending paths stay fast because they say what to inline.
fn optimise_for_size(cargo: &mut Command) {
    const FLAGS: &str = "CARGO_ENCODED_RUSTFLAGS";
    cargo.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "z");
    // `sbpf-linker` has no such level. rustc has marked each function, and that is enough.
    let flags = cargo.get_envs().find(|(name, _)| *name == FLAGS).and_then(|(_, flags)| flags);
    if let Some(mut flags) = flags.map(ToOwned::to_owned) {
        flags.push("\x1f-Clink-arg=-O2");
        cargo.env(FLAGS, flags);
    }
}

fn committed(package: &str, folder: &str) -> PathBuf {
    shell::root().join(folder).join(package.replace('-', "_")).with_extension("so")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn committed_bytecode_was_built_from_the_current_sources() {
        let sources = Sources::of(shell::root()).unwrap();
        let mut stale = Vec::new();
        for (package, folder) in PROGRAMS {
            let recorded = fs::read_to_string(committed(package, folder).with_extension("sources"));
            if recorded.unwrap_or_default().trim() != sources.hash(package).unwrap() {
                stale.push(package);
            }
        }
        assert!(stale.is_empty(), "stale bytecode: run `cargo xtask programs {}`", stale.join(" "));
    }
}
