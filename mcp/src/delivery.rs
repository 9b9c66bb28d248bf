//! Learning that a reply was written, which is when its outcome counts as delivered.

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

/// Runs once the reply has been written. It is dropped if the request was cancelled, or the write
/// failed.
pub(crate) type OnWritten = Box<dyn FnOnce() + Send>;

/// A transport puts one in each request's extensions, for the handler.
#[derive(Clone, Debug)]
pub(crate) struct Hooks(UnboundedSender<OnWritten>);

/// The transport's end of [`Hooks`].
pub(crate) struct PendingHooks(UnboundedReceiver<OnWritten>);

pub(crate) fn hooks() -> (Hooks, PendingHooks) {
    let (sender, receiver) = unbounded_channel();
    (Hooks(sender), PendingHooks(receiver))
}

impl Hooks {
    pub fn add(&self, hook: OnWritten) {
        // This fails only when the reply will never be written.
        let _ = self.0.send(hook);
    }
}

impl PendingHooks {
    /// Runs those added so far.
    pub fn run(&mut self) {
        while let Ok(hook) = self.0.try_recv() {
            hook();
        }
    }
}
