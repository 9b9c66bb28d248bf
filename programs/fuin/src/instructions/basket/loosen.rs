use anchor_lang::prelude::*;
use dtf::Zap;
use dtf::cpi::accounts::LoosenZap;

use super::read_zap;
use crate::error::FuinError::{self, *};
use crate::error::ensure;
use crate::gate::{self, lineage};
use crate::instructions::spending::*;
use crate::policy::{Action, Purpose, Spend};

/// The rules about how much. A zap met them when it was charged.
const ALREADY_MET: [FuinError; 6] = [
    MaxUsesExceeded,
    PerTxLimitExceeded,
    IntentBudgetExceeded,
    DailyLimitExceeded,
    AssetDailyCapExceeded,
    RequiresGuardianCosign,
];

#[derive(Accounts)]
pub struct OwnZap<'info> {
    pub spender: Spender<'info>,
    /// CHECK: read by `own_zap`.
    #[account(mut)]
    pub zap: UncheckedAccount<'info>,
    /// CHECK: the basket program, by its address.
    #[account(address = dtf::ID @ InvalidAccount)]
    pub dtf_program: UncheckedAccount<'info>,
}

impl<'info> OwnZap<'info> {
    /// Allowed if the lineage would now let the zap be opened with this slippage, amounts aside.
    pub fn loosen(&self, slippage_bps: u16, rest: &[AccountInfo<'info>]) -> Result<()> {
        let zap = self.own_zap(rest)?;
        let signer = {
            let (spender, now) = (self.spender.with(rest), gate::now()?);
            let ((vault, mut leaf), prices) = (spender.load()?, spender.prices(now));
            let purpose = Purpose::Basket { basket: &zap.basket, slippage_bps };
            let action = Action { mint: &zap.usdc_mint, amount: zap.worth, purpose };
            let spend = Spend::value(action, &vault, leaf.unit, now, &prices)?;
            let verdict = spend.judge_vault(&vault)
                | lineage::walk(&mut leaf, rest, |intent, distance| {
                    spend.judge_intent(intent, distance, &vault, &prices)
                });
            verdict.broken().find(|rule| !ALREADY_MET.contains(rule)).map_or(Ok(()), Err)?;
            vault.signer()
        };
        let accounts = LoosenZap {
            owner: self.spender.vault.to_account_info(),
            zap: self.zap.to_account_info(),
        };
        let seeds: &[&[&[u8]]] = &[&signer.seeds()];
        dtf::cpi::loosen_zap(CpiContext::new_with_signer(dtf::ID, accounts, seeds), slippage_bps)
    }

    /// The zap, if the signer's intent opened it and is live.
    #[inline(never)]
    pub(super) fn own_zap(&self, rest: &[AccountInfo<'info>]) -> Result<Zap> {
        let spender = self.spender.with(rest);
        let (vault, mut intent) = spender.load()?;
        lineage::require_live(&vault, &mut intent, rest, 0, gate::now()?)?;
        let zap = read_zap(&self.zap)?;
        ensure(zap.owner == self.spender.vault.key(), VaultMismatch)?;
        ensure(zap.tag == intent.serial, ZapOfAnotherIntent)?;
        Ok(zap)
    }
}
