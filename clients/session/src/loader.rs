//! The upgradeable loader's accounts.

use fuin_sdk::{Client, Pubkey, chain::Account};
use solana_loader_v3_interface::{
    get_program_data_address, state::UpgradeableLoaderState as State,
};

use crate::Result;

pub const LOADER: Pubkey = Pubkey::from_str_const("BPFLoaderUpgradeab1e11111111111111111111111");

/// A program or a buffer, as the cluster has it.
#[derive(Clone, Debug)]
pub struct Deployed {
    /// Who may replace the bytes. `None` once that has been given up.
    pub authority: Option<Pubkey>,
    pub lamports: u64,
    /// The bytecode, then zeros to the end of the account.
    pub bytes: Vec<u8>,
}

impl Deployed {
    /// `None` if no upgradeable program is at `id`.
    pub fn program(client: &Client, id: &Pubkey) -> Result<Option<Self>> {
        Self::at(client, get_program_data_address(id))
    }

    /// `None` if `address` is neither a buffer nor a program's data.
    pub fn at(client: &Client, address: Pubkey) -> Result<Option<Self>> {
        Ok(client.chain().accounts(&[address])?.pop().flatten().and_then(Self::decode))
    }

    pub fn holds(&self, bytecode: &[u8]) -> bool {
        self.bytes.strip_prefix(bytecode).is_some_and(|rest| rest.iter().all(|&byte| byte == 0))
    }

    fn decode(account: Account) -> Option<Self> {
        let (authority, header) = match bincode::deserialize(&account.data).ok()? {
            _ if account.owner != LOADER => return None,
            State::Buffer { authority_address } => {
                (authority_address, State::size_of_buffer_metadata())
            }
            State::ProgramData { upgrade_authority_address, .. } => {
                (upgrade_authority_address, State::size_of_programdata_metadata())
            }
            _ => return None,
        };
        let bytes = account.data.get(header..)?.to_vec();
        Some(Self { authority, lamports: account.lamports, bytes })
    }
}
