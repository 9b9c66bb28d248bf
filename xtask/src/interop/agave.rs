//! The tests of the `cluster` step, on Agave's own test validator.
//!
//! It needs x86-64 Linux with `libclang`, `protoc`, `libudev`, OpenSSL, `unshare` and `ip`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::Tools;
use crate::shell;

/// Those that turn Surfpool's clock or write its accounts, and those that need a compiler.
const SKIPPED: [&str; 3] = ["surfpool", "relocated_bytecode", "anchor_deploys"];
const JEMALLOC: &str = "libjemalloc.so.2";

pub fn run(_: &Tools) -> Result<()> {
    let validator = build()?;
    let tests = ["test", "--workspace", "--test", "chain", "--test", "cluster"];
    // The namespace has no network to fetch crates from.
    shell::run(shell::cargo(shell::root()).args(tests).arg("--no-run"))?;

    let mut isolated = Command::new("unshare");
    shell::as_if_typed(&mut isolated, shell::root());
    isolated.args(["--map-root-user", "--net", "sh", "-c", r#"ip link set lo up && exec "$@""#]);
    isolated.args(["sh", "cargo", "--offline"]).args(tests);
    isolated.args(["--", "--ignored", "--test-threads=1"]);
    isolated.args(SKIPPED.iter().flat_map(|name| ["--skip", name]));
    shell::run(isolated.env("FUIN_TEST_AGAVE", validator))
}

fn build() -> Result<PathBuf> {
    // Agave would otherwise compile a RocksDB and an OpenSSL of its own.
    let libraries = Tools::conda("rocksdb", "10.9.1")?.with_file_name("lib");
    let mut cargo = shell::cargo(&shell::root().join("tests/interop/agave"));
    cargo.env("ROCKSDB_LIB_DIR", &libraries).env("OPENSSL_NO_VENDOR", "1");
    cargo.env("CARGO_TARGET_DIR", shell::cache()?.join("interop/agave-target"));
    let find_them = format!("-Clink-arg=-Wl,-rpath,{}", libraries.display());
    cargo.args(["rustc", "--locked", "--message-format=json-render-diagnostics", "--", &find_them]);
    // A RocksDB that was built for jemalloc crashes unless the whole process allocates with it.
    if libraries.join(JEMALLOC).exists() {
        cargo.arg(format!("-ldylib:+verbatim={JEMALLOC}"));
    }
    shell::executable(&mut cargo, "agave")
}
