use std::time::Duration;

use fuin::instructions::{Approval, Revision};
use fuin::state::{Ask, MAX_REASON_LEN, REQUEST_SECONDS, STATUS_OPEN};

use super::Client;
use crate::build::{Agent, Control, IntentPath, Superior, random};
use crate::{Error, IntentContext, Plan, Pubkey, RequestView, Result, VaultView};

pub(super) fn nonce() -> u64 {
    u64::from_le_bytes(random())
}

impl Client {
    /// Builders for an intent's agent, with no prices and no approval filled in.
    pub fn agent(&self, context: &IntentContext) -> Agent {
        Agent {
            programs: self.programs,
            agent: context.agent(),
            path: context.path(),
            prices: Vec::new(),
            approval: None,
        }
    }

    /// Replaces the intent's key, signed by the guardian or an ancestor's agent.
    pub fn rotate(&self, authority: Pubkey, context: &IntentContext, new_agent: Pubkey) -> Plan {
        let of = Revision::of(&context.intent().state);
        Plan::new(
            authority,
            [self.superior(authority, context.path()).rotate_intent(of, new_agent)],
        )
    }

    /// Builders for the guardian or an ancestor's agent, who also pays any rent.
    pub fn superior(&self, authority: Pubkey, path: IntentPath) -> Superior {
        Superior { programs: self.programs, authority, payer: authority, path }
    }

    /// Pauses, resumes or revokes, signed by the guardian or an agent at or above the intent.
    pub fn control(&self, control: Control, authority: Pubkey, context: &IntentContext) -> Plan {
        Plan::new(authority, [self.programs.control(control, authority, &context.path())])
    }

    /// Returns an expired intent's unspent budget to its parent. Anyone may pay for it.
    pub fn sweep(&self, payer: Pubkey, context: &IntentContext) -> Plan {
        Plan::new(payer, [self.programs.sweep_intent(&context.path())])
    }

    /// Closes a dead intent, sweeping it first if it expired. Anyone may pay for it.
    pub fn close(&self, payer: Pubkey, context: &IntentContext) -> Plan {
        let (intent, path) = (&context.intent().state, context.path());
        let unswept =
            !intent.is_root() && intent.status == STATUS_OPEN && intent.is_expired(context.now());
        let sweep = unswept.then(|| self.programs.sweep_intent(&path));
        Plan::new(payer, sweep.into_iter().chain([self.programs.close_intent(&path, intent.payer)]))
    }

    /// Asks the guardian. Returns the request's address too.
    pub fn file_request(
        &self,
        context: &IntentContext,
        ask: Ask,
        reason: &str,
    ) -> Result<(Pubkey, Plan)> {
        if reason.len() > MAX_REASON_LEN {
            return Err(Error::Invalid(format!(
                "A reason is at most {MAX_REASON_LEN} bytes long, and this one has {}.",
                reason.len()
            )));
        }
        let (request, instruction) = self.agent(context).file_request(nonce(), ask, reason.into());
        Ok((request, Plan::unique(context.agent(), [instruction])))
    }

    /// Approves `request` as it was read, so pass the very view that the guardian was shown.
    pub fn approve(
        &self,
        vault: &VaultView,
        request: &RequestView,
        valid_for: Duration,
    ) -> Result<Plan> {
        let valid_seconds = u32::try_from(valid_for.as_secs())
            .ok()
            .filter(|seconds| (1..=REQUEST_SECONDS).contains(seconds));
        let valid_seconds = valid_seconds
            .ok_or_else(|| Error::Invalid("An approval lasts from a second to 7 days.".into()))?;
        let approval = Approval {
            ask: request.state.ask.clone(),
            serial: request.state.serial,
            valid_seconds,
        };
        Ok(Plan::new(
            vault.state.guardian,
            [self.guardian(vault).approve_request(request.address, approval)],
        ))
    }

    pub fn reject(&self, vault: &VaultView, request: &RequestView) -> Plan {
        Plan::new(vault.state.guardian, [self.guardian(vault).reject_request(request.address)])
    }
}
