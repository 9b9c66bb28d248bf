//! `cargo xtask idl`: the IDLs that outside clients work from.
//!
//! Anchor gets an IDL by compiling the program, and all that it depends on, a second time. So a hash
//! of the sources and the IDL is kept beside it, and a check compiles only when that has changed.

use std::fs;

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use crate::programs::Sources;
use crate::{anchor, shell};

#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and fail if an IDL differs from what its program would give
    #[arg(long)]
    pub check: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let sources = Sources::of(shell::root())?;
    let folder = shell::root().join("idl");
    for program in anchor::PROGRAMS {
        let file = folder.join(program).with_extension("json");
        let stamp_file = file.with_extension("sources");
        let source_hash = sources.hash(program)?;
        let stamp = |idl: &str| hex::encode(Sha256::digest(format!("{source_hash}{idl}"))) + "\n";
        // Git may check the same file out with either line end.
        let read = |path| fs::read_to_string(path).unwrap_or_default().replace("\r\n", "\n");
        let committed = read(&file);
        if read(&stamp_file) == stamp(&committed) {
            continue;
        }
        let fresh = build(program)?;
        if args.check {
            ensure!(fresh == committed, "idl/{program}.json is stale: run `cargo xtask idl`");
        } else {
            fs::create_dir_all(&folder)?;
            fs::write(&file, &fresh)?;
            fs::write(&stamp_file, stamp(&fresh))?;
        }
    }
    println!("The IDLs are fresh.");
    Ok(())
}

fn build(program: &str) -> Result<String> {
    let out = tempfile::NamedTempFile::new()?;
    let mut anchor = anchor::command(shell::root(), &shell::checkout_cache("idl-target")?)?;
    anchor.args(["idl", "build", "--program-name", program, "--out"]).arg(out.path());
    shell::run(anchor.args(["--", "--lib"]))?;
    Ok(fs::read_to_string(out.path())?.trim_end().to_owned() + "\n")
}
