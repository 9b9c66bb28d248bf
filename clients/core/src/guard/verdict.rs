use std::fmt;

use fuin_sdk::{FuinError, Refusal};
use schemars::JsonSchema;
use serde::Serialize;

pub(super) const PER_TRANSACTION_LIMIT: &str = "PER_TRANSACTION_LIMIT";
pub(super) const DAILY_BUDGET: &str = "DAILY_BUDGET";
pub(super) const HUMAN_THRESHOLD: &str = "HUMAN_THRESHOLD";
pub(super) const UNKNOWN_RECIPIENT: &str = "UNKNOWN_RECIPIENT";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Decision {
    Approve,
    /// Only the guardian's approval is missing.
    HumanApproval,
    Block,
}

/// One rule that the spend breaks.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Finding {
    pub code: String,
    /// The name that the refusal would have. Null under an inline policy.
    pub error: Option<String>,
    /// The intent whose rule it is, which may be an ancestor. Null for any other rule.
    pub intent: Option<String>,
    pub message: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Evaluation {
    pub decision: Decision,
    /// Each finding's code, once.
    pub reason_codes: Vec<String>,
    /// Every rule that fails. The program would refuse with the first.
    pub findings: Vec<Finding>,
    /// The intent that was judged. Null under an inline policy, which says nothing about any vault.
    pub intent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
    /// Always true: the state can change before the spend lands.
    pub advisory: bool,
    /// Always false: nothing was signed or set aside.
    pub execution_authorized: bool,
}

impl Finding {
    pub(super) fn new(code: &str, message: String) -> Self {
        Self { code: code.to_owned(), error: None, intent: None, message }
    }

    /// A refusal by name. Its code is that name in capitals.
    pub(super) fn refused(error: String, message: String) -> Self {
        let mut code = String::new();
        for letter in error.chars() {
            code.extend((letter.is_uppercase() && !code.is_empty()).then_some('_'));
            code.push(letter.to_ascii_uppercase());
        }
        Self { code, error: Some(error), intent: None, message }
    }
}

impl From<Refusal> for Finding {
    /// A rule that inline policies have too goes by the same code.
    fn from(Refusal { error, intent, message }: Refusal) -> Self {
        let finding = Self::refused(error.name(), message);
        let code = match error {
            FuinError::PerTxLimitExceeded => PER_TRANSACTION_LIMIT,
            FuinError::DailyLimitExceeded => DAILY_BUDGET,
            FuinError::RequiresGuardianCosign => HUMAN_THRESHOLD,
            FuinError::AddressNotWhitelisted => UNKNOWN_RECIPIENT,
            _ => &finding.code,
        };
        Self { code: code.to_owned(), intent: intent.map(|it| it.to_string()), ..finding }
    }
}

impl Evaluation {
    pub(super) fn new(findings: Vec<Finding>, intent: Option<String>) -> Self {
        let mut reason_codes = Vec::new();
        for Finding { code, .. } in &findings {
            if !reason_codes.contains(code) {
                reason_codes.push(code.clone());
            }
        }
        let decision = match &reason_codes[..] {
            [] => Decision::Approve,
            [only] if only == HUMAN_THRESHOLD => Decision::HumanApproval,
            _ => Decision::Block,
        };
        let (advisory, execution_authorized) = (true, false);
        Self {
            decision,
            reason_codes,
            findings,
            intent,
            request_id: None,
            advisory,
            execution_authorized,
        }
    }
}

impl fmt::Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.decision, &self.intent) {
            (Decision::Approve, Some(_)) => "APPROVE: the vault would allow this now.",
            (Decision::Approve, None) => "APPROVE, by the inline policy alone.",
            (Decision::HumanApproval, _) => "HUMAN_APPROVAL: a person must approve this first.",
            (Decision::Block, _) => "BLOCK: do not make this payment.",
        })?;
        self.findings.iter().try_for_each(|it| write!(f, "\n- {}: {}", it.code, it.message))
    }
}
