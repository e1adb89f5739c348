//! Other processes. A process is its pid together with its start time, since pids are used again.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use rustix::process::{Pid, Signal, kill_process};

pub use system::boot_ms;

use crate::rules::settings::Environment;

#[derive(Debug, Clone, PartialEq)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    /// When it started, in the kernel's own unit.
    pub start: u64,
    /// The kernel's short name for it.
    pub name: String,
    pub rss_kib: u64,
}

/// This process's umask, where the system would not tell it to another. Reading it changes it for a moment.
pub fn own_umask() -> Option<u32> {
    cfg!(not(target_os = "linux")).then(|| {
        let mask = rustix::process::umask(rustix::fs::Mode::RWXG | rustix::fs::Mode::RWXO);
        rustix::process::umask(mask);
        mask.bits() as _
    })
}

/// Changes at every boot.
pub fn boot_id() -> &'static str {
    static BOOT: LazyLock<String> = LazyLock::new(|| system::boot_id().unwrap_or_default());
    &BOOT
}

/// The time between the starts of two processes of one boot, be it an earlier one.
pub fn ms_between(earlier: u64, later: u64) -> u64 {
    system::epoch_ms(later).saturating_sub(system::epoch_ms(earlier))
}

/// Whether the process that had this pid and start time still runs.
pub fn is_running(pid: u32, start: u64) -> bool {
    Process::get(pid).is_some_and(|process| process.start == start)
}

impl Process {
    /// None if there is no such process, or only its zombie.
    pub fn get(pid: u32) -> Option<Self> {
        system::process(pid)
    }

    /// Every process. This takes milliseconds, so ask for known pids where that will do.
    pub fn all() -> Vec<Self> {
        system::pids().into_iter().filter_map(Self::get).collect()
    }

    pub fn is_running(&self) -> bool {
        is_running(self.pid, self.start)
    }

    /// When it started, in epoch milliseconds, to within a second.
    pub fn started_ms(&self) -> u64 {
        system::epoch_ms(self.start)
    }

    /// Its arguments, the empty ones too.
    pub fn exact_arguments(&self) -> Vec<String> {
        let words = system::arguments(self.pid).unwrap_or_default();
        String::from_utf8_lossy(&words).split_terminator('\0').map(str::to_owned).collect()
    }

    pub fn arguments(&self) -> Vec<String> {
        self.exact_arguments().into_iter().filter(|word| !word.is_empty()).collect()
    }

    /// None on a system that does not tell.
    pub fn umask(&self) -> Option<u32> {
        let status = std::fs::read(format!("/proc/{}/status", self.pid)).ok()?;
        let status = String::from_utf8_lossy(&status);
        u32::from_str_radix(status.lines().find_map(|line| line.strip_prefix("Umask:"))?.trim(), 8).ok()
    }

    /// Whether any of its arguments holds this text, as a shell's `-c` may.
    pub fn mentions(&self, text: &str) -> bool {
        self.arguments().iter().any(|word| word.contains(text))
    }

    /// Between fork and exec, a new pane has tmux's name, and for a moment no arguments at all.
    pub fn is_unstarted_pane(&self) -> bool {
        self.is_tmux() || self.arguments().is_empty()
    }

    /// The variables that it was started with.
    pub fn environment(&self) -> Environment {
        let text = String::from_utf8_lossy(&system::environment(self.pid).unwrap_or_default()).into_owned();
        let pairs = text.split('\0').filter_map(|pair| pair.split_once('='));
        pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }

    pub fn cwd(&self) -> Option<PathBuf> {
        system::cwd(self.pid).map(super::files::respelled)
    }

    /// Whether it goes by one of Claude Code's names, registered or not.
    pub fn is_claude(&self) -> bool {
        crate::rules::process::is_claude_name(&self.name)
    }

    /// A tmux server or client, or a pane that tmux has forked and that runs nothing yet.
    pub fn is_tmux(&self) -> bool {
        self.name == "tmux" || self.name.starts_with("tmux: ")
    }

    /// Only on Linux does its name say so. Everywhere, it leads a session of its own, and a client does not.
    pub fn is_tmux_server(&self) -> bool {
        self.is_tmux() && self.session() == Some(self.pid)
    }

    /// Its session's leader. None if that lies outside the container, where the kernel gives 0 for it.
    pub fn session(&self) -> Option<u32> {
        // SAFETY: it takes a number and touches no memory. rustix's own assumes that the answer is never 0.
        u32::try_from(unsafe { libc::getsid(self.pid as i32) }).ok().filter(|leader| *leader > 0)
    }

    /// The same for its process group.
    pub fn group(&self) -> Option<u32> {
        // SAFETY: as in `session`.
        u32::try_from(unsafe { libc::getpgid(self.pid as i32) }).ok().filter(|leader| *leader > 0)
    }

    /// Itself, its parent, and so on upward.
    pub fn lineage(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), |process| Self::get(process.parent)).take(256)
    }

    /// The same, within its own pane. A tmux server may be the child of anything.
    pub fn lineage_in_pane(&self) -> impl Iterator<Item = Self> + use<> {
        self.lineage().take_while(|process| !process.is_tmux())
    }

    /// Signals it, unless its pid has gone to another process.
    pub fn signal(&self, signal: Signal) {
        if let Some(pid) = Pid::from_raw(self.pid as i32).filter(|_| self.pid > 1 && self.is_running()) {
            let _ = kill_process(pid, signal);
        }
    }
}

/// Every process at one moment, by parent.
pub struct Tree(HashMap<u32, Vec<Process>>);

impl Tree {
    pub fn read() -> Self {
        let mut children: HashMap<_, Vec<_>> = HashMap::new();
        for process in Process::all() {
            children.entry(process.parent).or_default().push(process);
        }
        Self(children)
    }

    pub fn children(&self, pid: u32) -> &[Process] {
        self.0.get(&pid).map_or(&[], Vec::as_slice)
    }

    /// What runs below a process, leaving out each `spared` one with all that is below it.
    pub fn below(&self, pid: u32, spared: impl Fn(&Process) -> bool) -> Vec<Process> {
        let (mut found, mut pending) = (Vec::new(), vec![pid]);
        while let Some(parent) = pending.pop() {
            for child in self.children(parent).iter().filter(|child| child.pid != pid && !spared(child)) {
                pending.push(child.pid);
                found.push(child.clone());
            }
        }
        found
    }
}
