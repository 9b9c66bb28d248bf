//! x402's `exact` and MPP's `charge` on Solana: a token transfer that the seller's side sends.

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
use crate::{Error, Offer, Settlement, Split};

pub const MEMO_PROGRAM: Pubkey =
    Pubkey::from_str_const("MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr");
const MAX_X402_MEMO_BYTES: usize = 256;
/// What the official client asks for, with a memo of 32 bytes.
const COMPUTE_UNITS: u32 = 20_000;
/// The memo program logs its text, at a cost for each byte.
const UNITS_PER_MEMO_BYTE: u32 = 600;
const UNITS_PER_NEW_ACCOUNT: u32 = 40_000;
/// Enough for a spend by the deepest intent, and half of what a facilitator allows by default.
const SMART_WALLET_UNITS: u32 = 200_000;
/// MPP's servers refuse a higher limit.
const MAX_COMPUTE_UNITS: u32 = 200_000;
const MAX_TRANSACTION_BYTES: usize = 1_232;

/// An offer whose scheme and addresses have been checked. Its network and asset are for the caller
/// to judge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bill {
    pub pay_to: Pubkey,
    /// The seller's side, or with an MPP seller that sponsors no fees, the payer.
    pub fee_payer: Pubkey,
    /// In the mint's base units, splits included.
    pub amount: u64,
    pub splits: Vec<Split>,
    memo: Option<String>,
    mpp: bool,
}

impl Bill {
    /// Reads an offer that `payer` is to pay.
    pub fn read(offer: &Offer, payer: &Pubkey) -> Result<Self, Error> {
        offer.require_single_transfer()?;
        let (mpp, sponsor) = (offer.is_mpp(), sponsor(offer, payer)?);
        let memo = if mpp { offer.raw["externalId"].as_str() } else { offer.extra("memo") };
        let bill = Self {
            pay_to: address("payTo", Some(&offer.pay_to))?,
            fee_payer: sponsor.unwrap_or(*payer),
            amount: offer.amount,
            splits: offer.splits()?,
            memo: memo.filter(|memo| !memo.is_empty()).map(str::to_owned),
            mpp,
        };
        let fault = if bill.payees().any(|payee| payee == *payer) {
            "the seller names the agent as payee"
        } else if bill.shared() >= u128::from(bill.amount) {
            "the splits leave nothing for the recipient"
        } else if sponsor.is_none() && bill.splits.iter().any(|split| split.opens_account) {
            "the agent would pay the rent of a payee's token account"
        } else if !mpp && bill.memo.as_ref().is_some_and(|memo| memo.len() > MAX_X402_MEMO_BYTES) {
            "the memo is longer than 256 bytes"
        } else {
            return Ok(bill);
        };
        Err(Error::Unpayable(fault.to_owned()))
    }

    /// Everyone who gets a share, the recipient first.
    pub fn payees(&self) -> impl Iterator<Item = Pubkey> {
        [self.pay_to].into_iter().chain(self.splits.iter().map(|split| split.recipient))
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
        let (payer_key, reference) =
            (payer.pubkey(), Pubkey::new_from_array(fuin_io::random::<32>()));
        let instructions = self.instructions(token, &payer_key, reference);
        let (transaction, signature) =
            partly_signed(&self.fee_payer, &instructions, payer, recent.blockhash)?;
        let payload = match self.mpp {
            true => json!({"type": "transaction", "transaction": transaction}),
            false => json!({"transaction": transaction}),
        };
        let (source, program) = (token.account_of(&payer_key), token.program);
        let RecentBlockhash { blockhash, last_valid_height } = recent;
        let trace = Trace {
            reference,
            source,
            destination: None,
            program,
            signature,
            blockhash,
            last_valid_height,
        };
        Ok((payload, trace))
    }

    /// As [`Bill::sign`], for an x402 facilitator that takes smart wallets. `spend` has a program make
    /// the transfer from `wallet`'s account, on `payer`'s signature.
    pub fn sign_for_wallet(
        &self,
        (token, wallet): (&Token, &Pubkey),
        spend: Vec<Instruction>,
        payer: &dyn Signer,
        recent: RecentBlockhash,
    ) -> Result<(Value, Trace), Error> {
        let reference = Pubkey::new_from_array(fuin_io::random::<32>());
        let note = self.memo.clone().unwrap_or_else(|| nonce(&reference));
        let [mut limit, price] =
            compute_budget(SMART_WALLET_UNITS + UNITS_PER_MEMO_BYTE * note.len() as u32);
        // The wallet's own instruction may give a meaning to every account that it is handed.
        limit.accounts.push(AccountMeta::new_readonly(reference, false));
        let instructions = [vec![limit, price], spend, vec![memo(note)]].concat();
        let RecentBlockhash { blockhash, last_valid_height } = recent;
        let (transaction, signature) =
            partly_signed(&self.fee_payer, &instructions, payer, blockhash)?;
        let trace = Trace {
            reference,
            source: token.account_of(wallet),
            destination: Some(token.account_of(&self.pay_to)),
            program: token.program,
            signature,
            blockhash,
            last_valid_height,
        };
        Ok((json!({"transaction": transaction}), trace))
    }

    /// Refuses a bill that no transaction can hold, before any money is drawn for it.
    pub fn require_fits(&self, token: &Token, payer: &Pubkey) -> Result<(), Error> {
        let instructions = self.instructions(token, payer, Pubkey::new_from_array([0xff; 32]));
        encode(&unsigned(&self.fee_payer, &instructions, Hash::default())?).map(drop)
    }

    fn shared(&self) -> u128 {
        self.splits.iter().map(|split| u128::from(split.amount)).sum()
    }

    fn instructions(&self, token: &Token, payer: &Pubkey, reference: Pubkey) -> Vec<Instruction> {
        let transfer = |to: &Pubkey, units| {
            token.units(units).transfer(&token.account_of(payer), &token.account_of(to), payer)
        };
        let mut first = transfer(&self.pay_to, self.amount - self.shared() as u64);
        first.accounts.push(AccountMeta::new_readonly(reference, false));
        // x402 asks for a nonce where the seller sets no memo. MPP refuses a memo that it did not set.
        let nonce = || (!self.mpp).then(|| nonce(&reference));
        let memos = self.splits.iter().filter_map(|split| split.memo.clone());
        let memos: Vec<_> = self.memo.clone().or_else(nonce).into_iter().chain(memos).collect();
        let opened: Vec<_> = self.splits.iter().filter(|split| split.opens_account).collect();

        let memo_bytes = memos.iter().map(String::len).sum::<usize>().min(MAX_TRANSACTION_BYTES);
        let units = COMPUTE_UNITS * (1 + self.splits.len() as u32)
            + UNITS_PER_MEMO_BYTE * memo_bytes.saturating_sub(32) as u32
            + UNITS_PER_NEW_ACCOUNT * opened.len() as u32;
        (compute_budget(units.min(MAX_COMPUTE_UNITS)).into_iter())
            .chain(opened.iter().map(|it| token.create_account(&self.fee_payer, &it.recipient)))
            .chain([first])
            .chain(self.splits.iter().map(|split| transfer(&split.recipient, split.amount)))
            .chain(memos.into_iter().map(memo))
            .collect()
    }
}

/// Who pays the fee on the seller's side. An x402 seller must name someone.
pub(crate) fn sponsor(offer: &Offer, payer: &Pubkey) -> Result<Option<Pubkey>, Error> {
    let field = match offer.is_mpp() {
        true if offer.detail("feePayer") != true => return Ok(None),
        true => "feePayerKey",
        false => "feePayer",
    };
    match address(field, offer.extra(field))? {
        sponsor if sponsor == *payer => {
            Err(Error::Unpayable("the seller names the agent as fee payer".to_owned()))
        }
        sponsor => Ok(Some(sponsor)),
    }
}

pub(crate) fn compute_budget(units: u32) -> [Instruction; 2] {
    [
        ComputeBudgetInstruction::set_compute_unit_limit(units),
        ComputeBudgetInstruction::set_compute_unit_price(1),
    ]
}

fn nonce(reference: &Pubkey) -> String {
    hex::encode(&reference.as_array()[..16])
}

pub(crate) fn memo(text: String) -> Instruction {
    Instruction { program_id: MEMO_PROGRAM, accounts: vec![], data: text.into_bytes() }
}

/// A transaction in base64 that lacks at most its fee payer's signature, and the payer's signature.
pub(crate) fn partly_signed(
    fee_payer: &Pubkey,
    instructions: &[Instruction],
    payer: &dyn Signer,
    blockhash: Hash,
) -> Result<(String, Signature), Error> {
    let mut transaction = unsigned(fee_payer, instructions, blockhash)?;
    let signature = payer.try_sign_message(&transaction.message.serialize()).map_err(signing)?;
    transaction.signatures[usize::from(*fee_payer != payer.pubkey())] = signature;
    Ok((encode(&transaction)?, signature))
}

fn unsigned(
    fee_payer: &Pubkey,
    instructions: &[Instruction],
    blockhash: Hash,
) -> Result<VersionedTransaction, Error> {
    let message =
        v0::Message::try_compile(fee_payer, instructions, &[], blockhash).map_err(signing)?;
    let signatures = vec![Signature::default(); message.header.num_required_signatures.into()];
    Ok(VersionedTransaction { signatures, message: VersionedMessage::V0(message) })
}

fn encode(transaction: &VersionedTransaction) -> Result<String, Error> {
    let bytes = wincode::serialize(transaction).ok().filter(|it| it.len() <= MAX_TRANSACTION_BYTES);
    let too_large = || Error::Unpayable("they do not fit in one transaction".to_owned());
    Ok(BASE64.encode(bytes.ok_or_else(too_large)?))
}

/// What is needed to find a payment on chain without the seller's help.
///
/// A transaction is known by its fee payer's signature, which the payer never sees. So the transfer
/// also names a random address, as Solana Pay does, and is looked up by that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    reference: Pubkey,
    source: Pubkey,
    /// Set when a program makes the transfer, which then cannot name the reference itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    destination: Option<Pubkey>,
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

    /// Whether the payment settled in this transaction. It takes one request, where a search takes four.
    pub fn settled_in(&self, chain: &dyn Chain, id: &Signature) -> Result<bool, ChainError> {
        let mentions = |record: &Record| {
            record.instructions.iter().any(|it| it.accounts.contains(&self.reference))
        };
        Ok(chain.transaction(id)?.is_some_and(|record| mentions(&record) && self.is_in(&record)))
    }

    /// Anyone can mention the reference, but only the payer can transfer from its own account.
    fn is_in(&self, record: &Record) -> bool {
        record.instructions.iter().any(|instruction| {
            instruction.program == self.program
                && instruction.data.first() == Some(&TRANSFER_CHECKED)
                && instruction.accounts.first() == Some(&self.source)
                && match &self.destination {
                    Some(destination) => instruction.accounts.get(2) == Some(destination),
                    None => instruction.accounts.last() == Some(&self.reference),
                }
        })
    }
}
