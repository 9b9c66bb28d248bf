//! The folders that chores work in, and running other tools.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

/// The root of this checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Where installed tools and build caches go, outside the checkout.
pub fn cache() -> Result<PathBuf> {
    Ok(dirs::cache_dir().context("this user has no cache folder: set HOME")?.join("fuin"))
}

/// Runs a command on our own terminal, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    output(command.stdout(Stdio::inherit())).map(drop)
}

/// Runs a command and returns what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let tool = command.get_program().display().to_string();
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run `{tool}`: is it installed and on the PATH?"))?;
    ensure!(output.status.success(), "`{tool}` failed ({})", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

/// A folder of the cache that `install` fills once. An install that was cut short starts over.
pub fn installed(name: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let tools = cache()?.join("interop");
    fs::create_dir_all(&tools)?;
    let lock = fs::File::create(tools.join(format!("{name}.lock")))?;
    lock.lock()?;
    let folder = tools.join(name);
    let finished = folder.join(".finished");
    if !finished.exists() {
        eprintln!("Installing {}. This happens once.", folder.display());
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        install(&folder).with_context(|| format!("cannot install {name}"))?;
        fs::write(finished, "")?;
    }
    Ok(folder)
}

/// The checkout's files that git does not ignore, committed or not, relative to its root.
pub fn checkout_files() -> Result<Vec<PathBuf>> {
    let mut git = Command::new("git");
    git.current_dir(root()).args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    let files = output(&mut git)?;
    Ok(files.split('\0').map(PathBuf::from).filter(|file| root().join(file).is_file()).collect())
}

/// What a folder holds, by name.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut files = entries.collect::<Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

/// The folder `name` in `parent`, as a `.tar.gz`.
pub fn tar_gz(parent: &Path, name: &str) -> Result<Vec<u8>> {
    // GNU tar would take the drive in a Windows path for a host, and macOS's would add `._` files.
    let file = format!("{name}.tar.gz");
    let mut tar = Command::new("tar");
    run(tar.current_dir(parent).env("COPYFILE_DISABLE", "1").args(["-czf", &file, name]))?;
    Ok(fs::read(parent.join(file))?)
}

/// Copies [`checkout_files`] into a folder.
pub fn copy_checkout(folder: &Path) -> Result<()> {
    copy_files(&checkout_files()?, folder)
}

/// Copies files of the checkout to the same places under a folder.
pub fn copy_files(files: &[PathBuf], folder: &Path) -> Result<()> {
    for file in files {
        let copy = folder.join(file);
        fs::create_dir_all(copy.parent().unwrap_or(folder))?;
        fs::copy(root().join(file), copy)?;
    }
    Ok(())
}

/// A folder of the cache that no other checkout shares.
pub fn checkout_cache(name: &str) -> Result<PathBuf> {
    let key = Sha256::digest(root().as_os_str().as_encoded_bytes());
    Ok(cache()?.join(name).join(hex::encode(&key[..8])))
}

/// `cargo`, as if typed in `folder`.
pub fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new("cargo");
    as_if_typed(&mut cargo, folder);
    cargo
}

/// `cargo run` describes xtask's own package in the environment, and build scripts that watch those
/// variables would have their dependants compiled again.
pub fn as_if_typed(command: &mut Command, folder: &Path) {
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command.current_dir(folder);
}

/// Runs a cargo build, and returns the path of the binary called `name`.
pub fn built(cargo: &mut Command, name: &str) -> Result<PathBuf> {
    executable(cargo.arg("--message-format=json-render-diagnostics"), name)
}

/// As [`built`], for a command that already asks for cargo's messages as JSON.
pub fn executable(cargo: &mut Command, name: &str) -> Result<PathBuf> {
    output(cargo)?
        .lines()
        .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok())
        .filter(|artifact| artifact["target"]["name"] == name)
        .find_map(|artifact| artifact["executable"].as_str().map(PathBuf::from))
        .with_context(|| format!("cargo built no binary called {name}"))
}
