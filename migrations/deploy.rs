//! `cargo xtask deploy`: puts the programs on a cluster, under ids whose keys the deployer holds.
//!
//! A program is compiled with its own id, and `fuin` with that of `dtf` too. So the build runs on a
//! copy of the sources with the ids changed, and the checkout stays as it is.

use std::io::{self, BufRead, BufReader};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::anchor::{self, PROGRAMS};
use crate::interop::Tools;
use crate::programs::{self, Compiler};
use crate::shell;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cargo xtask deploy --url devnet --wallet ~/deployer.json")]
pub struct Args {
    /// devnet, mainnet, testnet, localhost or a URL
    #[arg(long, value_name = "CLUSTER", env = "SOLANA_RPC_URL", hide_env_values = true)]
    url: String,
    /// The keypair file that pays, and that alone can upgrade the programs later
    #[arg(long, value_name = "FILE")]
    wallet: PathBuf,
    /// Where the program keys, bytecode and IDLs are kept [default: `deployment` in Fuin's home]
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Leave out the dtf program, which only baskets need
    #[arg(long)]
    without_baskets: bool,
    /// Use Solana's platform-tools, through `cargo build-sbf`, in place of stock Rust
    #[arg(long)]
    build_sbf: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let url = args.url.trim();
    let wallet = fs::canonicalize(&args.wallet).context("--wallet names no file")?;
    let tools = Tools::default();
    let fuin = tools.fuin()?;
    let folder = private_folder(args.folder.clone())?;

    let copy = shell::checkout_cache("deploy")?;
    fs::create_dir_all(&copy)?;
    let turn = fs::File::create(copy.with_extension("lock"))?;
    turn.lock()?;
    fs::remove_dir_all(&copy)?;
    shell::copy_checkout(&copy)?;
    // Anchor looks for keys and bytecode under `deploy` in its build folder. It also leaves there the
    // key of a half-written upload, which the next run picks up.
    let anchor = || anchor::command(&copy, &folder);

    let cluster = if url.eq_ignore_ascii_case("localhost") { "localnet" } else { url };
    let on_cluster = |words: &[&str]| {
        let mut command = anchor()?;
        command.args(words).args(["--provider.cluster", cluster, "--provider.wallet"]).arg(&wallet);
        run_hiding(command, url)
    };
    // A wrong URL or wallet should show now, and not after the build.
    eprintln!("The wallet's balance:");
    on_cluster(&["balance"]).context("cannot reach the cluster with this wallet")?;

    let mut ids = Vec::new();
    for program in PROGRAMS {
        let key = folder.join(format!("deploy/{program}-keypair.json"));
        if !key.exists() {
            let new = ["keygen", "new", "--silent", "--no-passphrase", "--outfile"];
            shell::output(anchor()?.args(new).arg(&key))?;
        }
        let id = shell::output(anchor()?.args(["keygen", "pubkey"]).arg(&key))?.trim().to_owned();
        change_id(&copy, &anchor::declared_id(&copy, program)?, &id)?;
        ids.push(id);
    }
    let compiler = if args.build_sbf { Compiler::PlatformTools } else { Compiler::Stock };
    let chosen = if args.without_baskets { &PROGRAMS[..1] } else { &PROGRAMS };
    for program in chosen {
        let bytecode = programs::build(&copy, program, compiler)?;
        fs::copy(bytecode, folder.join(format!("deploy/{program}.so")))?;
        let idl = format!("idl/{program}.json");
        fs::copy(copy.join(&idl), folder.join(&idl))?;
    }

    let mut deploy = vec!["program", "deploy", "--use-rpc", "--no-idl"];
    if let [only] = chosen {
        deploy.extend(["--program-name", only]);
    }
    on_cluster(&deploy).context("not deployed. Run the same command again to carry on")?;

    let ids = ["--program", &ids[0], "--dtf-program", &ids[1]];
    shell::run(Command::new(fuin).args(["use", url]).args(ids).env_remove("SOLANA_RPC_URL"))?;
    println!("Keep {}: an upgrade needs the keys in it.", folder.display());
    Ok(())
}

fn private_folder(named: Option<PathBuf>) -> Result<PathBuf> {
    let home = env::var_os("FUIN_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let home = home.or_else(|| Some(dirs::data_dir()?.join("fuin")));
    let folder = named.or_else(|| Some(home?.join("deployment"))).context("pass --folder")?;
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    for part in ["deploy", "idl"] {
        builder.recursive(true).create(folder.join(part))?;
    }
    Ok(path::absolute(folder)?)
}

fn change_id(copy: &Path, old: &str, new: &str) -> Result<()> {
    for file in shell::checkout_files()? {
        if ["Anchor.toml", "idl", "programs"].iter().any(|part| file.starts_with(part)) {
            let file = copy.join(file);
            fs::write(&file, fs::read_to_string(&file)?.replace(old, new))?;
        }
    }
    Ok(())
}

/// Runs Anchor, whose errors quote the whole URL, and hides the parts where an API key may be.
fn run_hiding(mut command: Command, url: &str) -> Result<()> {
    let address = url.split_once("://").map_or("", |(_, rest)| rest);
    let (authority, path) = address.split_at(address.find(['/', '?']).unwrap_or(address.len()));
    let user = authority.rsplit_once('@').map_or("", |(user, _)| user);
    let secrets = [path.trim_start_matches('/'), user];

    let (output, sink) = io::pipe()?;
    let mut child = command.stdout(sink.try_clone()?).stderr(sink).spawn()?;
    // The command holds the pipe open.
    drop(command);
    for line in BufReader::new(output).lines() {
        let parts = secrets.iter().filter(|secret| !secret.is_empty());
        eprintln!("{}", parts.fold(line?, |line, secret| line.replace(secret, "…")));
    }
    let status = child.wait()?;
    ensure!(status.success(), "`anchor` failed ({status})");
    Ok(())
}
