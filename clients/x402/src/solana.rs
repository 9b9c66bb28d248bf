//! The `exact` scheme on Solana: a token transfer that the facilitator completes as fee payer.

use base64::Engine;
use fuin_sdk::chain::{Chain, ChainError, Hash, Page, RecentBlockhash, Record, TransactionStatus};
use fuin_sdk::program::gate::token_tag::TRANSFER_CHECKED;
use fuin_sdk::{AccountMeta, Instruction, Pubkey, Signature, Signer, Token, VersionedTransaction};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use solana_compute_budget_interface::ComputeBudgetInstruction;
use solana_message::{VersionedMessage, v0};

use crate::error::signing;
use crate::terms::address;
use crate::wire::BASE64;
use crate::{Error, Offer, Settlement};

pub const MEMO_PROGRAM: Pubkey =
    Pubkey::from_str_const("MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr");
const MAX_MEMO_BYTES: usize = 256;
/// What the official client asks for, with a memo of 32 bytes.
const COMPUTE_UNITS: u32 = 20_000;
/// The memo program logs its text, at a cost for each byte.
const UNITS_PER_MEMO_BYTE: u32 = 600;

/// An offer whose scheme and addresses have been checked. Its network and mint are for the caller
/// to judge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bill {
    pub mint: Pubkey,
    pub pay_to: Pubkey,
    pub fee_payer: Pubkey,
    /// In the mint's base units.
    pub amount: u64,
    memo: Option<String>,
}

impl Bill {
    /// Reads an offer that `payer` is to pay.
    pub fn read(offer: &Offer, payer: &Pubkey) -> Result<Self, Error> {
        offer.require_exact()?;
        let bill = Self {
            mint: address("asset", Some(&offer.asset))?,
            pay_to: address("payTo", Some(&offer.pay_to))?,
            fee_payer: address("extra.feePayer", offer.extra("feePayer"))?,
            amount: offer.amount,
            memo: offer.extra("memo").map(str::to_owned),
        };
        let fault = if bill.fee_payer == *payer {
            "the seller names the agent as fee payer"
        } else if bill.pay_to == *payer {
            "the seller names the agent as payee"
        } else if bill.memo.as_ref().is_some_and(|memo| memo.len() > MAX_MEMO_BYTES) {
            "the memo is longer than 256 bytes"
        } else {
            return Ok(bill);
        };
        Err(Error::Unpayable(fault.to_owned()))
    }

    /// Signs the transfer from `payer`'s own account, and returns the payment's payload.
    ///
    /// `recent` must come from the payer's own cluster, never from the seller's `extra`. That ties
    /// the payment to one cluster, and says when it can no longer settle.
    pub fn sign(
        &self,
        token: &Token,
        payer: &dyn Signer,
        recent: RecentBlockhash,
    ) -> Result<(Value, Trace), Error> {
        let (payer_key, reference) = (payer.pubkey(), Pubkey::new_from_array(crate::random()?));
        let message = self.message(token, &payer_key, reference, recent.blockhash)?;
        let signature = payer.try_sign_message(&message.serialize()).map_err(signing)?;
        let signatures = vec![Signature::default(), signature];
        let bytes = wincode::serialize(&VersionedTransaction { signatures, message });
        let payload = json!({"transaction": BASE64.encode(bytes.map_err(signing)?)});
        let (source, program) = (token.account_of(&payer_key), token.program);
        let RecentBlockhash { blockhash, last_valid_height } = recent;
        Ok((payload, Trace { reference, source, program, signature, blockhash, last_valid_height }))
    }

    fn message(
        &self,
        token: &Token,
        payer: &Pubkey,
        reference: Pubkey,
        blockhash: Hash,
    ) -> Result<VersionedMessage, Error> {
        let (source, destination) = (token.account_of(payer), token.account_of(&self.pay_to));
        let mut transfer = token.units(self.amount).transfer(&source, &destination, payer);
        transfer.accounts.push(AccountMeta::new_readonly(reference, false));
        let memo = self.memo.clone().unwrap_or_else(|| hex::encode(&reference.as_array()[..16]));
        let units = COMPUTE_UNITS + UNITS_PER_MEMO_BYTE * memo.len().saturating_sub(32) as u32;
        let instructions = [
            ComputeBudgetInstruction::set_compute_unit_limit(units),
            ComputeBudgetInstruction::set_compute_unit_price(1),
            transfer,
            Instruction { program_id: MEMO_PROGRAM, accounts: vec![], data: memo.into_bytes() },
        ];
        let message = v0::Message::try_compile(&self.fee_payer, &instructions, &[], blockhash);
        Ok(VersionedMessage::V0(message.map_err(signing)?))
    }
}

/// What is needed to find a payment on chain without the seller's help.
///
/// A transaction is known by its fee payer's signature, which the payer never sees. So the transfer
/// also names a random address, as Solana Pay does, and is looked up by that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    reference: Pubkey,
    source: Pubkey,
    program: Pubkey,
    /// The payer's own signature.
    signature: Signature,
    blockhash: Hash,
    last_valid_height: u64,
}

impl Trace {
    pub fn settlement(&self, chain: &dyn Chain) -> Result<Settlement, ChainError> {
        let recent = RecentBlockhash {
            blockhash: self.blockhash,
            last_valid_height: self.last_valid_height,
        };
        // Expiry comes first: asked second, it could miss a payment that landed in between.
        let expired = chain.status(&self.signature, &recent)? == TransactionStatus::Expired;
        let mut page = Page::newest(25);
        loop {
            let records = chain.transactions(&self.reference, &page)?;
            if let Some(payment) = records.iter().find(|record| self.is_in(record)) {
                return Ok(Settlement::Settled(Some(payment.signature.to_string())));
            }
            if records.len() < page.limit {
                return Ok(if expired { Settlement::Lapsed } else { Settlement::Open });
            }
            page.before = records.last().map(|record| record.signature);
        }
    }

    /// Anyone can mention the reference, but only the payer can transfer from its own account.
    fn is_in(&self, record: &Record) -> bool {
        record.instructions.iter().any(|instruction| {
            instruction.program == self.program
                && instruction.data.first() == Some(&TRANSFER_CHECKED)
                && instruction.accounts.first() == Some(&self.source)
                && instruction.accounts.last() == Some(&self.reference)
        })
    }
}
