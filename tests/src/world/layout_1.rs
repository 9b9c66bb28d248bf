//! Writes accounts back in layout 1, so that a test can hold the keys of old accounts.

use anchor_lang::Discriminator;
use fuin::state::{Intent, Owned, Request, Vault};
use fuin_sdk::Pubkey;

use super::World;

impl World {
    /// Rewrites a vault, an intent or a request as the first release stored it, with that size's
    /// rent. It must use nothing that came later.
    pub fn downgrade(&self, address: Pubkey) {
        let mut account = self.account(address).unwrap();
        let data = &account.data;
        let (mut old, len) = if data.starts_with(Vault::DISCRIMINATOR) {
            let vault = Owned::<Vault>::read(data).unwrap();
            let assets = bytemuck::cast_slice(vault.listed());
            let mut old =
                [&data[..104], &[0; 56], &list(vault.programs()), &list(vault.baskets()), assets]
                    .concat();
            old[11] = vault.listed().len() as u8;
            (old, 6_064)
        } else if data.starts_with(Intent::DISCRIMINATOR) {
            let intent = Owned::<Intent>::read(data).unwrap();
            let mut old =
                [&data[..344], &list(intent.exchanges()), &list(intent.recipients())].concat();
            old[172..176].fill(0);
            old[338..344].fill(0);
            (old, 872)
        } else {
            assert!(data.starts_with(Request::DISCRIMINATOR));
            (data[..data.len() - 24].to_vec(), 439)
        };
        old.resize(len, 0);
        old[8] = 1;

        let rent = self.client.snapshot([]).unwrap().rent;
        account.lamports =
            account.lamports + rent.minimum_balance(len) - rent.minimum_balance(data.len());
        if len == 6_064 {
            old[64..72].copy_from_slice(&rent.minimum_balance(len).to_le_bytes());
        }
        account.data = old;
        self.sandbox.set_account(&address, &account).unwrap();
    }

    /// The layout version of one of the vault program's accounts.
    pub fn version(&self, address: Pubkey) -> u8 {
        self.account(address).unwrap().data[8]
    }
}

/// A count, and eight places.
fn list(addresses: &[Pubkey]) -> Vec<u8> {
    let mut bytes =
        [&(addresses.len() as u64).to_le_bytes(), bytemuck::cast_slice(addresses)].concat();
    bytes.resize(8 + 8 * 32, 0);
    bytes
}
