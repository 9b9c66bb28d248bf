//! The seller's side on Solana, for a shop on the sandbox, which no outside facilitator can reach.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use base64::Engine;
use fuin_sdk::chain::{Chain, Executed, RecentBlockhash, TransactionStatus};
use fuin_sdk::history::{Call, Operation};
use fuin_sdk::{Keypair, Programs, Pubkey, Signature, Signer, Token, VersionedTransaction};
use fuin_x402::{Network, Receipt, solana::MEMO_PROGRAM, wire::BASE64};
use serde_json::{Value, json};

/// Names a price and collects it, as a seller and its facilitator in one.
pub struct Facilitator {
    pub(super) chain: Arc<dyn Chain>,
    network: Network,
    pub(super) token: Token,
    pub(super) pay_to: Pubkey,
    /// The lock lets one settlement run at a time, so that a payment sent twice buys once.
    fee_payer: Mutex<Keypair>,
}

impl Facilitator {
    /// `pay_to` must have its token account already, and `fee_payer` some SOL.
    pub fn new(
        chain: Arc<dyn Chain>,
        network: Network,
        token: Token,
        pay_to: Pubkey,
        fee_payer: Keypair,
    ) -> Self {
        Self { chain, network, token, pay_to, fee_payer: Mutex::new(fee_payer) }
    }

    /// Version 2 terms for `amount` base units.
    pub fn terms(&self, url: &str, description: &str, amount: u64) -> Value {
        let fee_payer = self.fee_payer().pubkey();
        json!({
            "x402Version": 2,
            "resource": {"url": url, "description": description},
            "accepts": [{
                "scheme": "exact",
                "network": self.network.id(),
                "amount": amount.to_string(),
                "asset": self.token.mint.to_string(),
                "payTo": self.pay_to.to_string(),
                "maxTimeoutSeconds": 60,
                "extra": {"feePayer": fee_payer.to_string()},
            }],
        })
    }

    /// The request of an MPP charge for `amount` base units.
    pub fn charge(&self, amount: u64) -> Value {
        let fee_payer = self.fee_payer().pubkey();
        json!({
            "amount": amount.to_string(),
            "currency": self.token.mint.to_string(),
            "recipient": self.pay_to.to_string(),
            "methodDetails": {
                "network": self.network.id().trim_start_matches("solana:"),
                "decimals": self.token.decimals,
                "tokenProgram": self.token.program.to_string(),
                "feePayer": true,
                "feePayerKey": fee_payer.to_string(),
            },
        })
    }

    /// Checks that `payment` pays exactly `amount`, and sends it.
    pub fn settle(&self, payment: &Value, amount: u64) -> Receipt {
        let network = Some(self.network.id().to_owned());
        match self.collect(payment, amount) {
            Ok(receipt) => Receipt { network, ..receipt },
            Err(reason) => {
                Receipt { network, error_reason: Some(reason.to_owned()), ..Receipt::default() }
            }
        }
    }

    fn collect(&self, payment: &Value, amount: u64) -> Result<Receipt, &'static str> {
        let transaction = decode(&payment["payload"]["transaction"]).ok_or("invalid_payload")?;
        let fee_payer = self.fee_payer().pubkey();
        let payer = self.payer(&transaction, &fee_payer, amount).ok_or("invalid_payment")?;
        Ok(Receipt {
            success: true,
            transaction: Some(self.send(transaction)?.to_string()),
            payer: Some(payer.to_string()),
            ..Receipt::default()
        })
    }

    /// Signs as the fee payer, and sends. The caller has checked what the transaction does.
    pub(super) fn send(
        &self,
        mut transaction: VersionedTransaction,
    ) -> Result<Signature, &'static str> {
        let fee_payer = self.fee_payer();
        let signature = fee_payer.sign_message(&transaction.message.serialize());
        transaction.signatures[0] = signature;

        let unavailable = |_| "unexpected_settle_error";
        if self.chain.transaction(&signature).map_err(unavailable)?.is_some() {
            return Err("duplicate_settlement");
        }
        let blockhash = *transaction.message.recent_blockhash();
        let recent =
            RecentBlockhash { blockhash, ..self.chain.recent_blockhash().map_err(unavailable)? };
        match self.chain.send(&transaction, &recent).map_err(unavailable)? {
            TransactionStatus::Landed { .. } => Ok(signature),
            TransactionStatus::Unknown => Err("settlement_pending"),
            TransactionStatus::Failed { .. } | TransactionStatus::Expired => {
                Err("transaction_failed")
            }
        }
    }

    pub(super) fn fee_payer(&self) -> MutexGuard<'_, Keypair> {
        self.fee_payer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Who pays, if the transaction is the standard payment or a vault's transfer, and uses the fee payer for fees alone.
    fn payer(
        &self,
        sent: &VersionedTransaction,
        fee_payer: &Pubkey,
        amount: u64,
    ) -> Option<Pubkey> {
        let (keys, instructions) =
            (sent.message.static_account_keys(), sent.message.instructions());
        let (&[first, payer, ..], [_, _, transfer] | [_, _, transfer, _]) = (keys, instructions)
        else {
            return None;
        };
        let key = |index: &u8| keys.get(usize::from(*index));
        let budget = solana_compute_budget_interface::ID;
        let ran = Executed {
            program: *key(&transfer.program_id_index)?,
            accounts: transfer.accounts.iter().map(|it| key(it).copied()).collect::<Option<_>>()?,
            data: transfer.data.clone(),
            stack_height: 1,
        };
        let programs = [budget, budget, ran.program, MEMO_PROGRAM];
        let has_layout = first == *fee_payer
            && (instructions.iter().map(|it| key(&it.program_id_index)))
                .eq(programs.iter().take(instructions.len()).map(Some))
            && instructions.iter().all(|it| it == transfer || !it.accounts.contains(&0));
        let [source, destination] = [payer, self.pay_to].map(|owner| self.token.account_of(&owner));
        let expected = self.token.units(amount).transfer(&source, &destination, &payer);
        let is_standard = (ran.program, &ran.data) == (expected.program_id, &expected.data)
            && ran.accounts.iter().take(4).eq(expected.accounts.iter().map(|meta| &meta.pubkey))
            && !transfer.accounts.contains(&0);
        // A vault's transfer names its recipient, who in the sample shop is the fee payer too.
        let wanted = Operation::Transfer { mint: self.token.mint, amount, recipient: self.pay_to };
        let call = Call::decode(&Programs::default(), &[ran]);
        let call = call.filter(|it| it.operation == wanted && it.signer != Some(*fee_payer));
        call.map(|call| call.vault).or(is_standard.then_some(payer)).filter(|_| has_layout)
    }
}

/// Reads a transaction in base64.
pub fn decode(text: &Value) -> Option<VersionedTransaction> {
    let bytes = BASE64.decode(text.as_str()?).ok()?;
    let transaction: VersionedTransaction = wincode::deserialize(&bytes).ok()?;
    transaction.sanitize().is_ok().then_some(transaction)
}
