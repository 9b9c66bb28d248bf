//! The workspace's own tests that need a validator, deployment among them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Tools;
use crate::anchor::{self, PROGRAMS};
use crate::programs::{self, Compiler};
use crate::shell;

pub fn run(tools: &Tools) -> Result<()> {
    let mut cargo = shell::cargo(shell::root());
    cargo.args(["test", "--workspace", "--test", "chain", "--test", "cluster", "--", "--ignored"]);
    // Each makes a whole deployment, and the `chain` suite has these providers' limits too.
    cargo.args(["--skip", "behind_helius", "--skip", "behind_quicknode"]);
    cargo.env("FUIN_TEST_SURFPOOL", tools.surfpool()?).env("FUIN_TEST_ANCHOR", anchor::binary()?);
    shell::run(cargo.env("FUIN_TEST_BUILD", build_under_new_ids()?))
}

/// Compiles the programs from a copy of the sources in which fresh ids are declared. Returns the folder
/// with their bytecode and keys.
fn build_under_new_ids() -> Result<PathBuf> {
    let copy = shell::checkout_cache("relocated")?;
    if copy.exists() {
        fs::remove_dir_all(&copy)?;
    }
    shell::copy_checkout(&copy)?;
    let out = copy.join("built");
    fs::create_dir_all(&out)?;
    for program in PROGRAMS {
        let key = out.join(format!("{program}-keypair.json"));
        let anchor = || anchor::command(&copy, &out);
        let new = ["keygen", "new", "--silent", "--no-passphrase", "--outfile"];
        shell::output(anchor()?.args(new).arg(&key))?;
        let id = shell::output(anchor()?.args(["keygen", "pubkey"]).arg(&key))?;
        declare(&copy, program, id.trim())?;
    }
    for program in PROGRAMS {
        let bytecode = programs::build(&copy, program, Compiler::Stock)?;
        fs::copy(bytecode, out.join(format!("{program}.so")))?;
    }
    Ok(out)
}

fn declare(workspace: &Path, program: &str, id: &str) -> Result<()> {
    let file = workspace.join(format!("programs/{program}/src/lib.rs"));
    let source = fs::read_to_string(&file)?;
    Ok(fs::write(file, source.replace(&anchor::declared_id(workspace, program)?, id))?)
}
