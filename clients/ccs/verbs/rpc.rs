use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};

use ccs::api::Result;
use rustix::event::{PollFd, PollFlags, poll};

use crate::client::{self, Client};

/// Join stdin and stdout to the server's socket
///
/// It starts the server if need be and says `hello` for you. Then each line is one JSON-RPC 2.0
/// message. It ends when stdin has ended and every call is answered.
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  echo '{"jsonrpc":"2.0","id":1,"method":"ls"}' | ccs rpc"#)]
pub struct Args {}

static STDIN_ENDED: AtomicBool = AtomicBool::new(false);

pub fn run(_: Args) -> Result<u8> {
    let socket = Client::connect_quietly()?.into_stream()?;
    let mut writer = socket.try_clone().map_err(anyhow::Error::from)?;
    std::thread::spawn(move || {
        let (mut stdin, mut buffer) = (io::stdin().lock(), vec![0; 1 << 16]);
        while let Ok(length @ 1..) = stdin.read(&mut buffer) {
            if writer.write_all(&buffer[..length]).is_err() {
                return;
            }
        }
        STDIN_ENDED.store(true, Ordering::SeqCst);
        let _ = writer.shutdown(Shutdown::Write);
    });
    match relay(socket) {
        Ended::Server if !STDIN_ENDED.load(Ordering::SeqCst) => Err(client::gone()),
        _ => Ok(0),
    }
}

enum Ended {
    Server,
    Reader,
}

fn relay(mut socket: UnixStream) -> Ended {
    let (mut stdout, mut buffer) = (io::stdout().lock(), vec![0; 1 << 18]);
    loop {
        // When an ssh link drops in the middle of a `wait`, only stdout's closing tells of it.
        let mut ends = [PollFd::new(&socket, PollFlags::IN), PollFd::new(&stdout, PollFlags::empty())];
        if poll(&mut ends, None).is_ok() && ends[1].revents().intersects(PollFlags::ERR | PollFlags::HUP) {
            return Ended::Reader;
        }
        let Ok(length @ 1..) = socket.read(&mut buffer) else { return Ended::Server };
        if stdout.write_all(&buffer[..length]).and_then(|()| stdout.flush()).is_err() {
            return Ended::Reader;
        }
    }
}
