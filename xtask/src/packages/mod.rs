//! Builds what is in `packages/`, in a copy of the checkout. Generated code exists only there and
//! in the built files, so it is never older than the binary and the IDLs.

mod platform;
mod python;
mod schema;
mod typescript;

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use self::platform::Platform;
use self::schema::Api;
use crate::interop::{Node, Tools};
use crate::{docs, shell};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub struct Packages {
    binary: PathBuf,
    platform: Platform,
    pub node: Node,
}

impl Packages {
    /// Generates both clients from `binary`, which must run on this machine.
    pub fn generate(binary: &Path) -> Result<Self> {
        let home = tempfile::tempdir()?;
        let print = |args: &[&str]| {
            shell::output(
                Command::new(binary)
                    .args(args)
                    .env("FUIN_HOME", home.path())
                    .env_remove("SOLANA_RPC_URL"),
            )
        };
        let version = print(&["--version"])?;
        ensure!(
            version.trim() == format!("fuin {VERSION}"),
            "{} is not fuin {VERSION}",
            binary.display()
        );
        let api = Api::new(&print(&["mcp", "--schemas"])?, docs::error_codes()?)?;

        let node = Node::install(node_folder()?, "packages")?;
        let packages = Self { binary: binary.into(), platform: Platform::host()?, node };
        fs::write(packages.path("npm/src/generated.ts"), typescript::module(&api))?;
        for (name, text) in python::modules(&api) {
            fs::write(packages.path("python/src/fuin").join(name), text)?;
        }
        Ok(packages)
    }

    /// A file or folder of the copy's `packages/`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.node.root().join("packages").join(name)
    }

    /// Writes three tarballs to `out`: `fuin`, this platform's binary, and `@fuin/kit`.
    pub fn npm(&self, out: &Path) -> Result<()> {
        shell::run(self.node.npm()?.args(["run", "--silent", "build"]))?;
        let binaries: Map<_, _> =
            platform::ALL.iter().map(|it| (it.npm_name(), VERSION.into())).collect();
        self.pack("npm", json!({"optionalDependencies": binaries}), out)?;
        self.pack("kit", json!({}), out)?;
        self.pack_binary(out)
    }

    /// With tar, since `npm pack` takes several times as long over a binary.
    fn pack_binary(&self, out: &Path) -> Result<()> {
        let Platform { os, cpu, .. } = self.platform;
        let mut manifest = json!({
            "name": self.platform.npm_name(),
            "version": VERSION,
            "description": format!("The fuin binary for {os} on {cpu}"),
            "license": "MIT",
            "os": [os],
            "cpu": [cpu],
            "preferUnplugged": true,
        });
        if os == "linux" {
            manifest["libc"] = json!(["glibc"]);
        }
        self.copy_binary("package")?;
        self.copy_license("package")?;
        fs::write(self.path("package/package.json"), manifest.to_string())?;
        let tarball = shell::tar_gz(&self.path(""), "package")?;
        Ok(fs::write(out.join(format!("fuin-{os}-{cpu}-{VERSION}.tgz")), tarball)?)
    }

    /// Writes this platform's wheel to `out`.
    pub fn wheel(&self, out: &Path) -> Result<()> {
        self.copy_binary("python/bin")?;
        self.copy_license("python")?;
        let tag = self.platform.wheel_tag(&fs::read(&self.binary)?)?;
        let mut uv = uv()?;
        uv.args(["build", "--wheel", "--no-create-gitignore", "--out-dir"]).arg(out);
        shell::run(uv.current_dir(self.path("python")).env("FUIN_WHEEL_PLATFORM", tag))
    }

    /// Packs a folder, with the version and `added` in its manifest.
    fn pack(&self, folder: &str, added: Value, out: &Path) -> Result<()> {
        let file = self.path(folder).join("package.json");
        let mut manifest: Map<_, _> = serde_json::from_slice(&fs::read(&file)?)?;
        manifest.insert("version".into(), VERSION.into());
        manifest.extend(added.as_object().cloned().unwrap_or_default());
        fs::write(file, serde_json::to_string_pretty(&manifest)?)?;
        self.copy_license(folder)?;
        let mut npm = self.node.npm()?;
        npm.args(["pack", "--loglevel=error", "--pack-destination"]).arg(out);
        shell::output(npm.current_dir(self.path(folder))).map(drop)
    }

    fn copy_binary(&self, folder: &str) -> Result<()> {
        fs::create_dir_all(self.path(folder))?;
        fs::copy(&self.binary, self.path(folder).join(format!("fuin{EXE_SUFFIX}")))?;
        Ok(())
    }

    fn copy_license(&self, folder: &str) -> Result<()> {
        fs::copy(shell::root().join("LICENSE"), self.path(folder).join("LICENSE"))?;
        Ok(())
    }
}

/// The `uv` on the PATH, or else conda-forge's.
pub fn uv() -> Result<Command> {
    Ok(match Command::new("uv").arg("--version").output() {
        Ok(_) => Command::new("uv"),
        Err(_) => Command::new(Tools::conda("uv", "0.12")?.join("uv")),
    })
}

/// The folder of the Node on the PATH if it is new enough, or else of conda-forge's.
fn node_folder() -> Result<PathBuf> {
    let script = "parseInt(process.versions.node) >= 24 ? path.dirname(process.execPath) : ''";
    let found = shell::output(Command::new("node").args(["--print", script])).unwrap_or_default();
    match found.trim() {
        "" => Tools::conda("nodejs", "24"),
        folder => Ok(folder.into()),
    }
}
