use fuin::policy::{Action, Purpose, Spend};

use super::{Client, Spending};
use crate::build::{Agent, IntentPath};
use crate::{
    Error, FuinError, Instruction, IntentContext, LookupTable, Plan, Pubkey, Refusal, Result,
    Token, TokenAmount,
};

/// What an exchange is asked for, once the oracles have set the floor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SwapOrder {
    /// The agent or the guardian, who trades between its own associated token accounts.
    pub taker: Pubkey,
    /// What leaves the vault. All but the intent's own position is charged.
    pub input: TokenAmount,
    /// What the agent has to trade, after any transfer fee.
    pub lent: TokenAmount,
    /// The least that the vault must gain.
    pub floor: TokenAmount,
    pub slippage_bps: u16,
    /// Whether the taker is the guardian, selling the intent's position.
    pub unwind: bool,
}

impl IntentContext {
    /// Prices a swap. Slippage defaults to the tightest limit in the lineage. Fails with the
    /// program's own error when the policy cannot set a floor.
    pub fn swap_order(
        &self,
        input: TokenAmount,
        output: Token,
        slippage_bps: Option<u16>,
    ) -> Result<SwapOrder> {
        self.order(input, output, slippage_bps, false)
    }

    fn order(
        &self,
        input: TokenAmount,
        output: Token,
        slippage_bps: Option<u16>,
        unwind: bool,
    ) -> Result<SwapOrder> {
        let slippage_bps = slippage_bps.unwrap_or(self.max_slippage_bps());
        if input.token == output {
            return Err(Error::Invalid(format!(
                "A swap needs two different assets, and both are {}.",
                output.symbol()
            )));
        }
        // The exchange is not chosen yet, and has no bearing on the floor.
        let purpose =
            Purpose::Swap { exchange: &Pubkey::default(), output_mint: &output.mint, slippage_bps };
        let action = Action { mint: &input.token.mint, amount: input.units, purpose };
        let (intent, vault) = (&self.intent().state, &self.vault);
        let spend = match unwind {
            // A position outlasts the permission to trade.
            true => Spend::as_unwind(intent, action, &vault.state, self.now(), vault),
            false => self.value(action),
        };
        let floor = spend.and_then(|spend| spend.floor(&vault.state, vault));
        let floor = floor.map_err(|error| Error::Refused(self.unpriced(error, action)))?;
        let lent = self.vault.after_fee(input);
        Ok(SwapOrder {
            taker: if unwind { vault.state.guardian } else { self.agent() },
            input,
            lent,
            floor: output.units(floor),
            slippage_bps,
            unwind,
        })
    }

    /// Prices the guardian's sale of `input`, a position of the intent, into the intent's home
    /// asset. [`Client::swap`] carries it out, whatever has stopped the intent.
    pub fn unwind_order(&self, input: TokenAmount, slippage_bps: Option<u16>) -> Result<SwapOrder> {
        let held = self.intent().state.position(&input.token.mint);
        let home = self.vault.home(self.intent()).filter(|_| input.units <= held);
        let home = home.ok_or_else(|| {
            let message =
                format!("{} holds a position of {}.", self.intent(), input.token.units(held));
            Error::Refused(Refusal { message, ..FuinError::NotAPosition.into() })
        })?;
        self.order(input, home, slippage_bps, true)
    }
}

impl Client {
    /// Wraps the instructions of one exchange in the loan and its settlement. The agent pays to open
    /// any token account that is missing. [`Plan::draft`](crate::Plan::draft) says whether it fits.
    pub fn swap(
        &self,
        context: &IntentContext,
        order: &SwapOrder,
        route: Vec<Instruction>,
        tables: Vec<LookupTable>,
    ) -> Result<Spending> {
        let exchange = route
            .first()
            .ok_or_else(|| Error::Invalid("The route has no instruction.".into()))?
            .program_id;
        let (vault, input, output) = (&context.vault, order.input, order.floor.token);
        #[cfg(feature = "dtf")]
        self.require_place_for_swap(context, input, output)?;

        let mut needed = vec![(input.token, order.taker), (output, order.taker)];
        needed.extend((!output.is_sol()).then_some((output, vault.address)));
        let mut accounts = vault.accounts.clone();
        accounts.load(self.chain(), needed.iter().map(|(token, owner)| token.account_of(owner)))?;
        let open = needed
            .iter()
            .filter_map(|(token, owner)| accounts.open_account(*token, &order.taker, owner));
        let setup = open.chain(self.unwrap_for(vault, input));

        let purpose = Purpose::Swap {
            exchange: &exchange,
            output_mint: &output.mint,
            slippage_bps: order.slippage_bps,
        };
        let action = Action { mint: &input.token.mint, amount: input.units, purpose };
        let mut spending = if order.unwind {
            let guardian = Agent {
                agent: order.taker,
                path: IntentPath { ancestors: Vec::new(), ..context.path() },
                prices: context.priced_assets(&action).iter().map(|it| it.price_account).collect(),
                ..self.agent(context)
            };
            let sale = setup.chain(guardian.unwind(input, output, order.slippage_bps, route));
            Spending {
                plan: Plan::unique(order.taker, sale),
                sent: input,
                net: order.lent,
                value: Some(0),
            }
        } else {
            self.spending(context, input, action, |agent| {
                setup.chain(agent.swap(input, output, order.slippage_bps, route)).collect()
            })?
        };
        spending.plan.lookup_tables = tables;
        Ok(spending)
    }
}
