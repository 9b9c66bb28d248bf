//! What became of a transaction, and the assertions that end a test's sentences.

use anchor_lang::error::Error as AnchorError;
use fuin_sdk::chain::TransactionError;
use fuin_sdk::{Error, Signature};

#[must_use = "assert on it"]
#[derive(Debug)]
pub struct Outcome {
    /// As a user of the SDK would see it.
    pub result: Result<Signature, Error>,
    /// The runtime's own word, if the transaction ran and failed.
    failure: Option<(TransactionError, Vec<String>)>,
}

impl Outcome {
    pub(super) fn landed(signature: Signature) -> Self {
        Self { result: Ok(signature), failure: None }
    }

    pub(super) fn unsent(error: Error) -> Self {
        Self { result: Err(error), failure: None }
    }

    pub(super) fn failed(explained: Error, error: TransactionError, logs: Vec<String>) -> Self {
        Self { result: Err(explained), failure: Some((error, logs)) }
    }

    #[track_caller]
    pub fn assert_ok(self) -> Signature {
        *self.result.as_ref().unwrap_or_else(|_| panic!("expected success: {self:#?}"))
    }

    /// Asserts that bytecode gave this error: Fuin's, another Anchor program's, or Anchor's own.
    /// Returns the message that the SDK makes of it.
    #[track_caller]
    pub fn assert_refused(self, expected: impl Into<AnchorError>) -> String {
        let AnchorError::AnchorError(expected) = expected.into() else { panic!("it has no name") };
        self.assert_failed(&expected.error_name)
    }

    /// As [`Outcome::assert_refused`], by the name that [`Outcome::name`] gives.
    #[track_caller]
    pub fn assert_failed(self, name: &str) -> String {
        assert_eq!(self.name(), name, "{self:#?}");
        self.result.unwrap_err().to_string()
    }

    /// `ok`, `unsent`, the name that an Anchor program logged, or else the runtime's error, such as
    /// `PrivilegeEscalation` or `Custom(4)`.
    pub fn name(&self) -> String {
        match &self.failure {
            Some((error, logs)) => Self::name_of(error, logs),
            None if self.result.is_ok() => "ok".into(),
            None => "unsent".into(),
        }
    }

    pub fn name_of(error: &TransactionError, logs: &[String]) -> String {
        let logged =
            logs.iter().find_map(|line| line.split_once("Error Code: ")?.1.split_once('.'));
        match (logged, error) {
            (Some((name, _)), _) => name.into(),
            (None, TransactionError::InstructionError(_, error)) => format!("{error:?}"),
            (None, error) => format!("{error:?}"),
        }
    }
}
