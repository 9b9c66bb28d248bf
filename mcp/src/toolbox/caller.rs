//! Who is calling, and the one rule for what they may see and call.

use fuin_session::{Code, Error, Session, Writes};

use crate::{Tier, Tool};

#[derive(Clone)]
pub(crate) struct Caller {
    /// The hosted user's name, or empty for whoever started the server.
    pub name: String,
    pub tier: Tier,
    pub session: Session,
    /// The toolsets that this request narrowed itself to.
    pub only: Option<Vec<String>>,
}

impl Caller {
    /// Without a key, the operator only reads.
    pub fn operator(session: Session) -> Self {
        let writes = if session.has_agent() { session.writes() } else { Writes::None };
        Self {
            name: String::new(),
            tier: Tier::Internal,
            session: session.confined().with_writes(writes),
            only: None,
        }
    }

    pub fn wants(&self, toolset: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.iter().any(|name| name == toolset))
    }

    /// Listing and calling both ask this, so a hidden tool cannot be called by its name.
    pub fn may_use(&self, tool: &Tool) -> Result<(), Error> {
        let (name, tier) = (&tool.name, tool.lowest_tier());
        if self.tier < tier {
            let message = format!(
                "{name} needs the {tier} tier, and yours is {}. Ask the server's operator.",
                self.tier
            );
            return Err(Error::new(Code::TierTooLow, message));
        }
        if tool.sandbox_only && !self.session.capabilities().simulated {
            return Err(Error::new(
                Code::SandboxOnly,
                format!("{name} works on the sandbox only."),
            ));
        }
        if self.session.writes() < tool.writes {
            let message = format!(
                "{name} needs a server started with an agent's key and --writes {}.",
                tool.writes
            );
            return Err(Error::new(Code::WritesDisabled, message));
        }
        Ok(())
    }
}
