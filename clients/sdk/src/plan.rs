//! Transactions before and after signing.

use solana_compute_budget_interface::ComputeBudgetInstruction;
pub use solana_message::AddressLookupTableAccount as LookupTable;
use solana_message::{VersionedMessage, v0};

use crate::build::random;
pub use crate::chain::MAX_TRANSACTION_BYTES;
use crate::chain::{Hash, RecentBlockhash};
use crate::{
    AccountMeta, Error, Instruction, Pubkey, Result, Signature, Signer, VersionedTransaction,
};

pub const MAX_TRANSACTION_ACCOUNTS: usize = 64;
pub const MAX_COMPUTE_UNITS: u32 = 1_400_000;
pub const LAMPORTS_PER_SIGNATURE: u64 = 5_000;

/// What one transaction is to do. The compute budget is added when it is prepared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// Pays the fee. Set it to a relayer's address to have the fee sponsored.
    pub payer: Pubkey,
    pub instructions: Vec<Instruction>,
    pub lookup_tables: Vec<LookupTable>,
    /// Whether an instruction already holds random bytes. If none does, the transaction gets a
    /// random address, so that pause, resume, pause under one blockhash is three transactions.
    pub unique: bool,
}

/// A transaction with its compute budget and blockhash. Missing signatures are all zeros.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prepared {
    pub transaction: VersionedTransaction,
    pub recent: RecentBlockhash,
}

/// A transaction with every signature, ready to be sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signed {
    pub transaction: VersionedTransaction,
    pub recent: RecentBlockhash,
}

impl Plan {
    pub fn new(payer: Pubkey, instructions: impl IntoIterator<Item = Instruction>) -> Self {
        Self {
            payer,
            instructions: instructions.into_iter().collect(),
            lookup_tables: Vec::new(),
            unique: false,
        }
    }

    /// For instructions of which one holds a request id or a random nonce.
    pub fn unique(payer: Pubkey, instructions: impl IntoIterator<Item = Instruction>) -> Self {
        Self { unique: true, ..Self::new(payer, instructions) }
    }

    /// The transaction at its largest, unsigned, as it is simulated. Fails if it cannot fit.
    pub fn draft(&self) -> Result<VersionedTransaction> {
        self.compile(MAX_COMPUTE_UNITS, Some(0), Hash::default())
    }

    /// An unsigned v0 transaction. `price` is in micro-lamports for each compute unit.
    pub fn compile(
        &self,
        compute_units: u32,
        price: Option<u64>,
        blockhash: Hash,
    ) -> Result<VersionedTransaction> {
        self.compile_loading(compute_units, price, None, blockhash)
    }

    /// As [`Plan::compile`], with a limit on the bytes of accounts and programs that it may load.
    pub(crate) fn compile_loading(
        &self,
        compute_units: u32,
        price: Option<u64>,
        loaded_bytes: Option<u32>,
        blockhash: Hash,
    ) -> Result<VersionedTransaction> {
        let mut limit = ComputeBudgetInstruction::set_compute_unit_limit(compute_units);
        if !self.unique {
            limit.accounts.push(AccountMeta::new_readonly(random().into(), false));
        }
        let budget = [
            Some(limit),
            price.map(ComputeBudgetInstruction::set_compute_unit_price),
            loaded_bytes.map(ComputeBudgetInstruction::set_loaded_accounts_data_size_limit),
        ];
        let instructions: Vec<_> =
            budget.into_iter().flatten().chain(self.instructions.iter().cloned()).collect();
        let message =
            v0::Message::try_compile(&self.payer, &instructions, &self.lookup_tables, blockhash)
                .map_err(|error| {
                    Error::Invalid(format!("The transaction cannot be built: {error}."))
                })?;

        let looked_up = message
            .address_table_lookups
            .iter()
            .map(|it| it.writable_indexes.len() + it.readonly_indexes.len());
        let accounts = message.account_keys.len() + looked_up.sum::<usize>();
        let signatures = vec![Signature::default(); message.header.num_required_signatures.into()];
        let message = VersionedMessage::V0(message);
        let bytes = 1 + signatures.len() * size_of::<Signature>() + message.serialize().len();
        if bytes > MAX_TRANSACTION_BYTES || accounts > MAX_TRANSACTION_ACCOUNTS {
            return Err(Error::TooLarge { bytes, accounts });
        }
        Ok(VersionedTransaction { signatures, message })
    }

    pub(crate) fn writable(&self) -> Vec<Pubkey> {
        let metas = self.instructions.iter().flat_map(|instruction| &instruction.accounts);
        let mut writable: Vec<_> =
            metas.filter(|meta| meta.is_writable).map(|meta| meta.pubkey).collect();
        writable.sort_unstable();
        writable.dedup();
        writable
    }
}

impl Signed {
    /// The fee payer's, which names the transaction.
    pub fn signature(&self) -> Signature {
        self.transaction.signatures[0]
    }
}

impl Prepared {
    /// Adds the signatures of `signers`, and fails if any is missing then.
    pub fn sign(mut self, signers: &[&dyn Signer]) -> Result<Signed> {
        self.sign_partly(signers)?;
        match self.missing_signers().first() {
            Some(missing) => Err(Error::Invalid(format!(
                "The transaction also needs the signature of {missing}."
            ))),
            None => Ok(Signed { transaction: self.transaction, recent: self.recent }),
        }
    }

    /// Adds the signature of each of `signers` that the transaction needs.
    pub fn sign_partly(&mut self, signers: &[&dyn Signer]) -> Result<()> {
        let VersionedTransaction { message, signatures } = &mut self.transaction;
        let bytes = message.serialize();
        for (key, signature) in message.static_account_keys().iter().zip(signatures) {
            if let Some(signer) = signers.iter().find(|signer| signer.pubkey() == *key) {
                *signature = signer
                    .try_sign_message(&bytes)
                    .map_err(|error| Error::Invalid(format!("{key} could not sign: {error}.")))?;
            }
        }
        Ok(())
    }

    /// Who has still to sign.
    pub fn missing_signers(&self) -> Vec<Pubkey> {
        let signers =
            self.transaction.message.static_account_keys().iter().zip(&self.transaction.signatures);
        signers
            .filter(|(_, signature)| **signature == Signature::default())
            .map(|(key, _)| *key)
            .collect()
    }
}
