//! What a step may ask for. Each thing is installed or built on first use, outside the checkout.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use super::node::Node;
use super::validator::Validator;
use crate::shell;

#[derive(Default)]
pub struct Tools {
    fuin: OnceCell<PathBuf>,
    node: OnceCell<Node>,
    surfpool: OnceCell<PathBuf>,
}

impl Tools {
    /// The `fuin` binary: `FUIN_BIN`, or else a build of this checkout.
    pub fn fuin(&self) -> Result<&Path> {
        once(&self.fuin, || match env::var_os("FUIN_BIN") {
            Some(path) => fs::canonicalize(path).context("FUIN_BIN names no file"),
            None => {
                // Naming no package selects the features of `cargo test --workspace`, and its build.
                shell::built(
                    shell::cargo(shell::root()).args(["build", "--workspace", "--bin", "fuin"]),
                    "fuin",
                )
            }
        })
        .map(PathBuf::as_path)
    }

    /// Node 24, with the packages of `tests/interop/package.json`.
    pub fn node(&self) -> Result<&Node> {
        once(&self.node, || Node::install(Self::conda("nodejs", "24")?, "tests/interop"))
    }

    /// A fresh validator with the committed bytecode at its default ids. Dropping it stops it.
    pub fn validator(&self) -> Result<Validator> {
        Validator::start(Command::new(self.surfpool()?))
    }

    /// The program that starts a validator. `tests/interop/surfpool` says how to call it.
    pub fn surfpool(&self) -> Result<&Path> {
        once(&self.surfpool, || match env::var_os("FUIN_TEST_SURFPOOL") {
            Some(path) => fs::canonicalize(path).context("FUIN_TEST_SURFPOOL names no file"),
            None => self.outside_binary("surfpool"),
        })
        .map(PathBuf::as_path)
    }

    /// Builds one binary of the workspace in `tests/interop`.
    pub fn outside_binary(&self, name: &str) -> Result<PathBuf> {
        let mut cargo = shell::cargo(&shell::root().join("tests/interop"));
        cargo.args(["build", "--workspace", "--locked", "--bin", name]);
        cargo.env("CARGO_TARGET_DIR", folder()?.join("target"));
        // Build scripts watch this variable, so a change in it would rebuild the whole validator.
        cargo.env_remove("RUSTC_BOOTSTRAP");
        // Agave would otherwise compile an OpenSSL of its own.
        let openssl = Command::new("pkg-config").args(["--exists", "openssl"]).status();
        if openssl.is_ok_and(|status| status.success()) {
            cargo.env("OPENSSL_NO_VENDOR", "1");
        }
        shell::built(&mut cargo, name)
    }

    /// The `bin` folder of a conda-forge package, such as `("nodejs", "24")`.
    pub fn conda(package: &str, version: &str) -> Result<PathBuf> {
        let prefix = shell::installed(&format!("{package}-{version}"), |prefix| {
            shell::run(
                Command::new("micromamba")
                    .args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"])
                    .arg(prefix)
                    .arg(format!("{package}={version}")),
            )
        })?;
        Ok(prefix.join("bin"))
    }
}

fn folder() -> Result<PathBuf> {
    Ok(shell::cache()?.join("interop"))
}

fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(made) = cell.get() {
        return Ok(made);
    }
    let made = make()?;
    Ok(cell.get_or_init(|| made))
}
