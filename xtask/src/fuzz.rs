//! `cargo xtask fuzz`: builds `tests/fuzz` with coverage counters, and runs its targets side by side.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::interop::Tools;
use crate::shell;

/// The release of LLVM that libFuzzer comes from.
const LLVM: &str = "22";

#[derive(clap::Args)]
pub struct Args {
    /// The targets to run [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// How long to run
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
}

pub fn run(args: &Args) -> Result<()> {
    let binary = build()?;
    let all = shell::output(&mut Command::new(&binary))?;
    let all: Vec<_> = all.lines().collect();
    for name in &args.names {
        ensure!(all.contains(&&**name), "{name} is none of these: {}", all.join(", "));
    }
    let chosen = |name: &&str| args.names.is_empty() || args.names.iter().any(|it| it == name);
    let (folders, scratch) = (shell::cache()?.join("fuzz"), tempfile::tempdir()?);
    let start = |name| -> Result<(&str, Child)> {
        let folder = folders.join(name);
        fs::create_dir_all(&folder)?;
        let mut fuzzer = Command::new(&binary);
        fuzzer.args([name, "corpus", "-close_fd_mask=1", "-max_len=2048", "-timeout=120"]);
        fuzzer.arg(format!("-max_total_time={}", args.seconds)).env("TMPDIR", scratch.path());
        fuzzer.stdout(Stdio::null()).stderr(File::create(folder.join("log"))?);
        Ok((name, fuzzer.current_dir(folder).spawn()?))
    };

    let mut failed = Vec::new();
    for (name, mut child) in
        all.into_iter().filter(chosen).map(start).collect::<Result<Vec<_>>>()?
    {
        let (passed, log) = (child.wait()?.success(), folders.join(name).join("log"));
        let text = fs::read(&log)?;
        match String::from_utf8_lossy(&text).lines().rfind(|line| line.contains("DONE")) {
            Some(figures) if passed => println!("{name:14} {figures}"),
            _ => failed.push(log.display().to_string()),
        }
    }
    ensure!(failed.is_empty(), "a check failed. See {}", failed.join(" and "));
    Ok(())
}

/// Only the workspace's crates pass through the wrapper, so the tests' build of all others is reused.
fn build() -> Result<PathBuf> {
    ensure!(
        cfg!(all(target_os = "linux", target_arch = "x86_64")),
        "fuzzing needs Linux on x86-64"
    );
    let bin = Tools::conda(&format!("compiler-rt{LLVM}_linux-64"), LLVM)?;
    let prefix = bin.parent().context("a conda prefix has a parent")?;
    let mut cargo = shell::cargo(shell::root());
    cargo.args(["build", "--workspace", "--bin", "fuzz"]);
    cargo.env("RUSTC_WORKSPACE_WRAPPER", shell::root().join("tests/fuzz/instrument"));
    cargo.env("LIBFUZZER", prefix.join(format!("lib/clang/{LLVM}/lib/linux")));
    shell::built(&mut cargo, "fuzz")
}
