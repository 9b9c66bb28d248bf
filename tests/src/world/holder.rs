//! An intent, and what its agent and others do with it.

use fuin::instructions::{Revision, Update};
use fuin::state::{Ask, Intent, Owned, Seller, Terms};
use fuin_common::Usd;
use fuin_sdk::build::{Agent, Control, IntentPath};
use fuin_sdk::{Amount, Grant, Instruction, IntentContext, Pubkey, Spending, Token, TokenAmount};
use mock_amm::client::{self as amm, house_pool};

use super::{Budget, Draft, HOUR, Outcome, World};

#[derive(Clone)]
pub struct Holder<'w> {
    world: &'w World,
    pub intent: Pubkey,
    pub agent: Pubkey,
    /// As it was when the intent was made, even if an ancestor has been closed since.
    pub path: IntentPath,
}

impl<'w> Holder<'w> {
    pub fn of(world: &'w World, intent: Pubkey) -> Self {
        let context = world.client.context(intent).unwrap();
        Self { world, intent, agent: context.agent(), path: context.path() }
    }

    pub fn context(&self) -> IntentContext {
        self.world.client.context(self.intent).unwrap()
    }

    pub fn state(&self) -> Owned<Intent> {
        self.context().intent().state.clone()
    }

    /// What is left of a budget in dollars, as the SDK shows it.
    pub fn remaining(&self) -> Amount {
        Amount::Usd(Usd(self.context().remaining()))
    }

    /// Starts a child for a new agent, which inherits all but its budget.
    pub fn child(&self, budget: impl Budget) -> Draft<'w> {
        Draft::new(self.world, Some(self.intent), budget.amount())
    }

    /// Builders for this agent's instructions, given the price accounts of `priced`.
    pub fn builder(&self, priced: &[Token]) -> Agent {
        let vault = self.world.view();
        let prices = priced.iter().map(|token| vault.asset(&token.mint).unwrap().price_account);
        Agent {
            programs: self.world.programs(),
            agent: self.agent,
            path: self.path.clone(),
            prices: prices.collect(),
            approval: None,
        }
    }

    pub fn send(&self, tokens: TokenAmount, to: Pubkey) -> Outcome {
        self.spend(self.world.client.transfer(&self.context(), tokens, to))
    }

    /// Sends tokens by `verify_authorizes` and a plain transfer.
    pub fn send_verified(&self, tokens: TokenAmount, to: Pubkey) -> Outcome {
        self.spend(self.world.client.verified_transfer(&self.context(), tokens, to))
    }

    pub fn draw(&self, tokens: TokenAmount) -> Outcome {
        self.spend(self.world.client.draw_payment(&self.context(), tokens))
    }

    pub fn draw_to(&self, tokens: TokenAmount, seller: &Seller) -> Outcome {
        self.spend(self.world.client.draw_payment_to(&self.context(), tokens, seller))
    }

    /// What it bought of a token, and has not sold.
    pub fn position(&self, token: Token) -> TokenAmount {
        token.units(self.state().position(&token.mint))
    }

    /// The guardian sells a position in the sandbox's own pool.
    pub fn unwind(&self, input: TokenAmount) -> Outcome {
        let context = self.context();
        self.spend(context.unwind_order(input, None).and_then(|order| {
            let route = vec![trade(order.taker, order.lent, order.floor.token).instruction()];
            self.world.client.swap(&context, &order, route, Vec::new())
        }))
    }

    /// Swaps in the sandbox's own pool, and leaves the minimum output to the vault.
    pub fn swap(&self, input: TokenAmount, output: Token) -> Outcome {
        let context = self.context();
        self.spend(context.swap_order(input, output, None).and_then(|order| {
            let route = vec![trade(self.agent, order.lent, output).instruction()];
            self.world.client.swap(&context, &order, route, Vec::new())
        }))
    }

    /// The loan, `route` and the settlement, at 1% slippage. Opens the token accounts first.
    pub fn swap_around(
        &self,
        input: TokenAmount,
        output: Token,
        route: Instruction,
    ) -> Vec<Instruction> {
        self.world.open(self.agent, input.token);
        self.world.open(self.agent, output);
        self.world.open(self.path.vault, output);
        self.builder(&[input.token, output]).swap(input, output, 100, vec![route])
    }

    pub fn pause_by(&self, authority: Pubkey) -> Outcome {
        self.control(Control::Pause, authority)
    }

    pub fn resume_by(&self, authority: Pubkey) -> Outcome {
        self.control(Control::Resume, authority)
    }

    pub fn revoke_by(&self, authority: Pubkey) -> Outcome {
        self.control(Control::Revoke, authority)
    }

    pub fn sweep(&self) -> Outcome {
        self.world.run([self.world.programs().sweep_intent(&self.path)])
    }

    pub fn close(&self) -> Outcome {
        self.world.run([self.world.programs().close_intent(&self.path, self.state().payer)])
    }

    /// The guardian changes its terms.
    pub fn update(&self, change: impl FnOnce(&mut Grant)) -> Outcome {
        self.update_by(self.world.guardian, change)
    }

    pub fn update_by(&self, authority: Pubkey, change: impl FnOnce(&mut Grant)) -> Outcome {
        let mut grant = Grant::default();
        change(&mut grant);
        self.world.attempt(self.world.client.update_as(authority, &self.context(), &grant))
    }

    /// The guardian's instruction to give it exactly `terms`.
    pub fn set_terms(&self, terms: Terms) -> Instruction {
        let update =
            Update { of: Revision::of(&self.state()), terms, top_up: 0, keep_recipients: false };
        self.world.client.superior(self.world.guardian, self.path.clone()).update_intent(update)
    }

    pub fn rotate_by(&self, authority: Pubkey, new_agent: Pubkey) -> Outcome {
        self.world.execute(&self.world.client.rotate(authority, &self.context(), new_agent))
    }

    /// Files a request, and returns its address.
    #[track_caller]
    pub fn ask(&self, ask: Ask) -> Pubkey {
        let (request, plan) = self.world.client.file_request(&self.context(), ask, "").unwrap();
        self.world.execute(&plan).assert_ok();
        request
    }

    fn control(&self, control: Control, authority: Pubkey) -> Outcome {
        self.world.run([self.world.programs().control(control, authority, &self.path)])
    }

    fn spend(&self, spending: fuin_sdk::Result<Spending>) -> Outcome {
        self.world.attempt(spending.map(|spending| spending.plan))
    }
}

impl World {
    /// Approves a request as it now stands, for an hour.
    pub fn approve(&self, request: Pubkey) -> Outcome {
        self.attempt(self.client.approve(
            &self.view(),
            &self.client.request(request).unwrap(),
            HOUR,
        ))
    }
}

/// A swap in the sandbox's own pool between the trader's token accounts, with no minimum output.
pub fn trade(trader: Pubkey, input: TokenAmount, output: Token) -> amm::Swap {
    amm::Swap {
        pool: house_pool(&input.token.mint, &output.mint),
        trader,
        input: pool_token(input.token),
        output: pool_token(output),
        source: input.token.account_of(&trader),
        destination: output.account_of(&trader),
        amount_in: input.units,
        minimum_out: 0,
    }
}

pub fn pool_token(token: Token) -> amm::Token {
    amm::Token { mint: token.mint, program: token.program }
}
