use anchor_lang::system_program;
use anchor_spl::token_2022::spl_token_2022;
use anchor_spl::token_2022::spl_token_2022::extension::memo_transfer::MemoTransfer;
use anchor_spl::token_2022::spl_token_2022::extension::{
    BaseStateWithExtensions, StateWithExtensions,
};
use fuin::policy::{Action, Purpose, Spend};
use fuin::state::{RequestStatus, Seller, Vault, version_of};
use fuin_common::token::MEMO_PROGRAM;

use super::Client;
use crate::build::Agent;
use crate::token::{Mint, TokenAccount};
use crate::{
    AccountMeta, Error, Instruction, IntentContext, Plan, Pubkey, Result, TokenAmount, VaultView,
};

/// A spend that is ready to sign, with what a receipt would say.
#[derive(Clone, Debug)]
pub struct Spending {
    pub plan: Plan,
    /// What leaves the vault.
    pub sent: TokenAmount,
    /// What reaches the other side, after any transfer fee.
    pub net: TokenAmount,
    /// The charge in the tree's unit, at the prices just read. `None` if it cannot be valued, and
    /// then the program will refuse it.
    pub value: Option<u64>,
}

/// Where money for an address really goes.
pub(super) struct Payee {
    pub wallet: Pubkey,
    /// `None` for SOL.
    pub token_account: Option<Pubkey>,
    /// What must run before the payment.
    pub setup: Option<Instruction>,
    /// What the payment must name last, if the token account takes nothing without a memo.
    pub memo: Option<AccountMeta>,
}

impl Client {
    /// Pays SOL or a token to a wallet, or a token to a token account. If the wallet has no account
    /// for the token, the agent pays to open one.
    pub fn transfer(
        &self,
        context: &IntentContext,
        tokens: TokenAmount,
        to: Pubkey,
    ) -> Result<Spending> {
        self.pay(context, tokens, to, |agent, payee| match payee.token_account {
            Some(destination) => {
                let mut transfer = agent.execute_spl_transfer(tokens, payee.wallet, destination);
                transfer.accounts.extend(payee.memo.clone());
                vec![transfer]
            }
            None => vec![agent.execute_transfer(tokens.units, payee.wallet)],
        })
    }

    /// As [`Client::transfer`], but as a plain token transfer that `verify_authorizes` releases.
    pub fn verified_transfer(
        &self,
        context: &IntentContext,
        tokens: TokenAmount,
        to: Pubkey,
    ) -> Result<Spending> {
        tokens_only(tokens)?;
        self.pay(context, tokens, to, |agent, payee| {
            let destination =
                payee.token_account.expect("only SOL is paid without a token account");
            agent.verified_transfer(tokens, payee.wallet, destination).into()
        })
    }

    /// Moves tokens to the agent's associated token account, for an x402 payment to a seller that is
    /// not known yet. A seller list refuses it.
    pub fn draw_payment(&self, context: &IntentContext, tokens: TokenAmount) -> Result<Spending> {
        self.draw(context, tokens, None)
    }

    /// As [`Client::draw_payment`], and declares the seller: to a seller list, to an approval and
    /// in history.
    pub fn draw_payment_to(
        &self,
        context: &IntentContext,
        tokens: TokenAmount,
        seller: &Seller,
    ) -> Result<Spending> {
        self.draw(context, tokens, Some(seller))
    }

    fn draw(
        &self,
        context: &IntentContext,
        tokens: TokenAmount,
        seller: Option<&Seller>,
    ) -> Result<Spending> {
        tokens_only(tokens)?;
        let payee = self.payee(&context.vault, context.agent(), tokens, context.agent())?;
        let purpose = Purpose::Payment { seller };
        let action = Action { mint: &tokens.token.mint, amount: tokens.units, purpose };
        self.spending(context, tokens, action, |agent| {
            let mut draw = match seller {
                Some(seller) => agent.draw_payment_to(tokens, seller.clone()),
                None => agent.draw_payment(tokens),
            };
            draw.accounts.extend(payee.memo);
            payee.setup.into_iter().chain([draw]).collect()
        })
    }

    /// The recipient that the program judges when `tokens` are sent to `to`: for a token account, its
    /// owner.
    pub fn wallet_behind(
        &self,
        context: &IntentContext,
        tokens: TokenAmount,
        to: Pubkey,
    ) -> Result<Pubkey> {
        Ok(self.payee(&context.vault, context.agent(), tokens, to)?.wallet)
    }

    /// Proves on chain that the agent is live in its tree, and moves nothing.
    pub fn prove_live(&self, context: &IntentContext) -> Plan {
        Plan::unique(context.agent(), [self.agent(context).verify_read_only()])
    }

    /// Finds the prices and the approval that `action` needs, and has `build` make its instructions.
    pub fn spending(
        &self,
        context: &IntentContext,
        sent: TokenAmount,
        action: Action,
        build: impl FnOnce(&Agent) -> Vec<Instruction>,
    ) -> Result<Spending> {
        let vault = &context.vault;
        let agent = Agent {
            prices: context
                .priced_assets(&action)
                .iter()
                .map(|asset| asset.price_account)
                .collect(),
            approval: self.approval_for(context, action)?,
            ..self.agent(context)
        };
        let mut plan = Plan::unique(context.agent(), build(&agent));
        // Here, and not only when it is prepared, so that a route is chosen that fits beside it.
        let mut named = context.lineage.iter().map(|it| &it.address).chain([&vault.address]);
        if named.any(|address| self.outdated(&vault.accounts, address).is_some()) {
            plan = self.upgraded(plan)?;
        }
        Ok(Spending {
            plan,
            sent,
            net: vault.after_fee(sent),
            value: context.value(action).ok().map(|spend| spend.value),
        })
    }

    /// An unused approval of exactly `action`. One is looked for only above a threshold.
    pub fn approval_for(&self, context: &IntentContext, action: Action) -> Result<Option<Pubkey>> {
        let above =
            |spend: Spend| context.lineage.iter().any(|intent| spend.needs_approval(&intent.state));
        if !context.value(action).is_ok_and(above) {
            return Ok(None);
        }
        let intent = context.intent();
        let approval = self.requests(&context.vault.address)?.into_iter().find(|request| {
            let state = &request.state;
            (state.intent, state.intent_serial) == (intent.address, intent.state.serial)
                && action.is_asked_by(state)
                && state.status == RequestStatus::Approved
                && !state.is_expired(context.now())
        });
        Ok(approval.map(|request| request.address))
    }

    fn pay(
        &self,
        context: &IntentContext,
        tokens: TokenAmount,
        to: Pubkey,
        build: impl FnOnce(&Agent, &Payee) -> Vec<Instruction>,
    ) -> Result<Spending> {
        let payee = self.payee(&context.vault, context.agent(), tokens, to)?;
        let purpose = Purpose::Transfer { recipient: &payee.wallet };
        let action = Action { mint: &tokens.token.mint, amount: tokens.units, purpose };
        self.spending(context, tokens, action, |agent| {
            payee.setup.iter().cloned().chain(build(agent, &payee)).collect()
        })
    }

    /// Refuses an address at which the money would be stranded.
    pub(super) fn payee(
        &self,
        vault: &VaultView,
        payer: Pubkey,
        tokens: TokenAmount,
        to: Pubkey,
    ) -> Result<Payee> {
        let (token, mut accounts) = (tokens.token, vault.accounts.clone());
        let associated = token.account_of(&to);
        accounts.load(self.chain(), [to, associated])?;
        let memo_for = |address: &Pubkey| {
            let asks = accounts.get(address).is_some_and(|it| requires_memo(&it.data));
            asks.then(|| AccountMeta::new_readonly(MEMO_PROGRAM, false))
        };
        let stranded = |what: &str| {
            Err(Error::Invalid(format!(
                "{to} is {what}, so {} sent to it would be stranded. Give the owner's wallet address.",
                token.symbol()
            )))
        };

        if let Some(account) = accounts
            .get(&to)
            .filter(|account| account.owner != system_program::ID || !account.data.is_empty())
        {
            match TokenAccount::parse(&account.owner, &account.data) {
                Some(held) if *held.mint() == token.mint && !token.is_sol() => {
                    return Ok(Payee {
                        wallet: *held.owner(),
                        token_account: Some(to),
                        setup: None,
                        memo: memo_for(&to),
                    });
                }
                Some(_) if token.is_sol() => return stranded("a token account"),
                Some(_) => return stranded("a token account for another mint"),
                None if Mint::parse(&account.owner, &account.data).is_some() => {
                    return stranded("a mint");
                }
                None if account.executable => return stranded("a program"),
                None if account.owner == self.programs.fuin
                    && version_of::<Vault>(&account.data).is_none() =>
                {
                    return stranded("an intent or a request");
                }
                None => {}
            }
        }
        if token.is_sol() {
            return Ok(Payee {
                wallet: to,
                token_account: None,
                setup: self.unwrap_for(vault, tokens),
                memo: None,
            });
        }
        Ok(Payee {
            wallet: to,
            token_account: Some(associated),
            setup: accounts.open_account(token, &payer, &to),
            memo: memo_for(&associated),
        })
    }
}

fn requires_memo(token_account: &[u8]) -> bool {
    let state = StateWithExtensions::<spl_token_2022::state::Account>::unpack(token_account);
    let memo = state.as_ref().ok().and_then(|state| state.get_extension::<MemoTransfer>().ok());
    memo.is_some_and(|memo| memo.require_incoming_transfer_memos.into())
}

fn tokens_only(tokens: TokenAmount) -> Result<()> {
    if tokens.token.is_sol() {
        return Err(Error::Invalid(
            "This moves tokens only. Send SOL with a plain transfer.".into(),
        ));
    }
    Ok(())
}
