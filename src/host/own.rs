//! ccs's own program and working files.

use std::path::PathBuf;

use super::context::{Context, PROGRAM_DIR};
use super::files;
use super::process::Process;

/// The `ccs` for a pane and its hooks to run. A link is preferred to the file behind it, since an upgrade
/// moves the link and removes the file, perhaps while this server runs.
pub fn client(context: &Context) -> PathBuf {
    let beside = PROGRAM_DIR.join("ccs");
    let caller = context.caller.pid.and_then(Process::get).filter(|caller| caller.name == "ccs");
    let as_typed = caller.and_then(|caller| context.which(caller.arguments().first()?));
    let is_ours =
        |found: &PathBuf| !beside.exists() || files::canonical(found).is_ok_and(|real| real == beside);
    let on_path = || context.which("ccs").filter(is_ours);
    on_path().or(as_typed.filter(is_ours)).unwrap_or(beside)
}

/// Where a script waits for its pane, which removes it.
pub fn scripts(context: &Context) -> PathBuf {
    context.state_dir().join("launch")
}
