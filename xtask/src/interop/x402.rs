//! The makers' own servers take our payments: on anvil, and in each way from a vault.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::Tools;
use super::validator::Validator;
use crate::shell;

const CHANNEL_PROGRAM: &str = "CHNLxYvVA28MJP9PrFuDXccuoGXAx7jBacfLEkahyGsX";
const SELLER: &str = "tests/interop/x402/pay_kit.py";

pub fn run(tools: &Tools) -> Result<()> {
    let (fuin, node, python) = (tools.fuin()?, tools.node()?, python()?);
    let check = |words: &[&str]| {
        let mut command = Command::new(&python);
        shell::run(command.current_dir(node.root()).arg("-m").args(words).arg(SELLER))
    };
    check(&["ruff", "check"])?;
    check(&["mypy", "--strict", "--ignore-missing-imports"])?;

    shell::run(node.command()?.arg("x402/base.ts").arg(fuin))?;
    let validator = validator(tools, None)?;
    shell::run(node.command()?.arg("x402/ways.ts").arg(fuin).arg(validator.url()).arg(&python))?;
    shell::run(node.command()?.arg("x402/solana.ts").arg(fuin).arg(validator.url()))
}

/// Times 200 paid calls in a row beside `@x402/fetch`, with slots as long as mainnet's.
pub fn bench(tools: &Tools) -> Result<()> {
    let (fuin, node, python) = (tools.fuin()?, tools.node()?, python()?);
    let validator = validator(tools, Some(400))?;
    shell::run(node.command()?.arg("x402/bench.ts").arg(fuin).arg(validator.url()).arg(python))
}

/// `FUIN_CHANNELS_PROGRAM` names a build of the real channel program, to run in place of the stand-in.
fn validator(tools: &Tools, slot_milliseconds: Option<u32>) -> Result<Validator> {
    let stand_in = || shell::root().join("clients/demo/programs/mock_channels.so");
    let bytecode = env::var_os("FUIN_CHANNELS_PROGRAM").map_or_else(stand_in, PathBuf::from);
    let mut surfpool = Command::new(tools.surfpool()?);
    surfpool.envs(slot_milliseconds.map(|slot| ("SLOT_MILLISECONDS", slot.to_string())));
    surfpool.arg(CHANNEL_PROGRAM).arg(bytecode);
    Validator::start(surfpool)
}

/// A Python that has the packages of `requirements.txt`.
fn python() -> Result<PathBuf> {
    let requirements = shell::root().join(Path::new(SELLER).with_file_name("requirements.txt"));
    let name = format!("pay-kit-{}", hex::encode(&Sha256::digest(fs::read(&requirements)?)[..8]));
    let base = Tools::conda("python", "3.11")?.join("python");
    let folder = shell::installed(&name, |folder| {
        shell::run(Command::new(base).args(["-m", "venv"]).arg(folder))?;
        let install = ["install", "--quiet", "--no-compile", "--no-deps", "--requirement"];
        shell::run(Command::new(folder.join("bin/pip")).args(install).arg(&requirements))
    })?;
    Ok(folder.join("bin/python"))
}
