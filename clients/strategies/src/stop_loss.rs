//! Selling the positions of an intent that has reached its loss limit.
//!
//! Past the limit the program lets an intent sell only its own positions, so a sale that is repeated
//! after a crash, or by a second runner, cannot reach the vault's other holdings.

use std::collections::BTreeSet;

use fuin_core::swap::{self, SwapTerms};
use fuin_sdk::{
    IntentContext, Pubkey, Status, Token, TokenAmount,
    program::{
        policy::{self, Action, Purpose},
        state::CAN_TRADE,
    },
};
use fuin_session::{Acting, Authority, Result, Session, journal};

use super::{Trade, saved::Strategy, weights::SMALLEST_SWAP};

/// A position that the per-action cap splits further is finished in later rounds.
const MAX_SALES: u64 = 32;

/// An intent at its loss limit, with a session that signs as its agent.
pub struct Stopped {
    pub intent: Pubkey,
    session: Session,
}

/// Those whose key `by` holds, in the vaults that it knows or that its strategies trade in.
pub fn find(by: &dyn Authority, strategies: &[Strategy]) -> Result<Vec<Stopped>> {
    let (session, mut stopped) = (by.session(), Vec::new());
    let (client, mut vaults) = (session.client()?, session.vaults()?);
    let traded: BTreeSet<Pubkey> =
        strategies.iter().filter_map(|it| it.vault.as_ref()?.parse().ok()).collect();
    for address in traded {
        if vaults.iter().all(|vault| vault.address != address) {
            vaults.push(client.vault(address)?);
        }
    }
    for vault in vaults.iter().filter(|vault| !vault.state.is_frozen()) {
        for node in client.tree(vault)?.nodes {
            let (state, intent) = (&node.intent.state, node.intent.address);
            let trades = node.status == Status::Active && state.limits.can(CAN_TRADE);
            if trades
                && state.positions().count() > 0
                && let Some(key) = by.key_of(&state.agent.to_string())?
                && is_at_limit(&client.context(intent)?)
            {
                stopped.push(Stopped { intent, session: session.with_agent(key) });
            }
        }
    }
    Ok(stopped)
}

impl Stopped {
    /// Each sale, or why it failed. A position that cannot be sold holds up no other.
    pub fn sell(&self, strategies: &[Strategy], dry_run: bool) -> Vec<Result<Trade>> {
        let context = match self.session.intent(Some(&self.intent.to_string())) {
            Ok(context) => context,
            Err(error) => return vec![Err(error)],
        };
        let Some(home) = context.vault.home(context.intent()) else { return Vec::new() };
        let mut sales = Vec::new();
        for position in worth_selling(&context) {
            let pool = pool_for(strategies, &context, [position.token, home]);
            for part in parts(&context, position, home) {
                let sale = self.swap(part, home, pool, dry_run);
                let failed = sale.is_err();
                sales.push(sale);
                if failed {
                    break;
                }
            }
        }
        sales
    }

    fn swap(
        &self,
        sell: TokenAmount,
        buy: Token,
        pool: Option<&str>,
        dry_run: bool,
    ) -> Result<Trade> {
        let terms = SwapTerms {
            input_mint: sell.token.mint.to_string(),
            output_mint: Some(buy.mint.to_string()),
            pool_address: pool.map(Into::into),
            amount_ui: Some(sell.number().into()),
            ..SwapTerms::default()
        };
        let (intent, idempotency_key) = (Some(self.intent.to_string()), Some(journal::fresh_key()));
        let args =
            swap::Args { terms, acting: Acting { intent, idempotency_key, sub_agent: None } };
        if dry_run {
            return swap::preview(&self.session, args)?.try_into();
        }
        Ok(swap::execute(&self.session, args)?.into())
    }
}

fn worth_selling(context: &IntentContext) -> Vec<TokenAmount> {
    let mut positions = swap::sellable_positions(context);
    positions.retain(|&it| context.vault.worth(it).is_none_or(|usd| usd >= SMALLEST_SWAP));
    positions
}

/// Whether its own limit, or an ancestor's, now lets it do nothing but sell.
fn is_at_limit(context: &IntentContext) -> bool {
    let (vault, intent) = (&context.vault, context.intent());
    // The program counts a missing price as the worst loss. That allows a sale, and is no reason for one.
    let home = vault.home(intent).filter(|_| vault.profit(intent).is_some());
    let sale = home.zip(worth_selling(context).pop());
    let Some((_, trade)) = sale.and_then(|(home, position)| valued(context, position, home)) else {
        return false;
    };
    context.levels().any(|(distance, level)| {
        // One that has handed down its whole limit is at it before it has lost anything.
        let has_lost = distance > 0 || trade.loss > 0;
        let extras = level.state.extras();
        has_lost && extras.is_some_and(|it| trade.loss_counted(it, distance) >= it.max_loss)
    })
}

/// The sale of `position` as the program would value it: its worth, and the intent's loss.
fn valued(
    context: &IntentContext,
    position: TokenAmount,
    home: Token,
) -> Option<(u64, policy::Trade)> {
    let purpose =
        Purpose::Swap { exchange: &Pubkey::default(), output_mint: &home.mint, slippage_bps: 0 };
    let action = Action { mint: &position.token.mint, amount: position.units, purpose };
    let spend = context.value(action).ok()?;
    Some((spend.worth(), spend.trade?))
}

/// Equal parts that each fit under the per-action cap, with 2% to spare for a price that moves.
fn parts(context: &IntentContext, position: TokenAmount, home: Token) -> Vec<TokenAmount> {
    let cap = context.lineage.iter().map(|intent| intent.state.limits.per_action).min();
    let worth = valued(context, position, home).map_or(0, |(worth, _)| worth);
    let count = worth.saturating_add(worth / 50).div_ceil(cap.unwrap_or(u64::MAX).max(1)).max(1);
    let (size, spare) = (position.units / count, position.units % count);
    let part = |index| position.token.units(size + u64::from(index < spare));
    (0..count.min(MAX_SALES)).map(part).collect()
}

/// The pool in which one of the vault's strategies trades this pair, for a cluster without Jupiter.
fn pool_for<'a>(
    strategies: &'a [Strategy],
    context: &IntentContext,
    pair: [Token; 2],
) -> Option<&'a str> {
    let vault = &context.vault;
    let is_in_pair = |name: &&str| vault.token(name).is_ok_and(|token| pair.contains(&token));
    let here = strategies.iter().filter(|it| it.is_in(vault));
    here.filter(|it| it.params.assets().iter().all(is_in_pair))
        .find_map(|it| it.params.pool_address())
}
