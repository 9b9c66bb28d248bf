//! `fuin init`: from nothing to an agent that can pay. Each step is skipped if it has been done.

mod agent;
mod cluster;
mod wallet;

use fuin_core::{sandbox, vault};
use fuin_sdk::TokenAmount;
use fuin_session::{Done, Error, Operator, Result, SANDBOX_GUARDIAN, Session, Unsigned};
use serde::Serialize;

use crate::{
    context::Context,
    flags::{GuardianFlags, TrustFlags},
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin init
  fuin init --agent bot --budget 100USD --per-day 20USD --client claude-code
  fuin init --url devnet --guardian ~/guardian.json --new-wallet --fund 0.5SOL --agent bot --budget 20USD
  fuin init --url mainnet --guardian MULTISIG_ADDR --unsigned
Run it again to carry on after a failure.")]
pub struct Args {
    /// Make the --guardian keypair file, if there is none
    #[arg(long, conflicts_with = "unsigned")]
    new_wallet: bool,

    /// Deposit from the guardian until the vault holds this much, such as 20USDC. Repeat it for each token
    #[arg(long, value_name = "AMT", conflicts_with = "unsigned")]
    fund: Vec<String>,

    #[command(flatten)]
    trust: TrustFlags,

    #[command(flatten)]
    agent: agent::Flags,

    #[command(flatten)]
    guardian: GuardianFlags,
}

#[derive(Default, Serialize)]
struct Reply {
    vault: String,
    guardian: String,
    /// False when the vault was there already.
    created: bool,
    signature: Option<String>,
    unsigned: Option<Unsigned>,
    /// The program's id, if this run deployed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    deployed: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    deposits: Vec<Done>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<agent::Ready>,
    /// One paragraph for each step.
    #[serde(skip)]
    text: Vec<String>,
}

const NEXT: &str = "Next, give an agent a budget:
  fuin key new bot
  fuin delegate issue --agent bot --budget 100USD --per-day 20USD --expires 7d";

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let Self { new_wallet, fund, trust, agent, guardian } = self;
        let agent = agent.checked(&cx.session)?;
        let reply = if cx.session.capabilities().local_guardian {
            let own = cx.session.named_address(SANDBOX_GUARDIAN)?;
            let is_another = |named: &str| {
                !named.eq_ignore_ascii_case(SANDBOX_GUARDIAN)
                    && cx.session.address(named).ok().is_none_or(|it| Some(it) != own)
            };
            if new_wallet
                || !fund.is_empty()
                || guardian.is_unsigned()
                || guardian.named().is_some_and(is_another)
            {
                return Err(Error::invalid(
                    "The sandbox makes its own guardian and money. --guardian (or FUIN_GUARDIAN), \
                     --unsigned, --new-wallet and --fund are for a cluster, which --url names.",
                ));
            }
            on_the_sandbox(cx, agent)?
        } else {
            cluster::init(cx, &guardian, cluster::Wanted { new_wallet, fund: &fund, trust, agent })?
        };
        cx.print_as(&reply, reply.text.join("\n\n"))
    }
}

fn on_the_sandbox(cx: &Context, agent: Option<agent::Wanted>) -> Result<Reply> {
    let made = sandbox::init(&cx.session)?;
    let agent = agent.map(|agent| agent.set_up(&cx.session, None)).transpose()?;
    let text = vec![made.to_string(), agent.as_ref().map_or(NEXT.into(), ToString::to_string)];
    let sandbox::Initialised { vault, guardian, created } = made;
    Ok(Reply { vault, guardian, created, agent, text, ..Reply::default() })
}

/// One amount of each token.
fn funds(session: &Session, texts: &[String]) -> Result<Vec<TokenAmount>> {
    let mut funds: Vec<TokenAmount> = Vec::new();
    for text in texts {
        let tokens = session.tokens(text)?;
        if funds.iter().any(|earlier| earlier.token == tokens.token) {
            return Err(Error::invalid(format!("--fund names {} twice.", tokens.token.symbol())));
        }
        funds.push(tokens);
    }
    Ok(funds)
}

/// Makes a change that the chain has shown to be lacking, and settles it in the journal at once. Left
/// open by a later step's failure, it would be taken for the outcome of some later, identical command.
fn as_a_step<T>(session: &Operator, step: impl FnOnce(&Operator) -> Result<T>) -> Result<T> {
    let (own, delivery) = session.again().with_delivery();
    let done = step(&session.configured(|_| own))?;
    delivery.confirm().map(|()| done)
}

fn deposit(session: &Operator, tokens: TokenAmount) -> Result<Done> {
    let amount = format!("{} {}", tokens.number(), tokens.token.mint);
    vault::deposit(session, vault::DepositArgs { amount })
}
