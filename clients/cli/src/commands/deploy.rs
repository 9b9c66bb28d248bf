use std::path::{Path, PathBuf};

use fuin_core::recipient;
use fuin_session::{Error, Key, Result};
use fuin_setup::deploy::{Build, Deployment, Options, Report};
use serde_json::json;

use crate::context::Context;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin deploy --url devnet --wallet ~/deployer.json
  fuin deploy --wallet ~/deployer.json --from target/deploy
  fuin deploy --wallet ~/deployer.json --authority MULTISIG_ADDR
Run it again to upgrade, or to carry on after a failure.")]
pub struct Args {
    /// The keypair file that pays, and that becomes the upgrade authority
    #[arg(long, value_name = "FILE")]
    wallet: PathBuf,

    /// Deploy fuin.so and dtf.so from this folder, in place of this binary's own
    #[arg(long, value_name = "DIR", conflicts_with_all = ["authority", "make_final"])]
    from: Option<PathBuf>,

    /// Keep program keys and IDLs here [default: keys from the wallet, IDLs in Fuin's home]
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,

    /// Leave out the dtf program, which only baskets need, or hand over before it has a factory
    #[arg(long)]
    without_baskets: bool,

    /// Deploy nothing: hand the upgrade authority to this address
    #[arg(long, value_name = "ADDR", group = "chore")]
    authority: Option<String>,

    /// Deploy nothing: give up the upgrade authority, for good
    #[arg(long = "final", group = "chore")]
    make_final: bool,

    /// Deploy nothing: close unfinished uploads, and take their rent back
    #[arg(long, group = "chore")]
    reclaim: bool,

    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let deploys = !(self.reclaim || self.make_final || self.authority.is_some());
        let options = Options {
            wallet: wallet(&self.wallet)?,
            folder: self.folder,
            build: self.from.map_or(Build::Embedded, Build::Folder),
            baskets: deploys && !self.without_baskets,
        };
        let deployment = Deployment::new(&cx.session, options)?;
        if self.reclaim {
            let found = deployment.reclaimable()?;
            found.close()?;
            let text = format!("{found} Returned to the wallet: {}.", found.rent);
            return cx.print_as(&json!({ "reclaimed": found.rent.number() }), text);
        }
        if deploys {
            return cx.print(&deploy(cx, &deployment, self.yes)?);
        }
        let to = recipient::list(&cx.session, self.authority.as_slice())?.pop();
        let hand_over = deployment.hand_over(to, self.without_baskets)?;
        if hand_over.changes_anything() {
            cx.confirm(&hand_over, self.yes)?;
            hand_over.run()?;
        }
        let reply =
            json!({ "authority": to.map(|to| to.to_string()), "warning": hand_over.warning });
        cx.print_as(&reply, format!("The upgrade authority is {}.", hand_over.holder()))
    }
}

/// Says what it costs, asks, deploys, and makes the result what later commands use.
fn deploy(cx: &Context, deployment: &Deployment, yes: bool) -> Result<Report> {
    let outline = deployment.outline()?;
    let changes_anything = outline.changes_anything();
    if changes_anything {
        outline.require_funds()?;
        cx.confirm(&outline, yes)?;
    }
    let report = outline.run()?;
    // Nobody was asked, so a run that only checks must not change the cluster in use.
    if changes_anything { deployment.select() } else { deployment.remember() }?;
    Ok(report)
}

fn wallet(file: &Path) -> Result<Key> {
    let absent = || Error::invalid("--wallet names no keypair file.");
    Key::from_file(file)?.ok_or_else(absent)
}
