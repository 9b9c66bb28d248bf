use fuin_core::request::{self, ApprovalArgs, ApproveArgs, ListArgs, ProgramArgs, RequestArgs};
use fuin_session::{Error, Result};

use super::grant::as_key;
use crate::{
    context::Context,
    flags::{AgentFlags, GuardianFlags},
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fuin request list
  fuin request approve ADDR --valid-for 1h
  fuin request approval 60USDC --to ADDR --reason 'Annual plan' --key bot")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    guardian: GuardianFlags,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the requests that wait for you
    List {
        /// Also those that are decided or have lapsed
        #[arg(long)]
        all: bool,
    },
    /// Allow the one exact action, once; or allow the exchange
    Approve {
        address: String,
        /// The digest that `list` showed. The approval is refused if the request has changed since
        #[arg(long)]
        digest: Option<String>,
        /// How long the agent has to use it, up to 7d [default: 1d]
        #[arg(long, value_name = "DUR")]
        valid_for: Option<String>,
    },
    /// Refuse a request, or take an unused approval back
    Reject { address: String },
    /// Return a finished request's rent to whoever paid it
    Close {
        address: String,
        /// Sign as the agent that asked, which may withdraw an open request too
        #[arg(long)]
        key: Option<String>,
    },
    /// As an agent, ask for one action above your approval threshold
    #[command(group = clap::ArgGroup::new("purpose").required(true))]
    Approval {
        /// Exactly what will be spent, such as 60USDC
        amount: String,
        /// To transfer it to this address
        #[arg(long, value_name = "ADDR", group = "purpose")]
        to: Option<String>,
        /// To swap it for this asset
        #[arg(long = "for", value_name = "ASSET", group = "purpose")]
        output: Option<String>,
        /// To put it into this basket
        #[arg(long, value_name = "ADDR", group = "purpose")]
        basket: Option<String>,
        /// To take it out of that basket instead
        #[arg(long, requires = "basket")]
        redeem: bool,
        /// To pay for an x402 call
        #[arg(long, group = "purpose")]
        x402: bool,
        /// To pay only this seller: a host or an address
        #[arg(long, value_name = "HOST", requires = "x402")]
        seller: Option<String>,
        /// Why. It is public
        #[arg(long, default_value = "", hide_default_value = true)]
        reason: String,
        #[command(flatten)]
        agent: AgentFlags,
    },
    /// As an agent, ask for an exchange to be allowed
    Program {
        /// jupiter, meteora or a program's address
        exchange: String,
        /// Why. It is public
        #[arg(long, default_value = "", hide_default_value = true)]
        reason: String,
        #[command(flatten)]
        agent: AgentFlags,
    },
}

impl Args {
    pub fn run(self, cx: &Context) -> Result<()> {
        let session = &self.guardian.session(cx)?;
        match self.command {
            Command::List { all } => cx.print(&request::list(session, ListArgs { all })?),
            Command::Approve { address, digest, valid_for } => {
                // An agent can put another request at the same address, so nobody may approve unseen.
                if self.guardian.yes && digest.is_none() && !session.capabilities().play_money {
                    return Err(Error::invalid(
                        "With --yes, pass the --digest that `fuin request list` showed.",
                    ));
                }
                let shown = request::get(session, RequestArgs { request: address.clone() })?;
                self.guardian.consent(cx, &shown)?;
                let digest = digest.unwrap_or(shown.digest);
                cx.print(&request::approve(
                    session,
                    ApproveArgs { request: address, digest, valid_for },
                )?)
            }
            Command::Reject { address } => {
                cx.print(&request::reject(session, RequestArgs { request: address })?)
            }
            Command::Close { address, key } => cx
                .print(&request::close(&*as_key(session, key)?, RequestArgs { request: address })?),
            Command::Approval {
                amount,
                to,
                output,
                basket,
                redeem,
                x402,
                seller,
                reason,
                agent,
            } => {
                let (session, acting) = agent.acting(session)?;
                let args = ApprovalArgs {
                    amount,
                    destination: to,
                    output_mint: output,
                    basket,
                    redeem,
                    x402,
                    seller,
                    reason,
                    acting,
                };
                cx.print(&request::ask_approval(&session, args)?)
            }
            Command::Program { exchange, reason, agent } => {
                let (session, acting) = agent.acting(session)?;
                cx.print(&request::ask_program(
                    &session,
                    ProgramArgs { program_address: exchange, reason, acting },
                )?)
            }
        }
    }
}
