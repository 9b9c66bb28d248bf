//! What a program is built from.
//!
//! A fresh build needs the toolchain and takes minutes. A hash of the sources, kept beside the
//! bytecode, tells at once whether it is current.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::shell;

/// The part of `cargo metadata` that leads to source files.
#[derive(Deserialize)]
pub struct Sources {
    workspace_root: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    kind: Option<String>,
    path: Option<PathBuf>,
}

impl Sources {
    pub fn of(workspace: &Path) -> Result<Self> {
        let mut cargo = Command::new("cargo");
        cargo.current_dir(workspace).args(["metadata", "--no-deps", "--format-version=1"]);
        Ok(serde_json::from_str(&shell::output(&mut cargo)?)?)
    }

    pub fn manifest(&self, package: &str) -> Result<&Path> {
        Ok(&self.package(package)?.manifest_path)
    }

    /// Covers the manifest and Rust files of a package, and of those in the workspace that it uses.
    pub fn hash(&self, package: &str) -> Result<String> {
        let mut files = BTreeSet::new();
        self.collect(package, &mut files)?;
        let mut hash = Sha256::new();
        for file in files {
            for part in file.strip_prefix(&self.workspace_root)? {
                hash.update(part.as_encoded_bytes());
                hash.update("/");
            }
            // Git may check the same file out with either line end.
            hash.update(Sha256::digest(fs::read_to_string(&file)?.replace("\r\n", "\n")));
        }
        Ok(hex::encode(hash.finalize()))
    }

    fn collect(&self, package: &str, files: &mut BTreeSet<PathBuf>) -> Result<()> {
        let package = self.package(package)?;
        files.insert(package.manifest_path.clone());
        files.extend(
            Some(package.manifest_path.with_file_name("build.rs")).filter(|it| it.exists()),
        );
        rust_files(&package.manifest_path.with_file_name("src"), files)?;
        for dependency in &package.dependencies {
            if dependency.path.is_some() && dependency.kind.as_deref() != Some("dev") {
                self.collect(&dependency.name, files)?;
            }
        }
        Ok(())
    }

    fn package(&self, name: &str) -> Result<&Package> {
        let found = self.packages.iter().find(|package| package.name == name);
        found.with_context(|| format!("the workspace has no package named {name}"))
    }
}

fn rust_files(folder: &Path, files: &mut BTreeSet<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            rust_files(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.insert(path);
        }
    }
    Ok(())
}
