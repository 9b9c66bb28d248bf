use fuin_payments::proxy::{Options, Proxy};
use fuin_session::{Result, Writes};
use serde_json::json;

use super::x402::max_usd;
use crate::{context::Context, flags::Lifetime};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin proxy --key bot
  fuin proxy https://api.example.com/v1 --key bot --max 0.25USD

The token is FUIN_PROXY_TOKEN, or else one that is made once and kept in FUIN_HOME.")]
pub struct Args {
    /// The one API to serve [default: any, named in each request's path]
    #[arg(value_name = "URL")]
    upstream: Option<String>,
    /// The agent's key: a name or a keypair file [default: DELEGATE_PRIVATE_KEY]
    #[arg(long)]
    key: Option<String>,
    /// The intent to pay from, when the key holds several
    #[arg(long, value_name = "ADDR")]
    intent: Option<String>,
    /// The port on 127.0.0.1, or 0 for any free one
    #[arg(long, default_value_t = 4020)]
    port: u16,
    /// The most to pay for one request
    #[arg(long, value_name = "AMT", default_value = "0.10USD")]
    max: String,
    /// vault, or all to allow payments on Base
    #[arg(long, value_name = "MODE", default_value_t)]
    writes: Writes,
    #[command(flatten)]
    lifetime: Lifetime,
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let Self { upstream, key, intent, port, max, writes, lifetime } = self;
        let session = cx.session.with_key(key.as_deref())?.with_writes(writes);
        session.require_writes(Writes::Vault)?;
        if writes != Writes::All {
            session.agent()?;
        }
        let example = if upstream.is_some() { "" } else { "/https://api.example.com/v1" };
        let options = Options { port, upstream, intent, max_usd: Some(max_usd(max)?) };
        let proxy = Proxy::start(&session, options)?;
        let base = format!("{}/{}", proxy.url, proxy.token());
        let text = format!(
            "Give a client this base URL. Whoever has it can spend as the agent.\n\n  \
             {base}{example}\n\nCtrl-C stops the proxy."
        );
        cx.print_as(&json!({"url": proxy.url, "token": proxy.token(), "baseUrl": base}), text)?;
        lifetime.serve(proxy, Proxy::until_interrupted)
    }
}
