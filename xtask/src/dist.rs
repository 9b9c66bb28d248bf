//! `cargo xtask dist`: the release files for this machine's platform.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, path};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use sha2::{Digest, Sha256};

use crate::packages::Packages;
use crate::shell;

/// What goes beside the binary: files, and folders with all that they hold.
const CONTENTS: [&str; 7] =
    ["README.md", "CHANGELOG.md", "SECURITY.md", "LICENSE", "docs", "idl", "skills"];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    /// The binary with the manual, and a checksum
    Archive,
    /// The packages fuin, @fuin/kit and this platform's binary. Needs Node 24 or micromamba
    Npm,
    /// The Python package. Needs what npm does, and uv or micromamba
    Wheel,
}

#[derive(clap::Args)]
pub struct Args {
    /// What to build [default: all]
    #[arg(value_name = "KIND")]
    kinds: Vec<Kind>,
    /// Where to put the files
    #[arg(long, value_name = "DIR", default_value = "target/dist")]
    out: PathBuf,
    /// Pack this `fuin`, in place of a release build. It must run on this machine
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let binary = match &args.binary {
        Some(file) => path::absolute(file)?,
        None => release_binary()?,
    };
    ensure!(binary.is_file(), "{} is not a file", binary.display());
    let out = path::absolute(&args.out)?;
    fs::create_dir_all(&out)?;
    let wants = |kind| args.kinds.is_empty() || args.kinds.contains(&kind);
    if wants(Kind::Npm) || wants(Kind::Wheel) {
        let packages = Packages::generate(&binary)?;
        if wants(Kind::Npm) {
            packages.npm(&out)?;
        }
        if wants(Kind::Wheel) {
            packages.wheel(&out)?;
        }
    }
    if wants(Kind::Archive) {
        archive(&binary, &out)?;
    }
    shell::files_in(&out)?.iter().for_each(|file| println!("{}", file.display()));
    Ok(())
}

pub fn release_binary() -> Result<PathBuf> {
    let mut cargo = shell::cargo(shell::root());
    cargo.args(["build", "--release", "--locked", "--workspace", "--bin", "fuin"]);
    shell::built(&mut cargo, "fuin")
}

fn archive(binary: &Path, out: &Path) -> Result<()> {
    let host = shell::output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let name = format!("fuin-{}-{}", env!("CARGO_PKG_VERSION"), host.trim());

    let staging = tempfile::tempdir()?;
    let folder = staging.path().join(&name);
    let mut files = shell::checkout_files()?;
    files.retain(|file| CONTENTS.iter().any(|part| file.starts_with(part)));
    shell::copy_files(&files, &folder)?;
    fs::copy(binary, folder.join(format!("fuin{EXE_SUFFIX}")))?;

    let (file, bytes) = (format!("{name}.tar.gz"), shell::tar_gz(staging.path(), &name)?);
    let checksum = hex::encode(Sha256::digest(&bytes));
    fs::write(out.join(format!("{file}.sha256")), format!("{checksum}  {file}\n"))?;
    Ok(fs::write(out.join(file), bytes)?)
}
