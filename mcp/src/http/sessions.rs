//! Who owns each session of the revisions before 2026-07-28.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Mutex, PoisonError},
};

/// Clients often leave without closing their session, so a user's least recently used one makes room.
const MAX_PER_USER: usize = 256;

#[derive(Default)]
pub(crate) struct Sessions(Mutex<HashMap<String, VecDeque<String>>>);

impl Sessions {
    /// Records a new session, and returns one that must close to make room for it.
    pub fn open(&self, user: &str, id: &str) -> Option<String> {
        let mut users = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let sessions = users.entry(user.into()).or_default();
        sessions.push_front(id.into());
        if sessions.len() > MAX_PER_USER { sessions.pop_back() } else { None }
    }

    pub fn close(&self, user: &str, id: &str) {
        if let Some(sessions) = self.0.lock().unwrap_or_else(PoisonError::into_inner).get_mut(user)
        {
            sessions.retain(|own| own != id);
        }
    }

    /// Whether the session is this user's. If so, it counts as just used.
    pub fn resume(&self, user: &str, id: &str) -> bool {
        let mut users = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(sessions) = users.get_mut(user) else { return false };
        let found = sessions.iter().position(|own| own == id).and_then(|at| sessions.remove(at));
        found.map(|id| sessions.push_front(id)).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_session_left_longest_makes_room() {
        let sessions = Sessions::default();
        assert!((0..MAX_PER_USER).all(|id| sessions.open("ops", &id.to_string()).is_none()));
        assert!(sessions.resume("ops", "0"));
        assert_eq!(sessions.open("ops", "new").as_deref(), Some("1"));
        assert!(!sessions.resume("ops", "1"));

        sessions.close("ops", "new");
        assert_eq!(sessions.open("ops", "newer"), None);
    }
}
