//! An approval or a rejection names only its request, whose own history says who asked, and for what.

use fuin_sdk::{
    Ask, Pubkey,
    chain::Page,
    history::{self, Operation},
};
use fuin_session::Result;

use super::{Index, Position};

/// A request as it stood when the guardian decided it.
pub struct Filing {
    pub intent: Pubkey,
    pub ask: Ask,
    pub was_approved: bool,
}

impl Index {
    /// What the last of `entries` decides, if it is a decision. They are the first entries of the
    /// transaction at `position`.
    pub(super) fn filing(
        &self,
        position: Position,
        entries: &[history::Entry],
    ) -> Result<Option<Filing>> {
        let Some((decision, earlier)) = entries.split_last() else { return Ok(None) };
        let (Operation::RequestApproved { request, .. } | Operation::RequestRejected { request }) =
            &decision.operation
        else {
            return Ok(None);
        };
        let mut was_approved = false;
        let mut look_in = |entries: &[history::Entry]| {
            entries.iter().rev().find_map(|entry| match &entry.operation {
                Operation::RequestFiled { request: filed, ask, .. } if filed == request => {
                    Some(Filing { intent: entry.intent?, ask: ask.clone(), was_approved })
                }
                Operation::RequestApproved { request: approved, .. } => {
                    was_approved |= approved == request;
                    None
                }
                _ => None,
            })
        };
        if let Some(filing) = look_in(earlier) {
            return Ok(Some(filing));
        }
        for listed in self.session.chain()?.signatures(request, &Page::newest(usize::MAX))? {
            if let Some(before) = self.position(&listed.signature)?.filter(|it| *it < position)
                && let Some(filing) = look_in(&self.decode(&self.records(&[before])?[0])?)
            {
                return Ok(Some(filing));
            }
        }
        Ok(None)
    }
}
