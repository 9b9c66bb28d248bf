use std::path::PathBuf;

use fuin_books::links::Location;
use fuin_session::{Code, Error, Result};
use fuin_setup::deploy::Build;
use serde_json::json;

use crate::context::Context;

#[derive(clap::Args)]
#[command(after_help = "It exits with 1 if it finds a problem, and changes nothing.")]
pub struct Args {
    /// Check only this agent key [default: every named key]
    #[arg(long)]
    key: Option<String>,

    /// Compare the programs with fuin.so and dtf.so in this folder, in place of this binary's own
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let build = self.from.map_or(Build::Embedded, Build::Folder);
        let mut report = fuin_setup::doctor(&cx.session, self.key.as_deref(), &build);
        let faults = [
            fuin_payments::check_settings(&cx.session).err(),
            cx.session.config().trusted_authority(cx.session.network()).err(),
            fuin_mcp::check_config(&cx.session).err(),
            Location::chosen(&cx.session, None, None).err(),
        ];
        report.add_config_faults(faults.into_iter().flatten());
        let Some(first) = report.problems().next() else { return cx.print(&report) };
        // Returning the error would print a second JSON value after the report.
        let error = Error::new(Code::Unhealthy, &first.finding);
        cx.print_as(&json!({ "error": error, "checks": report.checks }), &report)?;
        std::process::exit(1)
    }
}
