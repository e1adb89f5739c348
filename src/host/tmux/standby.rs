//! A tmux client that is started before it is needed, since starting one takes most of a listing's time.
//!
//! It is `tmux source-file /dev/stdin`, many times over, and waits for each round's commands on a terminal of
//! its own. tmux runs them when they come, so the answer is as fresh as any, and counts such a client as no
//! viewer. It leaves when the terminal is closed, and so also when this process dies.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, MutexGuard, Once};
use std::time::{Duration, Instant};

use crate::host::context::Context;
use crate::host::files;
use crate::host::run::{Output, Run, Running};

/// How long a client waits, and how soon a listing must follow another for one to be started at all.
const PATIENCE: Duration = Duration::from_secs(3);

/// How many answers one client gives. When it is dismissed, tmux still goes through those that are left.
const ROUNDS: usize = 64;

/// How long a waiting client may take over an answer, before a new one is asked.
const ANSWER_LIMIT: Duration = Duration::from_secs(1);

/// How often the clients are looked after, while there are any.
const TICK: Duration = Duration::from_millis(50);

/// How many tmux servers can each have one.
const MAX_SLOTS: usize = 4;

/// A file as it is now. One that is made in its place is another.
type Identity = (u64, u64, i64, i64);

fn identity(path: &Path) -> Option<Identity> {
    path.metadata().ok().map(|file| (file.dev(), file.ino(), file.ctime(), file.ctime_nsec()))
}

/// All that decides which server a tmux client reaches.
#[derive(PartialEq)]
pub struct Route {
    program: Identity,
    socket: Identity,
}

impl Route {
    /// None if no server can be listening.
    pub fn of(context: &Context) -> Option<Self> {
        let inside =
            context.variable("TMUX").and_then(|tmux| tmux.split(',').next()).filter(|path| !path.is_empty());
        let usual = || {
            let top = context.variable("TMUX_TMPDIR").map(Path::new).filter(|top| top.exists());
            top.unwrap_or("/tmp".as_ref())
                .join(format!("tmux-{}/default", rustix::process::getuid().as_raw()))
        };
        let socket = identity(&inside.map_or_else(usual, PathBuf::from))?;
        Some(Self { program: identity(context.tmux_program().ok()?)?, socket })
    }
}

enum Client {
    None,
    ToStart(Box<Run>),
    /// With the number of answers that it has left.
    Waiting(Running, usize),
    /// A listing is using it.
    Taken,
}

struct Slot {
    route: Route,
    client: Client,
    listed: Instant,
    /// The terminal of one pane. A server with no sessions stays for as long as it has a client, and
    /// it has sessions for as long as this is there.
    terminal: (PathBuf, Identity),
}

struct Clients {
    slots: Vec<Slot>,
    /// Those that have nothing more to say, and have yet to exit.
    leaving: Vec<(Running, Instant)>,
}

static CLIENTS: Mutex<Clients> = Mutex::new(Clients { slots: Vec::new(), leaving: Vec::new() });
static CHANGED: Condvar = Condvar::new();

fn clients() -> MutexGuard<'static, Clients> {
    CLIENTS.lock().unwrap()
}

/// What the client that waits on this route prints for a script, up to `last_words`. None if there is no such
/// client, or its answer is not `is_whole`.
pub fn ask(
    context: &Context,
    route: &Route,
    script: &str,
    last_words: &str,
    is_whole: fn(&str) -> bool,
) -> Option<String> {
    let (mut client, rounds) = clients().take(route)?;
    let printed = client.ask(context, script, last_words, ANSWER_LIMIT).ok().map(Output::text);
    let answer = printed.and_then(|mut text| {
        text.truncate(text.strip_suffix(last_words)?.len());
        is_whole(&text).then_some(text)
    });
    let mut clients = clients();
    match clients.slot(route).filter(|slot| matches!(slot.client, Client::Taken)) {
        Some(slot) if answer.is_some() && rounds > 1 => slot.client = Client::Waiting(client, rounds - 1),
        slot => {
            slot.into_iter().for_each(|slot| slot.client = Client::None);
            clients.dismiss(client);
        }
    }
    answer
}

/// Takes over a client that has printed a listing, so that nobody waits for its exit.
pub fn dismiss(used: Running) {
    clients().dismiss(used);
}

/// Notes a listing. If listings recur on that route, a client is started for those to come. `terminal` is
/// that of any pane in the listing.
pub fn follow(context: &Context, route: Route, terminal: &Path) {
    let Some(terminal) = identity(terminal).map(|identity| (terminal.to_owned(), identity)) else { return };
    let mut clients = clients();
    let (listed, has_room) = (Instant::now(), clients.slots.len() < MAX_SLOTS);
    match clients.slot(&route) {
        Some(slot) => {
            (slot.listed, slot.terminal) = (listed, terminal);
            if let (Client::None, Ok(tmux)) = (&slot.client, context.tmux_program()) {
                let rounds = [["source-file", "/dev/stdin"]; ROUNDS].join(&";");
                // Given a terminal, the client would look up its type, and fail at one that it does not know.
                let run =
                    Run::new(context, tmux, "tmux list-panes").env("TERM", "").args(["-u"]).args(rounds);
                slot.client = Client::ToStart(run.into());
                wake_keeper();
            }
        }
        None if has_room && !is_script(context) => {
            clients.slots.push(Slot { route, client: Client::None, listed, terminal });
            wake_keeper();
        }
        None => {}
    }
}

fn wake_keeper() {
    static KEEPER: Once = Once::new();
    CHANGED.notify_one();
    KEEPER.call_once(|| drop(std::thread::spawn(keep)));
}

/// A wrapper can choose its server by anything, so it has to run for each listing.
fn is_script(context: &Context) -> bool {
    context
        .tmux_program()
        .is_ok_and(|program| files::read_start(program, &mut [0; 2]).is_none_or(|start| start == b"#!"))
}

impl Clients {
    fn slot(&mut self, route: &Route) -> Option<&mut Slot> {
        self.slots.iter_mut().find(|slot| slot.route == *route)
    }

    fn take(&mut self, route: &Route) -> Option<(Running, usize)> {
        let slot = self.slot(route).filter(|slot| matches!(slot.client, Client::Waiting(..)))?;
        match std::mem::replace(&mut slot.client, Client::Taken) {
            Client::Waiting(client, rounds) => Some((client, rounds)),
            _ => None,
        }
    }

    fn dismiss(&mut self, mut client: Running) {
        client.hang_up();
        self.leaving.push((client, Instant::now()));
        wake_keeper();
    }
}

fn keep() {
    let mut clients = clients();
    loop {
        for mut slot in std::mem::take(&mut clients.slots) {
            let is_wanted =
                slot.listed.elapsed() < PATIENCE && identity(&slot.terminal.0) == Some(slot.terminal.1);
            slot.client = match slot.client {
                Client::ToStart(run) if is_wanted => {
                    run.start_waiting().map_or(Client::None, |client| Client::Waiting(client, ROUNDS))
                }
                client => client,
            };
            match slot.client {
                _ if is_wanted => clients.slots.push(slot),
                Client::Waiting(client, _) => clients.dismiss(client),
                _ => {}
            }
        }
        // Dropping one that still runs ends it, which can take seconds and must hold up no listing.
        let is_over =
            |(client, since): &mut (Running, Instant)| client.has_exited() || since.elapsed() > PATIENCE;
        for (mut client, _) in clients.leaving.extract_if(.., is_over) {
            if !client.has_exited() {
                std::thread::spawn(move || drop(client));
            }
        }
        let is_idle = clients.slots.is_empty() && clients.leaving.is_empty();
        clients = if is_idle {
            CHANGED.wait(clients).unwrap()
        } else {
            CHANGED.wait_timeout(clients, TICK).unwrap().0
        };
    }
}
