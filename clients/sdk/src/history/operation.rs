//! What an instruction does.

use fuin::instructions::AssetSettings;
use fuin::policy::{Action, Purpose};
use fuin::state::{Ask, Seller, Terms};

use crate::Pubkey;
use crate::build::Control;

/// Amounts are base units of `mint`. Names and reasons are their author's own words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    Transfer {
        mint: Pubkey,
        amount: u64,
        recipient: Pubkey,
    },
    /// Drawn to the agent's own account, for x402. `seller` is as the agent declared it.
    Payment {
        mint: Pubkey,
        amount: u64,
        seller: Option<Seller>,
    },
    /// `returned` is what settlement sent to the vault, before any transfer fee. An `unwind` is the
    /// guardian's sale of the intent's position.
    Swap {
        mint: Pubkey,
        amount: u64,
        output_mint: Pubkey,
        returned: Option<u64>,
        exchange: Pubkey,
        slippage_bps: u16,
        unwind: bool,
    },
    /// A zap was opened in a basket, and charged as `amount` of USDC. `shares` are what a
    /// redemption burnt, and a deposit has none.
    Basket {
        mint: Pubkey,
        amount: u64,
        basket: Pubkey,
        shares: Option<u64>,
        slippage_bps: u16,
    },
    /// The agent proved that it is live.
    Proof,
    Deposit {
        mint: Pubkey,
        amount: u64,
    },
    /// For a token, `destination` is a token account.
    Withdrawal {
        mint: Pubkey,
        amount: u64,
        destination: Pubkey,
    },
    VaultCreated,
    Frozen,
    Unfrozen,
    FreezerSet {
        freezer: Option<Pubkey>,
    },
    AssetSet {
        mint: Pubkey,
        enabled: bool,
        /// `None` when it is disabled.
        settings: Option<AssetSettings>,
    },
    ProgramSet {
        program: Pubkey,
        allowed: bool,
    },
    BasketSet {
        basket: Pubkey,
        listed: bool,
    },
    BanSet {
        key: Pubkey,
        banned: bool,
    },
    /// `None` takes an offer back.
    GuardianProposed {
        next: Option<Pubkey>,
    },
    /// The signer is now the guardian.
    GuardianAccepted,
    /// Accounts were brought to a newer layout. No spendable money moved.
    Upgraded,
    /// Under layout 1 only a root named its period, so any other cap of then has the period 0.
    IntentCreated {
        agent: Pubkey,
        name: String,
        parent: Option<Pubkey>,
        /// A root's. A child counts in its parent's.
        unit: Option<u8>,
        terms: Box<Terms>,
    },
    IntentUpdated {
        terms: Box<Terms>,
        /// Added to the larger of `terms.budget` and what had been spent.
        top_up: u64,
        /// The recipient list stayed, and `terms` carry none.
        keep_recipients: bool,
    },
    RecipientsEdited {
        add: Vec<Pubkey>,
        remove: Vec<Pubkey>,
    },
    IntentRotated {
        agent: Pubkey,
    },
    IntentControlled(Control),
    IntentSwept,
    IntentClosed,
    RequestFiled {
        request: Pubkey,
        ask: Ask,
        reason: String,
    },
    RequestApproved {
        request: Pubkey,
        ask: Ask,
    },
    RequestRejected {
        request: Pubkey,
    },
}

impl Operation {
    /// The policy's view of a operation that spends.
    pub fn action(&self) -> Option<Action<'_>> {
        let (mint, &amount, purpose) = match self {
            Self::Transfer { mint, amount, recipient } => {
                (mint, amount, Purpose::Transfer { recipient })
            }
            Self::Payment { mint, amount, seller } => {
                (mint, amount, Purpose::Payment { seller: seller.as_ref() })
            }
            Self::Swap { mint, amount, output_mint, exchange, slippage_bps, .. } => {
                (mint, amount, Purpose::Swap { exchange, output_mint, slippage_bps: *slippage_bps })
            }
            Self::Basket { mint, amount, basket, shares: Some(shares), slippage_bps } => (
                mint,
                amount,
                Purpose::Redeem { basket, shares: *shares, slippage_bps: *slippage_bps },
            ),
            Self::Basket { mint, amount, basket, slippage_bps, .. } => {
                (mint, amount, Purpose::Basket { basket, slippage_bps: *slippage_bps })
            }
            _ => return None,
        };
        Some(Action { mint, amount, purpose })
    }
}
