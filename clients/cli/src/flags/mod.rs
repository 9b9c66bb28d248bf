//! Flags that several commands share.

mod lifetime;
mod terms;

use fuin_sdk::Pubkey;
use fuin_session::{Acting, Error, Operator, Result, Session};
pub use lifetime::Lifetime;
pub use terms::TermsFlags;

use crate::context::Context;

/// Who signs as the guardian.
#[derive(clap::Args)]
#[command(next_help_heading = "Guardian")]
pub struct GuardianFlags {
    /// The guardian's keypair file, or with --unsigned its address [sandbox default: guardian]
    #[arg(long, global = true, value_name = "FILE", env = "FUIN_GUARDIAN", hide_env_values = true)]
    guardian: Option<String>,

    /// Print the transaction for a multisig or another wallet to sign, and send nothing
    #[arg(long, global = true)]
    unsigned: bool,

    /// Off the sandbox, do not ask before granting anything
    #[arg(long, short, global = true)]
    pub yes: bool,

    #[command(flatten)]
    once: OnceFlags,
}

impl GuardianFlags {
    pub fn session(&self, cx: &Context) -> Result<Operator> {
        self.session_as(cx, self.named())
    }

    pub fn named(&self) -> Option<&str> {
        fuin_session::text::given(self.guardian.as_deref())
    }

    pub fn is_unsigned(&self) -> bool {
        self.unsigned
    }

    /// With a guardian that was named some other way.
    pub fn session_as(&self, cx: &Context, guardian: Option<&str>) -> Result<Operator> {
        let operator = cx.session.with_guardian(guardian)?;
        let (session, key) = self.once.apply(&operator);
        let operator = operator.configured(|_| session).with_idempotency_key(key.as_deref());
        match (self.unsigned, key) {
            (true, Some(_)) => Err(Error::invalid(
                "--idempotency-key cannot go with --unsigned: Fuin never learns whether that \
                 transaction is sent.",
            )),
            (true, None) => Ok(operator.unsigned()),
            (false, _) => Ok(operator),
        }
    }

    /// Whether the guardian is asked before anything is granted.
    pub fn asks(&self, cx: &Context) -> bool {
        !(cx.session.capabilities().play_money || self.unsigned || self.yes)
    }

    /// Says what a signature is about to allow. Where the money is real, it also asks.
    pub fn consent(&self, cx: &Context, what: impl std::fmt::Display) -> Result<()> {
        if self.asks(cx) {
            self.session(cx)?.require_guardian()?;
            return cx.confirm(what, false);
        }
        if cx.output.json { Ok(()) } else { cx.output.raw(&format!("{what}\n\n")) }
    }
}

/// For the commands that make or fund a vault.
#[derive(clap::Args)]
pub struct TrustFlags {
    /// On a public cluster, accept from now on that this key can replace the program, and so empty the vault
    #[arg(long, value_name = "ADDR")]
    pub trust_authority: Option<Pubkey>,
}

/// Who acts as the agent.
#[derive(clap::Args)]
#[command(next_help_heading = "Agent")]
pub struct AgentFlags {
    /// The agent's key: a name or a keypair file [default: DELEGATE_PRIVATE_KEY]
    #[arg(long)]
    key: Option<String>,

    /// The delegate or intent to act under, when the key holds several
    #[arg(long, value_name = "ADDR")]
    intent: Option<String>,

    #[command(flatten)]
    once: OnceFlags,
}

impl AgentFlags {
    pub fn acting(self, operator: &Operator) -> Result<(Session, Acting)> {
        let (session, idempotency_key) = self.once.apply(&operator.with_key(self.key.as_deref())?);
        Ok((session, Acting { intent: self.intent, idempotency_key, sub_agent: None }))
    }
}

/// How a repeated command is told from a new one.
#[derive(clap::Args)]
pub struct OnceFlags {
    /// Names this one action, so that repeating the command never repeats it
    #[arg(long, global = true, value_name = "TEXT")]
    idempotency_key: Option<String>,

    /// Do it even if an identical command has just succeeded
    #[arg(long, global = true, conflicts_with = "idempotency_key")]
    again: bool,
}

impl OnceFlags {
    /// The session to act in, and the key to give the operation.
    pub fn apply(&self, session: &Session) -> (Session, Option<String>) {
        (if self.again { session.again() } else { session.clone() }, self.idempotency_key.clone())
    }
}
