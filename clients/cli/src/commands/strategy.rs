use std::thread;

use fuin_core::data::IdArgs;
use fuin_session::{Authority, Error, Result, duration, text::quoted};
use fuin_strategies::{AnyCase, CreateArgs, Kind, Reported, RunArgs, Status, UpdateArgs};
use serde_json::{Map, Value};

use super::store::Page;
use crate::{
    context::Context,
    flags::OnceFlags,
    output::{Outage, table},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,

    /// The agent's key [default: DELEGATE_PRIVATE_KEY, or else each strategy's own saved key]
    #[arg(long, global = true)]
    key: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Save a strategy. It is due at once, and trades when it is run
    #[command(after_help = r#"Examples:
  fuin strategy create dca fromAsset=USDC toAsset=SOL amountPerRun=50 cadence=weekly --key bot
  fuin strategy create rebalance '{"targetWeights": {"SOL": 6000, "USDC": 4000}}' --key bot
  fuin strategy create yield asset=SOL protocol=MINT maxAllocation=10 minAprBps=500 --key bot"#)]
    Create {
        /// dca, rebalance or yield
        kind: AnyCase<Kind>,
        /// NAME=VALUE pairs, or a JSON object
        #[arg(required = true)]
        params: Vec<String>,
        /// The intent to trade under, when the key holds several
        #[arg(long)]
        intent: Option<String>,
        #[command(flatten)]
        once: OnceFlags,
    },

    /// List this cluster's strategies, without their parameters
    List(Page),

    /// Show a strategy's parameters, next turn and last turn
    Show { id: String },

    /// Change some of a strategy's parameters
    #[command(after_help = "Example:\n  fuin strategy update ID amountPerRun=75 expiresAt=null")]
    Update {
        id: String,
        /// NAME=VALUE pairs, or a JSON object. null restores a default
        params: Vec<String>,
        /// Trade under this intent from now on
        #[arg(long)]
        intent: Option<String>,
    },

    /// Stop a strategy from trading
    Pause { id: String },

    /// Let a paused strategy trade again. Turns that it missed are dropped
    Resume { id: String },

    /// Delete a strategy. What it bought stays in the vault
    Delete { id: String },

    /// Bring back a deleted strategy, unless `fuin store purge` has wiped it
    Restore { id: String },

    /// Run one strategy if it is due, or all that are. Running all also sells the positions of any
    /// intent that has reached its loss limit
    #[command(
        group = clap::ArgGroup::new("which").required(true).multiple(true),
        after_help = "Examples:
  fuin strategy run ID --dry-run
  fuin strategy run --due          For cron: it fails if any strategy does
  fuin strategy run --watch"
    )]
    Run {
        #[arg(group = "which", conflicts_with_all = ["due", "watch"])]
        id: Option<String>,
        /// Run every strategy that is due, then exit
        #[arg(long, group = "which")]
        due: bool,
        /// Keep running strategies as they fall due. With --json, print a line for each event
        #[arg(long, group = "which", conflicts_with = "dry_run")]
        watch: bool,
        /// How often --watch looks
        #[arg(long, value_name = "DUR", default_value = "15s")]
        every: String,
        /// Show the swaps, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Names this one turn, so that repeating the command never takes another
        #[arg(long, value_name = "TEXT", conflicts_with_all = ["due", "watch"])]
        idempotency_key: Option<String>,
    },
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let session = &cx.session.with_key(self.key.as_deref())?;
        let by: &dyn Authority = if session.has_agent() { session } else { &cx.session };
        let set = |id, status| {
            let args = UpdateArgs { id, status: Some(AnyCase(status)), ..Default::default() };
            let overview = fuin_strategies::update(by, args)?.overview;
            cx.print(&overview)
        };
        match self.command {
            Command::Create { kind, params, intent, once } => {
                let (session, idempotency_key) = once.apply(session);
                let args = CreateArgs { kind, params: fields(&params)?, intent, idempotency_key };
                let made = fuin_strategies::create(&session, args)?;
                let next = "It trades when `fuin strategy run --due` or --watch runs it.";
                cx.print_as(&made, format!("{made}{next}"))
            }
            Command::List(page) => {
                let page = fuin_strategies::list(session, page.into())?;
                let rows = page.strategies.iter().map(|it| {
                    [it.id.clone(), it.kind.to_string(), it.status.to_string(), it.agent.clone()]
                });
                let text = table(["id", "kind", "status", "agent"], rows, "No strategies.");
                cx.print_as(&page, text + &page.footer())
            }
            Command::Show { id } => cx.print(&fuin_strategies::get(session, IdArgs { id })?),
            Command::Update { id, params, intent } => {
                let params = (!params.is_empty()).then(|| fields(&params)).transpose()?;
                cx.print(&fuin_strategies::update(
                    by,
                    UpdateArgs { id, status: None, params, intent },
                )?)
            }
            Command::Pause { id } => set(id, Status::Paused),
            Command::Resume { id } => set(id, Status::Active),
            Command::Delete { id } => cx.print(&fuin_strategies::delete(session, IdArgs { id })?),
            Command::Restore { id } => {
                cx.print(&fuin_strategies::restore(&cx.session, IdArgs { id })?)
            }
            Command::Run { id: Some(id), dry_run, idempotency_key, .. } => cx.print(
                &fuin_strategies::run(by, RunArgs { id, dry_run, intent: None, idempotency_key })?,
            ),
            Command::Run { watch: true, every, .. } => watch(cx, by, &every),
            Command::Run { dry_run, .. } => {
                cx.print(&fuin_strategies::run_due(by, dry_run)?.into_result()?)
            }
        }
    }
}

/// Ends only by a signal, which is safe at any moment. A failure is told once, until it changes.
fn watch(cx: &Context, by: &dyn Authority, every: &str) -> Result<()> {
    let pause = duration::parse(every)?;
    cx.output.note(format!(
        "Running strategies on {} as they fall due. Ctrl-C stops.",
        cx.session.cluster()
    ));
    let (mut reported, mut outage) = (Reported::default(), Outage::default());
    loop {
        match outage.filter(fuin_strategies::run_due(by, false)) {
            Some(Ok(mut round)) => {
                reported.drop_repeats(&mut round);
                if !round.is_empty() {
                    cx.print(&round)?;
                }
            }
            Some(Err(error)) => cx.output.error(&error),
            None => {}
        }
        thread::sleep(pause);
    }
}

/// A value is JSON if it is a whole number, true, false, null or an object. Decimals stay text.
fn fields(words: &[String]) -> Result<Map<String, Value>> {
    let mut fields = Map::new();
    for word in words.iter().map(|word| word.trim()) {
        let object = |text| {
            serde_json::from_str::<Map<_, _>>(text)
                .map_err(|cause| Error::invalid(format!("The JSON does not parse: {cause}.")))
        };
        if word.starts_with('{') {
            fields.extend(object(word)?);
            continue;
        }
        let (name, text) = word.split_once('=').ok_or_else(|| {
            Error::invalid(format!("{} is neither NAME=VALUE nor a JSON object.", quoted(word)))
        })?;
        let value = match text.trim() {
            "null" => Value::Null,
            text if text.eq_ignore_ascii_case("true") => true.into(),
            text if text.eq_ignore_ascii_case("false") => false.into(),
            text if text.starts_with('{') => object(text)?.into(),
            text => text.parse::<u64>().map_or_else(|_| text.into(), Value::from),
        };
        fields.insert(name.trim().into(), value);
    }
    Ok(fields)
}
