use fuin_books::links::Location;
use fuin_dashboard::Dashboard;
use fuin_session::Result;
use serde_json::json;

use crate::{context::Context, flags::TrustFlags};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin dashboard                On the sandbox, signing with its guardian key
  fuin dashboard --url devnet   On a cluster, signing in a browser wallet
  fuin dashboard --url devnet --public-url https://fuin.example.com --guardian ADDR
                                Also for a phone, behind a TLS proxy")]
pub struct Args {
    /// The loopback port, or 0 for any free one [default: the config's, or 7420]
    #[arg(long)]
    port: Option<u16>,
    /// The https address of a proxy in front of it. There a guardian signs in with their wallet
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    /// A wallet that may sign in there [default: the guardians of vaults made from this home]
    #[arg(long, value_name = "ADDR")]
    guardian: Vec<String>,
    #[command(flatten)]
    trust: TrustFlags,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        cx.session.trust_authority(self.trust.trust_authority)?;
        let location = Location::chosen(&cx.session, self.port, self.public_url.as_deref())?;
        let guardians = self.guardian.iter().map(|text| cx.session.beneficiary(text));
        let (guardians, public_url) =
            (guardians.collect::<Result<_>>()?, location.public_url.clone());
        // Requests run side by side, so the terminal's one spinner is no place for their steps.
        let operator = cx.session.configured(|it| it.with_progress(drop));
        let server = Dashboard::bind(operator, location, guardians)?;
        let url = server.url();
        let mut text = format!(
            "Open this link, and keep it to yourself. It works until you press Ctrl-C.\n\n  {url}\n"
        );
        if let Some(public) = &public_url {
            text += &format!("\nThrough your proxy, open {public} and sign in with your wallet.\n");
        }
        cx.print_as(&json!({ "url": url, "public_url": public_url }), text)?;
        server.serve()
    }
}
