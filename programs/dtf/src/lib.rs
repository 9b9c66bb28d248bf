//! Basket funds. A basket holds up to 15 tokens and issues shares in them.
//!
//! USDC goes in and out through a *zap*: an escrow that is opened, traded one leg at a time,
//! and closed. A basket's token accounts hold its own assets and those of its zaps. Who owns what is
//! written in the [`Basket`] and [`Zap`] accounts and never read from a balance, so tokens sent to a
//! basket and shares burnt outside it change nobody's claim.
//!
//! ```text
//! open_deposit ─┐                          ┌─ close_deposit ── refund (any surplus)
//!               ├─ (begin_leg settle_leg)* ┼─ close_redeem
//! open_redeem ──┘                          └─ cancel_zap ───── refund*
//! ```

mod custody;
mod error;
pub mod events;
mod instructions;
pub mod limits;
mod loan;
pub mod rules;
pub mod seeds;
mod state;

use anchor_lang::prelude::*;
pub use custody::*;
pub use error::DtfError;
pub use instructions::*;
pub use state::*;

declare_id!("DTxTkYhJbUDdUS8pnStzoxo2JTcVRpduCNpGeJozX4HQ");

#[cfg(all(target_os = "solana", not(feature = "no-entrypoint")))]
solana_security_txt::security_txt! {
    name: "Fuin baskets",
    project_url: "None is published. See the source that this was built from",
    contacts: "other:the private advisory form of the source repository",
    policy: "SECURITY.md in the source says how to report a vulnerability, and what the program guarantees",
    auditors: "None"
}

#[program]
pub mod dtf {
    use super::*;

    /// Creates the one factory. Only the program's upgrade authority may.
    pub fn init_factory(
        ctx: Context<InitFactory>,
        terms: FactoryTerms,
        usdc: Listing,
    ) -> Result<()> {
        ctx.accounts.run(terms, usdc, ctx.bumps.factory)
    }

    pub fn update_factory(ctx: Context<UpdateFactory>, terms: FactoryTerms) -> Result<()> {
        ctx.accounts.upgraded().terms = terms;
        Ok(())
    }

    /// Adds a token to the registry, or changes its entry. Its feed id never changes. A new price
    /// account or maximum age is only proposed, and the same call applies it after 24 hours. A call that
    /// disables a token changes nothing else.
    pub fn register_asset(ctx: Context<RegisterAsset>, listing: Listing) -> Result<()> {
        ctx.accounts.run(listing)
    }

    pub fn launch(ctx: Context<Launch>, args: LaunchArgs) -> Result<()> {
        ctx.accounts.run(args, ctx.bumps.basket)
    }

    /// Records which tokens can move, for a basket whose custody accounts do not fit beside the
    /// instruction that opens a zap. Anyone may. Remaining accounts: one `part` of its custody.
    pub fn inspect_custody(ctx: Context<InspectCustody>, part: u8) -> Result<()> {
        ctx.accounts.run(part.into(), ctx.remaining_accounts)
    }

    /// Escrows USDC and pins a floor for each leg. Remaining accounts: the basket's prices, and then
    /// its custody, unless that was inspected in the last two minutes.
    pub fn open_deposit(ctx: Context<OpenDeposit>, usdc: u64, envelope: Envelope) -> Result<()> {
        ctx.accounts.run(usdc, envelope, ctx.remaining_accounts)
    }

    /// Burns shares, escrows their part of the basket and pins a floor for each leg. Remaining
    /// accounts: as for `open_deposit`.
    pub fn open_redeem(ctx: Context<OpenRedeem>, shares: u64, envelope: Envelope) -> Result<()> {
        ctx.accounts.for_usdc(shares, envelope, ctx.remaining_accounts)
    }

    /// Burns shares and escrows their part of the basket for `refund`. It needs no price and no
    /// exchange, so a holder can always leave.
    pub fn redeem_in_kind(ctx: Context<OpenRedeem>, shares: u64, nonce: u64) -> Result<()> {
        ctx.accounts.in_kind(shares, nonce)
    }

    /// Lends a leg's input to anyone whose transaction goes on to `settle_leg`. `amount_in` is
    /// what the route sells: were the zap replaced by a smaller one, the rest would be the cranker's own.
    pub fn begin_leg(ctx: Context<BeginLeg>, leg: u8, amount_in: u64) -> Result<()> {
        ctx.accounts.run(leg, amount_in)
    }

    /// Takes all that the cranker's account gained since `begin_leg`, which must reach the floor
    /// both at the prices at open and at those of now.
    pub fn settle_leg(ctx: Context<SettleLeg>) -> Result<()> {
        ctx.accounts.run()
    }

    /// Mints the owner's shares. Remaining accounts: the basket's prices, unless the zap `copies_mix`.
    pub fn close_deposit(ctx: Context<CloseDeposit>) -> Result<()> {
        ctx.accounts.run(ctx.remaining_accounts)
    }

    pub fn close_redeem(ctx: Context<PayOwner>) -> Result<()> {
        ctx.accounts.close_redeem()
    }

    /// Raises a zap's slippage, measured from the prices at open.
    pub fn loosen_zap(ctx: Context<LoosenZap>, slippage_bps: u16) -> Result<()> {
        ctx.accounts.run(slippage_bps)
    }

    /// Stops a zap for `refund`. Its owner may at any time, and anyone after it expires.
    pub fn cancel_zap(ctx: Context<CancelZap>) -> Result<()> {
        ctx.accounts.run()
    }

    /// Sends the owner one token of a stopped zap, and closes the zap once it is empty.
    /// Remaining accounts go to the token program, for a mint with a transfer hook.
    pub fn refund<'info>(ctx: Context<'info, PayOwner<'info>>) -> Result<()> {
        ctx.accounts.refund(ctx.remaining_accounts)
    }

    /// Moves a stopped zap to another address, so that a token which will not move does not keep
    /// its owner from opening the next. Its opener may at any time, and anyone after it expires.
    pub fn park_zap(ctx: Context<ParkZap>, nonce: u64) -> Result<()> {
        // It is one of the new address's seeds.
        let _ = nonce;
        ctx.accounts.run()
    }

    /// Starts the timelock on new weights. An empty list withdraws the proposal.
    pub fn propose_assets(ctx: Context<Manage>, targets: Vec<Target>) -> Result<()> {
        ctx.accounts.propose_assets(targets)
    }

    /// Adopts a proposal whose timelock has run out. Anyone may.
    pub fn apply_assets(ctx: Context<ApplyAssets>) -> Result<()> {
        ctx.accounts.run()
    }

    pub fn update_management_fee(ctx: Context<Manage>, fee_bps: u16) -> Result<()> {
        ctx.accounts.update_management_fee(fee_bps)
    }

    /// Offers the basket to a new admin, or withdraws the offer.
    pub fn transfer_admin(ctx: Context<Manage>, new_admin: Option<Pubkey>) -> Result<()> {
        ctx.accounts.basket.pending_admin = new_admin;
        Ok(())
    }

    pub fn accept_admin(ctx: Context<AcceptAdmin>) -> Result<()> {
        ctx.accounts.run()
    }

    /// Mints the fees earned so far to the admin. Anyone may.
    pub fn collect_fees(ctx: Context<CollectFees>) -> Result<()> {
        ctx.accounts.run()
    }

    /// Names the key that may rebalance, and its guards. Calling it again keeps the losses counted.
    pub fn init_rebalancer(ctx: Context<Manage>, guards: Guards) -> Result<()> {
        ctx.accounts.init_rebalancer(guards)
    }

    /// Records what a share is worth, so that a rebalance needs two price accounts and has room for
    /// its route. Remaining accounts: the basket's prices.
    pub fn mark_nav(ctx: Context<MarkNav>) -> Result<()> {
        ctx.accounts.run(ctx.remaining_accounts)
    }

    /// Lends `amount` of one holding to the rebalancer, until `settle_rebalance`.
    pub fn begin_rebalance(ctx: Context<BeginRebalance>, amount: u64) -> Result<()> {
        ctx.accounts.run(amount)
    }

    pub fn settle_rebalance(ctx: Context<SettleRebalance>) -> Result<()> {
        ctx.accounts.run()
    }

    /// Offers all of a holding that is frozen, hooked or without a feed, at a falling price.
    pub fn start_auction(ctx: Context<StartAuction>) -> Result<()> {
        ctx.accounts.run()
    }

    /// Records that the holding still cannot move, which lowers its floor. Anyone may, once an hour.
    pub fn witness_auction(ctx: Context<WitnessAuction>) -> Result<()> {
        ctx.accounts.run()
    }

    /// The admin may at any time, and anyone once its time is up or the holding works again.
    pub fn cancel_auction(ctx: Context<CancelAuction>) -> Result<()> {
        ctx.accounts.run()
    }

    /// Pays the price in USDC, which takes over the holding's weight. The buyer gets a parked zap
    /// that holds the tokens.
    pub fn buy_auction(ctx: Context<BuyAuction>, bid: Bid) -> Result<()> {
        ctx.accounts.run(bid)
    }
}
