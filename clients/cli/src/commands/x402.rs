use std::{
    io,
    path::{Path, PathBuf},
};

use fuin_demo::shop::{self, Pricing, Scheme, Serving, Shop};
use fuin_payments::{Answer, DiscoverArgs, FileSink, PayArgs, PayReply};
use fuin_sdk::{Amount, Usd, amount::format_usd};
use fuin_session::{Acting, Code, Decimal, Error, Result, Writes};

use crate::{
    context::Context,
    flags::{Lifetime, OnceFlags},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Call a URL, and pay if it answers 402
    #[command(after_help = "Examples:
  fuin x402 pay https://api.example.com/weather --key bot
  fuin x402 pay https://api.example.com/search --key bot --body '{\"q\":\"rain\"}' --max 0.25USD
  fuin x402 pay https://api.example.com/report.xlsx --key bot --output report.xlsx
  fuin x402 pay https://base.example.com/quote --writes all")]
    Pay(Pay),

    /// Show what a URL costs, without paying
    Quote(Call),

    /// Write a saved answer to a file
    Answer {
        /// The reply's savedAs
        id: String,
        /// The file to write, or - for stdout
        #[arg(long, short, value_name = "FILE")]
        output: PathBuf,
    },

    /// Show who pays, the ceilings, and unfinished payments
    Payer(Agent),

    /// Close all of the key's channels, and return to the vault what was drawn and never collected
    Recover(Agent),

    /// Go on after x402.db is lost, keeping the saved answers
    Reset {
        /// The folder that held x402.db, such as a hosted user's [default: the home]
        folder: Option<PathBuf>,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },

    /// Serve a small paid API on the sandbox, to try payments on
    Shop {
        #[arg(long, default_value_t = 4021)]
        port: u16,
        /// One price for everything, such as 0.001USD
        #[arg(long, value_name = "AMT", value_parser = shop::price)]
        price: Option<Usd>,
        /// How it is paid: exact, charge, upto or session
        #[arg(long, default_value_t)]
        scheme: Scheme,
        #[command(flatten)]
        lifetime: Lifetime,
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
    /// Write the answer's bytes to this file as they arrive, up to 1 GiB. - is stdout
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    once: OnceFlags,
}

impl Command {
    pub fn run(self, cx: &Context) -> Result<()> {
        let session = |agent: &Agent| cx.session.with_key(agent.key.as_deref());
        match self {
            Self::Pay(pay) => {
                let session = session(&pay.call.agent)?.with_writes(pay.call.writes);
                let (session, key) = pay.once.apply(&session);
                let (output, args) = (pay.output.clone(), pay.arguments(key)?);
                let reply = match &output {
                    Some(file) => fuin_payments::pay_to_file(&session, args, sink(cx, file)?)?,
                    None => fuin_payments::pay(&session, args)?,
                };
                if output.as_deref().is_some_and(is_stdout) {
                    cx.output.note(reply.summary());
                    return Ok(());
                }
                cx.print_as(&reply, format!("{}\n\n{}", reply.summary(), body(&reply)))
            }
            Self::Quote(Call { resource: url, agent, intent, method, body, writes }) => {
                let args = DiscoverArgs {
                    url,
                    method,
                    body: body.map(Into::into),
                    intent,
                    sub_agent: None,
                };
                cx.print(&fuin_payments::discover(&session(&agent)?.with_writes(writes), args)?)
            }
            Self::Payer(agent) => cx.print(&fuin_payments::payer_info(&session(&agent)?)?),
            Self::Recover(agent) => cx.print(&fuin_payments::recover(&session(&agent)?)?),
            Self::Answer { id, output } => {
                let exported = fuin_payments::export_answer(&cx.session, &id, sink(cx, &output)?)?;
                if is_stdout(&output) { Ok(()) } else { cx.print(&exported) }
            }
            Self::Reset { folder, yes } => {
                let folder = cx.folder(folder.as_deref())?;
                let what = "If x402.db is lost, a new one starts today's total at zero. Unfinished \
                            calls may pay again, and drawn money stays in the agent's account or its channel.";
                cx.confirm(what, yes)?;
                let reset = fuin_payments::reset_ledger(folder)?;
                let text = match reset {
                    true => {
                        "Payments can go on. The saved answers were kept. To close the channels that were \
                         open, run `fuin x402 recover --key KEY` for each agent."
                    }
                    false => "x402.db is not lost. Nothing was changed.",
                };
                cx.print_as(&serde_json::json!({"reset": reset}), text)
            }
            Self::Shop { port, price, scheme, lifetime } => {
                let pricing = Pricing { price, scheme, replays: false };
                let shop = Serving::start(&cx.session, port, pricing)?;
                let (url, catalogue) = (&shop.url, Shop::CATALOGUE);
                let item = |(path, usd)| format!("{url}{path} for {}", format_usd(usd));
                let items = pricing.prices().map(item).collect::<Vec<_>>().join(" and ");
                let text = format!(
                    "Selling {items}.\nIts catalogue is {url}{catalogue}. Ctrl-C closes the shop."
                );
                cx.print_as(&serde_json::json!({"url": url}), text)?;
                lifetime.serve(shop, Serving::until_interrupted)
            }
        }
    }
}

impl Pay {
    fn arguments(self, idempotency_key: Option<String>) -> Result<PayArgs> {
        let headers = self.headers.iter().map(|header| {
            let pair = header.split_once(':').map(|(name, value)| (name.into(), value.into()));
            pair.ok_or_else(|| Error::invalid("Write a header as \"Name: value\"."))
        });
        let Call { resource: url, intent, method, body, .. } = self.call;
        Ok(PayArgs {
            url,
            method,
            body: body.map(Into::into),
            headers: headers.collect::<Result<_>>()?,
            max_usd: Some(max_usd(self.max)?),
            fail_on_http_error: self.fail,
            acting: Acting { intent, idempotency_key, sub_agent: None },
        })
    }
}

pub fn max_usd(max: String) -> Result<Decimal> {
    if let Amount::Token { .. } = max.parse().map_err(fuin_sdk::Error::from)? {
        return Err(Error::new(Code::InvalidAmount, "--max is in dollars, such as 0.25USD."));
    }
    Ok(max.into())
}

fn is_stdout(output: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].map(Path::new).contains(&output)
}

fn sink<'a>(cx: &Context, output: &'a Path) -> Result<FileSink<'a>> {
    if !is_stdout(output) {
        return FileSink::open(output);
    }
    if cx.output.json {
        return Err(Error::invalid("--json needs stdout to itself. Give --output a file."));
    }
    Ok(FileSink::stream(Path::new("stdout"), io::stdout()))
}

/// The body, or where to find it.
fn body(reply: &PayReply) -> String {
    let Answer { size, body, saved_as, .. } = &reply.answer;
    match (&reply.output, body, saved_as) {
        (Some(file), ..) => format!("Wrote {size} bytes to {}.", file.display()),
        (_, Some(body), _) => body.as_str().to_owned(),
        (.., Some(id)) => format!(
            "The answer's {size} bytes are kept for a day. To write them to a file:\n  \
             fuin x402 answer {id} --output FILE"
        ),
        _ => format!("The answer is {size} bytes of binary content. --output FILE saves it."),
    }
}
