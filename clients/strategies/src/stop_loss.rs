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
    IntentContext, Node, Pubkey, Status, Token, TokenAmount, VaultView, program::state::CAN_TRADE,
};
use fuin_session::{Acting, Authority, Code, Error, Result, Session, journal};

use super::{
    Trade,
    leg::Leg,
    round::Failure,
    saved::{Effect, Strategy},
    steps,
};

/// An intent at its loss limit, with a session that signs as its agent.
pub struct Stopped {
    pub intent: Pubkey,
    session: Session,
}

/// Those whose key `by` holds, in the vaults that it finds or has traded in. A vault or an intent that
/// cannot be read hides no other.
pub fn find(by: &dyn Authority, strategies: &[Strategy]) -> Vec<Result<Stopped, Failure>> {
    let (session, mut found) = (by.session(), Vec::new());
    let failed = |id: String| move |error| Failure { id, error };
    let mut report = |error| found.push(Err(Failure { id: "loss limits".into(), error }));
    let vaults = session.vaults().map_err(&mut report).unwrap_or_default();
    let mut addresses: BTreeSet<_> = vaults.iter().map(|it| it.address).collect();
    if session.selected_vault().is_none() {
        addresses.extend(session.traded_vaults().map_err(&mut report).unwrap_or_default());
    }
    addresses.extend(strategies.iter().filter_map(|it| it.vault.as_ref()?.parse::<Pubkey>().ok()));

    for address in addresses {
        let read = || -> Result<_> {
            let client = session.client()?;
            let read = vaults.iter().find(|it| it.address == address).cloned();
            let vault = read.map_or_else(|| client.vault(address), Ok)?;
            let nodes = if vault.state.is_frozen() { vec![] } else { client.tree(&vault)?.nodes };
            Ok((vault, nodes))
        };
        match read() {
            Ok((vault, nodes)) => found.extend(nodes.iter().filter_map(|node| {
                let stopped = stopped(by, &vault, node, strategies);
                stopped.map_err(failed(node.intent.address.to_string())).transpose()
            })),
            Err(error) => found.push(Err(Failure { id: address.to_string(), error })),
        }
    }
    found
}

fn stopped(
    by: &dyn Authority,
    vault: &VaultView,
    node: &Node,
    strategies: &[Strategy],
) -> Result<Option<Stopped>> {
    let (session, state, intent) = (by.session(), &node.intent.state, node.intent.address);
    let trades = node.status == Status::Active && state.limits.can(CAN_TRADE);
    if !trades || state.positions().count() == 0 {
        return Ok(None);
    }
    let Some(key) = by.key_of(&state.agent.to_string())? else { return Ok(None) };
    if to_sell(&session.client()?.context(intent)?).is_empty() {
        return Ok(None);
    }
    // Only a rotation gives a key positions that it did not sign for, and that raises the revision.
    let bought_them = state.revision == 0;
    if !(bought_them || strategies.iter().any(|it| it.is_in(vault)) || session.has_chosen(vault)) {
        let message = format!(
            "It has reached its loss limit, and nothing was sold. Anyone can give a key an intent, \
             and nobody here has chosen its vault, {}.",
            vault.address
        );
        return Err(Error::new(Code::VaultNotChosen, message));
    }
    let session = session.with_agent(key).with_vault(Some(&vault.address.to_string()));
    Ok(Some(Stopped { intent, session }))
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
            let whole = Leg { sell: position, buy: home, effect: Effect::None };
            for step in steps::within(steps::CAPS_AND_APPROVAL, &context, &[whole]).legs {
                let sale = self.swap(step.sell, home, pool, dry_run);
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
    positions.retain(|&it| !steps::is_dust(context, it));
    positions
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
