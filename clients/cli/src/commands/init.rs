use std::io::{self, IsTerminal};

use fuin_core::{
    sandbox::{self, Initialised},
    vault,
};
use fuin_session::{Code, Error, Operator, Result};
use fuin_setup::FirstVault;

use crate::{context::Context, flags::GuardianFlags};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin init
  fuin init --url devnet --guardian ~/.config/solana/id.json
  fuin init --url mainnet --guardian MULTISIG_ADDR --unsigned")]
pub struct Args {
    #[command(flatten)]
    guardian: GuardianFlags,
}

const NEXT: &str = "Next, give an agent a budget:
  fuin key new bot
  fuin delegate issue --agent bot --budget 100USD --per-day 20USD --expires 7d";

const NEXT_ON_A_CLUSTER: &str = "Next, fund it and give an agent a budget:
  export FUIN_GUARDIAN=FILE     (the guardian's keypair file, in this shell only)
  fuin vault deposit 0.5SOL
  fuin key new bot              (then send that address 0.02 SOL for fees)
  fuin delegate issue --agent bot --budget 20USD --per-day 5USD --expires 7d
  fuin doctor";

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        if !cx.session.capabilities().local_guardian {
            return self.guide(cx);
        }
        let made = sandbox::init(&cx.session)?;
        cx.print_as(&made, format!("{made}\n\n{NEXT}"))
    }

    fn guide(self, cx: &Context) -> Result<()> {
        fuin_setup::require_program(&cx.session)?;
        let session = with_guardian(cx, self.guardian.session(cx)?)?;
        let guardian = session.guardian()?.to_string();
        let outline = match fuin_setup::first_vault(&session)? {
            FirstVault::ToCreate(outline) => outline,
            FirstVault::Exists(vault) => {
                let text =
                    format!("This guardian has the vault {vault} already. Nothing was changed.");
                let found = Initialised { vault: vault.to_string(), guardian, created: false };
                return cx.print_as(&found, text);
            }
        };
        if self.guardian.yes || session.is_unsigned() {
            self.guardian.consent(cx, outline)?;
        } else {
            // The flags know nothing of a guardian that was named at the prompt.
            session.require_guardian()?;
            cx.confirm(outline, false)?;
        }
        let done = vault::create(&session, vault::CreateArgs::default())?;
        let reply = serde_json::json!({
            "vault": done.address,
            "guardian": guardian,
            "created": done.signature.is_some(),
            "signature": done.signature,
            "unsigned": done.unsigned,
        });
        match done.unsigned {
            Some(_) => cx.print_as(&reply, done),
            None => cx.print_as(&reply, format!("{done}\n\n{NEXT_ON_A_CLUSTER}")),
        }
    }
}

/// Asks who the guardian is, unless a flag said.
fn with_guardian(cx: &Context, session: Operator) -> Result<Operator> {
    if session.guardian().is_ok() || !io::stdin().is_terminal() {
        return Ok(session);
    }
    cx.output.note(match session.is_unsigned() {
        true => "The guardian owns the vault. What is its address?",
        false => "The guardian owns the vault. Where is its keypair file? (`solana-keygen new` makes one.)",
    });
    let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    // No shell has seen this, so quotes from a dragged-in file and `~` are still there.
    let answer = answer.trim().trim_matches(['\'', '"']);
    match (answer.strip_prefix("~/"), std::env::home_dir()) {
        _ if answer.is_empty() => {
            Err(Error::new(Code::Cancelled, "Cancelled. Nothing was changed."))
        }
        (Some(rest), Some(home)) => session.with_guardian(Some(&home.join(rest).to_string_lossy())),
        _ => session.with_guardian(Some(answer)),
    }
}
