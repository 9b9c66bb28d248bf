//! Finding a payer's channels with nothing but the chain.

use borsh::BorshDeserialize;
use fuin_sdk::chain::{Account, Chain, ChainError, Executed, Filter};
use fuin_sdk::{Pubkey, Snapshot};

use super::{Channel, OPEN, PROGRAM};

const PAYER_AT: usize = 88;
/// In an opening's arguments, after the salt, deposit, grace period and slot.
const SHARES_AT: usize = 28;

/// A channel's account.
#[derive(BorshDeserialize)]
struct Stored {
    _header: [u8; 4],
    salt: u64,
    deposit: u64,
    _progress: [u64; 4],
    grace_secs: u32,
    _shares_hash: [u8; 32],
    keys: [[u8; 32]; 5],
    open_slot: u64,
}

impl Channel {
    /// Those that have not been removed. Their `shares` are left empty, because an account holds only
    /// a hash of them.
    pub fn all_of(chain: &dyn Chain, payer: &Pubkey) -> fuin_sdk::Result<Vec<Self>> {
        let found = chain.scan(&PROGRAM, &[Filter::at(PAYER_AT, payer)])?;
        let mut channels: Vec<_> = found.iter().filter_map(|(_, it)| Self::stored_in(it)).collect();
        let mints = Snapshot::read(chain, channels.iter().map(|it| it.mint))?;
        for channel in &mut channels {
            channel.token_program = mints.get(&channel.mint).map(|it| it.owner).unwrap_or_default();
        }
        Ok(channels)
    }

    /// Reads `shares` from the transaction that opened it. Only paying it out needs them.
    pub fn read_shares(&mut self, chain: &dyn Chain) -> Result<(), ChainError> {
        let (history, address) = (self.history(chain)?, self.address());
        let shares_in = |ran: &Executed| {
            let is_own = ran.program == PROGRAM && ran.accounts.get(5) == Some(&address);
            let data = ran.data.strip_prefix(&[OPEN]).filter(|_| is_own)?;
            let shares: Vec<([u8; 32], u16)> = borsh::from_slice(data.get(SHARES_AT..)?).ok()?;
            Some(shares.into_iter().map(|(owner, bps)| (owner.into(), bps)).collect())
        };
        let shares = history.iter().flat_map(|record| &record.instructions).find_map(shares_in);
        self.shares = shares.ok_or_else(|| {
            ChainError::Unusable(format!("This endpoint's history lacks the opening of {address}."))
        })?;
        Ok(())
    }

    fn stored_in(account: &Account) -> Option<Self> {
        let Stored { salt, deposit, grace_secs, keys, open_slot, .. } =
            Stored::deserialize(&mut &account.data[..]).ok()?;
        let [payer, payee, voucher_signer, mint, rent_payer] = keys.map(Pubkey::from);
        let (token_program, shares) = Default::default();
        Some(Self {
            payer,
            payee,
            rent_payer,
            voucher_signer,
            mint,
            token_program,
            salt,
            open_slot,
            deposit,
            grace_secs,
            shares,
        })
    }
}
