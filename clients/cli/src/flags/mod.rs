//! Flags that several commands share.

mod terms;

use fuin_session::{Acting, Result, Session, journal::fresh_key};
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
}

impl GuardianFlags {
    pub fn session(&self, cx: &Context) -> Result<Session> {
        let session =
            cx.session.with_guardian(fuin_session::text::given(self.guardian.as_deref()))?;
        Ok(if self.unsigned { session.unsigned() } else { session })
    }

    /// Says what a signature is about to allow. Where the money is real, it also asks.
    pub fn consent(&self, cx: &Context, what: impl std::fmt::Display) -> Result<()> {
        if !(cx.session.is_sandbox() || self.unsigned || self.yes) {
            self.session(cx)?.require_guardian()?;
            return cx.confirm(what, false);
        }
        if cx.output.json { Ok(()) } else { cx.output.raw(&format!("{what}\n\n")) }
    }
}

/// Who acts as the agent, and how a repeated command is told from a new one.
#[derive(clap::Args)]
#[command(next_help_heading = "Agent")]
pub struct AgentFlags {
    /// The agent's key: a name or a keypair file [default: DELEGATE_PRIVATE_KEY]
    #[arg(long)]
    key: Option<String>,

    /// The delegate or intent to act under, when the key holds several
    #[arg(long, value_name = "ADDR")]
    intent: Option<String>,

    /// Names this one action, so that repeating the command never repeats it
    #[arg(long, value_name = "TEXT")]
    idempotency_key: Option<String>,

    /// Do it even if an identical command succeeded within the last minute
    #[arg(long, conflicts_with = "idempotency_key")]
    again: bool,
}

impl AgentFlags {
    pub fn acting(self, session: &Session) -> Result<(Session, Acting)> {
        let idempotency_key = self.idempotency_key.or_else(|| self.again.then(fresh_key));
        let acting = Acting { intent: self.intent, idempotency_key, sub_agent: None };
        Ok((session.with_key(self.key.as_deref())?, acting))
    }
}
