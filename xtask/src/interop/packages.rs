//! The npm and Python packages: built, installed in a fresh project, and used with no Rust at hand.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use super::Tools;
use crate::packages::{Packages, uv};
use crate::shell;

pub fn run(tools: &Tools) -> Result<()> {
    let project = Project::install(tools.fuin()?)?;
    shell::run(&mut project.packages.node.tool("tsc")?)?;
    for check in [&["ruff", "check"][..], &["ruff", "format", "--check"], &["mypy"]] {
        shell::run(project.command("python")?.arg("-m").args(check))?;
    }
    shell::run(project.command("python")?.args(["-m", "pytest", "--quiet"]))?;
    shell::run(project.command("node")?.args([
        "--test",
        "--test-timeout=180000",
        "tests/*.test.ts",
    ]))
}

/// The copy's `packages/`, with the built files installed in it as a user would install them.
pub struct Project {
    packages: Packages,
    venv: PathBuf,
}

impl Project {
    pub fn install(binary: &Path) -> Result<Self> {
        let packages = Packages::generate(binary)?;
        let (tarballs, wheels) = (tempfile::tempdir()?, tempfile::tempdir()?);
        packages.npm(tarballs.path())?;
        packages.wheel(wheels.path())?;

        // The frameworks and the type checker are found in a folder further up.
        fs::write(packages.path("package.json"), r#"{"type": "module"}"#)?;
        fs::remove_file(packages.path("package-lock.json"))?;
        fs::remove_file(packages.path(".npmrc"))?;
        let mut npm = packages.node.npm()?;
        npm.args(["install", "--offline", "--legacy-peer-deps", "--no-audit", "--loglevel=error"]);
        shell::run(npm.args(shell::files_in(tarballs.path())?))?;

        let (venv, python) =
            (packages.path(".venv"), Tools::conda("python", "3.13")?.join("python"));
        shell::run(uv()?.args(["venv", "--quiet", "--python"]).arg(python).arg(&venv))?;
        let mut pip = uv()?;
        pip.args(["pip", "install", "--quiet", "--python"]).arg(&venv);
        pip.arg("--requirements").arg(packages.path("requirements.txt"));
        shell::run(pip.args(shell::files_in(wheels.path())?))?;
        Ok(Self { packages, venv })
    }

    /// `node` or `python`, with none of the user's variables.
    pub fn command(&self, program: &str) -> Result<Command> {
        let path = [self.venv.join("bin"), self.packages.node.bin().into(), "/bin".into()];
        let mut command = Command::new(program);
        command.current_dir(self.packages.path("")).env_clear();
        command.env("PATH", env::join_paths(path)?).env("HOME", self.packages.node.root());
        command.env("MYPY_CACHE_DIR", shell::checkout_cache("mypy")?);
        Ok(command)
    }
}
