//! Writing the fate of replies to the journal, ahead of their caller's next call.

use std::{
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use fuin_session::{Delivery, Result};
use futures::future::join_all;
use tokio::{task::spawn_blocking, time::timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{Fate, lock};

/// A reply that takes longer to write is one that the client is not reading.
const TIME_TO_WRITE: Duration = Duration::from_secs(1);

/// What the journal has yet to learn of one caller's replies.
#[derive(Clone, Default)]
pub struct Records {
    replies: Tasks,
    writes: Tasks,
}

impl Records {
    /// Confirms `delivery` once the reply is written, and retracts it if that is lost.
    pub fn follow(&self, fate: &Fate, delivery: Delivery) {
        let (writes, confirming) = (self.writes.clone(), delivery.clone());
        fate.on_written(move || {
            let writing = writes.begin();
            spawn_blocking(move || {
                if let Err(error) = confirming.confirm() {
                    tracing::warn!(%error, "the next identical call will be taken for a retry");
                }
                drop(writing);
            });
        });
        self.retract_if_lost(fate, delivery);
    }

    /// Retracts `delivery` if the reply is lost, and passes on a doubt about it.
    pub fn retract_if_lost(&self, fate: &Fate, delivery: Delivery) {
        let replying = self.replies.begin();
        fate.on_written(move || drop(replying));
        fate.on_doubted(self.recording(Delivery::doubt, delivery.clone()));
        fate.on_lost(self.recording(Delivery::retract, delivery));
    }

    fn recording(
        &self,
        record: fn(&Delivery) -> Result<()>,
        delivery: Delivery,
    ) -> impl FnOnce() + Send + use<> {
        let writes = self.writes.clone();
        move || {
            let writing = writes.begin();
            // Not the runtime's thread, since a runtime that stops loses replies too.
            thread::spawn(move || {
                if let Err(error) = record(&delivery) {
                    tracing::warn!(%error, "a retry of a lost reply will be taken for a new call");
                }
                drop(writing);
            });
        }
    }

    /// A client can read a reply, or give up on it, and call again before that is on record. Its
    /// call waits here, to be told rightly from a retry.
    pub async fn settled(&self) {
        let _ = timeout(TIME_TO_WRITE, self.replies.ended()).await;
        self.writes.ended().await;
    }

    /// Blocks until the writes that have begun are over.
    pub fn finish(&self) {
        futures::executor::block_on(self.writes.ended());
    }
}

#[derive(Clone, Default)]
struct Tasks(Arc<Mutex<Vec<CancellationToken>>>);

impl Tasks {
    /// The task lasts until the guard is dropped.
    fn begin(&self) -> DropGuard {
        let (ended, mut tasks) = (CancellationToken::new(), lock(&self.0));
        tasks.retain(|earlier| !earlier.is_cancelled());
        tasks.push(ended.clone());
        ended.drop_guard()
    }

    /// Waits for those begun so far, and for no later one.
    async fn ended(&self) {
        let begun = lock(&self.0).clone();
        join_all(begun.iter().map(CancellationToken::cancelled)).await;
    }
}
