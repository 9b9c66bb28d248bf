use anchor_lang::prelude::{AccountInfo, AccountMeta, Result};
use anchor_lang::solana_program::instruction::Instruction;
use anchor_lang::solana_program::program::invoke_signed;

use crate::Tokens;

/// `TransferChecked` that passes on a transfer hook's accounts, which Anchor's helper drops. An issuer
/// can turn a hook on at any time, and without them the token would then be stuck.
///
/// The caller has checked that `token_program` is one of the two.
pub struct Transfer<'a, 'info> {
    pub token_program: &'a AccountInfo<'info>,
    pub from: &'a AccountInfo<'info>,
    pub mint: &'a AccountInfo<'info>,
    pub to: &'a AccountInfo<'info>,
    pub authority: &'a AccountInfo<'info>,
    /// None of them signs.
    pub hook_accounts: &'a [AccountInfo<'info>],
}

impl Transfer<'_, '_> {
    pub fn invoke(&self, tokens: Tokens, seeds: &[&[&[u8]]]) -> Result<()> {
        const TRANSFER_CHECKED: u8 = 12;
        let mut accounts = vec![
            AccountMeta::new(*self.from.key, false),
            AccountMeta::new_readonly(*self.mint.key, false),
            AccountMeta::new(*self.to.key, false),
            AccountMeta::new_readonly(*self.authority.key, true),
        ];
        accounts.extend(self.hook_accounts.iter().map(|account| AccountMeta {
            pubkey: *account.key,
            is_signer: false,
            is_writable: account.is_writable,
        }));
        let data =
            [&[TRANSFER_CHECKED][..], &tokens.units.to_le_bytes(), &[tokens.decimals]].concat();
        let instruction = Instruction { program_id: *self.token_program.key, accounts, data };

        let own = [self.from, self.mint, self.to, self.authority];
        let infos: Vec<_> = own.into_iter().chain(self.hook_accounts).cloned().collect();
        Ok(invoke_signed(&instruction, &infos, seeds)?)
    }
}
