//! An intent that is about to be signed or derived.

use std::time::Duration;

use fuin_sdk::{Amount, Grant, Permissions, Plan, Pubkey};

use super::{Budget, DAY, Holder, Outcome, World};

#[must_use = "sign or derive it"]
pub struct Draft<'w> {
    world: &'w World,
    parent: Option<Pubkey>,
    agent: Option<Pubkey>,
    grant: Grant,
}

impl<'w> Draft<'w> {
    pub(super) fn new(world: &'w World, parent: Option<Pubkey>, budget: Amount) -> Self {
        let expires_in = parent.is_none().then_some(30 * DAY);
        let grant = Grant { budget: Some(budget), expires_in, ..Grant::default() };
        Self { world, parent, agent: None, grant }
    }

    /// Sets anything that has no method of its own.
    pub fn with(mut self, change: impl FnOnce(&mut Grant)) -> Self {
        change(&mut self.grant);
        self
    }

    pub fn named(self, name: &str) -> Self {
        self.with(|grant| grant.name = name.into())
    }

    /// Grants it to this key, in place of a new one.
    pub fn held_by(self, agent: Pubkey) -> Self {
        Self { agent: Some(agent), ..self }
    }

    /// [`Permissions`], or `CAN_*` bits.
    pub fn can(self, permissions: impl Into<Permissions>) -> Self {
        self.with(|grant| grant.permissions = Some(permissions.into()))
    }

    pub fn per_action(self, cap: impl Budget) -> Self {
        self.with(|grant| grant.per_action = Some(cap.amount()))
    }

    pub fn per_day(self, cap: impl Budget) -> Self {
        self.with(|grant| grant.per_day = Some(cap.amount()))
    }

    pub fn per_week(self, cap: impl Budget) -> Self {
        self.with(|grant| grant.per_week = Some(cap.amount()))
    }

    pub fn per_month(self, cap: impl Budget) -> Self {
        self.with(|grant| grant.per_month = Some(cap.amount()))
    }

    /// May trade, and nothing else, within this loss limit.
    pub fn trading(self, max_loss: impl Budget) -> Self {
        self.can(Permissions::TRADE).with(|grant| grant.max_loss = Some(max_loss.amount()))
    }

    pub fn paying(self, recipients: &[Pubkey]) -> Self {
        self.with(|grant| grant.recipients = Some(recipients.to_vec()))
    }

    pub fn approve_above(self, threshold: impl Budget) -> Self {
        self.with(|grant| grant.approve_above = Some(threshold.amount()))
    }

    pub fn uses(self, count: u64) -> Self {
        self.with(|grant| grant.max_uses = Some(count))
    }

    pub fn expires_in(self, time: Duration) -> Self {
        self.with(|grant| grant.expires_in = Some(time))
    }

    /// Creates a root.
    #[track_caller]
    pub fn sign(self) -> Holder<'w> {
        let (intent, steps) = self.steps().unwrap();
        for plan in steps {
            self.world.execute(&plan).assert_ok();
        }
        Holder::of(self.world, intent)
    }

    /// Creates a child.
    #[track_caller]
    pub fn derive(self) -> Holder<'w> {
        self.sign()
    }

    /// Tries to create it, for a test that expects a refusal.
    pub fn attempt(self) -> Outcome {
        self.world.attempt(self.plan().map(|(_, plan)| plan))
    }

    /// Its address, and the plan that would create it.
    pub fn plan(&self) -> fuin_sdk::Result<(Pubkey, Plan)> {
        self.steps().map(|(intent, mut steps)| (intent, steps.swap_remove(0)))
    }

    fn steps(&self) -> fuin_sdk::Result<(Pubkey, Vec<Plan>)> {
        let (client, agent) = (&self.world.client, self.agent.unwrap_or_else(|| self.world.key()));
        match self.parent {
            Some(parent) => client.derive_in_steps(&client.context(parent)?, agent, &self.grant),
            None => client.sign_root_in_steps(&self.world.view(), agent, &self.grant),
        }
    }
}
