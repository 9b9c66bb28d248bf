//! The words for a child that would be wider than its parent.

use fuin::FuinError::{self, *};
use fuin::instructions::{Revision, Update};
use fuin::policy::{Limit, Verdict, Widened, narrowing};
use fuin::state::*;

use crate::text::moment;
use crate::{IntentContext, IntentView, Permissions, Refusal};

impl IntentContext {
    /// Every reason for which the program would refuse this intent a child with `terms`.
    pub fn derivation_findings(&self, terms: &Terms) -> Vec<Refusal> {
        let mut findings = self.liveness_findings(1);
        findings.extend(self.child_findings(terms, &self.lineage, None));
        findings
    }

    /// Why this intent may not be given `terms` and a top-up, whoever asks.
    pub fn update_findings(&self, terms: &Terms, top_up: u64) -> Vec<Refusal> {
        let state = &self.intent().state;
        let update = Update {
            of: Revision::of(state),
            terms: terms.clone(),
            top_up,
            keep_recipients: false,
        };
        let mut findings = self.liveness_findings(0);
        findings.retain(|finding| matches!(finding.error, IntentRevoked | IntentExpired));
        findings.extend(self.child_findings(
            &update.into_terms(state),
            &self.lineage[1..],
            Some(state),
        ));
        findings
    }

    /// `above` starts with the parent. It is empty for a root.
    fn child_findings(
        &self,
        terms: &Terms,
        above: &[IntentView],
        current: Option<&IntentAccount>,
    ) -> Vec<Refusal> {
        if let Err(error) = terms.validate(&self.vault.state, above.is_empty()) {
            return vec![error.into()];
        }
        let Some(parent) = above.first() else { return Vec::new() };
        let nearest = above.iter().find(|it| !it.state.limits.has(FLAG_PARENT_RECIPIENTS));
        let fit = nearest.is_none_or(|it| it.state.may_pay_all(&terms.predicate.recipients));
        let widened = narrowing(terms, &parent.state, current, fit);
        let refusal = |error| Refusal {
            error,
            intent: Some(parent.address),
            message: self.too_wide(error, terms, parent, widened),
        };
        widened.verdict().broken().map(refusal).collect()
    }

    fn too_wide(
        &self,
        error: FuinError,
        child: &Terms,
        parent: &IntentView,
        widened: Widened,
    ) -> String {
        let wide = parent.state.terms();
        let advice = "A child can only narrow; leave a limit out to inherit it.";
        match error {
            ChildBudgetTooLarge if parent.remaining().is_unlimited() => format!(
                "{parent} has spent or handed down some of its unlimited budget, so it cannot hand all of it down. Give the child a budget with a limit."
            ),
            ChildBudgetTooLarge => format!(
                "A budget of {} is more than the {} that {parent} has left to hand down. Ask for less.",
                self.show(child.budget),
                self.show(parent.remaining().stored())
            ),
            ChildLossTooLarge => format!(
                "A loss limit of {} is more than the {} that {parent} has left to hand down. Ask for less.",
                self.show(child.max_loss),
                self.show(parent.state.extras().map_or(0, Extras::loss_left))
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
                Permissions::from(child.permissions & !wide.permissions),
                parent.permissions()
            ),
            _ => {
                let broken = |limit: Limit| {
                    widened.limits().any(|it| it == limit)
                        && Verdict::from(limit.rule()).into_result() == Err(error)
                };
                let limits = self.vault.limits_in_words(parent.state.unit, &wide).into_iter();
                let names: Vec<_> = limits
                    .filter(|(limit, ..)| broken(*limit))
                    .map(|(limit, name, value)| match (error, limit) {
                        (ChildCapTooWide, _) | (_, Limit::Slippage) => {
                            format!("{name} (at most {value})")
                        }
                        _ => name.into(),
                    })
                    .collect();
                format!(
                    "The child would be wider than {parent} in its {}. {advice}",
                    names.join(" and ")
                )
            }
        }
    }
}
