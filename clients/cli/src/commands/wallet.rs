use fuin_session::{NoArgs, Receipt, Result, Session};
use fuin_wallet::{MoveArgs, Moved, OverrideArgs};

use crate::{context::Context, flags::OnceFlags};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,

    /// The agent's key: a name or a keypair file [default: DELEGATE_PRIVATE_KEY]
    #[arg(long, global = true)]
    key: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the key that the agent's MCP calls sign with, its fee money and its intents
    Status,

    /// Show public and shielded balances, with USD totals
    Context,

    /// Move the key's own tokens into its Token-2022 confidential balance
    #[command(after_help = "Example:\n  fuin wallet shield 25 MINT --key bot")]
    Shield(Move),

    /// Move the key's shielded tokens back into its public balance
    #[command(after_help = "Example:\n  fuin wallet unshield 10 MINT --key bot")]
    Unshield(Move),

    /// On the sandbox, give the key 1,000 of a token that can be shielded
    Faucet,

    /// Make the agent's MCP calls act as one of its sub-agents, or with no name, as itself again
    Override { sub_agent: Option<String> },
}

#[derive(clap::Args)]
struct Move {
    /// A number of whole tokens, then their mint
    #[arg(required = true, num_args = 1..=2, value_names = ["AMOUNT", "MINT"])]
    amount: Vec<String>,
    #[command(flatten)]
    once: OnceFlags,
}

impl Move {
    fn run(
        self,
        session: &Session,
        make: fn(&Session, MoveArgs) -> Result<Receipt<Moved>>,
    ) -> Result<Receipt<Moved>> {
        let (session, idempotency_key) = self.once.apply(session);
        make(&session, MoveArgs { amount: self.amount.join(" "), idempotency_key })
    }
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let session = &cx.session.with_key(self.key.as_deref())?;
        match self.command {
            Command::Status => cx.print(&fuin_wallet::status(session, NoArgs {})?),
            Command::Context => cx.print(&fuin_wallet::full(session, NoArgs {})?),
            Command::Shield(what) => cx.print(&what.run(session, fuin_wallet::shield)?),
            Command::Unshield(what) => cx.print(&what.run(session, fuin_wallet::unshield)?),
            Command::Faucet => cx.print(&fuin_wallet::test_tokens(session)?),
            Command::Override { sub_agent } => {
                cx.print(&fuin_wallet::set_override(session, OverrideArgs { wallet: sub_agent })?)
            }
        }
    }
}
