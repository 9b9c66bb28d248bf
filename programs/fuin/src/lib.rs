//! Solana vaults that agents spend from, within limits that only narrow.
//!
//! - [`state`]: the accounts.
//! - [`policy`]: the rules, as pure functions that clients run too.
//! - [`gate`]: the ancestor walk, and the one function that every spend goes through.
//! - [`instructions`]: accounts and handlers.
//! - [`entrypoint`]: serves the spending instructions without copying, and hands the rest to Anchor.

use anchor_lang::prelude::*;

pub mod entrypoint;
pub mod error;
pub mod events;
pub mod gate;
pub mod instructions;
pub mod policy;
pub mod state;

pub use error::FuinError;
use instructions::*;
use state::{Ask, Seller, Terms, Vault};

declare_id!("FuinJStQTuyJDKzAAyhKd1h3bPYAhrKXgchK1iuewRWZ");

#[cfg(with_entrypoint)]
solana_security_txt::security_txt! {
    name: "Fuin",
    project_url: "None is published. See the source that this was built from",
    contacts: "other:the private advisory form of the source repository",
    policy: "SECURITY.md in the source says how to report a vulnerability, and what the program guarantees",
    auditors: "None"
}

// An instruction whose arguments changed with layout 2 has a new discriminator, so that no old
// client's bytes can be read as the new arguments, and history can tell the two apart.

#[program]
pub mod fuin {
    use super::*;

    /// Creates an empty vault. A plain transfer funds it.
    pub fn create_vault(ctx: Context<CreateVault>, nonce: u64) -> Result<()> {
        Ok(ctx.accounts.create(nonce, ctx.bumps.vault)?)
    }

    /// Stops every agent of the vault at once.
    pub fn freeze_vault(ctx: Context<FreezeVault>) -> Result<()> {
        Ok(ctx.accounts.freeze()?)
    }

    pub fn unfreeze_vault(ctx: Context<ConfigureVault>) -> Result<()> {
        Ok(ctx.accounts.unfreeze()?)
    }

    /// Names a key that can freeze the vault and recall its escrows, and do nothing else.
    pub fn set_freezer(ctx: Context<ConfigureVault>, freezer: Option<Pubkey>) -> Result<()> {
        Ok(ctx.accounts.set_freezer(freezer)?)
    }

    /// Lists an asset for agents to spend, or replaces its settings.
    pub fn set_asset(ctx: Context<SetAsset>, settings: AssetSettings) -> Result<()> {
        Ok(ctx.accounts.set(&settings)?)
    }

    pub fn disable_asset(ctx: Context<ConfigureVault>, mint: Pubkey) -> Result<()> {
        Ok(ctx.accounts.disable_asset(&mint)?)
    }

    /// Allows an exchange for swaps, or takes it off the list.
    pub fn set_program(ctx: Context<EditVaultList>, program: Pubkey, allowed: bool) -> Result<()> {
        Ok(ctx.accounts.set_listed(Vault::PROGRAMS, &program, allowed)?)
    }

    /// Lists a basket for `CAN_LP`, or takes it off the list.
    pub fn set_basket(ctx: Context<EditVaultList>, basket: Pubkey, listed: bool) -> Result<()> {
        Ok(ctx.accounts.set_listed(Vault::BASKETS, &basket, listed)?)
    }

    /// Keeps a key from getting any intent in the vault, or lifts that. It revokes nothing.
    pub fn set_banned(ctx: Context<EditVaultList>, key: Pubkey, banned: bool) -> Result<()> {
        Ok(ctx.accounts.set_banned(&key, banned)?)
    }

    /// Names who may take the vault over, or takes the offer back.
    pub fn propose_guardian(ctx: Context<ConfigureVault>, next: Option<Pubkey>) -> Result<()> {
        Ok(ctx.accounts.propose_guardian(next)?)
    }

    /// Takes the vault over. Its address, its money and its intents stay.
    pub fn accept_guardian(ctx: Context<AcceptGuardian>) -> Result<()> {
        Ok(ctx.accounts.accept()?)
    }

    /// Rewrites a vault, and any of its intents and requests, from an older layout to today's.
    pub fn upgrade_accounts<'info>(ctx: Context<'info, UpgradeAccounts<'info>>) -> Result<()> {
        Ok(ctx.accounts.upgrade(ctx.remaining_accounts)?)
    }

    pub fn withdraw_sol(ctx: Context<WithdrawSol>, amount: u64) -> Result<()> {
        Ok(ctx.accounts.withdraw(amount)?)
    }

    pub fn withdraw_tokens<'info>(
        ctx: Context<'info, WithdrawTokens<'info>>,
        amount: u64,
    ) -> Result<()> {
        ctx.accounts.withdraw(amount, ctx.remaining_accounts)
    }

    /// Signs a root intent that may not derive.
    #[instruction(discriminator = b"v2/deleg")]
    pub fn issue_delegate(
        ctx: Context<SignRootIntent>,
        nonce: u64,
        grant: RootGrant,
    ) -> Result<()> {
        error::ensure(grant.terms.levels_below == 0, FuinError::DepthLimitExceeded)?;
        sign_root_intent(ctx, nonce, grant)
    }

    /// Fixes the worst case for an agent and every sub-agent that it will ever make.
    #[instruction(discriminator = b"v2/root_")]
    pub fn sign_root_intent(
        ctx: Context<SignRootIntent>,
        nonce: u64,
        grant: RootGrant,
    ) -> Result<()> {
        Ok(ctx.accounts.sign(nonce, ctx.bumps.intent, &grant)?)
    }

    /// Hands a sub-agent part of the parent's budget, under limits that are nowhere wider.
    #[instruction(discriminator = b"v2/child")]
    pub fn derive_child_intent(
        ctx: Context<DeriveChildIntent>,
        nonce: u64,
        name: String,
        terms: Terms,
    ) -> Result<()> {
        Ok(ctx.accounts.derive((nonce, ctx.bumps.child), &name, &terms, ctx.remaining_accounts)?)
    }

    /// Changes an intent's terms in place. A child stays within its parent.
    #[instruction(discriminator = b"v2/terms")]
    pub fn update_intent(ctx: Context<UpdateIntent>, update: Update) -> Result<()> {
        Ok(ctx.accounts.update(update, ctx.remaining_accounts)?)
    }

    /// Adds to and removes from the recipient list of an intent.
    pub fn edit_recipients(
        ctx: Context<UpdateIntent>,
        add: Vec<Pubkey>,
        remove: Vec<Pubkey>,
    ) -> Result<()> {
        Ok(ctx.accounts.edit_recipients([&add, &remove], ctx.remaining_accounts)?)
    }

    /// Replaces an intent's key. Its address, totals and subtree stay.
    pub fn rotate_intent(ctx: Context<RotateIntent>, of: Revision) -> Result<()> {
        Ok(ctx.accounts.rotate(of, ctx.remaining_accounts)?)
    }

    /// Stops an intent and its subtree until someone of the same rank or higher resumes it.
    pub fn pause_intent(ctx: Context<ControlIntent>) -> Result<()> {
        Ok(ctx.accounts.pause(ctx.remaining_accounts)?)
    }

    pub fn resume_intent(ctx: Context<ControlIntent>) -> Result<()> {
        Ok(ctx.accounts.resume(ctx.remaining_accounts)?)
    }

    /// Ends an intent and its subtree for good, and returns the unspent budget to the parent.
    pub fn revoke_intent(ctx: Context<ControlIntent>) -> Result<()> {
        Ok(ctx.accounts.revoke(ctx.remaining_accounts)?)
    }

    /// Returns an expired intent's unspent budget to its parent.
    pub fn sweep_intent(ctx: Context<SweepIntent>) -> Result<()> {
        Ok(ctx.accounts.sweep(ctx.remaining_accounts)?)
    }

    /// Returns a dead intent's rent, once its budget is back or its parent is dead too.
    pub fn close_intent(ctx: Context<CloseIntent>) -> Result<()> {
        Ok(ctx.accounts.validate(ctx.remaining_accounts)?)
    }

    /// Asks the guardian for one exact action above a threshold, or for an exchange to be allowed.
    pub fn file_request(
        ctx: Context<FileRequest>,
        nonce: u64,
        ask: Ask,
        reason: String,
    ) -> Result<()> {
        Ok(ctx.accounts.file((nonce, ctx.bumps.request), ask, reason, ctx.remaining_accounts)?)
    }

    #[instruction(discriminator = b"v2/agree")]
    pub fn approve_request(ctx: Context<DecideRequest>, approval: Approval) -> Result<()> {
        Ok(ctx.accounts.approve(&approval)?)
    }

    pub fn reject_request(ctx: Context<DecideRequest>) -> Result<()> {
        Ok(ctx.accounts.reject()?)
    }

    pub fn close_request(ctx: Context<CloseRequest>) -> Result<()> {
        Ok(ctx.accounts.validate()?)
    }

    /// Goes before payments that carry references. It fails unless the vault's sequence stands at
    /// `seen`, the number of these that the payer found in the history, or was last advanced by this
    /// intent's `run`. A run is a random number that the transactions of one reading share.
    pub fn advance_sequence(ctx: Context<AdvanceSequence>, seen: u64, run: u64) -> Result<()> {
        Ok(ctx.accounts.advance(seen, run, ctx.remaining_accounts)?)
    }

    /// Opens a deposit of the vault's USDC in a listed basket. The vault owns the zap and the shares.
    pub fn basket_deposit<'info>(
        ctx: Context<'info, BasketDeposit<'info>>,
        usdc: u64,
        terms: ZapTerms,
    ) -> Result<()> {
        ctx.accounts.open(usdc, terms, ctx.remaining_accounts)
    }

    /// Opens a redemption of the vault's shares. It is charged as `worth` base units of USDC, which
    /// must cover what the shares are worth, less the part that is the intent's own position.
    pub fn basket_redeem<'info>(
        ctx: Context<'info, BasketRedeem<'info>>,
        shares: u64,
        worth: u64,
        terms: ZapTerms,
    ) -> Result<()> {
        ctx.accounts.open(shares, worth, terms, ctx.remaining_accounts)
    }

    /// Closes a filled deposit, and adds its shares to the positions of the intent that opened it.
    /// Anyone may call it. The remaining accounts are those of the basket program's `close_deposit`.
    pub fn basket_close<'info>(ctx: Context<'info, BasketClose<'info>>) -> Result<()> {
        ctx.accounts.close(ctx.remaining_accounts)
    }

    /// Returns one token of a stopped zap to the vault. Anyone may call it, but only the guardian for
    /// a disabled asset. The remaining accounts are those of the basket program's `refund`.
    pub fn basket_refund<'info>(ctx: Context<'info, BasketRefund<'info>>) -> Result<()> {
        ctx.accounts.refund(ctx.remaining_accounts)
    }

    /// Loosens a zap that the intent opened, as far as its slippage limit.
    pub fn basket_loosen<'info>(
        ctx: Context<'info, OwnZap<'info>>,
        slippage_bps: u16,
    ) -> Result<()> {
        ctx.accounts.loosen(slippage_bps, ctx.remaining_accounts)
    }

    /// Cancels a zap that the intent opened. Its charge is not given back.
    pub fn basket_cancel<'info>(ctx: Context<'info, OwnZap<'info>>) -> Result<()> {
        ctx.accounts.cancel(ctx.remaining_accounts)
    }

    /// Cancels any zap of the vault, frozen or not.
    pub fn basket_recall(ctx: Context<RecallZap>) -> Result<()> {
        ctx.accounts.recall()
    }

    // The rest are declared here and served by `entrypoint`, which never passes them on to Anchor.
    // A `request_id` makes two like actions into two transactions. The program does not read it.

    /// Pays SOL to a recipient.
    pub fn execute_transfer(
        _ctx: Context<ExecuteTransfer>,
        amount: u64,
        request_id: [u8; 16],
    ) -> Result<()> {
        entrypoint::handled_by_fast_path((amount, request_id))
    }

    /// Pays tokens to a recipient. A transfer fee is charged to the intent too.
    pub fn execute_spl_transfer(
        _ctx: Context<ExecuteSplTransfer>,
        amount: u64,
        request_id: [u8; 16],
    ) -> Result<()> {
        entrypoint::handled_by_fast_path((amount, request_id))
    }

    /// Moves tokens to the agent's own account, for an x402 payment.
    pub fn draw_payment(
        _ctx: Context<DrawPayment>,
        amount: u64,
        request_id: [u8; 16],
    ) -> Result<()> {
        entrypoint::handled_by_fast_path((amount, request_id))
    }

    /// As `draw_payment`, and declares the seller. Only this passes a seller list.
    pub fn draw_payment_to(
        _ctx: Context<DrawPayment>,
        amount: u64,
        request_id: [u8; 16],
        seller: Seller,
    ) -> Result<()> {
        entrypoint::handled_by_fast_path((amount, request_id, seller))
    }

    /// Checks and charges the action that the next instructions make up, and releases its money.
    pub fn verify_authorizes(
        _ctx: Context<VerifyAuthorizes>,
        action: Verified,
        request_id: [u8; 16],
    ) -> Result<()> {
        entrypoint::handled_by_fast_path((action, request_id))
    }

    /// Repays a swap's loan in the output asset, at or above the oracle floor.
    pub fn settle_swap(_ctx: Context<SettleSwap>) -> Result<()> {
        entrypoint::handled_by_fast_path(())
    }

    /// Turns wrapped SOL that was sent to the vault into SOL. Anyone may call it.
    pub fn unwrap_sol(_ctx: Context<UnwrapSol>) -> Result<()> {
        entrypoint::handled_by_fast_path(())
    }
}
