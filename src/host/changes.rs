//! Waiting for files to change.
//!
//! The whole server shares one watcher, because the kernel allows a user few of them. Events are only
//! a reason to look again: whoever waits also gives a time limit, and then re-reads what it needs.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, LazyLock, Mutex};
use std::time::Duration;

use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::files;

/// How often to look where the kernel gives no events.
const BLIND_INTERVAL: Duration = Duration::from_millis(100);

/// Past this many changed paths, a waiter is told only that something changed.
const MAX_PENDING: usize = 1024;

#[derive(Default)]
struct Inbox {
    changed: Mutex<HashSet<PathBuf>>,
    filled: Condvar,
}

static INBOXES: LazyLock<Mutex<HashMap<PathBuf, Vec<Arc<Inbox>>>>> = LazyLock::new(Mutex::default);

/// Its lock is taken before that of `INBOXES`, and never by the thread that delivers events.
static WATCHER: LazyLock<Mutex<Option<RecommendedWatcher>>> = LazyLock::new(|| {
    // Reads are left out, or each look would wake everyone else.
    let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
    Mutex::new(
        RecommendedWatcher::new(deliver, config)
            .inspect_err(|error| tracing::warn!(%error, "no file events"))
            .ok(),
    )
});

fn deliver(event: notify::Result<Event>) {
    let inboxes = INBOXES.lock().unwrap();
    let post = |directory: &Path, path: &Path| {
        for inbox in inboxes.get(directory).into_iter().flatten() {
            let mut changed = inbox.changed.lock().unwrap();
            let path = if changed.len() < MAX_PENDING { path } else { directory };
            changed.insert(path.to_owned());
            inbox.filled.notify_one();
        }
    };
    match event {
        Ok(event) if !event.need_rescan() => event.paths.into_iter().map(files::respelled).for_each(|path| {
            post(&path, &path);
            path.parent().inspect(|directory| post(directory, &path));
        }),
        _ => inboxes.keys().for_each(|directory| post(directory, directory)),
    }
}

/// The changes in some directories since the last look.
#[derive(Default)]
pub struct Changes {
    inbox: Arc<Inbox>,
    watched: HashSet<PathBuf>,
    /// Directories that do not exist yet. The nearest one above each is watched in its place.
    awaited: HashSet<PathBuf>,
    blind: bool,
}

impl Changes {
    /// Adds a directory, which need not exist. Call it before reading what is in there.
    pub fn watch(&mut self, directory: &Path) {
        if self.watched.contains(directory) {
            return;
        }
        let directory = files::canonical_or_same(directory);
        let nearest = || directory.ancestors().find(|path| path.is_dir()).unwrap_or(&directory);
        let mut listened = None;
        // A directory may appear between the search and the watch, with no event to tell of it.
        while listened != Some(nearest()) {
            let existing = nearest();
            self.listen(existing);
            listened = Some(existing);
        }
        if listened != Some(&directory) {
            self.awaited.insert(directory.clone());
        }
    }

    fn listen(&mut self, directory: &Path) {
        if self.watched.insert(directory.to_owned()) {
            let mut watcher = WATCHER.lock().unwrap();
            INBOXES.lock().unwrap().entry(directory.to_owned()).or_default().push(self.inbox.clone());
            self.blind |= watcher
                .as_mut()
                .is_none_or(|watcher| watcher.watch(directory, RecursiveMode::NonRecursive).is_err());
        }
    }

    fn forget(&mut self, directory: &Path) {
        self.watched.remove(directory);
        let mut watcher = WATCHER.lock().unwrap();
        let mut inboxes = INBOXES.lock().unwrap();
        let Some(listeners) = inboxes.get_mut(directory) else { return };
        listeners.retain(|inbox| !Arc::ptr_eq(inbox, &self.inbox));
        if listeners.is_empty() {
            inboxes.remove(directory);
            drop(inboxes);
            watcher.as_mut().map(|watcher| watcher.unwatch(directory));
        }
    }

    /// Waits for a change, for at most `limit`, and returns the canonical paths that changed.
    /// A watched directory's own path means that anything in it may have.
    pub fn wait(&mut self, limit: Duration) -> HashSet<PathBuf> {
        let limit = if self.blind { limit.min(BLIND_INTERVAL) } else { limit };
        let changed = self.inbox.changed.lock().unwrap();
        let (mut changed, _) =
            self.inbox.filled.wait_timeout_while(changed, limit, |paths| paths.is_empty()).unwrap();
        let mut paths = std::mem::take(&mut *changed);
        drop(changed);

        // A directory that was removed, and perhaps made again, has lost its watch.
        let mut again: Vec<_> = paths.iter().filter(|path| self.watched.contains(*path)).cloned().collect();
        again.iter().for_each(|directory| self.forget(directory));
        again.extend(
            self.awaited.extract_if(|directory| paths.iter().any(|path| directory.starts_with(path))),
        );
        again.iter().for_each(|directory| self.watch(directory));
        paths.extend(again);
        if self.blind {
            paths.extend(self.watched.iter().chain(&self.awaited).cloned());
        }
        paths
    }
}

impl Drop for Changes {
    fn drop(&mut self) {
        self.watched.clone().iter().for_each(|directory| self.forget(directory));
    }
}
