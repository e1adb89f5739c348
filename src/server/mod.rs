//! The server: how it is started, whom it serves, and when it exits.

mod connection;
mod discover;
mod dispatch;
mod leftovers;
mod listener;
mod log;
mod shared;

use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::Context as _;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinSet;

use self::listener::Listener;
use crate::api::{Code, Result, VERSION};
use crate::host::context::{Caller, Context, PROGRAM_DIR};
use crate::host::system;
use crate::rules::settings::{self, Key};

pub use discover::document;

/// What all connections share.
struct Server {
    methods: dispatch::Methods,
    /// Stands in for a caller that has not said `hello`.
    anonymous: Caller,
    stopping: watch::Sender<bool>,
}

/// Serves until idle. With `connected`, stdin is the connection of the client that started it.
pub fn run(connected: bool) -> Result<()> {
    let first = connected.then(detach).transpose()?;
    system::allow_many_descriptors();
    LazyLock::force(&PROGRAM_DIR);
    let own = Context::local();
    log::start(&own);
    let listener = match Listener::open(&own) {
        Ok(Some(listener)) => Some(listener),
        // Another server has the socket. The client is served all the same: locks are in files, so
        // two servers do no harm, and nobody has to wait or try again.
        Ok(None) if connected => None,
        Ok(None) => {
            return Err(Code::Server.error("another ccsd has the socket").hint("`ccs doctor` shows which"));
        }
        Err(error) if connected => {
            tracing::warn!(%error, "serving one client without a socket");
            None
        }
        Err(error) => return Err(error),
    };
    // The pid and directory of whoever started it are no one's defaults.
    let mut anonymous = Caller { env: own.caller.env.clone(), ..Caller::default() };
    anonymous.env.retain(|name, _| !settings::names().chain(["TMUX", "TMUX_PANE"]).any(|own| own == name));
    let server = Server { methods: dispatch::Methods::new(), anonymous, stopping: watch::Sender::new(false) };
    let idle = Duration::from_millis(own.settings.number(Key::ServerIdleMs));

    // Each call under way has a thread, and `wait` keeps its own for minutes.
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(4096).build();
    let served = runtime.context("cannot start")?.block_on(serve(Arc::new(server), listener, first, idle));
    leftovers::sweep(&own);
    Ok(served.context("cannot serve")?)
}

/// Leaves the client's session, directory and descriptors, and returns its connection.
fn detach() -> Result<UnixStream> {
    let detach = || {
        let _ = rustix::process::setsid();
        std::env::set_current_dir("/")?;
        // A pipe that the client inherited would otherwise stay open, here and in a tmux server.
        let number = |entry: std::fs::DirEntry| entry.file_name().to_str()?.parse().ok();
        let inherited: Vec<i32> =
            crate::host::files::entries("/dev/fd".as_ref()).filter_map(number).collect();
        // SAFETY: nothing in this process owns a descriptor above stderr yet.
        for descriptor in
            inherited.into_iter().filter(|fd| *fd > 2 && unsafe { libc::fcntl(*fd, libc::F_GETFD) } >= 0)
        {
            drop(unsafe { OwnedFd::from_raw_fd(descriptor) });
        }
        let connection = std::io::stdin().as_fd().try_clone_to_owned()?;
        rustix::stdio::dup2_stdin(std::io::stdout())?;
        std::io::Result::Ok(connection.into())
    };
    Ok(detach().context("cannot detach from the client")?)
}

async fn serve(
    server: Arc<Server>,
    listener: Option<Listener>,
    first: Option<UnixStream>,
    idle: Duration,
) -> std::io::Result<()> {
    // Told to stop, the server takes nothing new and gives up waiting, but finishes each change that has begun.
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let (mut signals, stopping) = (signal(kind)?, server.stopping.clone());
        tokio::spawn(async move {
            signals.recv().await;
            stopping.send_replace(true)
        });
    }
    let mut stopping = server.stopping.subscribe();
    let mut connections = JoinSet::new();
    let admit = |connections: &mut JoinSet<()>, stream| {
        drop(connections.spawn(connection::serve(server.clone(), stream)))
    };
    first.into_iter().for_each(|stream| admit(&mut connections, stream));
    tracing::info!(version = VERSION, "started");

    if let Some(listener) = listener {
        let accepting = listener.asynchronous()?;
        loop {
            tokio::select! {
                accepted = accepting.accept() => match accepted.and_then(|(stream, _)| stream.into_std()) {
                    Ok(stream) => admit(&mut connections, stream),
                    // Out of descriptors, most likely. The connection stays queued until one is free.
                    Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
                },
                // A connection lasts until its work is done, also when its caller has gone.
                Some(_) = connections.join_next() => {}
                () = tokio::time::sleep(idle), if connections.is_empty() => {
                    let late = listener.waiting();
                    if late.is_empty() {
                        break;
                    }
                    late.into_iter().for_each(|stream| admit(&mut connections, stream));
                }
                _ = stopping.wait_for(|stopping| *stopping) => break,
            }
        }
        drop(accepting);
        listener.close().into_iter().for_each(|stream| admit(&mut connections, stream));
    }
    while connections.join_next().await.is_some() {}
    tracing::info!("exiting");
    Ok(())
}
