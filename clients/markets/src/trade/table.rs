//! The agent's own lookup tables, which make room for a route beside a deep lineage.
//!
//! They are found through the chain's history, so nothing is stored, and an agent that starts from
//! its key alone never pays for the same table twice.

use std::time::{Duration, Instant};

use fuin_sdk::chain::ChainError;
use fuin_sdk::{Client, Error, LookupTable, Plan, Pubkey, Result};

use super::Trade;
use crate::route::RouteError;

const WARM_UP: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(200);

impl Trade<'_> {
    /// Whether [`Trade::open_table`] must come before the transaction can be simulated or signed.
    pub fn needs_table(&self) -> bool {
        self.wanted_table.is_some()
    }

    /// Creates the table that the transaction needs, if it needs one, at the agent's cost. `execute`
    /// signs a plan as the agent and lands it.
    pub fn open_table<E: From<RouteError>>(
        &mut self,
        execute: impl FnOnce(&Plan) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let Some(addresses) = self.wanted_table.take() else { return Ok(()) };
        open(self.client, &mut self.spending.plan, &addresses, execute)
    }
}

/// Adds a table of `addresses` to the plan. Its payer creates one, unless a scan finds that it has one.
pub fn open<E: From<RouteError>>(
    client: &Client,
    plan: &mut Plan,
    addresses: &[Pubkey],
    execute: impl FnOnce(&Plan) -> std::result::Result<(), E>,
) -> std::result::Result<(), E> {
    // Many endpoints refuse the scan, which then costs a new table, and not the trade.
    if let Ok(Some(table)) =
        client.scan_for_lookup_table(&plan.payer, |it| fits_with(plan, it).is_ok())
    {
        plan.lookup_tables.push(table);
        return Ok(());
    }
    let (address, creation) =
        client.create_lookup_table(plan.payer, addresses).map_err(RouteError::from)?;
    execute(&creation)?;
    plan.lookup_tables.push(once_usable(client, address).map_err(RouteError::from)?);
    Ok(())
}

/// Makes `plan` fit with a table that its payer already has, or says what a new one must hold.
pub fn fit(client: &Client, plan: &mut Plan) -> Result<Option<Vec<Pubkey>>> {
    match plan.draft() {
        Err(Error::TooLarge { .. }) => {}
        other => return other.map(|_| None),
    }
    // The vault's side of a swap is the same from one route to the next.
    let ours = plan.instructions.iter().filter(|it| it.program_id == client.programs().fuin);
    let metas = ours.flat_map(|instruction| &instruction.accounts).filter(|meta| !meta.is_signer);
    let mut addresses: Vec<_> = metas.map(|meta| meta.pubkey).collect();
    addresses.sort_unstable();
    addresses.dedup();

    fits_with(plan, &LookupTable { key: Pubkey::default(), addresses: addresses.clone() })?;
    match client.find_lookup_table(&plan.payer, |table| fits_with(plan, table).is_ok()) {
        Ok(Some(table)) => plan.lookup_tables.push(table),
        Err(error) if error.is_retryable() => return Err(error),
        // An endpoint that keeps no history costs a new table, and not the trade.
        Ok(None) | Err(_) => return Ok(Some(addresses)),
    }
    Ok(None)
}

fn fits_with(plan: &Plan, table: &LookupTable) -> Result<()> {
    let lookup_tables = [&plan.lookup_tables[..], std::slice::from_ref(table)].concat();
    Plan { lookup_tables, ..plan.clone() }.draft().map(drop)
}

/// A table's entries can be used only from the slot after the one that wrote them.
fn once_usable(client: &Client, address: Pubkey) -> Result<LookupTable> {
    let started = Instant::now();
    while started.elapsed() < WARM_UP {
        match client.lookup_tables(&[address]).map(|mut tables| tables.pop()) {
            Ok(Some(table)) if !table.addresses.is_empty() => return Ok(table),
            Ok(_) | Err(Error::NotFound(_)) => std::thread::sleep(POLL),
            Err(error) => return Err(error),
        }
    }
    let message =
        format!("The new lookup table {address} is not usable yet. Nothing was traded; try again.");
    Err(ChainError::NotReady(message).into())
}
