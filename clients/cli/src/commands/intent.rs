use std::path::PathBuf;

use fuin_core::intent::{self, DeriveArgs, Derived, TreeArgs};
use fuin_install::HandedOff;
use fuin_session::{Error, Operator, Receipt, Result, keys};
use serde::Serialize;

use super::grant::{Manage, Root, pinned};
use crate::{
    context::Context,
    flags::{AgentFlags, GuardianFlags, TermsFlags},
};

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    guardian: GuardianFlags,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Sign a root, which bounds an agent and every sub-agent that it will make
    #[command(after_help = EXAMPLES)]
    Sign {
        /// How many levels of sub-agents may hang under it [default: 7]
        #[arg(long, value_name = "N")]
        levels: Option<u8>,
        #[command(flatten)]
        root: Box<Root>,
    },
    /// As an agent, give a sub-agent part of your budget. What is left out is the parent's
    #[command(after_help = EXAMPLES)]
    Derive(Box<Derive>),
    /// Draw the vault's intents with their budgets
    Tree {
        /// Draw only this intent and its descendants
        address: Option<String>,
        /// Leave out those that are revoked or expired
        #[arg(long)]
        live: bool,
    },
    #[command(flatten)]
    Manage(Manage),
}

#[derive(clap::Args)]
#[command(mut_arg("intent", |intent| intent.hide(true)))]
struct Derive {
    /// The parent intent, when the key holds several
    #[arg(long, value_name = "ADDR")]
    parent: Option<String>,
    /// The sub-agent: a key, an address, or a new name, for which a key is made and given fee money
    #[arg(long, value_name = "KEY")]
    agent: String,
    /// Taken out of the parent's, in the parent's unit
    #[arg(long, value_name = "AMT")]
    budget: String,
    /// How many levels may hang under the child
    #[arg(long, value_name = "N")]
    levels: Option<u8>,
    /// Also make this folder a home that holds only the child's key, for a separate process
    #[arg(long, value_name = "DIR")]
    hand_off: Option<PathBuf>,
    #[command(flatten)]
    terms: TermsFlags,
    #[command(flatten)]
    parent_agent: AgentFlags,
}

#[derive(Serialize)]
struct DerivedAndHandedOff {
    #[serde(flatten)]
    receipt: Receipt<Derived>,
    hand_off: HandedOff,
}

const EXAMPLES: &str = "Examples:
  fuin intent sign --agent lead --budget 500USD --expires 1d --can swap,transfer --dex jupiter
  fuin intent derive --key lead --agent research --budget 20USD --read-only
  fuin intent derive --key lead --agent trader --budget 200USD --can swap --hand-off ./trader
  fuin intent tree
  fuin intent revoke lead";

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        match self.command {
            Command::Sign { levels, root } => root.sign(cx, &self.guardian, levels),
            Command::Derive(derive) => derive.run(cx, &self.guardian.session(cx)?),
            Command::Tree { address, live } => {
                let args = TreeArgs { pda: address, live_only: live };
                let operator = self.guardian.session(cx)?;
                cx.print(&intent::tree(&operator, args)?)
            }
            Command::Manage(command) => command.run(cx, &self.guardian),
        }
    }
}

impl Derive {
    fn run(self, cx: &Context, operator: &Operator) -> Result<()> {
        let (session, acting) = self.parent_agent.acting(operator)?;
        // Asked first, so that a budget is not set aside for a key that cannot be handed over.
        if let Some(folder) = &self.hand_off {
            let known = operator.key(&self.agent).ok();
            if known.is_none() && keys::name(&self.agent).is_none() {
                return Err(Error::invalid(
                    "--hand-off needs the child's key. Give --agent a name.",
                ));
            }
            fuin_install::check_hand_off(folder, known.as_ref())?;
        }
        let (child_actor, terms) = (self.agent.clone(), self.terms.terms(self.levels)?);
        let args = DeriveArgs {
            parent_pda: self.parent,
            child_actor,
            budget: self.budget.into(),
            terms,
            acting,
        };
        let receipt = intent::derive(&session, args)?;
        let Some(folder) = self.hand_off else { return cx.print(&receipt) };

        let child =
            if receipt.details.key.is_some() { &receipt.details.agent } else { &self.agent };
        let hand_off =
            fuin_install::hand_off(&pinned(operator, &receipt.details.vault), child, &folder)?;
        let text = format!("{receipt}\n\n{hand_off}");
        cx.print_as(&DerivedAndHandedOff { receipt, hand_off }, text)
    }
}
