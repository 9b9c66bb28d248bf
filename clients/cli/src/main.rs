//! The `fuin` command. It only parses, calls the libraries and presents.

mod advice;
mod command_line;
mod commands;
mod context;
mod flags;
mod output;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use commands::Command;
use context::Context;
use fuin_session::{Code, Delivery, Error, Home, Operator, Result};
use output::Output;

/// Give AI agents money without giving them the wallet.
#[derive(Parser)]
#[command(name = "fuin", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Print one JSON value on stdout, refusals included
    #[arg(long, global = true, help_heading = GLOBAL, overrides_with = "json")]
    json: bool,

    /// sandbox, devnet, mainnet, localhost or a URL [default: SOLANA_RPC_URL, `fuin use`, sandbox]
    #[arg(long, global = true, help_heading = GLOBAL, value_name = "CLUSTER")]
    url: Option<String>,

    /// The vault to use, when there are several
    #[arg(long, global = true, help_heading = GLOBAL, value_name = "ADDR")]
    vault: Option<String>,
}

const GLOBAL: &str = "Global options";

const EXAMPLES: &str = "\
Examples:
  fuin demo                 A tour on a throwaway sandbox
  fuin init                 A funded vault on your own sandbox
  fuin key new bot
  fuin delegate issue --agent bot --budget 100USD --per-day 20USD --expires 7d
  fuin send 5USDC --to ADDR --key bot
  fuin panic                Freeze everything

State lives in FUIN_HOME, or else in the platform's data folder.";

fn main() -> ExitCode {
    if let Err(refusal) = fuin_session::secrets::refuse(&command_line::arguments()) {
        Output::new(asks_for_json()).error(&refusal);
        return ExitCode::FAILURE;
    }
    let parsed = Cli::command().try_get_matches().and_then(|matches| {
        Ok((Cli::from_arg_matches(&matches)?, command_line::stops_agents(&matches)))
    });
    let (cli, stopping) = match parsed {
        Ok(parsed) => parsed,
        Err(usage) => return report_usage(&usage),
    };
    let mut output = Output::new(cli.json);
    let mut delivery = Delivery::default();
    let result = run(cli, stopping, &mut output, &mut delivery);
    if let Err(error) = &result {
        output.error(error);
    }
    if (result.is_ok() || delivery.ends_in_error())
        && !output.lost_a_write()
        && let Err(cause) = delivery.confirm()
    {
        output.note(format!(
            "That is done, but the journal could not record that you were told. The next identical \
             command will be answered as a duplicate. {cause}"
        ));
    }
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(cli: Cli, stopping: bool, output: &mut Output, delivery: &mut Delivery) -> Result<()> {
    // These must work whatever state the home is in.
    match &cli.command {
        Command::Completions(args) => return args.run(output),
        Command::Demo => return commands::demo::run(output),
        Command::Use(args) => return args.run(cli.url, output),
        _ => {}
    }
    let open = if stopping { Operator::open_to_stop } else { Operator::open };
    let operator = open(Home::locate()?, cli.url.as_deref())?.with_vault(cli.vault.as_deref());
    output.cluster = Some(operator.cluster());
    if cli.command.is_server() {
        return cli.command.run(&Context::new(operator, output.clone()));
    }
    let session;
    (session, *delivery) = operator.with_delivery();
    cli.command.run(&Context::new(operator.configured(|_| session), output.clone()))
}

/// For a line that was not parsed.
fn asks_for_json() -> bool {
    std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json")
}

/// Prints help, the version or a usage error.
fn report_usage(usage: &clap::Error) -> ExitCode {
    let (output, text) = (Output::new(asks_for_json()), usage.render().to_string());
    // Clap prints in colour, but repeats whatever it did not understand.
    if !output.json && command_line::redact(&text) == text {
        usage.exit();
    }
    if usage.use_stderr() {
        output.error(&Error::new(Code::Usage, text.trim().trim_start_matches("error: ")));
        return ExitCode::from(2);
    }
    let printed = output.reply(&serde_json::json!({ "text": text }), "");
    if printed.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
