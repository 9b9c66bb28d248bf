//! Node, and scripts that can find their packages although the checkout has no `node_modules`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::shell;

const MANIFESTS: [&str; 2] = ["package.json", "package-lock.json"];
const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };

/// Settings that would point a script's `fuin` at the user's own cluster, keys or state.
const PERSONAL: [&str; 4] =
    ["DELEGATE_PRIVATE_KEY", "FUIN_HOME", "FUIN_RELAYER_URL", "SOLANA_RPC_URL"];

pub struct Node {
    bin: PathBuf,
    packages: PathBuf,
    /// The folder of the checkout that has the manifests.
    project: &'static str,
    /// Node looks for packages in the folders above a script, so scripts run from a copy of the
    /// checkout that lies beside `node_modules`.
    copy: TempDir,
}

impl Node {
    /// The Node in `bin`, with the packages that a folder of the checkout asks for.
    pub fn install(bin: PathBuf, project: &'static str) -> Result<Self> {
        let source = shell::root().join(project);
        let mut hash = Sha256::new();
        for manifest in MANIFESTS {
            hash.update(fs::read(source.join(manifest))?);
        }
        let name = format!("npm-{}", hex::encode(&hash.finalize()[..8]));
        let packages = shell::installed(&name, |folder| {
            fs::create_dir_all(folder)?;
            for manifest in MANIFESTS {
                fs::copy(source.join(manifest), folder.join(manifest))?;
            }
            let mut npm = with_node(&bin, &bin.join(NPM))?;
            npm.current_dir(folder).args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]);
            shell::run(&mut npm)
        })?;
        let copy = TempDir::with_prefix_in("checkout-", &packages)?;
        shell::copy_checkout(copy.path())?;
        Ok(Self { bin, packages, project, copy })
    }

    /// `node`, to be given a script such as `anchor/pay.ts`. It runs TypeScript as it is.
    pub fn command(&self) -> Result<Command> {
        self.in_copy(&self.bin.join("node"))
    }

    pub fn npm(&self) -> Result<Command> {
        self.in_copy(&self.bin.join(NPM))
    }

    /// The folder that has `node`.
    pub fn bin(&self) -> &Path {
        &self.bin
    }

    /// A command that an npm package installs, such as `tsc`.
    pub fn tool(&self, name: &str) -> Result<Command> {
        self.in_copy(&self.modules().join(".bin").join(name))
    }

    /// The `node_modules` folder.
    pub fn modules(&self) -> PathBuf {
        self.packages.join("node_modules")
    }

    /// The root of the copy. Commands start in the folder that has the manifests.
    pub fn root(&self) -> &Path {
        self.copy.path()
    }

    fn in_copy(&self, program: &Path) -> Result<Command> {
        let mut command = with_node(&self.bin, program)?;
        command.current_dir(self.root().join(self.project));
        for name in PERSONAL {
            command.env_remove(name);
        }
        Ok(command)
    }
}

/// A command in which `node` means ours.
fn with_node(bin: &Path, program: &Path) -> Result<Command> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([bin.to_owned()].into_iter().chain(env::split_paths(&inherited)))?;
    let mut command = Command::new(program);
    command.env("PATH", path);
    Ok(command)
}
