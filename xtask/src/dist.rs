//! `cargo xtask dist`: the release archive for this machine's platform.

use std::path::PathBuf;
use std::process::Command;
use std::{fs, path};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::shell;

/// What goes beside the binary: files, and folders with all that they hold.
const CONTENTS: [&str; 7] =
    ["README.md", "CHANGELOG.md", "SECURITY.md", "LICENSE", "docs", "idl", "skills"];

#[derive(clap::Args)]
pub struct Args {
    /// Where to put the archive and its checksum
    #[arg(long, value_name = "DIR", default_value = "target/dist")]
    out: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let mut cargo = shell::cargo(shell::root());
    let binary = shell::built(
        cargo.args(["build", "--release", "--locked", "--workspace", "--bin", "fuin"]),
        "fuin",
    )?;
    let host = shell::output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let name = format!("fuin-{}-{}", env!("CARGO_PKG_VERSION"), host.trim());

    let staging = tempfile::tempdir()?;
    let folder = staging.path().join(&name);
    let mut files = shell::checkout_files()?;
    files.retain(|file| CONTENTS.iter().any(|part| file.starts_with(part)));
    shell::copy_files(&files, &folder)?;
    fs::copy(&binary, folder.join(binary.file_name().context("the binary has no name")?))?;

    fs::create_dir_all(&args.out)?;
    let archive = path::absolute(args.out.join(format!("{name}.tar.gz")))?;
    shell::run(
        Command::new("tar").current_dir(staging.path()).arg("-czf").arg(&archive).arg(&name),
    )?;
    let checksum = hex::encode(Sha256::digest(fs::read(&archive)?));
    fs::write(archive.with_added_extension("sha256"), format!("{checksum}  {name}.tar.gz\n"))?;
    println!("{}", archive.display());
    Ok(())
}
