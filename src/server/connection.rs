//! One client: its lines in, its calls side by side, its answers out.

use std::collections::HashSet;
use std::os::fd::OwnedFd;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Buf;
use jsonrpsee::types::{ErrorCode, ErrorObjectOwned};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::{JoinHandle, JoinSet};

use super::Server;
use super::dispatch::{Call, parameters};
use crate::api::envelope::{self, Answer, Line, Message, Request, error_object, refusal};
use crate::api::hello::{Greeting, HelloParams};
use crate::api::{Code, MAX_LINE_BYTES, Method, Reply, Result, VERSION};
use crate::host::context::{Caller, Link};
use crate::host::{socket, system};

/// With this many lines unanswered, or this many calls running, no more is read from the client.
/// One that never reads therefore holds bounded memory, and stalls only itself.
const MAX_IN_FLIGHT: usize = 256;
const MAX_QUEUED_LINES: usize = 16;

/// How long a server that was told to stop waits for a client to take its last answers.
const LAST_WORDS: Duration = Duration::from_secs(1);

struct Outbox {
    lines: mpsc::Sender<Line>,
    socket: OwnedFd,
    server: Arc<Server>,
    /// None once the client has stopped writing.
    subscriptions: Mutex<Option<HashSet<u64>>>,
    last_subscription: AtomicU64,
}

impl Link for Outbox {
    fn send(&self, line: String) -> bool {
        self.lines.blocking_send(line.into()).is_ok()
    }

    fn offer(&self, line: String) {
        let _ = self.lines.try_send(line.into());
    }

    /// A client that has only closed its writing side still waits for its answers.
    fn is_gone(&self) -> bool {
        system::has_no_reader(&self.socket) || self.lines.is_closed() || *self.server.stopping.borrow()
    }

    fn subscribe(&self) -> u64 {
        let subscription = self.last_subscription.fetch_add(1, Ordering::Relaxed) + 1;
        self.subscriptions.lock().unwrap().as_mut().map(|all| all.insert(subscription));
        subscription
    }

    fn is_subscribed(&self, subscription: u64) -> bool {
        self.subscriptions.lock().unwrap().as_ref().is_some_and(|all| all.contains(&subscription))
    }

    fn unsubscribe(&self, subscription: u64) -> bool {
        self.subscriptions.lock().unwrap().as_mut().is_some_and(|all| all.remove(&subscription))
    }
}

struct Connection {
    caller: Arc<Caller>,
    outbox: Arc<Outbox>,
    running: Arc<Semaphore>,
}

/// A call's answer, and the call, which may have left work for afterwards.
type Answered = (Option<Line>, Option<Arc<Call>>);

enum Pending {
    Ready(Option<Line>),
    Running(JoinHandle<Answered>),
}

/// Returns when the client has stopped writing and all that it asked for is done.
pub async fn serve(server: Arc<Server>, stream: std::os::unix::net::UnixStream) {
    let admit = || -> anyhow::Result<_> {
        let pid = socket::client(&stream).map_err(|error| anyhow::anyhow!(error.message))?;
        stream.set_nonblocking(true)?;
        Ok((pid, stream.try_clone()?.into(), UnixStream::from_std(stream)?.into_split()))
    };
    let Ok((pid, socket, (reader, writer))) =
        admit().inspect_err(|error| tracing::warn!(%error, "refused a connection"))
    else {
        return;
    };
    let (lines, queued) = mpsc::channel(MAX_QUEUED_LINES);
    let (caller, mut stopping) =
        (Arc::new(Caller { pid, ..server.anonymous.clone() }), server.stopping.subscribe());
    let subscriptions = Mutex::new(Some(HashSet::new()));
    let writing = tokio::spawn(write(writer, queued, server.stopping.subscribe()));
    let outbox =
        Arc::new(Outbox { lines, socket, server, subscriptions, last_subscription: AtomicU64::new(0) });
    let mut connection = Connection { caller, outbox, running: Arc::new(Semaphore::new(MAX_IN_FLIGHT)) };

    let (mut reader, mut line, mut answers) =
        (BufReader::with_capacity(1 << 14, reader), Vec::new(), JoinSet::new());
    let unanswered = Arc::new(Semaphore::new(MAX_IN_FLIGHT));
    loop {
        let permit = unanswered.clone().acquire_owned().await;
        let message = tokio::select! {
            biased;
            _ = stopping.wait_for(|stopping| *stopping) => None,
            message = read(&mut reader, &mut line, &connection.outbox) => message,
        };
        let (requests, is_batch) = match message {
            None => break,
            Some(Message::Single(request)) => (vec![request], false),
            Some(Message::Batch(requests)) => (requests, true),
        };
        let mut pending = Vec::with_capacity(requests.len());
        for request in requests {
            pending.push(connection.begin(request).await);
        }
        let outbox = connection.outbox.clone();
        answers.spawn(async move {
            answer(&outbox, pending, is_batch).await;
            drop(permit);
        });
        while answers.try_join_next().is_some() {}
    }
    *connection.outbox.subscriptions.lock().unwrap() = None;
    drop(connection);
    answers.join_all().await;
    let _ = writing.await;
}

/// The next message; None at the end. A line over the limit is refused at once and skipped.
async fn read(reader: &mut BufReader<OwnedReadHalf>, line: &mut Vec<u8>, outbox: &Outbox) -> Option<Message> {
    let mut is_skipping = false;
    loop {
        line.clear();
        let length = reader
            .take(MAX_LINE_BYTES as u64 + 1)
            .read_until(b'\n', line)
            .await
            .ok()
            .filter(|read| *read > 0)?;
        let is_cut = length > MAX_LINE_BYTES && !line.ends_with(b"\n");
        if is_cut && !is_skipping {
            let cause = format!("the line is longer than the limit of {MAX_LINE_BYTES} bytes");
            let _ = outbox.lines.send(refusal(None, ErrorCode::InvalidRequest, cause)).await;
        } else if !is_skipping && !line.trim_ascii().is_empty() {
            return Some(envelope::parse(line));
        }
        is_skipping = is_cut;
    }
}

async fn write(
    mut writer: OwnedWriteHalf,
    mut queued: mpsc::Receiver<Line>,
    mut stopping: tokio::sync::watch::Receiver<bool>,
) {
    while let Some(Line(head, rest)) = queued.recv().await {
        let mut line = head.chain(rest).chain(&b"\n"[..]);
        let out_of_patience = async {
            let _ = stopping.wait_for(|stopping| *stopping).await.map(drop);
            tokio::time::sleep(LAST_WORDS).await;
        };
        tokio::select! {
            biased;
            written = writer.write_all_buf(&mut line) => if written.is_err() { return },
            () = out_of_patience => return,
        }
    }
}

/// Sends the answers to one line, and then does what its calls left for afterwards.
async fn answer(outbox: &Outbox, pending: Vec<Pending>, is_batch: bool) {
    let (mut answers, mut afterwards) = (Vec::new(), Vec::new());
    for pending in pending {
        let (answer, call) = match pending {
            Pending::Ready(answer) => (answer, None),
            Pending::Running(task) => task.await.unwrap_or_default(),
        };
        answers.extend(answer);
        afterwards.extend(call.and_then(|call| call.after_reply.lock().unwrap().take()));
    }
    let send = async {
        let line = if is_batch && !answers.is_empty() { Some(Line::batch(&answers)) } else { answers.pop() };
        if let Some(line) = line {
            let _ = outbox.lines.send(line).await;
        }
    };
    let follow_up = async {
        let start = |(context, after_reply): (_, crate::host::context::AfterReply)| {
            tokio::task::spawn_blocking(move || after_reply(&context))
        };
        for task in afterwards.into_iter().map(start).collect::<Vec<_>>() {
            let _ = task.await;
        }
    };
    // The answer takes its place in the queue first. The rest does not wait for a client that never reads.
    tokio::join!(biased; send, follow_up);
}

impl Connection {
    async fn begin(&mut self, request: Result<Request, Line>) -> Pending {
        let request = match request {
            Ok(request) if request.method == HelloParams::NAME => return Pending::Ready(self.hello(request)),
            Ok(request) => request,
            Err(refusal) => return Pending::Ready(Some(refusal)),
        };
        let permit = self.running.clone().acquire_owned().await;
        let call = Arc::new(Call {
            caller: self.caller.clone(),
            link: self.outbox.clone(),
            after_reply: Mutex::default(),
        });
        let server = self.outbox.server.clone();
        Pending::Running(tokio::spawn(async move {
            let answer = server.methods.call(request, call.clone()).await;
            drop(permit);
            (answer, Some(call))
        }))
    }

    /// It takes effect before the next call begins, so a client need not wait for the answer.
    fn hello(&mut self, request: Request) -> Option<Line> {
        let greeting = parameters(request.params()).and_then(|params| self.greet(params));
        Some(Answer::new(&greeting).to(Some(&request.id?)))
    }

    fn greet(&mut self, params: HelloParams) -> Result<Reply<Greeting>, ErrorObjectOwned> {
        let mut env = params.env.unwrap_or_default();
        let is_broken = |(name, value): (&String, &String)| {
            name.is_empty() || name.contains(['=', '\0']) || value.contains('\0')
        };
        if params.cwd.as_ref().is_some_and(|cwd| cwd.is_relative()) || env.iter().any(is_broken) {
            let error = Code::Usage
                .error("Invalid params")
                .hint("cwd is an absolute path, and env holds no NUL byte");
            return Err(error_object(ErrorCode::InvalidParams, error));
        }
        if !env.contains_key("HOME") {
            env = self.outbox.server.anonymous.env.clone().into_iter().chain(env).collect();
        }
        let earlier = Caller::clone(&self.caller);
        let agent = params.agent || earlier.agent;
        let place = if params.keep {
            earlier
        } else {
            Caller { cwd: params.cwd, env, umask: params.umask, ..earlier }
        };
        self.caller = Arc::new(Caller { wants_progress: params.progress, agent, ..place });

        let pid = std::process::id();
        let mismatch = params.version.filter(|version| version != VERSION).map(|version| {
            format!(
                "this client is version {version}, but the running server is version {VERSION}; \
                 close what stays connected to it (such as `ccs top`), or run `kill {pid}`, which ends no session"
            )
        });
        Ok(Reply {
            output: Greeting { version: VERSION.to_owned(), pid },
            warnings: mismatch.into_iter().collect(),
        })
    }
}
