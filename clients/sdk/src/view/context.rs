use fuin::policy::{Action, Purpose, Spend};
use fuin::state::{Asset, CAN_TRADE, FLAG_PRICE, FLAG_RECIPIENT, UNIT_USD, sorted};

use super::{IntentView, Snapshot, Status, VaultView};
use crate::build::IntentPath;
use crate::chain::Chain;
use crate::{Error, Pubkey, Result};

/// An intent with all that decides what it may do now: its ancestors, vault, prices and the time.
#[derive(Clone, Debug)]
pub struct IntentContext {
    pub vault: VaultView,
    /// The intent, then its ancestors up to the root, or up to one that has been closed.
    pub lineage: Vec<IntentView>,
}

impl IntentContext {
    /// Asks `chain` for whatever `accounts` lacks.
    pub fn read(
        chain: &dyn Chain,
        program: &Pubkey,
        intent: Pubkey,
        mut accounts: Snapshot,
    ) -> Result<Self> {
        accounts.load(chain, [intent])?;
        let mut top = IntentView::read(program, intent, accounts.get(&intent))?;
        let mut lineage = vec![top.clone()];
        while !top.state.is_root() {
            accounts.load(chain, [top.state.parent, top.state.vault])?;
            match IntentView::read(program, top.state.parent, accounts.get(&top.state.parent)) {
                Ok(parent) if parent.is_parent_of(&top) => top = parent,
                Ok(_) | Err(Error::NotFound(_)) => break,
                Err(error) => return Err(error),
            }
            lineage.push(top.clone());
        }
        Ok(Self { vault: VaultView::read(chain, program, top.state.vault, accounts)?, lineage })
    }

    pub fn intent(&self) -> &IntentView {
        &self.lineage[0]
    }

    pub fn agent(&self) -> Pubkey {
        self.intent().state.agent
    }

    pub fn now(&self) -> i64 {
        self.vault.now()
    }

    pub fn path(&self) -> IntentPath {
        let children = self.lineage.iter().filter(|intent| !intent.state.is_root());
        let ancestors = children.map(|child| child.state.parent).collect();
        IntentPath { vault: self.vault.address, intent: self.intent().address, ancestors }
    }

    /// Each intent of the lineage, with its distance from the first.
    pub fn levels(&self) -> impl Iterator<Item = (u8, &IntentView)> {
        (0..).zip(&self.lineage)
    }

    /// Taking the ancestors into account, and not the vault's freeze.
    pub fn status(&self) -> Status {
        let whole = self.lineage.iter().any(|intent| intent.state.is_root());
        let worst = self.lineage.iter().map(|intent| intent.own_status(self.now())).max();
        worst.filter(|_| whole).unwrap_or(Status::Orphaned)
    }

    /// Exactly how much of its budget the intent can still spend, in the tree's unit.
    pub fn remaining(&self) -> u64 {
        self.unspent().min(self.intent().remaining().stored())
    }

    /// What it and its descendants together can still spend. [`Limit::new`](crate::Limit::new) reads
    /// this and [`remaining`](Self::remaining).
    pub fn unspent(&self) -> u64 {
        let left = self.lineage.iter().map(|intent| intent.unspent().stored());
        left.min().filter(|_| !self.status().is_dead()).unwrap_or(0)
    }

    /// The tightest slippage limit in the lineage.
    pub fn max_slippage_bps(&self) -> u16 {
        self.lineage.iter().map(|intent| intent.state.limits.max_slippage_bps).min().unwrap_or(0)
    }

    /// The wallets that every list in the lineage allows. `None` if there is no list.
    pub fn recipients(&self) -> Option<Vec<Pubkey>> {
        let listing = self.lineage.iter().filter(|intent| intent.state.limits.has(FLAG_RECIPIENT));
        let lists: Vec<_> = listing.map(|intent| intent.state.recipients()).collect();
        let allowed = |key: &&Pubkey| lists.iter().all(|list| sorted::contains(list, key));
        Some(lists.first()?.iter().filter(allowed).copied().collect())
    }

    /// A budget, cap or charge in the tree's unit.
    pub fn show(&self, value: u64) -> String {
        self.vault.show(value, self.intent().state.unit)
    }

    /// Values `action` as the program would at this moment.
    pub fn value<'a>(&self, action: Action<'a>) -> std::result::Result<Spend<'a>, fuin::FuinError> {
        Spend::by(&self.intent().state, action, &self.vault.state, self.now(), &self.vault)
    }

    /// The assets whose feeds the program will read for `action`.
    pub fn priced_assets(&self, action: &Action) -> Vec<&Asset> {
        let input = self.vault.asset(action.mint);
        let traded = match action.purpose {
            Purpose::Swap { output_mint, .. } => [input, self.vault.asset(output_mint)],
            _ => [
                input
                    .filter(|asset| self.intent().state.unit == UNIT_USD && asset.fixed_price == 0),
                None,
            ],
        };
        let state = &self.intent().state;
        let mut held = Vec::new();
        if state.limits.can(CAN_TRADE) && matches!(action.purpose, Purpose::Swap { .. }) {
            // The loss limit values every position. Dollars need no feed where there is a fixed price.
            let priced = |asset: &&Asset| state.unit != UNIT_USD || asset.fixed_price == 0;
            let assets = state.positions().filter_map(|position| self.vault.asset(&position.asset));
            held.extend(assets.filter(priced));
            held.extend((state.unit != UNIT_USD).then(|| self.vault.state.asset(state.unit)));
        }
        let limits = self.lineage.iter().map(|intent| &intent.state.limits);
        let watched = limits
            .filter(|limits| limits.has(FLAG_PRICE))
            .map(|limits| self.vault.state.asset(limits.price_asset));
        let mut assets: Vec<_> = traded
            .into_iter()
            .flatten()
            .chain(watched)
            .chain(held)
            .filter(|asset| asset.has_feed())
            .collect();
        assets.sort_by_key(|asset| asset.price_account);
        assets.dedup_by_key(|asset| asset.price_account);
        assets
    }
}
