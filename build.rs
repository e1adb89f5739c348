//! Stamps the build with the commit that it came from, for `ccs version`, and links the unwinder in.

use std::path::Path;
use std::process::Command;

fn git(arguments: &[&str]) -> Option<String> {
    // Without this check, an unpacked archive would take the commit of a repository around it.
    Path::new(".git").exists().then_some(())?;
    let output =
        Command::new("git").args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
}

/// The commit that `cargo package` noted in the archive.
fn packaged_commit() -> Option<String> {
    let note = std::fs::read_to_string(".cargo_vcs_info.json").ok()?;
    Some(note.split("\"sha1\"").nth(1)?.split('"').nth(1)?.to_owned())
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Some(log) = git(&["rev-parse", "--git-path", "logs/HEAD"]).filter(|log| Path::new(log).exists()) {
        println!("cargo::rerun-if-changed={log}");
    }
    // Loading the shared unwinder takes a tenth of the time that `ccs` needs to start.
    // At a fixed address, it also has no pointers to adjust as it starts.
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("linux-gnu")) {
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    let commit = packaged_commit().or_else(|| git(&["rev-parse", "HEAD"]));
    let suffix = commit.map(|commit| format!("+{commit:.7}")).unwrap_or_default();
    println!("cargo::rustc-env=CCS_BUILD={}{suffix}", env!("CARGO_PKG_VERSION"));
}
