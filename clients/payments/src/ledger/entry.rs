//! What the ledger knows about one payment.

use std::fmt;

use fuin_sdk::{Usd, amount::format_units};
use fuin_x402::{Network, Offer, Payment, evm, solana};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Row;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub price: Price,
    pub payer: String,
    /// `None` when the money does not pass through the agent's account.
    pub draw: Option<Share>,
    /// The id and the address of the channel that it goes through.
    pub channel: Option<(i64, String)>,
    /// What the seller took in base units, when the price was only a ceiling.
    pub charged: Option<u64>,
    pub stage: Stage,
    /// The seller gave its final answer, so there is nothing more to ask for.
    #[serde(default)]
    pub answered: bool,
    #[serde(skip)]
    pub row: Row,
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

/// The draw that a payment's money was taken from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Share {
    pub id: i64,
    pub signature: String,
    /// The draw was made before this call.
    pub reused: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "lowercase")]
#[expect(clippy::large_enum_variant, reason = "a call holds one, and few are read at once")]
pub enum Stage {
    /// Its money is set aside. No payment has left this machine.
    Drawing,
    /// The seller may hold the payment.
    Sent { payment: Payment, trace: Trace },
    /// The payment is kept until the seller answers, since one that failed may honour it later.
    Settled { payment: Option<Payment>, transaction: Option<String> },
    /// A Base authorization that has run out, with no node to say whether it was used.
    Unknown,
    /// Nothing was paid, and nothing can be.
    Closed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trace {
    Solana(solana::Trace),
    Base(evm::Trace),
    /// A voucher has the total that it brings its channel to. An `upto` payment has none.
    Channel {
        total: Option<u64>,
    },
}

impl Price {
    pub fn usd(&self) -> Usd {
        Usd(self.micro_usd)
    }

    pub fn is_asked_by(&self, offer: &Offer) -> bool {
        (offer.network.id(), &offer.asset, &offer.pay_to, offer.amount)
            == (&self.network, &self.asset, &self.pay_to, self.units)
    }

    /// Another amount of the same asset, at the same rate.
    pub fn scaled(&self, units: u64) -> Self {
        let worth = u128::from(self.micro_usd) * u128::from(units);
        let micro_usd = worth.div_ceil(self.units.max(1).into()).try_into().unwrap_or(u64::MAX);
        Self { units, micro_usd, ..self.clone() }
    }

    pub fn view(&self, status: PaymentStatus, payer: &str) -> PaymentView {
        PaymentView {
            status,
            amount: format_units(self.units, self.decimals),
            asset: self.symbol.clone(),
            usd: format_units(self.micro_usd, Usd::DECIMALS),
            network: Network::new(&self.network).to_string(),
            payer: payer.to_owned(),
            pay_to: self.pay_to.clone(),
            transaction: None,
            draw: None,
            reused_draw: false,
            channel: None,
        }
    }
}

impl Entry {
    pub fn new(price: Price, payer: impl ToString, stage: Stage) -> Self {
        let payer = payer.to_string();
        Self {
            price,
            payer,
            draw: None,
            channel: None,
            charged: None,
            stage,
            answered: false,
            row: Row::default(),
        }
    }

    pub fn payment(&self) -> Option<&Payment> {
        match &self.stage {
            Stage::Sent { payment, .. } => Some(payment),
            Stage::Settled { payment, .. } => payment.as_ref(),
            _ => None,
        }
    }

    pub fn is_on_solana(&self) -> bool {
        Network::new(&self.price.network).is_solana()
    }

    pub fn is_unfinished(&self) -> bool {
        matches!(self.stage, Stage::Drawing | Stage::Sent { .. })
    }

    /// A voucher that its seller has yet to serve: its channel, and the total that it brings that to.
    pub fn voucher(&self) -> Option<(i64, u64)> {
        let Stage::Sent { trace: Trace::Channel { total }, .. } = self.stage else { return None };
        Some((self.channel.as_ref()?.0, total?))
    }

    pub fn cost(&self) -> Price {
        self.price.scaled(self.charged.unwrap_or(self.price.units))
    }

    /// The base units that it holds of its draw. A channel holds its own.
    pub fn units_taken(&self) -> u64 {
        if matches!(self.stage, Stage::Closed) || self.channel.is_some() {
            0
        } else {
            self.price.units
        }
    }

    pub fn view(&self) -> PaymentView {
        let (status, transaction) = match &self.stage {
            Stage::Settled { transaction, .. } => (PaymentStatus::Settled, transaction.clone()),
            Stage::Drawing | Stage::Sent { .. } => (PaymentStatus::Pending, None),
            Stage::Unknown => (PaymentStatus::Unknown, None),
            Stage::Closed => (PaymentStatus::Unpaid, None),
        };
        PaymentView {
            transaction,
            draw: self.draw.as_ref().map(|draw| draw.signature.clone()),
            reused_draw: self.draw.as_ref().is_some_and(|draw| draw.reused),
            channel: self.channel.as_ref().map(|(_, address)| address.clone()),
            ..self.cost().view(status, &self.payer)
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
    /// The transaction that took the money from the vault. Null on Base, and when the vault paid the seller itself.
    pub draw: Option<String>,
    /// The money had been drawn before this call, so the budget was not charged again.
    pub reused_draw: bool,
    /// The payment channel that holds the money.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub channel: Option<String>,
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
