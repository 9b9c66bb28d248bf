use fuin_session::{Code, Error, Result};
use serde_json::json;

use crate::context::Context;

#[derive(clap::Args)]
#[command(after_help = "It exits with 1 if it finds a problem, and changes nothing.")]
pub struct Args {
    /// Check only this agent key [default: every named key]
    #[arg(long)]
    key: Option<String>,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let report = fuin_setup::doctor(&cx.session, self.key.as_deref());
        let Some(first) = report.problems().next() else { return cx.print(&report) };
        // Returning the error would print a second JSON value after the report.
        let error = Error::new(Code::Unhealthy, &first.finding);
        cx.print_as(&json!({ "error": error, "checks": report.checks }), &report)?;
        std::process::exit(1)
    }
}
