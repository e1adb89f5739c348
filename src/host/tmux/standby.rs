//! A tmux client that is started before it is needed, since starting one takes half of a listing's time.
//!
//! It is `tmux source-file -`, which waits for commands on its stdin. tmux runs them when they come, so the
//! answer is as fresh as any, and counts such a client as no viewer. It leaves when its stdin is closed,
//! and so also when this process dies.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Once};
use std::time::{Duration, Instant};

use crate::host::context::{Caller, Context};
use crate::host::files;
use crate::host::run::{Run, Running};

/// How long a client waits, and how soon a listing must follow another for one to be started at all.
const PATIENCE: Duration = Duration::from_secs(3);

/// How often the clients are looked after, while there are any.
const TICK: Duration = Duration::from_millis(50);

/// How many callers with different environments can each have one.
const MAX_SLOTS: usize = 4;

/// A file as it is now. One that is made in its place is another.
type Identity = (u64, u64, i64, i64);

fn identity(path: &Path) -> Option<Identity> {
    path.metadata().ok().map(|file| (file.dev(), file.ino(), file.ctime(), file.ctime_nsec()))
}

/// All that decides which server a tmux client reaches.
pub struct Route {
    caller: Arc<Caller>,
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
        Some(Self {
            caller: context.caller.clone(),
            program: identity(context.tmux_program().ok()?)?,
            socket,
        })
    }

    fn is(&self, other: &Self) -> bool {
        (self.program, self.socket) == (other.program, other.socket)
            && self.caller.has_environment_of(&other.caller)
    }
}

enum Client {
    None,
    ToStart(Box<Run>),
    Waiting(Running),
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

/// The client that waits on this route, if there is one.
pub fn take(route: &Route) -> Option<Running> {
    let mut clients = clients();
    let slot = clients.slots.iter_mut().find(|slot| slot.route.is(route))?;
    if let Client::Waiting(client) = std::mem::replace(&mut slot.client, Client::None) {
        Some(client)
    } else {
        None
    }
}

/// Takes over a client that has printed a listing, so that nobody waits for its exit. If listings recur on
/// that route, another is started for the one to come. `terminal` is that of any pane in the listing.
pub fn follow(context: &Context, used: Running, route: Option<Route>, terminal: &Path) {
    static KEEPER: Once = Once::new();
    let terminal = identity(terminal).map(|identity| (terminal.to_owned(), identity));
    let mut clients = clients();
    clients.dismiss(used);
    if let (Some(route), Some(terminal)) = (route, terminal) {
        let (listed, has_room) = (Instant::now(), clients.slots.len() < MAX_SLOTS);
        match clients.slots.iter_mut().find(|slot| slot.route.is(&route)) {
            Some(slot) => {
                (slot.listed, slot.terminal) = (listed, terminal);
                if matches!(slot.client, Client::None) {
                    let run = |tmux| {
                        Run::new(context, tmux, "tmux list-panes").args(["-u", "source-file", "-"]).into()
                    };
                    slot.client = context.tmux_program().map(run).map_or(Client::None, Client::ToStart);
                }
            }
            None if has_room && !is_script(context) => {
                clients.slots.push(Slot { route, client: Client::None, listed, terminal })
            }
            None => {}
        }
    }
    drop(clients);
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
    fn dismiss(&mut self, mut client: Running) {
        client.close_input();
        self.leaving.push((client, Instant::now()));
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
                    run.start_waiting().map_or(Client::None, Client::Waiting)
                }
                client => client,
            };
            match slot.client {
                _ if is_wanted => clients.slots.push(slot),
                Client::Waiting(client) => clients.dismiss(client),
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
