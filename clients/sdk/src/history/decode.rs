//! What an instruction does, read from its program, accounts and data alone.

use anchor_lang::{AnchorDeserialize, Discriminator, system_program};
use fuin::gate::token_tag;
use fuin::instruction as args;
use fuin::instructions::{RootGrant, Update, Verified};
use fuin::state::Terms;
use fuin_common::token::{ASSOCIATED_TOKEN_PROGRAM, is_token_program};

use super::{Operation, v1};
use crate::build::Control;
use crate::chain::Executed;
use crate::token::NATIVE_MINT;
use crate::{Programs, Pubkey, Token};

/// An operation, and whom it concerns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub vault: Pubkey,
    /// Who authorised it. `None` where anyone may.
    pub signer: Option<Pubkey>,
    pub intent: Option<Pubkey>,
    pub operation: Operation,
}

impl Call {
    /// Decodes the first of `instructions` if it is the vault program's. A swap reads on to its
    /// settlement. The numbers here are positions in the instructions' `Accounts` structs.
    pub fn decode(programs: &Programs, instructions: &[Executed]) -> Option<Self> {
        let (this, later) =
            instructions.split_first().filter(|(this, _)| this.program == programs.fuin)?;
        let at = |index: usize| this.accounts.get(index).copied();
        let call = |vault, signer: Option<usize>, intent: Option<usize>, operation| {
            Some(Self {
                vault: at(vault)?,
                signer: signer.and_then(at),
                intent: intent.and_then(at),
                operation,
            })
        };
        let on_vault = |operation| call(1, Some(0), None, operation);
        let on_intent = |operation| call(1, Some(0), Some(2), operation);
        let root = |grant: RootGrant| {
            let operation = Operation::IntentCreated {
                agent: at(3)?,
                name: grant.name,
                parent: None,
                unit: Some(grant.unit),
                terms: grant.terms.into(),
            };
            call(2, Some(0), Some(4), operation)
        };

        let zap = |amount, shares, slippage_bps| {
            on_intent(Operation::Basket {
                mint: at(5)?,
                amount,
                basket: at(4)?,
                shares,
                slippage_bps,
            })
        };

        let child = |name, terms: Terms| {
            let (agent, parent, terms) = (at(5)?, at(4), terms.into());
            call(
                2,
                Some(0),
                Some(6),
                Operation::IntentCreated { agent, name, parent, unit: None, terms },
            )
        };
        let updated = |terms: Terms, top_up, keep_recipients| {
            on_intent(Operation::IntentUpdated { terms: terms.into(), top_up, keep_recipients })
        };
        let approved = |ask| on_vault(Operation::RequestApproved { request: at(2)?, ask });

        // These begin alike in every layout, with their amounts and the slippage.
        if let Some((usdc, bps)) = leading(&this.data, args::BasketDeposit::DISCRIMINATOR) {
            return zap(usdc, None, bps);
        }
        if let Some((shares, worth, bps)) = leading(&this.data, args::BasketRedeem::DISCRIMINATOR) {
            return zap(worth, Some(shares), bps);
        }

        macro_rules! decode {
            ($($name:ident $fields:tt => $call:expr,)*) => {$(
                if let Some(args::$name $fields) = parse(&this.data) {
                    return $call;
                }
            )*};
        }
        decode! {
            ExecuteTransfer { amount, .. } => on_intent(Operation::Transfer { mint: NATIVE_MINT, amount, recipient: at(4)? }),
            ExecuteSplTransfer { amount, .. } => on_intent(Operation::Transfer { mint: at(4)?, amount, recipient: at(8)? }),
            DrawPayment { amount, .. } => on_intent(Operation::Payment { mint: at(4)?, amount, seller: None }),
            DrawPaymentTo { amount, seller, .. } => on_intent(Operation::Payment { mint: at(4)?, amount, seller: Some(seller) }),
            VerifyAuthorizes { action, .. } => on_intent(match action {
                Verified::Transfer { amount, recipient } => Operation::Transfer { mint: at(5)?, amount, recipient },
                Verified::Swap { amount, slippage_bps } => swap(programs, at(5)?, amount, slippage_bps, false, later)?,
                Verified::Unwind { amount, slippage_bps } => swap(programs, at(5)?, amount, slippage_bps, true, later)?,
                Verified::ReadOnly => Operation::Proof,
            }),
            CreateVault { .. } => call(2, Some(0), None, Operation::VaultCreated),
            FreezeVault {} => on_vault(Operation::Frozen),
            UnfreezeVault {} => on_vault(Operation::Unfrozen),
            SetFreezer { freezer } => on_vault(Operation::FreezerSet { freezer }),
            SetAsset { settings } => on_vault(Operation::AssetSet { mint: at(2)?, enabled: true, settings: Some(settings) }),
            DisableAsset { mint } => on_vault(Operation::AssetSet { mint, enabled: false, settings: None }),
            SetProgram { program, allowed } => on_vault(Operation::ProgramSet { program, allowed }),
            SetBasket { basket, listed } => on_vault(Operation::BasketSet { basket, listed }),
            SetBanned { key, banned } => on_vault(Operation::BanSet { key, banned }),
            ProposeGuardian { next } => on_vault(Operation::GuardianProposed { next }),
            AcceptGuardian {} => on_vault(Operation::GuardianAccepted),
            UpgradeAccounts {} => call(1, None, None, Operation::Upgraded),
            WithdrawSol { amount } => on_vault(Operation::Withdrawal { mint: NATIVE_MINT, amount, destination: at(2)? }),
            WithdrawTokens { amount } => on_vault(Operation::Withdrawal { mint: at(2)?, amount, destination: at(4)? }),
            IssueDelegate { grant, .. } => root(grant),
            SignRootIntent { grant, .. } => root(grant),
            DeriveChildIntent { name, terms, .. } => child(name, terms),
            UpdateIntent { update: Update { terms, top_up, keep_recipients, .. } } => updated(terms, top_up, keep_recipients),
            EditRecipients { add, remove } => on_intent(Operation::RecipientsEdited { add, remove }),
            RotateIntent { .. } => on_intent(Operation::IntentRotated { agent: at(3)? }),
            PauseIntent {} => on_intent(Operation::IntentControlled(Control::Pause)),
            ResumeIntent {} => on_intent(Operation::IntentControlled(Control::Resume)),
            RevokeIntent {} => on_intent(Operation::IntentControlled(Control::Revoke)),
            SweepIntent {} => call(0, None, Some(1), Operation::IntentSwept),
            CloseIntent {} => call(0, None, Some(1), Operation::IntentClosed),
            FileRequest { ask, reason, .. } => call(2, Some(0), Some(3), Operation::RequestFiled { request: at(4)?, ask, reason }),
            ApproveRequest { approval } => approved(approval.ask),
            RejectRequest {} => on_vault(Operation::RequestRejected { request: at(2)? }),
        }
        match v1::decode(&this.data)? {
            v1::Instruction::Root(grant) => root(grant),
            v1::Instruction::Derive(name, terms) => child(name, terms),
            v1::Instruction::Update(terms) => updated(terms, 0, false),
            v1::Instruction::Approve(ask) => approved(ask),
        }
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
        let operation =
            Operation::Deposit { mint, amount: u64::from_le_bytes(*amount.first_chunk()?) };
        Some(Self { vault, signer: Some(signer), intent: None, operation })
    }
}

/// As the program does, this lets bytes trail the arguments: a padded spend must not go unseen.
fn parse<T: Discriminator + AnchorDeserialize>(data: &[u8]) -> Option<T> {
    leading(data, T::DISCRIMINATOR)
}

fn leading<T: AnchorDeserialize>(data: &[u8], discriminator: &[u8]) -> Option<T> {
    T::deserialize(&mut data.strip_prefix(discriminator)?).ok()
}

fn swap(
    programs: &Programs,
    mint: Pubkey,
    amount: u64,
    slippage_bps: u16,
    unwind: bool,
    later: &[Executed],
) -> Option<Operation> {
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
    Some(Operation::Swap {
        mint,
        amount,
        output_mint: *settlement[0].accounts.get(2)?,
        returned,
        exchange,
        slippage_bps,
        unwind,
    })
}
