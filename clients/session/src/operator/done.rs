use std::fmt;

use fuin_sdk::{Plan, Pubkey};
use schemars::JsonSchema;
use serde::Serialize;

/// A transaction, and what it does.
pub struct Change {
    /// Such as "freeze vault ADDRESS".
    pub action: String,
    /// The vault, intent or request concerned.
    pub subject: Pubkey,
    pub plan: Plan,
}

/// A change that was made, or the unsigned transaction that would make it.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Done {
    /// What it does, such as "freeze vault ADDRESS".
    pub action: String,
    /// The vault, intent or request concerned.
    pub address: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    /// An earlier call made this change, and this one did nothing more.
    pub duplicate: bool,
    /// For a duplicate, how to do it again on purpose. For a stop, whom it missed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsigned: Option<Unsigned>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Unsigned {
    /// Who must sign, and pays the fee.
    pub signer: String,
    /// A v0 transaction in base64.
    pub transaction: String,
    /// Its message alone in base58, as multisigs import it.
    pub message: String,
    /// Its blockhash is good up to this block height.
    pub last_valid_height: u64,
}

impl Change {
    pub fn new(action: String, subject: Pubkey, plan: Plan) -> Self {
        Self { action, subject, plan }
    }

    pub(super) fn into_done(self, signature: Option<String>) -> Done {
        Done {
            action: self.action,
            address: self.subject.to_string(),
            signature,
            ..Done::default()
        }
    }
}

impl fmt::Display for Done {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { action, signature, .. } = self;
        if let Some(note) = &self.note {
            writeln!(f, "{note}")?;
        }
        if let Some(Unsigned { signer, transaction, message, .. }) = &self.unsigned {
            return write!(
                f,
                "Nothing was sent. To {action}, {signer} must sign this.\n\n\
                 Transaction (base64):\n{transaction}\n\nMessage (base58):\n{message}"
            );
        }
        write!(f, "Done: {action}.\nSignature: {}", signature.as_deref().unwrap_or(""))
    }
}
