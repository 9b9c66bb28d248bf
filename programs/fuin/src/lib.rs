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
use state::{Ask, Terms};

declare_id!("FuinJStQTuyJDKzAAyhKd1h3bPYAhrKXgchK1iuewRWZ");

#[program]
pub mod fuin {
    use super::*;

    /// Creates an empty vault. A plain transfer funds it.
    pub fn create_vault(ctx: Context<CreateVault>, nonce: u64) -> Result<()> {
        ctx.accounts.create(nonce, ctx.bumps.vault)
    }

    /// Stops every agent of the vault at once.
    pub fn freeze_vault(ctx: Context<FreezeVault>) -> Result<()> {
        ctx.accounts.freeze()
    }

    pub fn unfreeze_vault(ctx: Context<ConfigureVault>) -> Result<()> {
        ctx.accounts.unfreeze()
    }

    /// Names a key that can freeze the vault and do nothing else.
    pub fn set_freezer(ctx: Context<ConfigureVault>, freezer: Option<Pubkey>) -> Result<()> {
        ctx.accounts.set_freezer(freezer)
    }

    /// Lists an asset for agents to spend, or replaces its settings.
    pub fn set_asset(ctx: Context<SetAsset>, settings: AssetSettings) -> Result<()> {
        ctx.accounts.set(&settings)
    }

    pub fn disable_asset(ctx: Context<ConfigureVault>, mint: Pubkey) -> Result<()> {
        ctx.accounts.disable_asset(&mint)
    }

    /// Allows an exchange for swaps, or takes it off the list.
    pub fn set_program(ctx: Context<ConfigureVault>, program: Pubkey, allowed: bool) -> Result<()> {
        ctx.accounts.set_program(&program, allowed)
    }

    /// Lists a basket for `CAN_LP`, or takes it off the list.
    pub fn set_basket(ctx: Context<ConfigureVault>, basket: Pubkey, listed: bool) -> Result<()> {
        ctx.accounts.set_basket(&basket, listed)
    }

    pub fn withdraw_sol(ctx: Context<WithdrawSol>, amount: u64) -> Result<()> {
        ctx.accounts.withdraw(amount)
    }

    pub fn withdraw_tokens<'info>(
        ctx: Context<'info, WithdrawTokens<'info>>,
        amount: u64,
    ) -> Result<()> {
        ctx.accounts.withdraw(amount, ctx.remaining_accounts)
    }

    /// Signs a root intent that may not derive.
    pub fn issue_delegate(
        ctx: Context<SignRootIntent>,
        nonce: u64,
        grant: RootGrant,
    ) -> Result<()> {
        require!(grant.terms.levels_below == 0, FuinError::DepthLimitExceeded);
        sign_root_intent(ctx, nonce, grant)
    }

    /// Fixes the worst case for an agent and every sub-agent that it will ever make.
    pub fn sign_root_intent(
        ctx: Context<SignRootIntent>,
        nonce: u64,
        grant: RootGrant,
    ) -> Result<()> {
        let _ = nonce; // A seed only.
        ctx.accounts.sign(&grant)
    }

    /// Hands a sub-agent part of the parent's budget, under limits that are nowhere wider.
    pub fn derive_child_intent(
        ctx: Context<DeriveChildIntent>,
        nonce: u64,
        name: String,
        terms: Terms,
    ) -> Result<()> {
        let _ = nonce; // A seed only.
        ctx.accounts.derive(&name, &terms, ctx.remaining_accounts)
    }

    /// Tops up or tightens a root in place.
    pub fn update_intent(ctx: Context<UpdateIntent>, terms: Terms) -> Result<()> {
        ctx.accounts.update(&terms)
    }

    /// Stops an intent and its subtree until someone of the same rank or higher resumes it.
    pub fn pause_intent(ctx: Context<ControlIntent>) -> Result<()> {
        ctx.accounts.pause(ctx.remaining_accounts)
    }

    pub fn resume_intent(ctx: Context<ControlIntent>) -> Result<()> {
        ctx.accounts.resume(ctx.remaining_accounts)
    }

    /// Ends an intent and its subtree for good, and returns the unspent budget to the parent.
    pub fn revoke_intent(ctx: Context<ControlIntent>) -> Result<()> {
        ctx.accounts.revoke(ctx.remaining_accounts)
    }

    /// Returns an expired intent's unspent budget to its parent.
    pub fn sweep_intent(ctx: Context<SweepIntent>) -> Result<()> {
        ctx.accounts.sweep(ctx.remaining_accounts)
    }

    /// Returns a dead intent's rent, once its budget is back or its parent is dead too.
    pub fn close_intent(ctx: Context<CloseIntent>) -> Result<()> {
        ctx.accounts.validate(ctx.remaining_accounts)
    }

    /// Asks the guardian for one exact action above a threshold, or for an exchange to be allowed.
    pub fn file_request(
        ctx: Context<FileRequest>,
        nonce: u64,
        ask: Ask,
        reason: String,
    ) -> Result<()> {
        let _ = nonce; // A seed only.
        ctx.accounts.file(ask, reason, ctx.remaining_accounts)
    }

    pub fn approve_request(ctx: Context<DecideRequest>, approval: Approval) -> Result<()> {
        ctx.accounts.approve(&approval)
    }

    pub fn reject_request(ctx: Context<DecideRequest>) -> Result<()> {
        ctx.accounts.reject()
    }

    pub fn close_request(ctx: Context<CloseRequest>) -> Result<()> {
        ctx.accounts.validate()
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
    /// must cover what the shares are worth.
    pub fn basket_redeem<'info>(
        ctx: Context<'info, BasketRedeem<'info>>,
        shares: u64,
        worth: u64,
        terms: ZapTerms,
    ) -> Result<()> {
        ctx.accounts.open(shares, worth, terms, ctx.remaining_accounts)
    }

    /// Loosens a zap that the intent opened, as far as its slippage limit.
    pub fn basket_loosen<'info>(
        ctx: Context<'info, SteerZap<'info>>,
        slippage_bps: u16,
    ) -> Result<()> {
        ctx.accounts.loosen(slippage_bps, ctx.remaining_accounts)
    }

    /// Cancels a zap that the intent opened. Its charge is not given back.
    pub fn basket_cancel<'info>(ctx: Context<'info, SteerZap<'info>>) -> Result<()> {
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
        entrypoint::served_there((amount, request_id))
    }

    /// Pays tokens to a recipient. A transfer fee is charged to the intent too.
    pub fn execute_spl_transfer(
        _ctx: Context<ExecuteSplTransfer>,
        amount: u64,
        request_id: [u8; 16],
    ) -> Result<()> {
        entrypoint::served_there((amount, request_id))
    }

    /// Moves tokens to the agent's own account, for an x402 payment.
    pub fn draw_payment(
        _ctx: Context<DrawPayment>,
        amount: u64,
        request_id: [u8; 16],
    ) -> Result<()> {
        entrypoint::served_there((amount, request_id))
    }

    /// Checks and charges the action that the next instructions make up, and releases its money.
    pub fn verify_authorizes(
        _ctx: Context<VerifyAuthorizes>,
        action: Verified,
        request_id: [u8; 16],
    ) -> Result<()> {
        entrypoint::served_there((action, request_id))
    }

    /// Repays a swap's loan in the output asset, at or above the oracle floor.
    pub fn settle_swap(_ctx: Context<SettleSwap>) -> Result<()> {
        entrypoint::served_there(())
    }

    /// Turns wrapped SOL that was sent to the vault into SOL. Anyone may call it.
    pub fn unwrap_sol(_ctx: Context<UnwrapSol>) -> Result<()> {
        entrypoint::served_there(())
    }
}
