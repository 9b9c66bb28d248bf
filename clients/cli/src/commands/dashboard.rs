use fuin_core::dashboard;
use fuin_dashboard::Dashboard;
use fuin_session::Result;
use serde_json::json;

use crate::context::Context;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin dashboard                On the sandbox, signing with its guardian key
  fuin dashboard --url devnet   On a cluster, signing in a browser wallet")]
pub struct Args {
    /// The loopback port, or 0 for any free one [default: the config's, or 7420]
    #[arg(long)]
    port: Option<u16>,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let port = self.port.map_or_else(|| dashboard::port(&cx.session), Ok)?;
        // Requests run side by side, so the terminal's one spinner is no place for their steps.
        let server = Dashboard::bind(cx.session.configured(|it| it.with_progress(drop)), port)?;
        let url = server.url();
        let text = format!(
            "Open this link, and keep it to yourself. It works until you press Ctrl-C.\n\n  {url}\n"
        );
        cx.print_as(&json!({ "url": url }), text)?;
        server.serve()
    }
}
