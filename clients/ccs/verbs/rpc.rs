use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use ccs::api::envelope::{self, Message, Request};
use ccs::api::{MAX_LINE_BYTES, Result};
use ccs::host::context::Context;
use ccs::session::asks::consent;

use crate::client::Client;
use crate::machine;

/// Join stdin and stdout to the server's socket
///
/// It starts the server if need be and says `hello` for you. Then each line is one JSON-RPC 2.0
/// message. It ends when stdin has ended and every call is answered.
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  echo '{"jsonrpc":"2.0","id":1,"method":"ls"}' | ccs rpc"#)]
pub struct Args {}

static STDIN_ENDED: AtomicBool = AtomicBool::new(false);

/// A server that dies and one that has finished close the socket alike. Only counting tells them apart.
static ANSWERS_OWED: AtomicU64 = AtomicU64::new(0);

pub fn run(_: Args) -> Result<u8> {
    if machine::chosen().remote().is_some() {
        consent::check_relay(&Context::local())?;
    }
    let socket = Client::connect_quietly()?.into_stream()?;
    let writer = socket.try_clone().map_err(anyhow::Error::from)?;
    std::thread::spawn(move || forward(writer));
    // When an ssh link drops in the middle of a `wait`, only stdout's closing tells of it.
    crate::output::end_with_reader();
    match relay(socket) {
        Ended::Server { answers }
            if !STDIN_ENDED.load(Ordering::SeqCst) || answers < ANSWERS_OWED.load(Ordering::SeqCst) =>
        {
            Err(ccs::client::gone())
        }
        _ => Ok(0),
    }
}

/// Copies stdin to the server. A line over the limit goes in pieces, for the server to refuse.
fn forward(mut socket: UnixStream) {
    let (mut stdin, mut piece, mut starts_line) = (io::stdin().lock(), Vec::new(), true);
    while let Ok(1..) = stdin.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut piece) {
        if socket.write_all(&piece).is_err() {
            return;
        }
        let ends_line = piece.ends_with(b"\n");
        let is_cut = piece.len() > MAX_LINE_BYTES && !ends_line;
        if starts_line && (is_cut || gets_answer(&piece)) {
            ANSWERS_OWED.fetch_add(1, Ordering::SeqCst);
        }
        starts_line = ends_line;
        piece.clear();
    }
    STDIN_ENDED.store(true, Ordering::SeqCst);
    let _ = socket.shutdown(Shutdown::Write);
}

fn gets_answer(line: &[u8]) -> bool {
    let is_notification = |request: &Result<Request, _>| matches!(request, Ok(Request { id: None, .. }));
    !line.trim_ascii().is_empty()
        && match envelope::parse(line) {
            Message::Single(request) => !is_notification(&request),
            Message::Batch(requests) => !requests.iter().all(is_notification),
        }
}

enum Ended {
    Server { answers: u64 },
    Reader,
}

/// Copies the server's lines to stdout. Half a line is left out.
fn relay(socket: UnixStream) -> Ended {
    let mut socket = BufReader::with_capacity(1 << 18, socket);
    let (mut stdout, mut line, mut answers) = (io::stdout().lock(), Vec::new(), 0);
    loop {
        line.clear();
        if socket.read_until(b'\n', &mut line).is_err() || !line.ends_with(b"\n") {
            return Ended::Server { answers };
        }
        if stdout.write_all(&line).and_then(|()| stdout.flush()).is_err() {
            return Ended::Reader;
        }
        answers += u64::from(!envelope::is_notification(&line));
    }
}
