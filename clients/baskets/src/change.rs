//! The one transaction of a manager's or the factory's command.

use std::fmt;

use fuin_sdk::{Instruction, Plan, Pubkey, dtf::BasketView};
use fuin_session::{Call, Receipt, Result, Session};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{own_key, trusted_basket};

/// Names the basket that a call changes, and the call.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Managed {
    /// The basket's address.
    pub vault: String,
    /// Names this one call, so that a repeat does nothing more.
    #[serde(skip_serializing)]
    pub idempotency_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Changed {
    /// The basket, or the factory.
    pub address: String,
    pub summary: String,
    /// Absent when there was nothing to send.
    pub signature: Option<String>,
    /// An earlier call did this.
    pub duplicate: bool,
}

/// With no instructions, things are as asked already.
pub(crate) struct Change {
    summary: String,
    instructions: Vec<Instruction>,
}

#[derive(Serialize, Deserialize)]
struct Summary {
    summary: String,
}

impl Change {
    pub fn new(
        summary: impl Into<String>,
        instructions: impl IntoIterator<Item = Instruction>,
    ) -> Self {
        Self { summary: summary.into(), instructions: instructions.into_iter().collect() }
    }
}

/// Makes the change once. `plan` gets the signer's address.
pub(crate) fn change(
    session: &Session,
    call: Call,
    address: Pubkey,
    plan: impl FnOnce(Pubkey) -> Result<Change>,
) -> Result<Changed> {
    // Each sets a value, so a keyless repeat of one that was answered is harmless.
    let (call, signer) = (call.without_duplicate_minute(), own_key(session)?);
    let address = address.to_string();
    let receipt = match session.earlier(call.clone())? {
        Some(earlier) => earlier,
        None => {
            let Change { summary, instructions } = plan(signer)?;
            if instructions.is_empty() {
                return Ok(Changed { address, summary, signature: None, duplicate: false });
            }
            let plan = Plan::new(signer, instructions);
            session.once(call, || Ok((plan.clone(), Summary { summary: summary.clone() })))?
        }
    };
    let Receipt { signature, duplicate, details: Summary { summary }, .. } = receipt;
    Ok(Changed { address, summary, signature: Some(signature), duplicate })
}

pub(crate) fn change_basket(
    session: &Session,
    operation: &str,
    args: &impl Serialize,
    managed: &Managed,
    plan: impl FnOnce(Pubkey, &BasketView) -> Result<Change>,
) -> Result<Changed> {
    let call = Call::new(operation, args).key(managed.idempotency_key.as_deref());
    let basket = trusted_basket(session, &managed.vault)?;
    change(session, call, basket.address, |signer| plan(signer, &basket))
}

impl fmt::Display for Changed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.duplicate {
            writeln!(f, "Duplicate: an earlier call did this, and nothing more was sent.")?;
        }
        f.write_str(&self.summary)?;
        self.signature.iter().try_for_each(|signature| write!(f, "\nSignature: {signature}"))
    }
}
