//! An approval or a rejection names only its request, whose own history says who asked, and for what.

use fuin_sdk::{
    Ask, Pubkey,
    chain::Page,
    history::{self, Operation},
};
use fuin_session::Result;
use rusqlite::Connection;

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
        let search = || self.search(request, position, earlier);
        if let Some((filed_at, filing)) = search()?
            && !self.lacks_records(filed_at, position)?
        {
            return Ok(Some(filing));
        }
        for listed in self.session.chain()?.signatures(request, &Page::newest(usize::MAX))? {
            if let Some(before) = self.position(&listed.signature)?.filter(|it| *it < position) {
                self.records(&[before])?;
            }
        }
        Ok(search()?.map(|(_, filing)| filing))
    }

    /// Looks back for the filing: in `earlier`, and then in the stored transactions before `position`.
    fn search(
        &self,
        request: &Pubkey,
        position: Position,
        earlier: &[history::Entry],
    ) -> Result<Option<(Position, Filing)>> {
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
            return Ok(Some((position, filing)));
        }
        let stored = self.positions(
            "SELECT slot, id FROM requests CROSS JOIN transactions USING (id)
             WHERE request = ? AND (slot, id) < (?, ?) ORDER BY slot DESC, id DESC",
            (request.as_array(), position.slot, position.id),
        )?;
        for before in stored {
            if let Some(record) = self.record(before)?
                && let Some(filing) = look_in(&self.decode(&record)?)
            {
                return Ok(Some((before, filing)));
            }
        }
        Ok(None)
    }

    /// Whether a transaction between the two has yet to be fetched. It could be an approval.
    fn lacks_records(&self, after: Position, before: Position) -> Result<bool> {
        let lacking = self.positions(
            "SELECT slot, id FROM transactions
             WHERE NOT posted AND (slot, id) > (?, ?) AND (slot, id) < (?, ?)
                 AND id NOT IN (SELECT id FROM records) LIMIT 1",
            (after.slot, after.id, before.slot, before.id),
        )?;
        Ok(!lacking.is_empty())
    }
}

/// Keeps which requests a stored transaction filed or approved.
pub(super) fn note(sql: &Connection, id: i64, entries: &[history::Entry]) -> rusqlite::Result<()> {
    for entry in entries {
        if let Operation::RequestFiled { request, .. }
        | Operation::RequestApproved { request, .. } = &entry.operation
        {
            sql.prepare_cached("INSERT OR IGNORE INTO requests VALUES (?, ?)")?
                .execute((request.as_array(), id))?;
        }
    }
    Ok(())
}
