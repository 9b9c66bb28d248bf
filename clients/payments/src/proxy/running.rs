//! Telling a retry from an identical request that runs beside the first.
//!
//! A retry waits for the call that its client left, and then finds that call's payment in the
//! journal. Any other request is a purchase of its own.

use std::{
    sync::{Condvar, Mutex, MutexGuard, PoisonError, Weak},
    thread,
    time::Duration,
};

use fuin_delivery::Fate;
use serde_json::Value;

/// A retry can be read a moment before the end of the connection that it replaces.
const HANG_UP_GRACE: Duration = Duration::from_millis(100);

/// Alive while a client waits for its answer, or reads one that it has no reason to retry.
type Presence = Weak<()>;

/// The keyless calls in progress.
#[derive(Default)]
pub struct Running {
    calls: Mutex<Vec<Call>>,
    ended: Condvar,
}

struct Call {
    identity: Value,
    reply: Fate,
    client: Presence,
    has_retry: bool,
}

/// One request's place among them, until it is dropped.
pub struct Place<'a> {
    running: &'a Running,
    pub reply: Fate,
    client: Presence,
}

impl Running {
    pub fn place(&self, reply: Fate, client: Presence) -> Place<'_> {
        Place { running: self, reply, client }
    }

    fn calls(&self) -> MutexGuard<'_, Vec<Call>> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Place<'_> {
    /// If an identical call's client has gone, waits for that call to end.
    pub fn enter(&self, identity: &Value) {
        let is_twin = |call: &Call| call.identity == *identity && !call.has_retry;
        let is_left = |call: &Call| {
            is_twin(call) && (call.client.strong_count() == 0 || call.reply.is_lost())
        };
        let mut calls = self.running.calls();
        if calls.iter().any(is_twin) && !calls.iter().any(is_left) {
            drop(calls);
            thread::sleep(HANG_UP_GRACE);
            calls = self.running.calls();
        }
        let left = calls.iter_mut().find(|call| is_left(call)).map(|call| {
            call.has_retry = true;
            call.reply.clone()
        });
        let (identity, reply, client) = (identity.clone(), self.reply.clone(), self.client.clone());
        calls.push(Call { identity, reply, client, has_retry: false });
        if let Some(left) = left {
            let runs = |calls: &mut Vec<Call>| calls.iter().any(|call| call.reply == left);
            drop(self.running.ended.wait_while(calls, runs));
        }
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.running.calls().retain(|call| call.reply != self.reply);
        self.running.ended.notify_all();
    }
}
