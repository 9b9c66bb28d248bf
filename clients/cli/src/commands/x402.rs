use fuin_demo::shop::Shop;
use fuin_payments::{DiscoverArgs, PayArgs};
use fuin_sdk::Amount;
use fuin_session::{Acting, Code, Error, Result, Writes, journal};

use crate::context::Context;
use fuin_demo::shop::Serving;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Call a URL, and pay if it answers 402
    #[command(after_help = "Examples:
  fuin x402 pay https://api.example.com/weather --key bot
  fuin x402 pay https://api.example.com/search --key bot --body '{\"q\":\"rain\"}' --max 0.25USD
  fuin x402 pay https://base.example.com/quote --writes all")]
    Pay(Pay),

    /// Show what a URL costs, without paying
    Quote(Call),

    /// Show who pays, the ceilings, and unfinished payments
    Payer(Agent),

    /// Return to the vault what was drawn and never collected
    Recover(Agent),

    /// Serve a small paid API on the sandbox, to try payments on
    Shop {
        #[arg(long, default_value_t = 4021)]
        port: u16,
    },
}

#[derive(clap::Args)]
pub struct Agent {
    /// The agent's key: a name or a keypair file [default: DELEGATE_PRIVATE_KEY]
    #[arg(long)]
    key: Option<String>,
}

#[derive(clap::Args)]
pub struct Call {
    /// The API to call
    #[arg(value_name = "URL")]
    resource: String,
    #[command(flatten)]
    agent: Agent,
    /// The intent to pay from, when the key holds several
    #[arg(long, value_name = "ADDR")]
    intent: Option<String>,
    /// [default: GET, or POST when there is a body]
    #[arg(long, short = 'X')]
    method: Option<String>,
    /// The request's body
    #[arg(long, short = 'd', value_name = "TEXT")]
    body: Option<String>,
    /// vault, or all to allow payments on Base
    #[arg(long, value_name = "MODE", default_value_t)]
    writes: Writes,
}

#[derive(clap::Args)]
pub struct Pay {
    #[command(flatten)]
    call: Call,
    /// A header, as "Name: value"
    #[arg(long = "header", short = 'H', value_name = "HEADER")]
    headers: Vec<String>,
    /// The most to pay
    #[arg(long, value_name = "AMT", default_value = "0.10USD")]
    max: String,
    /// Exit with an error on a status of 400 or above
    #[arg(long)]
    fail: bool,
    /// Calls with one key pay once, however much later they come
    #[arg(long, value_name = "TEXT")]
    idempotency_key: Option<String>,
    /// Pay even if the same call was just made
    #[arg(long, conflicts_with = "idempotency_key")]
    again: bool,
}

impl Command {
    pub fn run(self, cx: &Context) -> Result<()> {
        let session = |agent: &Agent| cx.session.with_key(agent.key.as_deref());
        match self {
            Self::Pay(pay) => {
                let session = session(&pay.call.agent)?.with_writes(pay.call.writes);
                let reply = fuin_payments::pay(&session, pay.arguments()?)?;
                let body = reply.answer.body.as_ref().map(|body| body.as_str());
                let body = body.unwrap_or("The content is binary. --json gives it as bodyBase64.");
                cx.print_as(&reply, format!("{}\n\n{body}", reply.summary()))
            }
            Self::Quote(Call { resource: url, agent, intent, method, body, writes }) => {
                let args = DiscoverArgs { url, method, body: body.map(Into::into), intent };
                cx.print(&fuin_payments::discover(&session(&agent)?.with_writes(writes), args)?)
            }
            Self::Payer(agent) => cx.print(&fuin_payments::payer_info(&session(&agent)?)?),
            Self::Recover(agent) => cx.print(&fuin_payments::recover(&session(&agent)?)?),
            Self::Shop { port } => {
                let shop = Serving::start(&cx.session, port)?;
                let (url, catalogue) = (&shop.url, Shop::CATALOGUE);
                let text = format!(
                    "Selling {url}/weather for $0.01 and {url}/forecast for $0.50.\n\
                     Its catalogue is {url}{catalogue}. Ctrl-C closes the shop."
                );
                cx.print_as(&serde_json::json!({"url": url}), text)?;
                shop.until_interrupted()
            }
        }
    }
}

impl Pay {
    fn arguments(self) -> Result<PayArgs> {
        if let Amount::Token { .. } = self.max.parse().map_err(fuin_sdk::Error::from)? {
            return Err(Error::new(Code::InvalidAmount, "--max is in dollars, such as 0.25USD."));
        }
        let headers = self.headers.iter().map(|header| {
            let pair = header.split_once(':').map(|(name, value)| (name.into(), value.into()));
            pair.ok_or_else(|| Error::invalid("Write a header as \"Name: value\"."))
        });
        let Call { resource: url, intent, method, body, .. } = self.call;
        let idempotency_key = self.again.then(journal::fresh_key).or(self.idempotency_key);
        Ok(PayArgs {
            url,
            method,
            body: body.map(Into::into),
            headers: headers.collect::<Result<_>>()?,
            max_usd: Some(self.max.into()),
            fail_on_http_error: self.fail,
            acting: Acting { intent, idempotency_key, sub_agent: None },
        })
    }
}
