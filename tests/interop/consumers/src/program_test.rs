use anchor_lang::{AccountDeserialize, prelude::Pubkey, solana_program::instruction::Instruction};
use anyhow::{Context, Result};
use solana_account::Account;
use solana_keypair::Keypair;
use solana_program_test::{ProgramTest, ProgramTestContext};
use solana_signer::Signer;
use solana_transaction::Transaction;
use spl_token_interface::native_mint;

use crate::{Runtime, fuin};

const LOADER: Pubkey = Pubkey::from_str_const("BPFLoader2111111111111111111111111111111111");

/// Agave's own bank, in this process.
pub struct Bank {
    context: ProgramTestContext,
    tokio: tokio::runtime::Runtime,
}

impl Bank {
    pub fn start(bytecode: Vec<u8>) -> Result<Self> {
        let account =
            |data, owner| Account { lamports: 10_000_000_000, data, owner, ..Account::default() };
        let mut wrapped_sol = vec![0; 82];
        wrapped_sol[44..46].copy_from_slice(&[native_mint::DECIMALS, 1]);

        let mut test = ProgramTest::default();
        test.add_account(fuin::ID, Account { executable: true, ..account(bytecode, LOADER) });
        test.add_account(native_mint::ID, account(wrapped_sol, spl_token_interface::ID));
        let tokio = tokio::runtime::Runtime::new()?;
        Ok(Self { context: tokio.block_on(test.start_with_context()), tokio })
    }
}

impl Runtime for Bank {
    fn payer(&self) -> Pubkey {
        self.context.payer.pubkey()
    }

    fn send(&self, instructions: &[Instruction], signer: &Keypair) -> Result<()> {
        let ProgramTestContext { banks_client, payer, .. } = &self.context;
        let blockhash = self.tokio.block_on(banks_client.get_latest_blockhash())?;
        let transaction = Transaction::new_signed_with_payer(
            instructions,
            Some(&payer.pubkey()),
            &[payer, signer],
            blockhash,
        );
        Ok(self
            .tokio
            .block_on(banks_client.process_transaction_with_metadata(transaction))?
            .result?)
    }

    fn account<T: AccountDeserialize>(&self, address: Pubkey) -> Result<T> {
        Ok(T::try_deserialize(&mut &self.lamports_and_data(address)?.1[..])?)
    }

    fn lamports_and_data(&self, address: Pubkey) -> Result<(u64, Vec<u8>)> {
        let account = self.tokio.block_on(self.context.banks_client.get_account(address))?;
        account.map(|it| (it.lamports, it.data)).with_context(|| format!("no account at {address}"))
    }
}
