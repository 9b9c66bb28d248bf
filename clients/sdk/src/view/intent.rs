use std::fmt;

use fuin::state::{Intent, MAX_NAME_LEN, NOT_PAUSED, Owned, STATUS_REVOKED};

use super::read_packed;
use crate::chain::Account;
use crate::text::{printable, short};
use crate::{Limit, Permissions, Pubkey, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IntentView {
    pub address: Pubkey,
    pub state: Owned<Intent>,
}

/// Ordered from most to least alive, so an intent's true status is the greatest in its lineage.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Active,
    Paused,
    Expired,
    Revoked,
    /// An ancestor has been closed.
    Orphaned,
}

impl Status {
    /// Whether it can never spend again.
    pub fn is_dead(self) -> bool {
        self > Self::Paused
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl IntentView {
    pub fn read(program: &Pubkey, address: Pubkey, account: Option<&Account>) -> Result<Self> {
        Ok(Self { address, state: read_packed(program, address, account, "intent")? })
    }

    /// The label that its maker chose, with nothing unprintable. It may be empty, and proves nothing.
    pub fn name(&self) -> String {
        printable(&String::from_utf8_lossy(&self.state.name), MAX_NAME_LEN)
    }

    pub fn permissions(&self) -> Permissions {
        self.state.limits.permissions.into()
    }

    /// Leaving its ancestors aside.
    pub fn own_status(&self, now: i64) -> Status {
        match &self.state {
            state if state.status == STATUS_REVOKED => Status::Revoked,
            state if state.is_expired(now) => Status::Expired,
            state if state.paused_by != NOT_PAUSED => Status::Paused,
            _ => Status::Active,
        }
    }

    /// What it and its descendants together can still spend, leaving its ancestors aside.
    pub fn unspent(&self) -> Limit {
        Limit::new(self.state.limits.budget).less(self.state.spent)
    }

    /// What its own agent can still spend or hand down, leaving its ancestors aside.
    pub fn remaining(&self) -> Limit {
        match Limit::new(self.state.committed) {
            Limit::Of(committed) => Limit::new(self.state.limits.budget).less(committed),
            Limit::Unlimited => Limit::Of(0),
        }
    }

    pub fn is_parent_of(&self, child: &Self) -> bool {
        !child.state.is_root() && self.state.answers_to(&self.address, child.state.parent_link())
    }
}

/// `"orchestrator" (7xKX…9fQa)`.
impl fmt::Display for IntentView {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.name() {
            name if name.is_empty() => write!(f, "intent {}", short(&self.address)),
            name => write!(f, "{name:?} ({})", short(&self.address)),
        }
    }
}
