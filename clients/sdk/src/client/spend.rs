use anchor_lang::system_program;
use fuin::policy::{Action, Purpose, Spend};
use fuin::state::RequestStatus;

use super::Client;
use crate::build::Agent;
use crate::token::{Mint, TokenAccount};
use crate::{Coins, Error, Instruction, Plan, Pubkey, Result, Standing, VaultView};

/// A spend that is ready to sign, with what a receipt would say.
#[derive(Clone, Debug)]
pub struct Spending {
    pub plan: Plan,
    /// What leaves the vault.
    pub sent: Coins,
    /// What reaches the other side, after any transfer fee.
    pub net: Coins,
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
}

impl Client {
    /// Pays SOL or a token to a wallet, or a token to a token account. If the wallet has no account
    /// for the token, the agent pays to open one.
    pub fn transfer(&self, standing: &Standing, coins: Coins, to: Pubkey) -> Result<Spending> {
        self.pay(standing, coins, to, |agent, payee| match payee.token_account {
            Some(destination) => vec![agent.execute_spl_transfer(coins, payee.wallet, destination)],
            None => vec![agent.execute_transfer(coins.units, payee.wallet)],
        })
    }

    /// As [`Client::transfer`], but as a plain token transfer that `verify_authorizes` releases.
    pub fn verified_transfer(
        &self,
        standing: &Standing,
        coins: Coins,
        to: Pubkey,
    ) -> Result<Spending> {
        tokens_only(coins)?;
        self.pay(standing, coins, to, |agent, payee| {
            let destination =
                payee.token_account.expect("only SOL is paid without a token account");
            agent.verified_transfer(coins, payee.wallet, destination).into()
        })
    }

    /// Moves tokens to the agent's associated token account, for an x402 payment.
    pub fn draw_payment(&self, standing: &Standing, coins: Coins) -> Result<Spending> {
        tokens_only(coins)?;
        let payee = self.payee(&standing.vault, standing.agent(), coins, standing.agent())?;
        let action =
            Action { mint: &coins.token.mint, amount: coins.units, purpose: Purpose::Payment };
        self.spending(standing, coins, action, |agent| {
            payee.setup.into_iter().chain([agent.draw_payment(coins)]).collect()
        })
    }

    /// The recipient that the program judges when `coins` are sent to `to`: for a token account, its
    /// owner.
    pub fn wallet_behind(&self, standing: &Standing, coins: Coins, to: Pubkey) -> Result<Pubkey> {
        Ok(self.payee(&standing.vault, standing.agent(), coins, to)?.wallet)
    }

    /// Proves on chain that the agent is live in its tree, and moves nothing.
    pub fn prove_live(&self, standing: &Standing) -> Plan {
        Plan::unique(standing.agent(), [self.agent(standing).verify_read_only()])
    }

    /// Finds the prices and the approval that `action` needs, and has `build` make its instructions.
    pub fn spending(
        &self,
        standing: &Standing,
        sent: Coins,
        action: Action,
        build: impl FnOnce(&Agent) -> Vec<Instruction>,
    ) -> Result<Spending> {
        let vault = &standing.vault;
        let agent = Agent {
            prices: standing
                .priced_assets(&action)
                .iter()
                .map(|asset| asset.price_account)
                .collect(),
            approval: self.approval_for(standing, action)?,
            ..self.agent(standing)
        };
        Ok(Spending {
            plan: Plan::unique(standing.agent(), build(&agent)),
            sent,
            net: vault.after_fee(sent),
            value: standing.value(action).ok().map(|spend| spend.value),
        })
    }

    /// An unused approval of exactly `action`. One is looked for only above a threshold.
    pub fn approval_for(&self, standing: &Standing, action: Action) -> Result<Option<Pubkey>> {
        let above = |spend: Spend| {
            standing.lineage.iter().any(|intent| spend.value > intent.state.limits.approve_above)
        };
        if !standing.value(action).is_ok_and(above) {
            return Ok(None);
        }
        let intent = standing.intent();
        let approval = self.requests(&standing.vault.address)?.into_iter().find(|request| {
            let state = &request.state;
            (state.intent, state.intent_serial, state.ask)
                == (intent.address, intent.state.serial, action.ask())
                && state.status == RequestStatus::Approved
                && !state.is_expired(standing.now())
        });
        Ok(approval.map(|request| request.address))
    }

    fn pay(
        &self,
        standing: &Standing,
        coins: Coins,
        to: Pubkey,
        build: impl FnOnce(&Agent, &Payee) -> Vec<Instruction>,
    ) -> Result<Spending> {
        let payee = self.payee(&standing.vault, standing.agent(), coins, to)?;
        let purpose = Purpose::Transfer { recipient: &payee.wallet };
        let action = Action { mint: &coins.token.mint, amount: coins.units, purpose };
        self.spending(standing, coins, action, |agent| {
            payee.setup.iter().cloned().chain(build(agent, &payee)).collect()
        })
    }

    /// Refuses an address at which the money would be stranded.
    pub(super) fn payee(
        &self,
        vault: &VaultView,
        payer: Pubkey,
        coins: Coins,
        to: Pubkey,
    ) -> Result<Payee> {
        let (token, mut accounts) = (coins.token, vault.accounts.clone());
        let associated = token.account_of(&to);
        accounts.load(self.chain(), [to, associated])?;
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
                    });
                }
                Some(_) if token.is_sol() => return stranded("a token account"),
                Some(_) => return stranded("a token account for another mint"),
                None if Mint::parse(&account.owner, &account.data).is_some() => {
                    return stranded("a mint");
                }
                None if account.executable => return stranded("a program"),
                None if account.owner == self.programs.fuin
                    && account.data.len() != fuin::state::Vault::LEN =>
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
                setup: self.unwrap_for(vault, coins),
            });
        }
        Ok(Payee {
            wallet: to,
            token_account: Some(associated),
            setup: accounts.open_account(token, &payer, &to),
        })
    }
}

fn tokens_only(coins: Coins) -> Result<()> {
    if coins.token.is_sol() {
        return Err(Error::Invalid(
            "This moves tokens only. Send SOL with a plain transfer.".into(),
        ));
    }
    Ok(())
}
