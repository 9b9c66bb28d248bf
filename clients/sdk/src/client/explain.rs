//! Turns a failed transaction into an error that says what to do next.

use anchor_lang::error::ERROR_CODE_OFFSET;
use anchor_lang::solana_program::instruction::error::InstructionError;
use fuin::FuinError;
use fuin_codes::Code;
use solana_message::VersionedMessage;

use super::Client;
use crate::chain::{Executed, TransactionError};
use crate::explain::insufficient;
use crate::history::{Call, Operation, logs};
use crate::text::printable;
use crate::{Error, Pubkey, Refusal, Result, VersionedTransaction};

impl Client {
    /// The typed error for a transaction that failed with `error`. For a refusal it reads the
    /// accounts again, to say which intent refused and what is left.
    pub fn explain(
        &self,
        transaction: &VersionedTransaction,
        error: &TransactionError,
        logs: &[String],
    ) -> Error {
        let message = &transaction.message;
        let TransactionError::InstructionError(index, cause) = error else {
            return runtime_failure(error, message.static_account_keys());
        };
        let index = usize::from(*index);
        let top_level = message
            .instructions()
            .get(index)
            .map(|it| *it.program_id(message.static_account_keys()));
        let failure = logs::failure(logs);
        let program = failure.as_ref().map(|it| it.program).or(top_level).unwrap_or_default();

        let ours = match cause {
            InstructionError::Custom(code) if program == self.programs().fuin => {
                code.checked_sub(ERROR_CODE_OFFSET)
            }
            _ => None,
        };
        match ours.and_then(|code| FuinError::ALL.get(code as usize)) {
            Some(&error) => {
                Error::Refused(self.in_full(error, message, index).unwrap_or(error.into()))
            }
            None => {
                let is_ours = [self.programs().fuin, self.programs().dtf].contains(&program);
                program_failure(program, is_ours, cause, failure.and_then(|it| it.said))
            }
        }
    }

    /// A message's instructions with their addresses spelled out, reading its lookup tables.
    pub fn instructions_of(&self, message: &VersionedMessage) -> Result<Vec<Executed>> {
        let mut keys = message.static_account_keys().to_vec();
        let unresolved =
            || Error::Invalid("The transaction names an account that it does not hold.".into());
        if let Some(lookups) = message.address_table_lookups().filter(|lookups| !lookups.is_empty())
        {
            let tables = self.lookup_tables(
                &lookups.iter().map(|lookup| lookup.account_key).collect::<Vec<_>>(),
            )?;
            let writable = lookups.iter().map(|lookup| &lookup.writable_indexes).zip(&tables);
            let readonly = lookups.iter().map(|lookup| &lookup.readonly_indexes).zip(&tables);
            for (indexes, table) in writable.chain(readonly) {
                for &index in indexes {
                    keys.push(*table.addresses.get(usize::from(index)).ok_or_else(unresolved)?);
                }
            }
        }
        let key = |&index: &u8| keys.get(usize::from(index)).copied().ok_or_else(unresolved);
        let resolved = message.instructions().iter().map(|it| {
            let accounts = it.accounts.iter().map(key).collect::<Result<_>>()?;
            Ok(Executed {
                program: key(&it.program_id_index)?,
                accounts,
                data: it.data.clone(),
                stack_height: 1,
            })
        });
        resolved.collect()
    }

    /// `None` if the accounts cannot be read, or no longer show why.
    fn in_full(
        &self,
        error: FuinError,
        message: &VersionedMessage,
        failed: usize,
    ) -> Option<Refusal> {
        let instructions = self.instructions_of(message).ok()?;
        // A settlement is explained by the swap that it ends.
        let call = (0..=failed)
            .rev()
            .find_map(|index| Call::decode(&self.programs(), instructions.get(index..)?))?;
        if let Operation::Withdrawal { mint, amount, .. } = call.operation {
            let vault =
                self.vault(call.vault).ok().filter(|_| error == FuinError::InsufficientFunds)?;
            let token = self.token(mint).ok()?;
            let held = if token.is_sol() {
                vault.balance(token)
            } else {
                self.balance(&call.vault, token).ok()?
            };
            return Some(insufficient(token.units(amount), held));
        }
        if let (
            FuinError::AgentBanned,
            Operation::IntentCreated { agent, .. } | Operation::IntentRotated { agent },
        ) = (error, &call.operation)
        {
            let message = format!(
                "The key {agent} is banned from this vault. Use a new key, or have the guardian lift the ban."
            );
            return Some(Refusal { message, ..error.into() });
        }
        let subject = if let Operation::IntentCreated { parent, .. } = call.operation {
            parent
        } else {
            call.intent
        };
        let context = self.context(subject?).ok()?;
        let findings = match (&call.operation, call.operation.action()) {
            (_, Some(action)) if error == FuinError::SwapBelowFloor => {
                vec![context.below_floor(action)?]
            }
            (_, Some(action)) => context.findings(action, false),
            (Operation::IntentCreated { terms, .. }, _) => context.derivation_findings(terms),
            (Operation::IntentUpdated { terms, top_up, .. }, _) => {
                context.update_findings(terms, *top_up)
            }
            _ => context.liveness_findings(0),
        };
        findings.into_iter().find(|finding| finding.error == error)
    }
}

fn runtime_failure(error: &TransactionError, keys: &[Pubkey]) -> Error {
    use TransactionError::*;
    let key = |index: u8| keys.get(usize::from(index)).copied().unwrap_or_default();
    let (code, message) = match *error {
        AccountNotFound | InsufficientFundsForFee | InsufficientFundsForRent { account_index: 0 } => {
            (Code::InsufficientFundsForFee, format!("{} has too little SOL to pay for this transaction. Send it 0.01 SOL.", key(0)))
        }
        InsufficientFundsForRent { account_index } => (
            Code::InsufficientFundsForRent,
            format!("{} would hold less SOL than an account needs to exist, about 0.001 SOL. Send at least that much.", key(account_index)),
        ),
        ProgramAccountNotFound | InvalidProgramForExecution => {
            (Code::ProgramNotDeployed, "A program that this needs is not deployed on this cluster. Check the cluster and the program ids.".into())
        }
        _ => (Code::TransactionFailed, format!("The transaction failed: {error}.")),
    };
    Error::Failed { code: code.to_string(), message }
}

/// Another program's log is its own words, so only a bounded, printable part is repeated.
fn program_failure(
    program: Pubkey,
    is_ours: bool,
    cause: &InstructionError,
    said: Option<(&str, &str)>,
) -> Error {
    let token_program = fuin_common::token::is_token_program(&program);
    let (code, message) = match (said, cause) {
        (Some((name, text)), _) if is_ours => (Code::named(name), printable(text, 200)),
        (Some((name, text)), _) => {
            (foreign(name), format!("{} (from program {program})", printable(text, 200)))
        }
        (_, InstructionError::Custom(1)) if token_program => {
            (Code::InsufficientFunds, "The paying token account holds too little.".into())
        }
        (_, InstructionError::Custom(1)) if program == anchor_lang::system_program::ID => (
            Code::InsufficientFunds,
            "The signer holds too little SOL for this transfer, or for a new account's rent."
                .into(),
        ),
        _ => (Code::ProgramFailed, format!("The program {program} failed: {cause}.")),
    };
    Error::Failed { code: code.to_string(), message }
}

/// Callers branch on Fuin's own codes, so another program cannot claim one.
fn foreign(name: &str) -> Code {
    match Code::named(name) {
        code @ Code::Foreign(_) if FuinError::ALL.iter().all(|it| it.name() != name) => code,
        _ => Code::ProgramFailed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_program_keeps_its_own_error_names_and_cannot_use_ours() {
        let code = |name| {
            let cause = InstructionError::Custom(6000);
            program_failure(Pubkey::new_unique(), false, &cause, Some((name, "No."))).code()
        };
        let names = ["BelowMinimumOut", "OutcomeUnknown", "VaultFrozen"];
        assert_eq!(names.map(code), ["BelowMinimumOut", "ProgramFailed", "ProgramFailed"]);
    }
}
