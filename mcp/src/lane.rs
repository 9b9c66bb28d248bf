//! The order in which one caller's calls run.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use fuin_session::Error;
use futures::future::join_all;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};
use tokio_util::sync::{CancellationToken, DropGuard};

const MAX_RUNNING: usize = 16;
/// A reply that takes longer to write is one that the client is not reading.
const TIME_TO_DELIVER: Duration = Duration::from_secs(1);

pub(crate) struct Lane {
    turns: Arc<Semaphore>,
    /// Each is cancelled once its reply is recorded as delivered, or is given up.
    deliveries: Mutex<Vec<CancellationToken>>,
}

impl Default for Lane {
    fn default() -> Self {
        Self { turns: Arc::new(Semaphore::new(MAX_RUNNING)), deliveries: Mutex::default() }
    }
}

impl Lane {
    /// Further calls queue, so that one caller's slow ones cannot take every thread.
    pub async fn turn(&self) -> Result<OwnedSemaphorePermit, Error> {
        self.turns.clone().acquire_owned().await.map_err(Error::internal)
    }

    /// Makes [`after_deliveries`](Self::after_deliveries) wait until the guard is dropped.
    pub fn begin_delivery(&self) -> DropGuard {
        let done = CancellationToken::new();
        let mut deliveries = self.deliveries.lock().unwrap_or_else(PoisonError::into_inner);
        deliveries.retain(|earlier| !earlier.is_cancelled());
        deliveries.push(done.clone());
        done.drop_guard()
    }

    /// A client can read a reply and call again before the delivery is on record. That call must
    /// not be taken for a retry.
    pub async fn after_deliveries(&self) {
        let earlier = self.deliveries.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let _ = timeout(TIME_TO_DELIVER, join_all(earlier.iter().map(|it| it.cancelled()))).await;
    }
}
