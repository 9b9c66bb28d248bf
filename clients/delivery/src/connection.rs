//! TCP connections that report the fate of the replies queued on them.

use std::{
    io, iter,
    net::SocketAddr,
    pin::Pin,
    sync::{Arc, Mutex, Weak},
    task::{Context, Poll, ready},
};

use axum::{
    extract::connect_info::Connected,
    serve::{IncomingStream, Listener},
};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpStream},
    sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
};

use crate::{Fate, Unwritten, lock};

type Sockets = Arc<Mutex<Vec<Weak<Mutex<Socket>>>>>;

pub struct Connections {
    listener: TcpListener,
    is_direct: bool,
    watched: Sockets,
}

pub struct Connection {
    socket: Arc<Mutex<Socket>>,
    is_direct: bool,
    queued: UnboundedReceiver<Unwritten>,
}

#[derive(Debug)]
struct Socket {
    stream: TcpStream,
    /// The replies of the last write, until more is written or the client asks again.
    last: Vec<Fate>,
}

/// What a request knows of its connection.
#[derive(Clone, Debug)]
pub struct Peer {
    pub address: SocketAddr,
    queue: UnboundedSender<Unwritten>,
    watched: Sockets,
}

impl Connections {
    /// `is_direct` says that clients connect with nothing in between. A reset then suggests that one
    /// closed its end with bytes unread, whereas a reverse proxy may reset any that it is done with.
    pub fn new(listener: TcpListener, is_direct: bool) -> Self {
        Self { listener, is_direct, watched: Arc::default() }
    }

    fn peer(&self, address: SocketAddr, queue: UnboundedSender<Unwritten>) -> Peer {
        Peer { address, queue, watched: self.watched.clone() }
    }
}

impl Peer {
    /// Call it as a response's body yields the end of `reply`. Hyper flushes only after writing all
    /// that it has taken from a body, so the reply is written by the next flush.
    pub fn send(&self, reply: Unwritten) {
        reply.leave();
        // On a connection that has closed, this drops the reply and so loses it.
        let _ = self.queue.send(reply);
    }

    /// Call it as a request begins. It may be the retry of one whose connection has been reset, and
    /// that connection's own task may not have run since.
    pub fn notice_resets(&self) {
        let sockets: Vec<_> = lock(&self.watched).iter().filter_map(Weak::upgrade).collect();
        sockets.iter().for_each(|socket| lock(socket).notice_reset());
    }
}

impl Listener for Connections {
    type Io = Connection;
    type Addr = Peer;

    async fn accept(&mut self) -> (Connection, Peer) {
        let (stream, address) = Listener::accept(&mut self.listener).await;
        // Replies leave in small writes, which Nagle's algorithm would hold back for 40 ms each.
        let _ = stream.set_nodelay(true);
        let socket = Arc::new(Mutex::new(Socket { stream, last: Vec::new() }));
        if self.is_direct {
            let mut watched = lock(&self.watched);
            watched.retain(|earlier| earlier.strong_count() > 0);
            watched.push(Arc::downgrade(&socket));
        }
        let (queue, queued) = unbounded_channel();
        (Connection { socket, is_direct: self.is_direct, queued }, self.peer(address, queue))
    }

    fn local_addr(&self) -> io::Result<Peer> {
        Ok(self.peer(self.listener.local_addr()?, unbounded_channel().0))
    }
}

impl Connected<IncomingStream<'_, Connections>> for Peer {
    fn connect_info(stream: IncomingStream<'_, Connections>) -> Self {
        stream.remote_addr().clone()
    }
}

impl Socket {
    fn notice_reset(&mut self) {
        if !self.last.is_empty() && matches!(self.stream.take_error(), Ok(Some(_))) {
            self.doubt_last();
        }
    }

    /// A reset is no proof: a client may close in that way after reading everything.
    fn doubt_last(&mut self) {
        self.last.drain(..).for_each(|reply| reply.doubt());
    }
}

/// A client that closed just before the last write has answered that with a reset by now.
impl Drop for Connection {
    fn drop(&mut self) {
        lock(&self.socket).notice_reset();
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let (mut socket, before) = (lock(&self.socket), buffer.filled().len());
        let read = ready!(Pin::new(&mut socket.stream).poll_read(cx, buffer));
        if read.is_err() {
            socket.doubt_last();
        } else if buffer.filled().len() > before {
            socket.last.clear();
        }
        Poll::Ready(read)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let mut socket = lock(&self.socket);
        socket.last.clear();
        Pin::new(&mut socket.stream).poll_write(cx, bytes)
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let Self { socket, is_direct, queued } = self.get_mut();
        let mut socket = lock(socket);
        ready!(Pin::new(&mut socket.stream).poll_flush(cx))?;
        let replies: Vec<_> = iter::from_fn(|| queued.try_recv().ok()).collect();
        if *is_direct {
            socket.last.extend(replies.iter().map(Unwritten::fate).filter(Fate::matters));
            // First, because a retry that has come already waits only until they are written.
            socket.notice_reset();
        }
        replies.into_iter().for_each(|reply| drop(reply.written()));
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut lock(&self.socket).stream).poll_shutdown(cx)
    }
}
