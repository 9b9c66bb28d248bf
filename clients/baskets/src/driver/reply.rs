use std::fmt;

use fuin_sdk::{
    Pubkey, TokenAmount,
    amount::format_units,
    dtf::{BasketView, Ending, Mode, ZapView, program::limits::DECIMALS},
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{listed, quantity, status::Direction};
use fuin_core::swap::Quantity;
use fuin_session::Receipt;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Zapped {
    /// False when the escrow was only opened.
    pub completed: bool,
    pub mode: Direction,
    /// The basket.
    pub vault: String,
    pub symbol: String,
    /// Owns the escrow and gets what comes out: a Fuin vault, or the agent's wallet.
    pub user: String,
    pub escrow_pda: String,
    /// What went in, in base units: USDC for a deposit, shares for a redemption.
    pub amount_in: String,
    /// For a completed deposit, in base units.
    pub shares_out: Option<String>,
    /// For a completed redemption, in base units, after the exit fee.
    pub usdc_out: Option<String>,
    /// What opening it took from the intent's budget. Null for a wallet, and from `zap_finish`.
    pub charged: Option<String>,
    /// What this call sent to the owner in kind, such as the surplus of a leg that filled well.
    pub returned: Vec<Quantity>,
    /// An earlier call opened the escrow, and this one carried it on.
    pub resumed: bool,
    /// An earlier, identical call did this.
    pub duplicate: bool,
    pub note: Option<String>,
    /// Of the closing transaction, or else of the opening one.
    pub signature: Option<String>,
}

impl Zapped {
    pub(super) fn new(basket: &BasketView, user: Pubkey, mode: Mode, amount: u64) -> Self {
        Self {
            completed: false,
            mode: mode.into(),
            vault: basket.address.to_string(),
            symbol: basket.state.symbol.clone(),
            user: user.to_string(),
            escrow_pda: basket.factory.dtf.zap_address(&basket.address, &user).to_string(),
            amount_in: amount.to_string(),
            shares_out: None,
            usdc_out: None,
            charged: None,
            returned: Vec::new(),
            resumed: false,
            duplicate: false,
            note: None,
            signature: None,
        }
    }

    pub(super) fn about(basket: &BasketView, zap: &ZapView) -> Self {
        let escrow_pda = zap.address.to_string();
        Self { escrow_pda, ..Self::new(basket, zap.state.owner, zap.state.mode, zap.state.amount) }
    }

    pub(super) fn after<T>(self, receipt: Receipt<T>) -> Self {
        let Receipt { signature, duplicate, note, .. } = receipt;
        Self { signature: Some(signature), duplicate, note, ..self }
    }

    pub(super) fn returning(self, basket: &BasketView, tokens: &[TokenAmount]) -> Self {
        let returned = tokens.iter().map(|&tokens| quantity(&basket.factory, tokens)).collect();
        Self { returned, ..self }
    }

    pub(super) fn ended(self, ending: Option<Ending>) -> Self {
        let out = if let Some(Ending::Closed(out)) = ending { Some(out.to_string()) } else { None };
        match self.mode {
            Direction::Deposit => Self { completed: true, shares_out: out, ..self },
            Direction::Redeem => Self { completed: true, usdc_out: out, ..self },
        }
    }

    /// The subject of a sentence: "A deposit of 12 USDC".
    pub(super) fn what(&self) -> String {
        match self.mode {
            Direction::Deposit => format!("A deposit of {} USDC", whole(&self.amount_in)),
            Direction::Redeem => format!("A redemption of {} shares", whole(&self.amount_in)),
        }
    }
}

fn whole(base_units: &str) -> String {
    format_units(base_units.parse().unwrap_or_default(), DECIMALS)
}

impl fmt::Display for Zapped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(note) = &self.note {
            writeln!(f, "{note}")?;
        }
        let Self { symbol, user, escrow_pda, .. } = self;
        write!(f, "{} in {symbol} ", self.what())?;
        match (&self.shares_out, &self.usdc_out) {
            (Some(shares), _) => write!(f, "minted {} shares to {user}.", whole(shares))?,
            (_, Some(usdc)) => write!(f, "paid {} USDC to {user}.", whole(usdc))?,
            _ if self.completed => write!(f, "is complete.")?,
            _ => write!(f, "is open, in escrow {escrow_pda}.")?,
        }
        if let Some(charged) = &self.charged {
            write!(f, " The intent was charged {charged}.")?;
        }
        if !self.returned.is_empty() {
            write!(f, "\nSent in kind: {}.", listed(&self.returned))?;
        }
        self.signature.iter().try_for_each(|signature| write!(f, "\nSignature: {signature}"))
    }
}
