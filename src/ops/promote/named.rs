//! Where a promoted directory goes when it is given only a name: among ghq's repositories.

use std::path::{Path, PathBuf};

use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::host::run::Run;
use crate::host::{ghq, git};
use crate::rules::text::cut;

fn is_plain(name: &str) -> bool {
    !name.is_empty()
        && name.len() <= 255
        && !name.starts_with('.')
        && !name.contains(|c: char| c == '/' || c.is_control())
}

/// `local/<user>/<name>` under ghq's root. The user is found as `ghq create` finds it.
pub fn place(context: &Context, name: &str) -> Result<PathBuf> {
    if !is_plain(name) {
        return Err(Code::Usage
            .error(format!("\"{}\" is no plain name for a directory", cut(name, 60)))
            .hint("give a name without / or a leading dot, or a path in place of --name"));
    }
    let mut user = None;
    for key in ["ghq.user", "github.user"] {
        let said = git::command(context, Path::new("/"), &["config", "--get", key])?.output()?.text();
        user = user.or(Some(said.trim().to_owned()).filter(|user| is_plain(user)));
    }
    let login =
        || ["USER", "LOGNAME"].iter().find_map(|name| context.variable(name)).filter(|user| is_plain(user));
    // A service may have neither variable.
    let by_id = || Run::new(context, &context.which("id")?, "id").args(["-un"]).text().ok();
    let by_id = || by_id().map(|name| name.trim().to_owned()).filter(|user| is_plain(user));
    let user = user.or_else(|| login().map(str::to_owned)).or_else(by_id).ok_or_else(|| {
        Code::Usage
            .error("nothing says whose name the directory goes under")
            .hint("run `git config --global ghq.user <you>`, or give a path in place of --name")
    })?;
    Ok(ghq::primary_root(context)?.join("local").join(user).join(name))
}

/// ghq lists only repositories.
pub fn make_repository(context: &Context, place: &Path) -> Result<()> {
    // `git init` also finishes one that was cut short.
    if !place.join(".git").is_file() && !place.join(".git/objects").is_dir() {
        git::command(context, place, &["init", "--quiet"])?.text()?;
    }
    Ok(())
}
