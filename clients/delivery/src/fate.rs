//! What becomes of one reply.

use std::{
    fmt, mem,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use crate::lock;

/// How long after a reply a cancellation may still have crossed it. Some clients also cancel
/// requests whose replies they have read, when a deadline passes later.
pub const CROSSING: Duration = Duration::from_secs(3);

type Hook = Box<dyn FnOnce() + Send>;

/// A reply is written, or lost, or written and then doubted or lost. Hooks must not block.
#[derive(Clone, Default)]
pub struct Fate(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    written_at: Option<Instant>,
    /// Its write has begun, so the client may have it before `written_at` is set.
    has_left: bool,
    is_lost: bool,
    on_written: Vec<Hook>,
    on_doubted: Vec<Hook>,
    on_lost: Vec<Hook>,
}

/// Travels with a reply to where that is written. Dropping it on the way loses the reply.
#[derive(Default)]
pub struct Unwritten(Fate);

impl Unwritten {
    pub fn fate(&self) -> Fate {
        self.0.clone()
    }

    /// Call it just before the write.
    pub fn leave(&self) {
        lock(&self.0.0).has_left = true;
    }

    pub fn written(self) -> Fate {
        let mut state = lock(&self.0.0);
        (state.has_left, state.written_at) = (true, Some(Instant::now()));
        let hooks = mem::take(&mut state.on_written);
        drop(state);
        hooks.into_iter().for_each(|hook| hook());
        self.fate()
    }
}

impl Drop for Unwritten {
    fn drop(&mut self) {
        if self.0.is_waiting() {
            self.0.lose();
        }
    }
}

impl fmt::Debug for Fate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fate").finish_non_exhaustive()
    }
}

impl PartialEq for Fate {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Fate {
    /// Call it before the reply is on its way. The hook is dropped if the reply is lost first.
    pub fn on_written(&self, hook: impl FnOnce() + Send + 'static) {
        let mut state = lock(&self.0);
        if !state.is_lost {
            state.on_written.push(Box::new(hook));
        }
    }

    /// As [`on_written`](Self::on_written), for a [doubt](Self::doubt).
    pub fn on_doubted(&self, hook: impl FnOnce() + Send + 'static) {
        let mut state = lock(&self.0);
        if !state.is_lost {
            state.on_doubted.push(Box::new(hook));
        }
    }

    /// The hook runs at once if the reply is lost already.
    pub fn on_lost(&self, hook: impl FnOnce() + Send + 'static) {
        let mut state = lock(&self.0);
        if state.is_lost {
            drop(state);
            hook();
        } else {
            state.on_lost.push(Box::new(hook));
        }
    }

    /// The client has not read the reply, and never will.
    pub fn lose(&self) {
        let mut state = lock(&self.0);
        state.is_lost = true;
        let hooks = mem::take(&mut state.on_lost);
        let unused = (mem::take(&mut state.on_written), mem::take(&mut state.on_doubted));
        drop(state);
        hooks.into_iter().for_each(|hook| hook());
        drop(unused);
    }

    /// The client may not have read the reply. Of one that has not left, that is certain.
    pub fn doubt(&self) {
        let mut state = lock(&self.0);
        let (has_left, hooks) = (state.has_left, mem::take(&mut state.on_doubted));
        drop(state);
        if has_left { hooks.into_iter().for_each(|hook| hook()) } else { self.lose() }
    }

    /// The client has cancelled the request, which casts doubt on a reply that is not long past.
    pub fn cancel(&self) {
        self.cancel_at(Instant::now());
    }

    fn cancel_at(&self, now: Instant) {
        if lock(&self.0).written_at.is_none_or(|at| now < at + CROSSING) {
            self.doubt();
        }
    }

    pub fn is_lost(&self) -> bool {
        lock(&self.0).is_lost
    }

    pub(crate) fn is_waiting(&self) -> bool {
        let state = lock(&self.0);
        !state.is_lost && state.written_at.is_none()
    }

    /// Whether losing it would undo anything.
    pub fn matters(&self) -> bool {
        !lock(&self.0).on_lost.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hooks that run during `events`.
    fn hooks_run(events: impl FnOnce(Unwritten)) -> Vec<&'static str> {
        let (reply, (note, notes)) = (Unwritten::default(), std::sync::mpsc::channel());
        let hook = |name| {
            let note = note.clone();
            move || note.send(name).unwrap()
        };
        reply.fate().on_written(hook("written"));
        reply.fate().on_doubted(hook("doubted"));
        reply.fate().on_lost(hook("lost"));
        events(reply);
        notes.try_iter().collect()
    }

    #[test]
    fn a_cancellation_loses_a_reply_that_has_not_left_and_casts_doubt_on_a_recent_one() {
        assert_eq!(hooks_run(|reply| drop(reply.written())), ["written"]);
        assert_eq!(hooks_run(drop), ["lost"]);
        let cancel_first = |reply: Unwritten| {
            reply.fate().cancel();
            reply.written().lose();
        };
        assert_eq!(hooks_run(cancel_first), ["lost"]);
        let now = Instant::now();
        assert_eq!(hooks_run(|reply| reply.written().cancel_at(now)), ["written", "doubted"]);
        let during_the_write = |reply: Unwritten| {
            reply.leave();
            reply.fate().cancel();
            reply.written().lose();
        };
        assert_eq!(hooks_run(during_the_write), ["doubted", "written", "lost"]);
        let long_after = |reply: Unwritten| reply.written().cancel_at(Instant::now() + CROSSING);
        assert_eq!(hooks_run(long_after), ["written"]);
    }
}
