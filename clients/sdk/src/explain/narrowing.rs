//! The words for a child that would be wider than its parent.

use fuin::FuinError::{self, *};
use fuin::policy::{narrowing, widened_conditions};
use fuin::state::*;

use crate::text::{moment, percent};
use crate::{IntentContext, Refusal, permissions};

impl IntentContext {
    /// Every reason for which the program would refuse this intent a child with `terms`.
    pub fn derivation_findings(&self, terms: &Terms) -> Vec<Refusal> {
        let (parent, mut findings) = (self.intent(), self.liveness_findings(1));
        match Limits::new(terms, &self.vault.state) {
            Ok(child) => {
                findings.extend(narrowing(&child, &parent.state).broken().map(|error| Refusal {
                    error,
                    intent: Some(parent.address),
                    message: self.too_wide(error, &child),
                }))
            }
            Err(error) => findings.push(error.into()),
        }
        findings
    }

    fn too_wide(&self, error: FuinError, child: &Limits) -> String {
        let parent = self.intent();
        let wide = &parent.state.limits;
        let advice = "A child can only narrow; leave a limit out to inherit it.";
        match error {
            ChildBudgetTooLarge => format!(
                "A budget of {} is more than the {} that {parent} has left to hand down. Ask for less.",
                self.show(child.budget),
                self.show(parent.state.remaining())
            ),
            ChildExpiresAfterParent => format!(
                "The child would outlive {parent}, which expires at {}. {advice}",
                moment(wide.expires_at, self.now())
            ),
            DepthLimitExceeded => format!(
                "{parent} allows only {} more level(s) under it, the child included.",
                wide.levels_below
            ),
            PermissionsNotSubset => format!(
                "The child asks for {}, which {parent} lacks. It has: {}. {advice}",
                permissions::names(child.permissions & !wide.permissions),
                permissions::names(wide.permissions)
            ),
            ChildCapTooWide => {
                let amounts = [
                    ("per-action cap", child.per_action, wide.per_action),
                    ("period cap", child.per_period, wide.per_period),
                    ("approval threshold", child.approve_above, wide.approve_above),
                ];
                let wider = amounts.into_iter().filter(|(_, asked, limit)| asked > limit);
                let uses = (child.max_uses > wide.max_uses)
                    .then(|| format!("uses (at most {})", wide.max_uses));
                let caps: Vec<_> = wider
                    .map(|(name, _, limit)| format!("{name} (at most {})", self.show(limit)))
                    .chain(uses)
                    .collect();
                format!(
                    "The child would be wider than {parent} in its {}. {advice}",
                    caps.join(" and ")
                )
            }
            _ => {
                let conditions = [
                    (FLAG_PRICE, "price bounds"),
                    (FLAG_DEX, "exchanges"),
                    (FLAG_TIME, "time window"),
                    (FLAG_READ_ONLY, "read-only flag"),
                    (FLAG_RECIPIENT, "recipients"),
                    (FLAG_ASSET, "assets"),
                ];
                let widened = widened_conditions(child, wide);
                let slippage = (child.max_slippage_bps > wide.max_slippage_bps)
                    .then(|| format!("slippage (at most {})", percent(wide.max_slippage_bps)));
                let names: Vec<_> = conditions
                    .into_iter()
                    .filter(|(flag, _)| widened & flag != 0)
                    .map(|(_, name)| name.into())
                    .chain(slippage)
                    .collect();
                format!(
                    "The child would be wider than {parent} in its {}. {advice}",
                    names.join(" and ")
                )
            }
        }
    }
}
