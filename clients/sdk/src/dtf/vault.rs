//! Zaps that a vault owns, for an agent with `CAN_LP`.

use ::dtf::Envelope;
use ::dtf::rules::part;
use anchor_lang::system_program;
use fuin::instructions::ZapTerms;
use fuin::policy::{Action, Purpose};
use fuin::state::{Ask, RequestStatus};
use fuin::{accounts, instruction as args};

use super::{BasketView, ZapParams, ZapView, refusal};
use crate::build::{Agent, Guardian};
use crate::token::TOKEN_PROGRAM;
use crate::{
    AccountMeta, Client, Instruction, IntentContext, Plan, Programs, Pubkey, Result, Rounding,
    Spending, Token,
};

/// What a redemption is charged above its worth, for prices that move before it lands.
const HEADROOM_BPS: u16 = 10;

impl Agent {
    pub fn basket_deposit(&self, basket: &BasketView, usdc: u64, terms: ZapParams) -> Instruction {
        let token = basket.factory.usdc();
        let accounts = accounts::BasketDeposit {
            shared: self.vault_zap(basket, token),
            custody: token.account_of(&basket.address),
        };
        let (terms, rest) = self.with_prices(basket, terms);
        self.programs.instruction(accounts, args::BasketDeposit { usdc, terms }, rest)
    }

    /// `worth`, in USDC, must cover what the shares are worth when this lands. It is the charge, but
    /// for the part that is the intent's own position.
    pub fn basket_redeem(
        &self,
        basket: &BasketView,
        shares: u64,
        worth: u64,
        terms: ZapParams,
    ) -> Instruction {
        let accounts = accounts::BasketRedeem {
            shared: self.vault_zap(basket, basket.share()),
            share_mint: basket.state.share_mint,
        };
        let (terms, rest) = self.with_prices(basket, terms);
        self.programs.instruction(accounts, args::BasketRedeem { shares, worth, terms }, rest)
    }

    pub fn basket_loosen(&self, zap: Pubkey, slippage_bps: u16) -> Instruction {
        self.programs.instruction(
            self.own_zap(zap),
            args::BasketLoosen { slippage_bps },
            self.remaining(),
        )
    }

    pub fn basket_cancel(&self, zap: Pubkey) -> Instruction {
        self.programs.instruction(self.own_zap(zap), args::BasketCancel {}, self.remaining())
    }

    fn own_zap(&self, zap: Pubkey) -> accounts::OwnZap {
        accounts::OwnZap { spender: self.spender(), zap, dtf_program: self.programs.dtf }
    }

    fn vault_zap(&self, basket: &BasketView, source: Token) -> accounts::VaultZap {
        accounts::VaultZap {
            spender: self.spender(),
            basket: basket.address,
            usdc_mint: basket.factory.usdc().mint,
            rent_payer: self.agent,
            factory: basket.dtf().factory_address(),
            zap: basket.dtf().zap_address(&basket.address, &self.path.vault),
            source: source.account_of(&self.path.vault),
            token_program: source.program,
            dtf_program: self.programs.dtf,
            system_program: system_program::ID,
        }
    }

    fn with_prices(&self, basket: &BasketView, terms: ZapParams) -> (ZapTerms, Vec<AccountMeta>) {
        let Envelope { slippage_bps, expiry_seconds, min_out, first_turn, nonce, .. } =
            terms.envelope();
        let prices = basket.opening_accounts();
        let basket_prices = prices.len() as u8;
        let terms =
            ZapTerms { slippage_bps, expiry_seconds, min_out, first_turn, nonce, basket_prices };
        (terms, self.remaining().chain(prices).collect())
    }
}

impl Guardian {
    /// Cancels a zap of the vault, whoever opened it.
    pub fn basket_recall(&self, zap: Pubkey) -> Instruction {
        self.programs.basket_recall(self.guardian, self.vault, zap)
    }
}

impl Programs {
    /// Closes a filled deposit, and books its shares to the intent that opened it. Nobody signs.
    pub fn basket_close(&self, basket: &BasketView, zap: &ZapView) -> Instruction {
        let accounts = accounts::BasketClose {
            vault: zap.state.owner,
            intent: zap.state.intent,
            zap: zap.address,
            basket: basket.address,
            factory: basket.dtf().factory_address(),
            rent_payer: zap.state.rent_payer,
            share_mint: basket.state.share_mint,
            destination: basket.share().account_of(&zap.state.owner),
            token_program: TOKEN_PROGRAM,
            dtf_program: self.dtf,
        };
        self.instruction(accounts, args::BasketClose {}, basket.closing_prices(zap))
    }

    /// `authority` is anyone, or the guardian if the vault has disabled the token.
    pub fn basket_refund(
        &self,
        basket: &BasketView,
        zap: &ZapView,
        token: Token,
        authority: Pubkey,
    ) -> Instruction {
        let accounts = accounts::BasketRefund {
            authority,
            vault: zap.state.owner,
            zap: zap.address,
            basket: basket.address,
            rent_payer: zap.state.rent_payer,
            mint: token.mint,
            custody: token.account_of(&basket.address),
            destination: token.account_of(&zap.state.owner),
            token_program: token.program,
            dtf_program: self.dtf,
        };
        self.instruction(accounts, args::BasketRefund {}, [])
    }

    /// `authority` is the guardian or the freeze key, or anyone while the vault is frozen. It does
    /// nothing if no zap is running at that address.
    pub fn basket_recall(&self, authority: Pubkey, vault: Pubkey, zap: Pubkey) -> Instruction {
        let accounts = accounts::RecallZap { authority, vault, zap, dtf_program: self.dtf };
        self.instruction(accounts, args::BasketRecall {}, [])
    }
}

impl Client {
    pub fn basket_deposit(
        &self,
        context: &IntentContext,
        basket: &BasketView,
        usdc: u64,
        terms: ZapParams,
    ) -> Result<Spending> {
        self.require_place_for_shares(context, &basket.address)?;
        self.zap_spending(context, basket, usdc, None, terms.slippage_bps, |agent| {
            agent.basket_deposit(basket, usdc, terms)
        })
    }

    /// The charge is what the shares are worth, and a little more. Above an approval threshold it
    /// is the smallest approved request for this basket that covers their worth, if there is one.
    pub fn basket_redeem(
        &self,
        context: &IntentContext,
        basket: &BasketView,
        shares: u64,
        terms: ZapParams,
    ) -> Result<Spending> {
        let worth = basket.prices()?.ceiling_in_usdc(&basket.state, shares).map_err(refusal)?;
        let mut charge = worth.saturating_add(part(worth, HEADROOM_BPS, Rounding::Up));
        let purpose = Purpose::Redeem { basket: &basket.address, shares, slippage_bps: 0 };
        let spend = context
            .value(Action { mint: &basket.factory.usdc().mint, amount: charge, purpose })
            .map(|spend| context.lineage.iter().any(|intent| spend.needs_approval(&intent.state)));
        if spend == Ok(true) {
            charge = self.approved_amount(context, basket, worth)?.unwrap_or(charge);
        }
        self.zap_spending(context, basket, charge, Some(shares), terms.slippage_bps, |agent| {
            agent.basket_redeem(basket, shares, charge, terms)
        })
    }

    pub fn basket_loosen(
        &self,
        context: &IntentContext,
        basket: &BasketView,
        zap: &ZapView,
        slippage_bps: u16,
    ) -> Result<Plan> {
        let loosen = |agent: &Agent| agent.basket_loosen(zap.address, slippage_bps);
        let plan =
            self.zap_spending(context, basket, zap.state.worth, None, slippage_bps, loosen)?.plan;
        // Unlike an opening, it holds no nonce.
        Ok(Plan { unique: false, ..plan })
    }

    fn zap_spending(
        &self,
        context: &IntentContext,
        basket: &BasketView,
        amount: u64,
        shares: Option<u64>,
        slippage_bps: u16,
        build: impl FnOnce(&Agent) -> Instruction,
    ) -> Result<Spending> {
        let usdc = basket.factory.usdc().units(amount);
        let purpose = match shares {
            Some(shares) => Purpose::Redeem { basket: &basket.address, shares, slippage_bps },
            None => Purpose::Basket { basket: &basket.address, slippage_bps },
        };
        let action = Action { mint: &usdc.token.mint, amount, purpose };
        self.spending(context, usdc, action, |agent| vec![build(agent)])
    }

    fn approved_amount(
        &self,
        context: &IntentContext,
        basket: &BasketView,
        least: u64,
    ) -> Result<Option<u64>> {
        let requests = self.requests(&context.vault.address)?;
        let usable = requests.iter().map(|request| &request.state).filter(|request| {
            request.intent_serial == context.intent().state.serial
                && request.status == RequestStatus::Approved
                && !request.is_expired(context.now())
        });
        let amounts = usable.filter_map(|request| match request.ask {
            Ask::Redeem { amount, basket: named, .. } if named == basket.address => Some(amount),
            Ask::Basket { amount, basket: named, .. } if named == basket.address => {
                // Only a request of layout 1 may be for either direction.
                (request.serial == 0).then_some(amount)
            }
            _ => None,
        });
        Ok(amounts.filter(|&amount| amount >= least).min())
    }
}
