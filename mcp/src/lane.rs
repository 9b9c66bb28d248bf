//! The order in which one caller's calls run.

use std::sync::Arc;

use fuin_delivery::{Recent, Records};
use fuin_session::Error;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const MAX_RUNNING: usize = 16;

pub(crate) struct Lane {
    turns: Arc<Semaphore>,
    pub records: Records,
    /// Over HTTP, where a cancellation comes on a connection of its own.
    pub replies: Recent,
}

impl Default for Lane {
    fn default() -> Self {
        let turns = Arc::new(Semaphore::new(MAX_RUNNING));
        Self { turns, records: Records::default(), replies: Recent::default() }
    }
}

impl Lane {
    /// Further calls queue, so that one caller's slow ones cannot take every thread.
    pub async fn turn(&self) -> Result<OwnedSemaphorePermit, Error> {
        self.turns.clone().acquire_owned().await.map_err(Error::internal)
    }
}
