//! Paying straight from the vault: one transaction, in which the program sees the payee.
//!
//! To the program it is a transfer. The facilitator must allow Fuin as a smart wallet, and a 402 does
//! not say whether it does.

use fuin_sdk::{
    FuinError::AddressNotWhitelisted,
    Refusal,
    program::{
        policy::{Action, Purpose},
        state::{CAN_TRANSFER, FLAG_RECIPIENT},
    },
};
use fuin_session::{Error, Result};
use fuin_x402::{Offer, solana};
use serde_json::Value;

use crate::{quote::FromVault, recovery::Payer};

impl FromVault {
    /// Whether a recipient list refuses every draw, while the intent may still transfer.
    pub fn can_only_pay_directly(&self) -> bool {
        let limits = || self.context.levels().map(|(_, intent)| &intent.state.limits);
        limits().any(|it| it.has(FLAG_RECIPIENT)) && limits().all(|it| it.can(CAN_TRANSFER))
    }

    fn transfer(&self, amount: u64) -> Action<'_> {
        let purpose = Purpose::Transfer { recipient: &self.seller.payee };
        Action { mint: &self.token.mint, amount, purpose }
    }

    /// The rules of a transfer, and those of a payment, which the program will not apply to it.
    fn direct_findings(&self, units: u64, approved: bool) -> Vec<Refusal> {
        let mut findings = self.findings(units, true);
        findings.retain(|it| it.error != AddressNotWhitelisted);
        findings.extend(self.context.findings(self.transfer(units), approved));
        findings
    }
}

/// Only x402's `exact` has a form for smart wallets.
pub fn can_be_paid_directly(offer: &Offer) -> bool {
    offer.is_single_transfer() && !offer.is_mpp()
}

impl Payer {
    pub fn pays_directly(&self, offer: &Offer, vault: &FromVault) -> bool {
        let is_known = vault.url.as_ref().is_some_and(|url| self.settings.takes_smart_wallets(url));
        can_be_paid_directly(offer)
            && (vault.can_only_pay_directly()
                || (is_known && vault.direct_findings(offer.amount, false).is_empty()))
    }

    pub fn sign_direct(
        &self,
        vault: &FromVault,
        bill: &solana::Bill,
    ) -> Result<(Value, solana::Trace)> {
        let (session, context) = (&self.ledger.session, &vault.context);
        let client = session.client()?;
        let approved = client.approval_for(context, vault.transfer(bill.amount))?.is_some();
        if let Some(refusal) = vault.direct_findings(bill.amount, approved).into_iter().next() {
            let refusal = Error::from(fuin_sdk::Error::Refused(refusal));
            session.note_refusal(&refusal, None);
            return Err(refusal);
        }
        let spend = client.transfer(context, vault.token.units(bill.amount), bill.pay_to)?.plan;
        let (agent, recent) = (session.agent()?.signer(), session.chain()?.recent_blockhash()?);
        let wallet = (&vault.token, &context.vault.address);
        Ok(bill.sign_for_wallet(wallet, spend.instructions, agent, recent)?)
    }
}
