//! What the index keeps of one thing that happened.

use borsh::{BorshDeserialize, BorshSerialize};
use fuin_sdk::{Pubkey, Token, TokenAmount};

use crate::Kind;

/// A transaction's place in history. `id` is the order in which the index heard of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub slot: i64,
    pub id: i64,
}

impl Position {
    pub const START: Self = Self { slot: -1, id: 0 };
    pub const END: Self = Self { slot: i64::MAX, id: 0 };

    /// As an upper bound, it takes this position in.
    pub fn next(self) -> Self {
        Self { id: self.id + 1, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub position: Position,
    /// Its place within the transaction.
    pub number: u32,
    pub posting: Posting,
}

/// The figures, which are all that a statement reads. The legs of a transaction's postings add up to
/// exactly what it did to the vault's balances.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct Posting {
    /// Unix seconds.
    pub time: i64,
    pub kind: Kind,
    pub intent: Option<Pubkey>,
    pub signer: Option<Pubkey>,
    pub counterparty: Option<Pubkey>,
    pub sent: Option<Leg>,
    pub received: Option<Leg>,
    /// What the budget was charged, in its tree's unit.
    pub charged: Option<u64>,
    /// A spend's worth when it happened, in millionths of a dollar.
    pub usd: Option<u64>,
    /// In lamports, on a transaction's first posting. Its signers paid these, and the vault did not.
    pub fee: u64,
    /// Put into accounts, less what closed ones gave back.
    pub rent: i64,
}

/// An amount of one asset. SOL and wrapped SOL are one asset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Leg {
    pub mint: Pubkey,
    pub decimals: u8,
    pub units: u64,
}

/// The words, which are read only for the entries that are shown or searched.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct Details {
    /// Holds none of an agent's own words.
    pub summary: String,
    pub by_guardian: bool,
    pub memo: Option<String>,
    pub reference: Option<String>,
    /// A request's reason.
    pub reason: Option<String>,
    /// The host that a draw declared.
    pub host: Option<String>,
    pub request: Option<Pubkey>,
    /// What a request asks to move.
    pub asked: Option<Leg>,
}

impl Posting {
    pub fn new(time: i64, kind: Kind) -> Self {
        Self {
            time,
            kind,
            intent: None,
            signer: None,
            counterparty: None,
            sent: None,
            received: None,
            charged: None,
            usd: None,
            fee: 0,
            rent: 0,
        }
    }

    /// As if it had sent only `units`, at the same price. `None` if that is nothing.
    pub fn cut_to(&self, units: u64) -> Option<Self> {
        let sent = self.sent.filter(|_| units > 0)?;
        let share =
            |usd: u64| u128::from(usd) * u128::from(units) / u128::from(sent.units.max(units));
        let usd = self.usd.map(|usd| share(usd) as u64);
        Some(Self { sent: Some(Leg { units, ..sent }), usd, ..self.clone() })
    }
}

impl Leg {
    /// For showing and valuing. It does not know its token program.
    pub fn tokens(self) -> TokenAmount {
        Token { mint: self.mint, decimals: self.decimals, ..Token::SOL }.units(self.units)
    }
}

impl From<TokenAmount> for Leg {
    fn from(TokenAmount { token, units }: TokenAmount) -> Self {
        Self { mint: token.mint, decimals: token.decimals, units }
    }
}
