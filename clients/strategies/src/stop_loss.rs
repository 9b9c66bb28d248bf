//! Selling the positions of an intent that has reached its loss limit.
//!
//! A runner reads the positions under the store's lock, so neither a second runner nor one that
//! follows a crash sells them again.

use std::collections::BTreeSet;

use fuin_core::{
    intent::Loss,
    swap::{self, SwapTerms},
};
use fuin_sdk::{
    IntentContext, Node, Pubkey, Status, Token, TokenAmount,
    program::{
        policy::{Action, Purpose},
        state::CAN_TRADE,
    },
};
use fuin_session::{Acting, Authority, Code, Error, Result, Session, journal};

use super::{Trade, round::Failure, saved::Strategy, weights::SMALLEST_SWAP};

/// A position that a cap splits further is finished in later rounds.
const MAX_SALES: u64 = 32;

/// An intent at its loss limit, with a session that signs as its agent.
pub struct Stopped {
    pub intent: Pubkey,
    session: Session,
}

/// Those whose key `by` holds, in the vaults that it knows or that its strategies trade in. A vault or
/// an intent that cannot be read hides no other.
pub fn find(by: &dyn Authority, strategies: &[Strategy]) -> Vec<Result<Stopped, Failure>> {
    let (session, mut found) = (by.session(), Vec::new());
    let failed = |id: String| move |error| Failure { id, error };
    let vaults = session.vaults().unwrap_or_else(|error| {
        found.push(Err(Failure { id: "loss limits".into(), error }));
        Vec::new()
    });

    // Anyone can hand a key an intent at its limit, and the key would pay the fees of every sale.
    let guardians = session.known_guardians().unwrap_or_default();
    let is_chosen = !session.has_agent() || vaults.len() == 1;
    let mut trusted: BTreeSet<Pubkey> =
        strategies.iter().filter_map(|it| it.vault.as_ref()?.parse().ok()).collect();
    let known = vaults.iter().filter(|it| is_chosen || guardians.contains(&it.state.guardian));
    trusted.extend(known.map(|it| it.address));

    for &address in trusted.union(&vaults.iter().map(|it| it.address).collect()) {
        let nodes = || -> Result<_> {
            let client = session.client()?;
            let read = vaults.iter().find(|it| it.address == address).cloned();
            let vault = read.map_or_else(|| client.vault(address), Ok)?;
            Ok(if vault.state.is_frozen() { Vec::new() } else { client.tree(&vault)?.nodes })
        };
        match nodes() {
            Ok(nodes) => found.extend(nodes.iter().filter_map(|node| {
                let stopped = stopped(by, node, trusted.contains(&address));
                stopped.map_err(failed(node.intent.address.to_string())).transpose()
            })),
            Err(error) => found.push(Err(Failure { id: address.to_string(), error })),
        }
    }
    found
}

fn stopped(by: &dyn Authority, node: &Node, is_trusted: bool) -> Result<Option<Stopped>> {
    let (session, state, intent) = (by.session(), &node.intent.state, node.intent.address);
    let trades = node.status == Status::Active && state.limits.can(CAN_TRADE);
    if !trades || state.positions().count() == 0 {
        return Ok(None);
    }
    let Some(key) = by.key_of(&state.agent.to_string())? else { return Ok(None) };
    if to_sell(&session.client()?.context(intent)?).is_empty() {
        return Ok(None);
    }
    if !is_trusted {
        let message = format!(
            "It has reached its loss limit, and nothing was sold: this key has intents in several \
             vaults, and the guardian of {} is unknown here. If it is yours, name it with --vault.",
            state.vault
        );
        return Err(Error::new(Code::AmbiguousVault, message));
    }
    Ok(Some(Stopped { intent, session: session.with_agent(key) }))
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
        for position in to_sell(&context) {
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

/// Nothing, while it is within its limit.
fn to_sell(context: &IntentContext) -> Vec<TokenAmount> {
    if !Loss::of(context).is_some_and(Loss::calls_for_sale) {
        return Vec::new();
    }
    let mut positions = swap::sellable_positions(context);
    positions.retain(|&it| context.vault.worth(it).is_none_or(|usd| usd >= SMALLEST_SWAP));
    positions
}

/// Equal parts that each fit under the per-action cap and the approval threshold, with 2% to spare for
/// a price that moves.
fn parts(context: &IntentContext, position: TokenAmount, home: Token) -> Vec<TokenAmount> {
    let limits = context.lineage.iter().map(|intent| &intent.state.limits);
    // No part fits under a threshold of zero, so that is no reason to split.
    let caps = limits.flat_map(|it| [it.per_action, it.approve_above]);
    let cap = caps.filter(|&cap| cap > 0).min();
    let purpose =
        Purpose::Swap { exchange: &Pubkey::default(), output_mint: &home.mint, slippage_bps: 0 };
    let action = Action { mint: &position.token.mint, amount: position.units, purpose };
    let worth = context.value(action).map_or(0, |spend| spend.worth());
    let count = worth.saturating_add(worth / 50).div_ceil(cap.unwrap_or(u64::MAX)).max(1);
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
