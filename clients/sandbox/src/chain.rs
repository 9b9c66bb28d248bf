//! The sandbox as a [`Chain`].

use fuin_common::token::is_token_program;
use fuin_sdk::chain::{
    Account, Chain, ChainError, Cluster, Filter, Listed, Page, RecentBlockhash, Record, Simulation,
    TransactionError, TransactionStatus,
};
use fuin_sdk::{Pubkey, Signature, VersionedTransaction};
use solana_message::VersionedMessage;

use crate::ledger::{Ledger, Trace};
use crate::vm::{self, Outcome};
use crate::{Error, Sandbox};

/// The most that a cluster accepts.
const MAX_TRANSACTION_BYTES: u64 = 1232;

impl Chain for Sandbox {
    fn cluster(&self) -> Result<Cluster, ChainError> {
        Ok(Cluster::Sandbox)
    }

    fn accounts(&self, addresses: &[Pubkey]) -> Result<Vec<Option<Account>>, ChainError> {
        Ok(self.database.read(|ledger| addresses.iter().map(|a| ledger.account(a)).collect())?)
    }

    fn scan(
        &self,
        program: &Pubkey,
        filters: &[Filter],
    ) -> Result<Vec<(Pubkey, Account)>, ChainError> {
        // RPC nodes refuse this, and what works here should work there.
        if is_token_program(program) && !filters.iter().any(|filter| filter.offset == 32) {
            return Err(Error::UnboundedScan.into());
        }
        Ok(self.database.scan(program, filters)?)
    }

    fn simulate(
        &self,
        transaction: &VersionedTransaction,
        watch: &[Pubkey],
    ) -> Result<Simulation, ChainError> {
        // Signatures are ignored, so a caller may leave them out.
        let mut transaction = transaction.clone();
        let signers = transaction.message.header().num_required_signatures;
        transaction.signatures.resize(signers.into(), Signature::default());
        if let Err((error, logs)) = check_form(&transaction) {
            return Ok(Simulation {
                error: Some(error),
                logs,
                compute_units: 0,
                loaded_bytes: None,
                accounts: vec![],
            });
        }
        let (inputs, watched) = self.database.read(|ledger| {
            let mut next = Ledger { ..*ledger };
            next.timeline.slot += 1;
            let watched = watch.iter().map(|address| next.account(address));
            Ok((vm::read(&next, &transaction)?, watched.collect::<Result<Vec<_>, _>>()?))
        })?;
        let Outcome { error, logs, compute_units, changes, .. } = vm::run(inputs, &transaction)?;
        let after = |(address, before)| match changes.iter().find(|(at, _)| at == address) {
            Some((_, account)) => (account.lamports > 0).then(|| account.clone()),
            None => before,
        };
        let watch = if error.is_none() { watch } else { &[] };
        let accounts = watch.iter().zip(watched).map(after).collect();
        Ok(Simulation { error, logs, compute_units, loaded_bytes: None, accounts })
    }

    fn recent_blockhash(&self) -> Result<RecentBlockhash, ChainError> {
        Ok(self.database.read(|ledger| Ok(ledger.timeline.recent_blockhash()))?)
    }

    fn priority_fee(&self, _writable: &[Pubkey]) -> Result<u64, ChainError> {
        Ok(0)
    }

    fn send(
        &self,
        transaction: &VersionedTransaction,
        _: &RecentBlockhash,
    ) -> Result<TransactionStatus, ChainError> {
        // These refusals are not filed: anyone could put another's signature on such bytes.
        if let Err((error, logs)) = check_form(transaction) {
            return Ok(TransactionStatus::Failed { error, logs });
        }
        if self.checks_signatures && transaction.verify_with_results().contains(&false) {
            return Ok(TransactionStatus::Failed {
                error: TransactionError::SignatureFailure,
                logs: vec![],
            });
        }
        // Before the write lock, so that other processes do not wait for it.
        drop(vm::compile(transaction.message.static_account_keys())?);
        Ok(self.database.write(|ledger| execute(ledger, transaction))?)
    }

    fn status(
        &self,
        signature: &Signature,
        recent: &RecentBlockhash,
    ) -> Result<TransactionStatus, ChainError> {
        let judge = |ledger: &Ledger| {
            let alive = ledger.timeline.accepts(&recent.blockhash);
            Ok(ledger.status(signature)?.unwrap_or(if alive {
                TransactionStatus::Unknown
            } else {
                TransactionStatus::Expired
            }))
        };
        Ok(match self.database.read(judge)? {
            // A snapshot is no proof: a writer that began in time may be about to commit. A write
            // waits for it, and also stores the time, in case the wall clock is set back.
            TransactionStatus::Expired => self.database.write(|ledger| judge(ledger))?,
            status => status,
        })
    }

    fn transaction(&self, signature: &Signature) -> Result<Option<Record>, ChainError> {
        Ok(self.database.read(|ledger| ledger.record(signature))?)
    }

    fn signatures(&self, address: &Pubkey, page: &Page) -> Result<Vec<Listed>, ChainError> {
        Ok(self.database.read(|ledger| ledger.signatures(address, page))?)
    }

    fn records(&self, signatures: &[Signature]) -> Result<Vec<Record>, ChainError> {
        let read = |ledger: &Ledger| signatures.iter().map(|it| ledger.record(it)).collect();
        let found: Option<_> = self.database.read(read)?;
        found.ok_or_else(|| ChainError::Unusable("The sandbox has no such transaction.".into()))
    }
}

fn execute(
    ledger: &Ledger,
    transaction: &VersionedTransaction,
) -> Result<TransactionStatus, Error> {
    let signature = &transaction.signatures[0];
    if let Some(first) = ledger.status(signature)? {
        return Ok(first);
    }
    if !ledger.timeline.accepts(transaction.message.recent_blockhash()) {
        return Ok(TransactionStatus::Expired);
    }
    let Outcome { error, logs, keys, instructions, changes, fee, .. } =
        vm::run(vm::read(ledger, transaction)?, transaction)?;
    let balances = ledger.apply(&changes)?;
    let trace = Trace { instructions, logs: logs.clone(), fee, balances };
    ledger.file(signature, &keys, trace, error.as_ref())?;
    Ok(match error {
        None => TransactionStatus::Landed { slot: ledger.timeline.slot },
        Some(error) => TransactionStatus::Failed { error, logs },
    })
}

/// Refuses what no cluster would take in, with a log line where the error says too little.
fn check_form(transaction: &VersionedTransaction) -> Result<(), (TransactionError, Vec<String>)> {
    if matches!(transaction.message, VersionedMessage::V1(_)) {
        return Err((TransactionError::UnsupportedVersion, vec![]));
    }
    let refuse = |why: String| (TransactionError::SanitizeFailure, vec![why]);
    transaction.sanitize().map_err(|cause| refuse(format!("Malformed transaction: {cause}")))?;
    match wincode::serialized_size(transaction).map_err(|cause| refuse(cause.to_string()))? {
        ..=MAX_TRANSACTION_BYTES => Ok(()),
        size => {
            Err(refuse(format!("Transaction too large: {size} > {MAX_TRANSACTION_BYTES} bytes")))
        }
    }
}
