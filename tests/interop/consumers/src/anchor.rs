use std::rc::Rc;

use anchor_client::{Client, ClientError, Cluster, CommitmentConfig, Program};
use anchor_lang::{AccountDeserialize, prelude::Pubkey, solana_program::instruction::Instruction};
use anyhow::Result;
use solana_keypair::Keypair;

use crate::{Runtime, fuin};

pub struct Anchor(Program<Rc<Keypair>>);

impl Anchor {
    pub fn connect(url: &str) -> Result<Self> {
        // Nothing here subscribes, so the WebSocket URL is never used.
        let cluster = Cluster::Custom(url.into(), url.into());
        let client = Client::new_with_options(
            cluster,
            Rc::new(Keypair::new()),
            CommitmentConfig::confirmed(),
        );
        let program = client.program(fuin::ID)?;
        program.rpc().request_airdrop(&program.payer(), 100_000_000_000)?;
        Ok(Self(program))
    }
}

impl Runtime for Anchor {
    fn payer(&self) -> Pubkey {
        self.0.payer()
    }

    fn send(&self, instructions: &[Instruction], signer: &Keypair) -> Result<()> {
        let request = self.0.request().signer(signer);
        match instructions
            .iter()
            .fold(request, |request, it| request.instruction(it.clone()))
            .send()
        {
            Ok(_) => Ok(()),
            Err(ClientError::SolanaClientError(error)) => {
                Err(error.get_transaction_error().map_or_else(|| error.into(), Into::into))
            }
            Err(error) => Err(error.into()),
        }
    }

    fn account<T: AccountDeserialize>(&self, address: Pubkey) -> Result<T> {
        Ok(self.0.account(address)?)
    }

    fn lamports_and_data(&self, address: Pubkey) -> Result<(u64, Vec<u8>)> {
        let account = self.0.rpc().get_account(&address)?;
        Ok((account.lamports, account.data))
    }
}
