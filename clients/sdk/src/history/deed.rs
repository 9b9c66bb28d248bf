//! What an instruction does, read from its program, accounts and data alone.

use anchor_lang::{AnchorDeserialize, Discriminator, system_program};
use fuin::gate::token_tag;
use fuin::instruction as args;
use fuin::instructions::{Verified, ZapTerms};
use fuin::policy::{Action, Purpose};
use fuin::state::{Ask, Terms};
use fuin_common::token::{ASSOCIATED_TOKEN_PROGRAM, is_token_program};

use crate::build::Control;
use crate::chain::Executed;
use crate::token::NATIVE_MINT;
use crate::{Programs, Pubkey, Token};

/// Amounts are base units of `mint`. Names and reasons are their author's own words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Deed {
    Transfer {
        mint: Pubkey,
        amount: u64,
        recipient: Pubkey,
    },
    /// Drawn to the agent's own account, for x402.
    Payment {
        mint: Pubkey,
        amount: u64,
    },
    /// `returned` is what settlement sent to the vault, before any transfer fee.
    Swap {
        mint: Pubkey,
        amount: u64,
        output_mint: Pubkey,
        returned: Option<u64>,
        exchange: Pubkey,
        slippage_bps: u16,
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
    },
    ProgramSet {
        program: Pubkey,
        allowed: bool,
    },
    BasketSet {
        basket: Pubkey,
        listed: bool,
    },
    IntentCreated {
        agent: Pubkey,
        name: String,
        parent: Option<Pubkey>,
        terms: Box<Terms>,
    },
    IntentUpdated {
        terms: Box<Terms>,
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

impl Deed {
    /// The policy's view of a deed that spends.
    pub fn action(&self) -> Option<Action<'_>> {
        let (mint, &amount, purpose) = match self {
            Self::Transfer { mint, amount, recipient } => {
                (mint, amount, Purpose::Transfer { recipient })
            }
            Self::Payment { mint, amount } => (mint, amount, Purpose::Payment),
            Self::Swap { mint, amount, output_mint, exchange, slippage_bps, .. } => {
                (mint, amount, Purpose::Swap { exchange, output_mint, slippage_bps: *slippage_bps })
            }
            Self::Basket { mint, amount, basket, slippage_bps, .. } => {
                (mint, amount, Purpose::Basket { basket, slippage_bps: *slippage_bps })
            }
            _ => return None,
        };
        Some(Action { mint, amount, purpose })
    }
}

/// A deed, and whom it concerns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub vault: Pubkey,
    /// Who authorised it. `None` where anyone may.
    pub signer: Option<Pubkey>,
    pub intent: Option<Pubkey>,
    pub deed: Deed,
}

impl Call {
    /// Decodes the first of `instructions` if it is the vault program's. A swap reads on to its
    /// settlement. The numbers here are positions in the instructions' `Accounts` structs.
    pub fn decode(programs: &Programs, instructions: &[Executed]) -> Option<Self> {
        let (this, later) =
            instructions.split_first().filter(|(this, _)| this.program == programs.fuin)?;
        let at = |index: usize| this.accounts.get(index).copied();
        let call = |vault, signer: Option<usize>, intent: Option<usize>, deed| {
            Some(Self {
                vault: at(vault)?,
                signer: signer.and_then(at),
                intent: intent.and_then(at),
                deed,
            })
        };
        let on_vault = |deed| call(1, Some(0), None, deed);
        let on_intent = |deed| call(1, Some(0), Some(2), deed);
        let root = |grant: fuin::instructions::RootGrant| {
            let deed = Deed::IntentCreated {
                agent: at(3)?,
                name: grant.name,
                parent: None,
                terms: grant.terms.into(),
            };
            call(2, Some(0), Some(4), deed)
        };

        let zap = |amount, shares, ZapTerms { slippage_bps, .. }| {
            on_intent(Deed::Basket { mint: at(5)?, amount, basket: at(4)?, shares, slippage_bps })
        };

        macro_rules! decode {
            ($($name:ident $fields:tt => $call:expr,)*) => {$(
                if let Some(args::$name $fields) = parse(&this.data) {
                    return $call;
                }
            )*};
        }
        decode! {
            ExecuteTransfer { amount, .. } => on_intent(Deed::Transfer { mint: NATIVE_MINT, amount, recipient: at(4)? }),
            ExecuteSplTransfer { amount, .. } => on_intent(Deed::Transfer { mint: at(4)?, amount, recipient: at(8)? }),
            DrawPayment { amount, .. } => on_intent(Deed::Payment { mint: at(4)?, amount }),
            VerifyAuthorizes { action, .. } => on_intent(match action {
                Verified::Transfer { amount, recipient } => Deed::Transfer { mint: at(5)?, amount, recipient },
                Verified::Swap { amount, slippage_bps } => swap(programs, at(5)?, amount, slippage_bps, later)?,
                Verified::ReadOnly => Deed::Proof,
            }),
            BasketDeposit { usdc, terms } => zap(usdc, None, terms),
            BasketRedeem { shares, worth, terms } => zap(worth, Some(shares), terms),
            CreateVault { .. } => call(2, Some(0), None, Deed::VaultCreated),
            FreezeVault {} => on_vault(Deed::Frozen),
            UnfreezeVault {} => on_vault(Deed::Unfrozen),
            SetFreezer { freezer } => on_vault(Deed::FreezerSet { freezer }),
            SetAsset { .. } => on_vault(Deed::AssetSet { mint: at(2)?, enabled: true }),
            DisableAsset { mint } => on_vault(Deed::AssetSet { mint, enabled: false }),
            SetProgram { program, allowed } => on_vault(Deed::ProgramSet { program, allowed }),
            SetBasket { basket, listed } => on_vault(Deed::BasketSet { basket, listed }),
            WithdrawSol { amount } => on_vault(Deed::Withdrawal { mint: NATIVE_MINT, amount, destination: at(2)? }),
            WithdrawTokens { amount } => on_vault(Deed::Withdrawal { mint: at(2)?, amount, destination: at(4)? }),
            IssueDelegate { grant, .. } => root(grant),
            SignRootIntent { grant, .. } => root(grant),
            DeriveChildIntent { name, terms, .. } => {
                call(2, Some(0), Some(6), Deed::IntentCreated { agent: at(5)?, name, parent: at(4), terms: terms.into() })
            },
            UpdateIntent { terms } => on_intent(Deed::IntentUpdated { terms: terms.into() }),
            PauseIntent {} => on_intent(Deed::IntentControlled(Control::Pause)),
            ResumeIntent {} => on_intent(Deed::IntentControlled(Control::Resume)),
            RevokeIntent {} => on_intent(Deed::IntentControlled(Control::Revoke)),
            SweepIntent {} => call(0, None, Some(1), Deed::IntentSwept),
            CloseIntent {} => call(0, None, Some(1), Deed::IntentClosed),
            FileRequest { ask, reason, .. } => call(2, Some(0), Some(3), Deed::RequestFiled { request: at(4)?, ask, reason }),
            ApproveRequest { approval } => on_vault(Deed::RequestApproved { request: at(2)?, ask: approval.ask }),
            RejectRequest {} => on_vault(Deed::RequestRejected { request: at(2)? }),
        }
        None
    }

    /// Decodes a plain transfer of SOL or tokens into `vault`.
    pub(super) fn deposit(instruction: &Executed, vault: Pubkey) -> Option<Self> {
        let program = instruction.program;
        let (signer, mint, amount) = match (&instruction.data[..], &instruction.accounts[..]) {
            ([2, 0, 0, 0, amount @ ..], &[from, to, ..])
                if program == system_program::ID && to == vault =>
            {
                (from, NATIVE_MINT, amount)
            }
            ([token_tag::TRANSFER_CHECKED, amount @ .., decimals], &[_, mint, to, owner, ..])
                if is_token_program(&program)
                    && to == Token { mint, program, decimals: *decimals }.account_of(&vault) =>
            {
                (owner, mint, amount)
            }
            _ => return None,
        };
        let deed = Deed::Deposit { mint, amount: u64::from_le_bytes(*amount.first_chunk()?) };
        Some(Self { vault, signer: Some(signer), intent: None, deed })
    }
}

/// As the program does, this lets bytes trail the arguments: a padded spend must not go unseen.
fn parse<T: Discriminator + AnchorDeserialize>(data: &[u8]) -> Option<T> {
    T::deserialize(&mut data.strip_prefix(T::DISCRIMINATOR)?).ok()
}

fn swap(
    programs: &Programs,
    mint: Pubkey,
    amount: u64,
    slippage_bps: u16,
    later: &[Executed],
) -> Option<Deed> {
    let settles = |it: &Executed| it.stack_height == 1 && it.program == programs.fuin;
    let (route, settlement) = later.split_at(later.iter().position(settles)?);
    let plumbing = |it: &Executed| {
        it.program == ASSOCIATED_TOKEN_PROGRAM
            || (is_token_program(&it.program) && it.data == [token_tag::SYNC_NATIVE])
    };
    let exchange = route.iter().find(|it| it.stack_height == 1 && !plumbing(it))?.program;
    let returned = settlement.get(1).filter(|inner| inner.stack_height == 2).and_then(|inner| {
        match &inner.data[..] {
            [token_tag::TRANSFER_CHECKED, amount @ ..]
            | [token_tag::UNWRAP_LAMPORTS, _, amount @ ..] => {
                amount.first_chunk().copied().map(u64::from_le_bytes)
            }
            _ => None,
        }
    });
    Some(Deed::Swap {
        mint,
        amount,
        output_mint: *settlement[0].accounts.get(2)?,
        returned,
        exchange,
        slippage_bps,
    })
}
