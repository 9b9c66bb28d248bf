//! Payment channels on Solana, for MPP's `session` and x402's `upto`.
//!
//! A deposit sits in escrow. The seller takes what signed vouchers add up to, and the rest goes back
//! to the payer when the channel closes. The program is solana-foundation/payment-channels.

mod bill;
mod lookup;
mod state;

use fuin_sdk::{AccountMeta, Instruction, Pubkey, Token, chain::Cluster};
use serde::{Deserialize, Serialize};

pub use self::{
    bill::{Bill, Kind},
    state::{Opening, State},
};

pub const PROGRAM: Pubkey = Pubkey::from_str_const("CHNLxYvVA28MJP9PrFuDXccuoGXAx7jBacfLEkahyGsX");
const MAINNET_TREASURY: Pubkey =
    Pubkey::from_str_const("Cs2zdfUNonRdRGsiZUQQLdTxzxVvJZmgiX2mpLYKuEqP");
const DEVNET_TREASURY: Pubkey =
    Pubkey::from_str_const("4zTeC5mVqWLruDexgU2mV66p9t5vCA9JyiZqdGDUspap");

const SYSTEM_PROGRAM: Pubkey = Pubkey::new_from_array([0; 32]);
const RENT_SYSVAR: Pubkey = Pubkey::from_str_const("SysvarRent111111111111111111111111111111111");
const ASSOCIATED_TOKEN_PROGRAM: Pubkey =
    Pubkey::from_str_const("ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL");
const VOUCHER_MARK: [u8; 2] = [0x56, 0x01];

const OPEN: u8 = 1;
const REQUEST_CLOSE: u8 = 5;
const SEAL: u8 = 6;
const DISTRIBUTE: u8 = 7;
const WITHDRAW_PAYER: u8 = 8;
const RECLAIM: u8 = 9;

/// Everything that is fixed when a channel opens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Channel {
    pub payer: Pubkey,
    pub payee: Pubkey,
    pub rent_payer: Pubkey,
    pub voucher_signer: Pubkey,
    pub mint: Pubkey,
    pub token_program: Pubkey,
    pub salt: u64,
    pub open_slot: u64,
    /// In base units.
    pub deposit: u64,
    /// How long the seller has to collect, once the payer asks to close.
    pub grace_secs: u32,
    /// Who gets how many basis points of a payout. The payee gets the rest.
    pub shares: Vec<(Pubkey, u16)>,
}

/// What a voucher's signer signs: the channel may pay out `total` base units in all, with no expiry.
pub fn voucher_message(channel: &Pubkey, total: u64) -> Vec<u8> {
    [&VOUCHER_MARK[..], channel.as_ref(), &total.to_le_bytes(), &0i64.to_le_bytes()].concat()
}

/// Who gets the rounding dust of a payout. A local validator runs a copy of mainnet's program.
pub fn treasury(cluster: Cluster) -> Pubkey {
    if cluster == Cluster::Devnet { DEVNET_TREASURY } else { MAINNET_TREASURY }
}

impl Channel {
    pub fn address(&self) -> Pubkey {
        let keys = [&self.payer, &self.payee, &self.mint, &self.voucher_signer].map(Pubkey::as_ref);
        let (salt, slot) = (self.salt.to_le_bytes(), self.open_slot.to_le_bytes());
        let seeds = [&[&b"channel"[..]][..], &keys, &[&salt, &slot]].concat();
        Pubkey::find_program_address(&seeds, &PROGRAM).0
    }

    pub fn open(&self) -> Instruction {
        let [channel, escrow, own] = self.money_accounts();
        let signers = [self.payer, self.rent_payer].map(|key| AccountMeta::new(key, true));
        let named = [self.payee, self.mint, self.voucher_signer].map(readonly);
        let programs = [self.token_program, SYSTEM_PROGRAM, RENT_SYSVAR, ASSOCIATED_TOKEN_PROGRAM];
        let accounts =
            [&signers[..], &named, &[channel, own, escrow], &programs.map(readonly), &events()];
        let data = [
            &self.salt.to_le_bytes()[..],
            &self.deposit.to_le_bytes(),
            &self.grace_secs.to_le_bytes(),
            &self.open_slot.to_le_bytes(),
            &self.encoded_shares(),
        ];
        instruction(OPEN, accounts.concat(), &data.concat())
    }

    /// What the payer can do next to get its deposit back, and its rent if it lent that.
    pub fn closing_step(&self, state: State, cluster: Cluster) -> Option<Instruction> {
        match state {
            State::Open => Some(self.request_close()),
            State::Closing { grace_is_over: true } => Some(self.seal()),
            State::Sealed { .. } if self.holds_refund(state) => Some(self.withdraw_payer()),
            _ if self.rent_payer != self.payer => None,
            State::Sealed { .. } => Some(self.distribute(&treasury(cluster))),
            State::Distributed { reclaimable: true, .. } => Some(self.reclaim()),
            _ => None,
        }
    }

    /// Whether some of the deposit may yet go back to the payer.
    pub fn holds_refund(&self, state: State) -> bool {
        match state {
            State::Unopened | State::Open | State::Closing { .. } => true,
            State::Sealed { settled, refunded } => !refunded && settled < self.deposit,
            State::Distributed { .. } | State::Gone { .. } => false,
        }
    }

    /// Starts the grace period.
    fn request_close(&self) -> Instruction {
        instruction(REQUEST_CLOSE, vec![self.signer(), writable(self.address())], &[])
    }

    /// Fixes what the seller gets, once the grace period is over.
    fn seal(&self) -> Instruction {
        instruction(SEAL, vec![writable(self.address())], &[])
    }

    /// Pays out a sealed channel, and frees its escrow's rent.
    pub fn distribute(&self, treasury: &Pubkey) -> Instruction {
        let [channel, escrow, own] = self.money_accounts();
        let paid = |owner: &Pubkey| writable(self.account_of(owner));
        let accounts = [channel, writable(self.payer), writable(self.rent_payer), escrow, own]
            .into_iter()
            .chain([paid(&self.payee), paid(treasury)])
            .chain([self.mint, self.token_program].map(readonly))
            .chain(events())
            .chain(self.shares.iter().map(|(owner, _)| paid(owner)));
        instruction(DISTRIBUTE, accounts.collect(), &self.encoded_shares())
    }

    /// Refunds what a sealed channel does not owe the seller.
    fn withdraw_payer(&self) -> Instruction {
        let token = [self.mint, self.token_program].map(readonly);
        instruction(
            WITHDRAW_PAYER,
            [&[self.signer()][..], &self.money_accounts(), &token].concat(),
            &[],
        )
    }

    /// Frees the rent of a channel that has been paid out.
    fn reclaim(&self) -> Instruction {
        instruction(RECLAIM, vec![writable(self.address()), writable(self.rent_payer)], &[])
    }

    /// The channel, its escrow, and the payer's token account.
    fn money_accounts(&self) -> [AccountMeta; 3] {
        let address = self.address();
        [address, self.account_of(&address), self.account_of(&self.payer)].map(writable)
    }

    fn account_of(&self, owner: &Pubkey) -> Pubkey {
        Token { mint: self.mint, program: self.token_program, decimals: 0 }.account_of(owner)
    }

    fn signer(&self) -> AccountMeta {
        AccountMeta::new_readonly(self.payer, true)
    }

    fn encoded_shares(&self) -> Vec<u8> {
        let entries = self
            .shares
            .iter()
            .flat_map(|(owner, bps)| [owner.as_ref(), &bps.to_le_bytes()].concat());
        (self.shares.len() as u32).to_le_bytes().into_iter().chain(entries).collect()
    }
}

/// The accounts through which the program logs its events.
fn events() -> [AccountMeta; 2] {
    [Pubkey::find_program_address(&[b"event_authority"], &PROGRAM).0, PROGRAM].map(readonly)
}

fn instruction(tag: u8, accounts: Vec<AccountMeta>, arguments: &[u8]) -> Instruction {
    Instruction { program_id: PROGRAM, accounts, data: [&[tag], arguments].concat() }
}

fn writable(address: Pubkey) -> AccountMeta {
    AccountMeta::new(address, false)
}

fn readonly(address: Pubkey) -> AccountMeta {
    AccountMeta::new_readonly(address, false)
}
