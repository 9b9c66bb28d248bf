use anchor_lang::prelude::*;
use dtf::cpi::accounts as theirs;
use dtf::{Envelope, Zap};

use super::read_zap;
use crate::error::FuinError::*;
use crate::error::ensure;
use crate::gate::{self, Borrowed, lineage};
use crate::instructions::spending::*;
use crate::policy::{Action, Purpose, Rule, Spend, Verdict};
use crate::state::{CAN_TRADE, FLAG_ASSET, Intent, Vault, VaultSigner};

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub struct ZapTerms {
    pub slippage_bps: u16,
    pub expiry_seconds: u32,
    /// These three are as in the basket program's `Envelope`.
    pub min_out: Option<u64>,
    pub first_turn: bool,
    pub nonce: u64,
    /// How many of the remaining accounts, counted from the end, are the basket's prices and custody.
    pub basket_prices: u8,
}

/// The basket program checks each of its accounts.
#[derive(Accounts)]
pub struct VaultZap<'info> {
    pub spender: Spender<'info>,
    /// CHECK: one that the guardian listed.
    #[account(mut)]
    pub basket: UncheckedAccount<'info>,
    /// CHECK: the factory's USDC, in which the action is charged.
    pub usdc_mint: UncheckedAccount<'info>,
    #[account(mut)]
    pub rent_payer: Signer<'info>,
    /// CHECK: the basket program's.
    pub factory: UncheckedAccount<'info>,
    /// CHECK: created by the basket program.
    #[account(mut)]
    pub zap: UncheckedAccount<'info>,
    /// CHECK: the vault's token account, for USDC or for shares.
    #[account(mut)]
    pub source: UncheckedAccount<'info>,
    /// CHECK: the basket program checks it.
    pub token_program: UncheckedAccount<'info>,
    /// CHECK: the basket program, by its address.
    #[account(address = dtf::ID @ InvalidAccount)]
    pub dtf_program: UncheckedAccount<'info>,
    pub system_program: Program<'info, System>,
}

#[derive(Accounts)]
pub struct BasketDeposit<'info> {
    pub shared: VaultZap<'info>,
    /// CHECK: the basket's USDC account.
    #[account(mut)]
    pub custody: UncheckedAccount<'info>,
}

#[derive(Accounts)]
pub struct BasketRedeem<'info> {
    pub shared: VaultZap<'info>,
    /// CHECK: the basket's.
    #[account(mut)]
    pub share_mint: UncheckedAccount<'info>,
}

impl<'info> BasketDeposit<'info> {
    pub fn open(&self, usdc: u64, terms: ZapTerms, rest: &[AccountInfo<'info>]) -> Result<()> {
        let shared = &self.shared;
        let purpose =
            Purpose::Basket { basket: shared.basket.key, slippage_bps: terms.slippage_bps };
        let (signer, envelope, spend) = shared.charge(usdc, purpose, terms, rest)?;
        {
            let vault = shared.spender.vault.as_ref().state::<Vault>()?;
            gate::require_holding(&*shared.source, vault.asset(spend.row), usdc)?;
            let intent = shared.spender.intent.as_ref().state::<Intent>()?;
            let has_room = intent.shares(shared.basket.key) > 0 || intent.free_slot().is_some();
            ensure(has_room || !intent.limits.can(CAN_TRADE), TooManyPositions)?;
        }
        let accounts = theirs::OpenDeposit {
            new: shared.new_zap(),
            source: shared.source.to_account_info(),
            usdc: theirs::Custody {
                mint: shared.usdc_mint.to_account_info(),
                tokens: self.custody.to_account_info(),
                token_program: shared.token_program.to_account_info(),
            },
        };
        let seeds: &[&[&[u8]]] = &[&signer.seeds()];
        let call = CpiContext::new_with_signer(dtf::ID, accounts, seeds);
        dtf::cpi::open_deposit(call.with_remaining_accounts(prices(terms, rest)?), usdc, envelope)?;
        shared.check_opened(&spend, rest)
    }
}

impl<'info> BasketRedeem<'info> {
    pub fn open(
        &self,
        shares: u64,
        worth: u64,
        terms: ZapTerms,
        rest: &[AccountInfo<'info>],
    ) -> Result<()> {
        let shared = &self.shared;
        let (basket, slippage_bps) = (shared.basket.key, terms.slippage_bps);
        let purpose = Purpose::Redeem { basket, shares, slippage_bps };
        let (signer, envelope, spend) = shared.charge(worth, purpose, terms, rest)?;
        shared.spender.intent.as_ref().state::<Intent>()?.remove_shares(basket, shares);
        let accounts = theirs::OpenRedeem {
            new: shared.new_zap(),
            source: shared.source.to_account_info(),
            share_mint: self.share_mint.to_account_info(),
            token_program: shared.token_program.to_account_info(),
        };
        let seeds: &[&[&[u8]]] = &[&signer.seeds()];
        let call = CpiContext::new_with_signer(dtf::ID, accounts, seeds);
        dtf::cpi::open_redeem(
            call.with_remaining_accounts(prices(terms, rest)?),
            shares,
            envelope,
        )?;
        shared.check_opened(&spend, rest)
    }
}

impl<'info> VaultZap<'info> {
    #[inline(never)]
    fn charge<'a>(
        &'a self,
        amount: u64,
        purpose: Purpose<'a>,
        terms: ZapTerms,
        rest: &[AccountInfo<'info>],
    ) -> Result<(VaultSigner, Envelope, Spend<'a>)> {
        let ZapTerms { slippage_bps, expiry_seconds, min_out, first_turn, nonce, .. } = terms;
        let action = Action { mint: self.usdc_mint.key, amount, purpose };
        let (vault, spend) = gate::spend(&self.spender.with(rest), action)?;
        // Only the intent that paid for a zap may loosen it, or a small budget could spoil a large one.
        let tag = self.spender.intent.as_ref().state::<Intent>()?.serial;
        let intent = Some(self.spender.intent.key());
        let envelope =
            Envelope { slippage_bps, expiry_seconds, tag, min_out, first_turn, nonce, intent };
        Ok((vault.signer(), envelope, spend))
    }

    fn new_zap(&self) -> theirs::NewZap<'info> {
        theirs::NewZap {
            owner: self.spender.vault.to_account_info(),
            rent_payer: self.rent_payer.to_account_info(),
            factory: self.factory.to_account_info(),
            basket: self.basket.to_account_info(),
            zap: self.zap.to_account_info(),
            system_program: self.system_program.to_account_info(),
        }
    }

    /// Holds the zap that the basket program made against what was charged for it.
    #[inline(never)]
    fn check_opened(&self, spend: &Spend, rest: &[AccountInfo<'info>]) -> Result<()> {
        let Zap { usdc_mint, worth, legs, .. } = read_zap(&self.zap)?;
        ensure(usdc_mint == self.usdc_mint.key(), InvalidAccount)?;
        ensure(worth <= spend.action.amount, WorthMoreThanDeclared)?;

        // Cancelling turns a zap into the tokens of its legs, so an `ASSET` list must allow each.
        let spender = self.spender.with(rest);
        let (vault, mut leaf) = spender.load()?;
        let disabled = |row| vault.asset(row).enabled == 0;
        let brings_disabled = legs.iter().any(|leg| vault.row_of(&leg.mint).is_some_and(disabled));
        ensure(!brings_disabled, AssetNotListed)?;
        let verdict = lineage::walk(&mut leaf, rest, |intent, _| {
            let named = |row: u8| intent.limits.assets >> row & 1 == 1;
            let allowed = !intent.limits.has(FLAG_ASSET)
                || legs.iter().all(|leg| vault.row_of(&leg.mint).is_some_and(named));
            if allowed { Verdict::ALLOWED } else { Rule::ActionExceedsScope.into() }
        });
        Ok(verdict.into_result()?)
    }
}

fn prices<'info>(terms: ZapTerms, rest: &[AccountInfo<'info>]) -> Result<Vec<AccountInfo<'info>>> {
    let first = rest.len().checked_sub(terms.basket_prices.into()).ok_or(InvalidInstruction)?;
    Ok(rest[first..].to_vec())
}
