//! Token-2022 confidential balances, in an owner's associated token account.
//!
//! The token program's builders and the prover each have their own types for the same bytes, so
//! values cross between them by `bytemuck::cast`.

mod plans;

use fuin_sdk::{Pubkey, Signer, chain::Account};
pub use plans::{not_confidential, test_mint};
use solana_zk_sdk::encryption::{
    auth_encryption::{AeCiphertext, AeKey},
    elgamal::{ElGamalCiphertext, ElGamalKeypair},
};
use spl_token_2022_interface::{
    extension::{
        BaseStateWithExtensions, StateWithExtensions,
        confidential_transfer::{
            ConfidentialTransferAccount, EncryptedBalance, PENDING_BALANCE_LO_BIT_LENGTH,
        },
    },
    state,
};

use fuin_session::{Code, Error, Result};

/// An owner's encryption keys. They come from its signature, so there is nothing more to back up.
pub struct Owner {
    address: Pubkey,
    elgamal: ElGamalKeypair,
    aes: AeKey,
}

/// A decrypted confidential balance, in base units.
pub struct Balance {
    /// What can be withdrawn now.
    pub available: u64,
    /// Received, and not yet folded into `available`.
    pub pending: u64,
    /// Some mints have their issuer approve each account before it can be used.
    pub approved: bool,
    credits: u64,
    ciphertext: ElGamalCiphertext,
}

impl Owner {
    pub fn new(signer: &dyn Signer) -> Result<Self> {
        Ok(Self {
            address: signer.pubkey(),
            elgamal: ElGamalKeypair::new_from_signer(signer, &[]).map_err(Error::internal)?,
            aes: AeKey::new_from_signer(signer, &[]).map_err(Error::internal)?,
        })
    }

    /// `None` for an account that was never set up for confidential balances.
    pub fn balance(&self, address: &Pubkey, account: Option<&Account>) -> Result<Option<Balance>> {
        let Some(state) = account.and_then(extension) else { return Ok(None) };
        let unreadable = |why| {
            let message = format!("The confidential balance in {address} cannot be read: {why}.");
            Error::new(Code::ShieldedBalanceUnreadable, message)
        };
        if bytemuck::bytes_of(&state.elgamal_pubkey) != self.elgamal.pubkey().to_bytes() {
            return Err(unreadable("another wallet set it up with keys of its own"));
        }
        let balance = self.decrypt(&state);
        balance.map(Some).ok_or_else(|| unreadable("what others sent is too large to decrypt"))
    }

    fn decrypt(&self, state: &ConfidentialTransferAccount) -> Option<Balance> {
        let ciphertext =
            |pod: &EncryptedBalance| ElGamalCiphertext::from_bytes(bytemuck::bytes_of(pod));
        let available = ciphertext(&state.available_balance)?;
        // The owner's own note of the balance misses any credit that raced with its last update.
        let note =
            AeCiphertext::from_bytes(bytemuck::bytes_of(&state.decryptable_available_balance));
        let noted = self.aes.decrypt(&note?)?;
        let missed = self.search(&available.subtract_amount(noted))?;
        let low = self.search(&ciphertext(&state.pending_balance_lo)?)?;
        let high = self.search(&ciphertext(&state.pending_balance_hi)?)?;
        Some(Balance {
            available: noted.checked_add(missed)?,
            pending: low + (high << PENDING_BALANCE_LO_BIT_LENGTH),
            approved: state.approved.into(),
            credits: state.pending_balance_credit_counter.into(),
            ciphertext: available,
        })
    }

    /// ElGamal decrypts by searching 32 bits, which is slow. The usual answer, zero, needs no search.
    fn search(&self, ciphertext: &ElGamalCiphertext) -> Option<u64> {
        let logarithm = ciphertext.decrypt(self.elgamal.secret());
        if logarithm.target == Default::default() { Some(0) } else { logarithm.decode_u32() }
    }
}

impl Balance {
    pub fn total(&self) -> u64 {
        self.available.saturating_add(self.pending)
    }
}

fn extension(account: &Account) -> Option<ConfidentialTransferAccount> {
    let held = StateWithExtensions::<state::Account>::unpack(&account.data).ok()?;
    held.get_extension().ok().copied()
}
