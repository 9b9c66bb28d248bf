//! Accounts of an older layout are upgraded by the first transaction that needs them to be.

use std::collections::BTreeMap;

use fuin::state::{Intent, Request, Vault, v1, version_of};

use super::Client;
use crate::{IntentView, Plan, Pubkey, RequestView, Result, Snapshot};

impl Client {
    /// `plan`, with an upgrade first if it names accounts of an older layout. [`Client::prepare`]
    /// does this by itself, so call it only for a plan that is signed some other way.
    ///
    /// The plan's own signer vouches for the upgrade, so a relayer still pays only the fee.
    pub fn upgraded(&self, mut plan: Plan) -> Result<Plan> {
        let program = self.programs.fuin;
        let ours = plan.instructions.iter().filter(|it| it.program_id == program);
        let metas: Vec<_> = ours.flat_map(|instruction| &instruction.accounts).collect();
        let payer = metas.iter().find(|meta| meta.is_signer).map_or(plan.payer, |meta| meta.pubkey);
        let snapshot = self.snapshot(metas.iter().map(|meta| meta.pubkey))?;

        let mut by_vault = BTreeMap::<Pubkey, Vec<Pubkey>>::new();
        for address in metas.iter().map(|meta| meta.pubkey) {
            let account = snapshot.get(&address);
            let vault = match self.outdated(&snapshot, &address) {
                None => continue,
                Some(Kind::Vault) => address,
                Some(Kind::Intent) => IntentView::read(&program, address, account)?.state.vault,
                Some(Kind::Request) => RequestView::read(&program, address, account)?.state.vault,
            };
            let others = by_vault.entry(vault).or_default();
            if address != vault && !others.contains(&address) {
                others.push(address);
            }
        }
        for (vault, others) in by_vault {
            let guardian = self.vault(vault)?.state.guardian;
            let upgrade = self.programs.upgrade_accounts(payer, vault, guardian, others);
            plan.instructions.insert(0, upgrade);
        }
        Ok(plan)
    }

    /// What stands at `address`, if it is an account of ours in an older layout.
    pub(super) fn outdated(&self, snapshot: &Snapshot, address: &Pubkey) -> Option<Kind> {
        let data = &snapshot.get(address).filter(|it| it.owner == self.programs.fuin)?.data;
        let versions = [
            (Kind::Vault, version_of::<Vault>(data)),
            (Kind::Intent, version_of::<Intent>(data)),
            (Kind::Request, version_of::<Request>(data)),
        ];
        versions
            .into_iter()
            .find(|(_, version)| *version == Some(v1::VERSION))
            .map(|(kind, _)| kind)
    }
}

pub(super) enum Kind {
    Vault,
    Intent,
    Request,
}
