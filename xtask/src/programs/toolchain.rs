//! SBPF v3 from stock Rust, for machines that cannot download Solana's platform-tools.
//!
//! rustc compiles the program and a patched copy of `std` to bitcode, and `sbpf-linker` turns that
//! into one ELF file. Two things are refused at link time: signed division, and a stack frame over
//! 4,096 bytes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::shell;

/// Named after `sbf/sbpfv3-solana.json`. Anchor needs `std`, so that file gives the OS as `zkvm`,
/// whose back end wants neither threads nor a kernel.
pub const TARGET: &str = "sbpfv3-solana";

/// The patches below fit this release's sources only.
const RUST: &str = "1.95";

/// Change the number whenever `install` would give a different result.
const FOLDER: &str = "sbf-toolchain-1";

/// A file of the standard library, text that occurs in it once, and what replaces that text.
const PATCHES: [(&str, &str, &str); 3] = [
    // The allocator knows no minimum alignment for BPF.
    (
        "std/src/sys/alloc/mod.rs",
        r#"target_arch = "m68k","#,
        r#"target_arch = "m68k", target_arch = "bpf","#,
    ),
    // Anchor uses a `HashSet`, whose random keys live in a writable static. Programs have none.
    (
        "std/src/hash/random.rs",
        "pub fn new() -> RandomState {",
        "pub fn new() -> RandomState { if true { return RandomState { k0: 0, k1: 0 }; }",
    ),
    // LLVM 23 expects a builtin's 128-bit result in registers, where rustc would write it through a
    // pointer, and every `u128` product would fault. `solana-compiler-builtins` has the same
    // mismatch, so leave it out even though the linker suggests it.
    (
        "compiler-builtins/compiler-builtins/src/macros.rs",
        "\"weak\")]\n            $(unsafe $($empty)?)? extern $abi fn",
        "\"weak\")]\n            $(unsafe $($empty)?)? extern \"unadjusted\" fn",
    ),
];

const RUSTFLAGS: [&str; 15] = [
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    "-Crelocation-model=static",
    "-Ctarget-cpu=v4",
    "-Ctarget-feature=+allows-misaligned-mem-access",
    // These make the Solana crates call syscalls, whatever the target's OS is said to be.
    r#"--cfg=target_os="solana""#,
    r#"--cfg=target_feature="static-syscalls""#,
    "-Aexplicit_builtin_cfgs_in_flags",
    "-Clink-arg=--arch=v3",
    "-Clink-arg=--deploy=false",
    "-Clink-arg=--export=__bpf_trap",
    "-Clink-arg=--llvm-args=-bpf-stack-size=4096,--bpf-max-stores-per-memfunc=5",
    // rustc has inlined what pays. More of it by the linker adds 40% to the size, and so to the rent.
    "-Clink-arg=--llvm-args=-inline-threshold=0",
    // BPF v4 has these opcodes, and SBPF v3 does not.
    "-Clink-arg=--llvm-args=--disable-gotox,--disable-gotol,--disable-ldsx,--disable-movsx",
    "-Clink-arg=--llvm-args=--disable-bswap,--disable-sdiv-smod",
];

pub struct Toolchain {
    home: PathBuf,
}

impl Toolchain {
    /// The toolchain in the user's cache folder. The first call installs it.
    pub fn installed() -> Result<Self> {
        let version = shell::output(Command::new("rustc").arg("--version"))?;
        ensure!(
            version.starts_with(&format!("rustc {RUST}.")),
            "building the programs needs Rust {RUST}, and this is {}. Switch to it, or pass \
             --build-sbf to use Solana's platform-tools",
            version.trim()
        );
        let toolchain = Self { home: shell::cache()?.join(FOLDER) };
        fs::create_dir_all(&toolchain.home)?;
        let lock = fs::File::create(toolchain.home.join("lock"))?;
        lock.lock()?;
        if !toolchain.linker().exists() {
            toolchain.install().context("cannot install the SBPF toolchain")?;
        }
        Ok(toolchain)
    }

    /// Makes a `cargo build` command produce bytecode.
    pub fn configure(&self, cargo: &mut Command) {
        let mut flags = Vec::from(RUSTFLAGS.map(String::from));
        flags.push(format!("-Clinker={}", self.linker().display()));
        // Error locations end up in the bytecode. They should not name the builder's folders.
        flags.push(format!("--remap-path-prefix={}=rust", self.library().display()));
        for registry in registries() {
            flags.push(format!("--remap-path-prefix={}=deps", registry.display()));
        }
        cargo
            .args(["--release", "-Zbuild-std=std,panic_abort", "-Zbuild-std-features="])
            .args(["-Zjson-target-spec", "--target"])
            .arg(shell::root().join(format!("xtask/sbf/{TARGET}.json")))
            .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
            .env("RUSTC_WRAPPER", shell::root().join("xtask/sbf/stable-metadata"))
            .env("RUSTC_BOOTSTRAP", "1")
            // Without this, all of `std` is unstable on a target that rustc does not know.
            .env("RUSTC_BOOTSTRAP_SYNTHETIC_TARGET", "1")
            .env("__CARGO_TESTS_ONLY_SRC_ROOT", self.library())
            .env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1")
            // Turned on in the caller's environment, it would give other bytes.
            .env("CARGO_INCREMENTAL", "0")
            // rustc's LTO would discard the builtins. The linker optimises across crates already.
            .env("CARGO_PROFILE_RELEASE_LTO", "off");
    }

    fn install(&self) -> Result<()> {
        eprintln!("Installing the SBPF toolchain in {}. This happens once.", self.home.display());
        let conda = self.home.join("conda");
        // LLVM 22 can lower neither a call with over five arguments nor a 128-bit product.
        shell::run(
            Command::new("micromamba")
                .args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"])
                .arg(&conda)
                .args(["libllvm23", &format!("rust-src={RUST}.0")]),
        )?;
        shell::run(
            Command::new("cargo")
                .args(["install", "--locked", "sbpf-linker@0.2.6", "--root"])
                .arg(&self.home),
        )?;
        self.patch_library(&conda.join("lib/rustlib/src/rust/library"))?;

        // Only the linker may see conda's LLVM: rustc has its own. The script comes last, and by a
        // rename, so that its presence marks a finished install.
        let draft = self.home.join("link.draft");
        fs::write(
            &draft,
            "#!/bin/sh\nhome=$(dirname \"$0\")\n\
             LD_LIBRARY_PATH=\"$home/conda/lib\" exec \"$home/bin/sbpf-linker\" \"$@\"\n",
        )?;
        shell::run(Command::new("chmod").arg("+x").arg(&draft))?;
        Ok(fs::rename(draft, self.linker())?)
    }

    fn patch_library(&self, original: &Path) -> Result<()> {
        let library = self.library();
        if library.exists() {
            fs::remove_dir_all(&library)?;
        }
        shell::run(Command::new("cp").arg("-RL").arg(original).arg(&library))?;
        for (file, old, new) in PATCHES {
            let text = fs::read_to_string(library.join(file))?;
            ensure!(text.matches(old).count() == 1, "{file} is not the file that we can patch");
            fs::write(library.join(file), text.replace(old, new))?;
        }
        let builtins = library.join("compiler-builtins/compiler-builtins/src");
        fs::write(builtins.join("svm_runtime.rs"), include_str!("../../sbf/svm_runtime.rs"))?;
        let lib = builtins.join("lib.rs");
        Ok(fs::write(&lib, fs::read_to_string(&lib)? + "mod svm_runtime;\n")?)
    }

    fn library(&self) -> PathBuf {
        self.home.join("library")
    }

    fn linker(&self) -> PathBuf {
        self.home.join("link")
    }
}

/// The folders into which cargo unpacks dependencies, in a stable order.
fn registries() -> Vec<PathBuf> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let entries = home.and_then(|home| fs::read_dir(home.join("registry/src")).ok());
    let mut folders: Vec<_> = entries.into_iter().flatten().flatten().map(|e| e.path()).collect();
    folders.sort();
    folders
}
