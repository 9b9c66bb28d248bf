//! What the ledger knows about one payment.

use std::fmt;

use fuin_sdk::{
    Pubkey, Signed, Usd, VersionedTransaction, amount::format_units, chain::RecentBlockhash,
};
use fuin_x402::{Network, Offer, Payment, evm, solana};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub price: Price,
    pub payer: String,
    /// `None` on Base.
    pub draw: Option<Draw>,
    pub stage: Stage,
    /// What the seller served. It becomes null once it is too old to keep.
    #[serde(skip)]
    pub answer: Option<Value>,
    /// When it was answered or, lacking an answer, last changed. By the journal's clock.
    #[serde(skip)]
    pub touched_at: i64,
    #[serde(skip)]
    pub id: i64,
    /// How often the row has changed, so that a stale copy cannot overwrite it.
    #[serde(skip)]
    pub revision: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Price {
    pub network: String,
    pub asset: String,
    pub pay_to: String,
    pub units: u64,
    pub decimals: u8,
    pub symbol: String,
    pub micro_usd: u64,
}

/// Money that left a vault for this payment, or for an earlier one that never settled.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Draw {
    pub vault: Pubkey,
    pub intent: Pubkey,
    pub mint: Pubkey,
    pub signature: String,
    pub reused: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "lowercase")]
pub enum Stage {
    /// The draw may have been sent. No payment has left this machine.
    Drawing(InFlight),
    /// The seller may hold the payment.
    Sent {
        payment: Payment,
        trace: Trace,
    },
    /// The payment is kept, since a seller that failed after taking it may honour it later.
    Settled {
        payment: Payment,
        transaction: Option<String>,
    },
    /// A Base authorization that has run out, with no node to say whether it was used.
    Unknown,
    /// The drawn money is in the agent's account, and no payment can take it.
    Unspent,
    Returning(InFlight),
    /// Nothing was paid, and nothing is left over.
    Closed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trace {
    Solana(solana::Trace),
    Base(evm::Trace),
}

/// A signed transaction of the agent's own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InFlight {
    transaction: VersionedTransaction,
    last_valid_height: u64,
}

impl From<Signed> for InFlight {
    fn from(Signed { transaction, recent }: Signed) -> Self {
        Self { transaction, last_valid_height: recent.last_valid_height }
    }
}

impl InFlight {
    pub fn signed(&self) -> Signed {
        let blockhash = *self.transaction.message.recent_blockhash();
        let recent = RecentBlockhash { blockhash, last_valid_height: self.last_valid_height };
        Signed { transaction: self.transaction.clone(), recent }
    }
}

impl Price {
    pub fn usd(&self) -> Usd {
        Usd(self.micro_usd)
    }

    pub fn is_asked_by(&self, offer: &Offer) -> bool {
        (offer.network.id(), &offer.asset, &offer.pay_to, offer.amount)
            == (&self.network, &self.asset, &self.pay_to, self.units)
    }
}

impl Entry {
    pub fn new(price: Price, payer: impl ToString, draw: Option<Draw>, stage: Stage) -> Self {
        let payer = payer.to_string();
        Self { price, payer, draw, stage, answer: None, touched_at: 0, id: 0, revision: 0 }
    }

    pub fn payment(&self) -> Option<&Payment> {
        match &self.stage {
            Stage::Sent { payment, .. } | Stage::Settled { payment, .. } => Some(payment),
            _ => None,
        }
    }

    pub fn view(&self) -> PaymentView {
        let (status, transaction) = match &self.stage {
            Stage::Settled { transaction, .. } => (PaymentStatus::Settled, transaction.clone()),
            Stage::Drawing(_) | Stage::Sent { .. } => (PaymentStatus::Pending, None),
            Stage::Unknown => (PaymentStatus::Unknown, None),
            Stage::Unspent | Stage::Returning(_) | Stage::Closed => (PaymentStatus::Unpaid, None),
        };
        let price = &self.price;
        PaymentView {
            status,
            amount: format_units(price.units, price.decimals),
            asset: price.symbol.clone(),
            usd: format_units(price.micro_usd, Usd::DECIMALS),
            network: Network::new(&price.network).to_string(),
            payer: self.payer.clone(),
            pay_to: price.pay_to.clone(),
            transaction,
            draw: self.draw.as_ref().map(|draw| draw.signature.clone()),
            reused_draw: self.draw.as_ref().is_some_and(|draw| draw.reused),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PaymentStatus {
    /// The seller has the money.
    Settled,
    /// The money has not moved, and still may.
    Pending,
    /// The money did not reach the seller, and never will.
    Unpaid,
    /// It can no longer move, and no Base node is set that could say whether it did.
    Unknown,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PaymentView {
    pub status: PaymentStatus,
    /// In whole tokens.
    pub amount: String,
    pub asset: String,
    pub usd: String,
    pub network: String,
    pub payer: String,
    pub pay_to: String,
    /// The transaction that paid the seller.
    pub transaction: Option<String>,
    /// The transaction that took the money from the vault. Null on Base.
    pub draw: Option<String>,
    /// The draw was left over from a payment that never settled, so the budget was not charged again.
    pub reused_draw: bool,
}

impl fmt::Display for PaymentView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { amount, asset, pay_to, network, .. } = self;
        let what = format!("{amount} {asset} to {pay_to} on {network}");
        match (self.status, &self.transaction) {
            (PaymentStatus::Settled, Some(id)) => write!(f, "Paid {what}, in {id}."),
            (PaymentStatus::Settled, None) => write!(f, "Paid {what}."),
            (PaymentStatus::Pending, _) => write!(f, "A payment of {what} may still settle."),
            (PaymentStatus::Unpaid, _) => write!(f, "A payment of {what} was never collected."),
            (PaymentStatus::Unknown, _) => write!(f, "A payment of {what} may have settled."),
        }
    }
}
