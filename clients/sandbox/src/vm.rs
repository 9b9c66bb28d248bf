//! Runs one transaction against the ledger, and says what it would change.
//!
//! The VM holds no state between transactions. Each starts from a copy of one template, which holds
//! only compiled programs, and is given just the accounts that it names.

use std::mem;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use fuin_sdk::chain::{Account, Executed, TransactionError};
use fuin_sdk::{Pubkey, VersionedTransaction};
use litesvm::LiteSVM;
use litesvm::types::{FailedTransactionMetadata, SimulatedTransactionInfo, TransactionMetadata};
use solana_address_lookup_table_interface::state::AddressLookupTable;
use solana_message::VersionedMessage;
use solana_message::compiled_instruction::CompiledInstruction;

use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::programs::{self, CLOCK, LOADER, LOOKUP_TABLE_PROGRAM, RENT, SLOT_HASHES};

/// Shared by every sandbox in the process, because compiling a program costs far more than running
/// it. It checks neither signatures nor blockhashes.
static TEMPLATE: LazyLock<Mutex<LiteSVM>> = LazyLock::new(|| {
    let vm = LiteSVM::default().with_mainnet_features().with_builtins().with_sysvars();
    let mut vm = vm.with_transaction_history(0);
    // A program runs only from the slot in which it was loaded.
    vm.warp_to_slot(0);
    vm.set_account(RENT, programs::rent_sysvar()).expect("the rent sysvar is well formed");
    Mutex::new(vm)
});

pub(crate) struct Outcome {
    pub error: Option<TransactionError>,
    pub logs: Vec<String>,
    pub compute_units: u64,
    pub fee: u64,
    /// Every account that the message names, with lookup tables resolved.
    pub keys: Vec<Pubkey>,
    /// Empty after a failure, as is `changes`.
    pub instructions: Vec<Executed>,
    pub changes: Vec<(Pubkey, Account)>,
}

/// Compiles the built-in programs among `keys` that no earlier call has.
pub(crate) fn compile(keys: &[Pubkey]) -> Result<MutexGuard<'static, LiteSVM>> {
    let mut vm = TEMPLATE.lock().unwrap_or_else(PoisonError::into_inner);
    for key in keys {
        if vm.accounts_db().get_account_ref(key).is_some() {
            continue;
        }
        if let Some(bytecode) = programs::bytecode(key) {
            vm.add_program_with_loader(*key, bytecode, LOADER).map_err(unloadable(key))?;
        } else if programs::STANDARD.contains(key) {
            // LiteSVM offers these only as a set.
            *vm = mem::take(&mut *vm).with_default_programs();
        }
    }
    Ok(vm)
}

/// All that a transaction reads, so that it can run while others use the ledger.
pub(crate) struct Inputs {
    keys: Vec<Pubkey>,
    accounts: Vec<(Pubkey, Account)>,
}

/// Reads for a sanitised transaction, in the ledger's current slot.
pub(crate) fn read(ledger: &Ledger, transaction: &VersionedTransaction) -> Result<Inputs> {
    let (keys, tables) = resolve(ledger, &transaction.message)?;
    let mut accounts = vec![(CLOCK, programs::clock_sysvar(&ledger.timeline))];
    if keys.iter().any(|key| [LOOKUP_TABLE_PROGRAM, SLOT_HASHES].contains(key))
        || !tables.is_empty()
    {
        accounts.push((SLOT_HASHES, programs::slot_hashes_sysvar(&ledger.timeline)));
    }
    accounts.extend(tables);
    for key in keys.iter().filter(|key| !programs::is_built_in(key)) {
        accounts.extend(ledger.stored(key)?.map(|account| (*key, account)));
    }
    Ok(Inputs { keys, accounts })
}

pub(crate) fn run(inputs: Inputs, transaction: &VersionedTransaction) -> Result<Outcome> {
    let Inputs { keys, accounts } = inputs;
    let mut vm = compile(&keys)?.clone();
    for (key, account) in accounts {
        vm.set_account(key, account).map_err(unloadable(&key))?;
    }

    let (error, meta, instructions, changes) = match vm.simulate_transaction(transaction.clone()) {
        Ok(SimulatedTransactionInfo { meta, mut post_accounts }) => {
            post_accounts.retain(|(key, after)| {
                vm.accounts_db().get_account_ref(key) != Some(after) && !programs::is_built_in(key)
            });
            let changes = post_accounts.into_iter().map(|(key, after)| (key, after.into()));
            let instructions = executed(&transaction.message, &keys, &meta);
            (None, meta, instructions, changes.collect())
        }
        Err(FailedTransactionMetadata { err, meta }) => (Some(err), meta, Vec::new(), Vec::new()),
    };
    let TransactionMetadata { logs, compute_units_consumed: compute_units, fee, .. } = meta;
    Ok(Outcome { error, logs, compute_units, fee, keys, instructions, changes })
}

type Tables = Vec<(Pubkey, Account)>;

/// The message's keys in index order, and its lookup tables. A lookup that leads nowhere is passed
/// over here, so that the VM refuses it with the proper error.
fn resolve(ledger: &Ledger, message: &VersionedMessage) -> Result<(Vec<Pubkey>, Tables)> {
    let mut keys = message.static_account_keys().to_vec();
    let (mut readonly, mut tables) = (Vec::new(), Vec::new());
    for lookup in message.address_table_lookups().unwrap_or_default() {
        let Some(account) = ledger.stored(&lookup.account_key)? else { continue };
        if let Ok(table) = AddressLookupTable::deserialize(&account.data) {
            let entry = |index: &u8| table.addresses.get(usize::from(*index)).copied();
            keys.extend(lookup.writable_indexes.iter().filter_map(entry));
            readonly.extend(lookup.readonly_indexes.iter().filter_map(entry));
        }
        tables.push((lookup.account_key, account));
    }
    keys.append(&mut readonly);
    Ok((keys, tables))
}

fn executed(
    message: &VersionedMessage,
    keys: &[Pubkey],
    meta: &TransactionMetadata,
) -> Vec<Executed> {
    let expand = |instruction: &CompiledInstruction, stack_height| Executed {
        program: keys[usize::from(instruction.program_id_index)],
        accounts: instruction.accounts.iter().map(|&index| keys[usize::from(index)]).collect(),
        data: instruction.data.clone(),
        stack_height,
    };
    let mut all = Vec::new();
    for (outer, inner) in message.instructions().iter().zip(&meta.inner_instructions) {
        all.push(expand(outer, 1));
        all.extend(inner.iter().map(|inner| expand(&inner.instruction, inner.stack_height)));
    }
    all
}

fn unloadable(address: &Pubkey) -> impl FnOnce(litesvm::error::LiteSVMError) -> Error {
    |cause| Error::Load { address: *address, cause: cause.to_string() }
}
