//! Which written replies the client has not taken from stdout.
//!
//! A pipe says how many bytes it holds. A socket, which Node gives its children, says only that its
//! reader left something behind, and only once that reader has gone.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use fuin_delivery::{CROSSING, Fate};

const MAX_REPLIES: usize = 256;
/// A process that ends closes its two pipes one after the other.
const TIME_TO_HANG_UP: Duration = Duration::from_millis(100);

#[derive(Clone, Default)]
pub(super) struct Unread(Arc<Mutex<Lines>>);

#[derive(Default)]
struct Lines {
    written: u64,
    /// Each with the offset at which its text ends.
    replies: VecDeque<(u64, Fate)>,
    /// Where the latest run of lines began, during which the client said nothing.
    run_start: u64,
    last_write: Option<Instant>,
}

impl Unread {
    /// Call it before a write, since a line that is half written blurs what the pipe's count means.
    pub fn forget_read(&self) {
        let mut lines = self.lines();
        if !lines.replies.is_empty()
            && let Some(read) = lines.read()
        {
            lines.replies.retain(|(end, _)| *end > read);
        }
    }

    pub fn wrote(&self, bytes: usize, replies: impl Iterator<Item = Fate>) {
        let lines = &mut *self.lines();
        if lines.last_write.replace(Instant::now()).is_none_or(|at| at.elapsed() > CROSSING) {
            lines.run_start = lines.written;
        }
        lines.written += bytes as u64;
        // A client may parse a line without waiting for its newline.
        let end = lines.written - 1;
        lines.replies.extend(replies.filter(Fate::matters).map(|reply| (end, reply)));
        lines.replies.drain(..lines.replies.len().saturating_sub(MAX_REPLIES));
    }

    pub fn client_spoke(&self) {
        self.lines().last_write = None;
    }

    /// Whether the reply is known to be still in the pipe.
    pub fn holds(&self, reply: &Fate) -> bool {
        let lines = self.lines();
        lines.read().is_some_and(|read| lines.after(read).any(|unread| unread == reply))
    }

    /// For when the connection has ended. If the client has gone too, what it left unread is lost.
    pub fn lose_if_abandoned(&self) {
        let lines = self.lines();
        let in_doubt = lines.read().unwrap_or(lines.run_start);
        if lines.after(in_doubt).next().is_none() || !stdout::hangs_up(TIME_TO_HANG_UP) {
            return;
        }
        if let Some(read) = lines.read() {
            lines.after(read).for_each(Fate::lose);
        } else if stdout::was_reset() {
            // Only the last line is sure to be among what was left.
            for (end, reply) in lines.replies.iter().filter(|(end, _)| *end > lines.run_start) {
                if end + 1 == lines.written { reply.lose() } else { reply.doubt() }
            }
        }
    }

    fn lines(&self) -> MutexGuard<'_, Lines> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lines {
    fn read(&self) -> Option<u64> {
        stdout::bytes_in_pipe().map(|unread| self.written.saturating_sub(unread))
    }

    fn after(&self, offset: u64) -> impl Iterator<Item = &Fate> {
        self.replies.iter().filter(move |(end, _)| *end > offset).map(|(_, reply)| reply)
    }
}

#[cfg(target_os = "linux")]
mod stdout {
    use std::{
        fs::File,
        io::stdout,
        os::{
            fd::AsFd,
            unix::{fs::FileTypeExt, net::UnixStream},
        },
        time::Duration,
    };

    use rustix::event::{PollFd, PollFlags, poll};

    pub fn bytes_in_pipe() -> Option<u64> {
        let file = File::from(stdout().as_fd().try_clone_to_owned().ok()?);
        let is_pipe = file.metadata().ok()?.file_type().is_fifo();
        is_pipe.then(|| rustix::io::ioctl_fionread(&file).ok())?
    }

    pub fn hangs_up(within: Duration) -> bool {
        let (stdout, within) = (stdout(), within.try_into().unwrap_or_default());
        poll(&mut [PollFd::new(&stdout, PollFlags::empty())], Some(&within)) == Ok(1)
    }

    pub fn was_reset() -> bool {
        let socket = stdout().as_fd().try_clone_to_owned().map(UnixStream::from);
        matches!(socket.and_then(|socket| socket.take_error()), Ok(Some(_)))
    }
}

/// Elsewhere the writer's end does not tell.
#[cfg(not(target_os = "linux"))]
mod stdout {
    pub fn bytes_in_pipe() -> Option<u64> {
        None
    }

    pub fn hangs_up(_: std::time::Duration) -> bool {
        false
    }

    pub fn was_reset() -> bool {
        false
    }
}
