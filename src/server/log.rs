//! The log: the journal where there is one, else a file of bounded size. No prompt or environment goes in.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::prelude::*;

use crate::host::context::Context;
use crate::host::files;

/// At this size the file replaces its one predecessor.
const MAX_BYTES: u64 = 1 << 20;

pub fn start(context: &Context) {
    let journal = tracing_journald::layer().ok().map(|journal| journal.with_syslog_identifier("ccsd".into()));
    let path = context.state_dir().join("ccsd.log");
    let open =
        move || open(&path).map_or_else(|| Box::new(io::sink()) as Box<dyn Write>, |file| Box::new(file));
    let file =
        journal.is_none().then(|| tracing_subscriber::fmt::layer().with_target(false).with_writer(open));
    tracing_subscriber::registry().with(LevelFilter::INFO).with(journal).with(file).init();
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(ToString::to_string), "panicked")
    }));
}

fn open(path: &Path) -> Option<fs::File> {
    match path.metadata() {
        Ok(file) if file.len() > MAX_BYTES => fs::rename(path, path.with_extension("log.1")).ok()?,
        Ok(_) => {}
        // The directories above are made, but never a home that has been removed.
        Err(_) => path
            .ancestors()
            .nth(4)
            .filter(|home| home.is_dir())
            .and_then(|_| files::make_private_dir(path.parent()?).ok())?,
    }
    OpenOptions::new().append(true).create(true).mode(0o600).open(path).ok()
}
