//! What installers leave in a `node_modules` or a venv, and so what must have come from someone else.

use std::path::{Component, Path, PathBuf};

/// Each of these is written in `node_modules` when npm, pnpm or Yarn has finished.
pub const NODE_STAMPS: &[&str] = &[
    ".package-lock.json",
    ".modules.yaml",
    ".pnpm/lock.yaml",
    ".pnpm-workspace-state.json",
    ".pnpm-workspace-state-v1.json",
    ".yarn-integrity",
    ".yarn-state.yml",
];

/// The directories of the packages that a file may belong to, innermost first. Its path begins with
/// `node_modules`.
pub fn packages(file: &Path) -> impl Iterator<Item = &Path> {
    let is_scope = |directory: &Path| {
        directory.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"))
    };
    file.ancestors().skip(1).filter(move |directory| {
        let holder = directory
            .parent()
            .and_then(|parent| if is_scope(parent) { parent.parent() } else { Some(parent) });
        !is_scope(directory) && holder.is_some_and(|holder| holder.ends_with("node_modules"))
    })
}

/// Whether a file in no package is the installer's own.
pub fn is_node_bookkeeping(file: &Path) -> bool {
    file.parent().is_some_and(|parent| parent.ends_with("node_modules/.bin"))
        || NODE_STAMPS.iter().any(|stamp| file.ends_with(Path::new("node_modules").join(stamp)))
}

/// The latest time, in milliseconds, at which an installer can have written a package's file.
///
/// The stamp alone would miss an edit that another install has followed. So a package that builds nothing
/// must also have been unpacked in one go, with its manifest.
pub fn latest_by_installer(
    stamp: Option<i64>,
    manifest: i64,
    builds: impl FnOnce() -> bool,
    written: i64,
) -> i64 {
    let unpacked = manifest + if stamp.is_some() { 60_000 } else { 10_000 };
    let own = if written > unpacked && builds() { stamp.unwrap_or(manifest + 600_000) } else { unpacked };
    stamp.map_or(own, |stamp| stamp.min(own))
}

pub fn has_install_script(manifest: &str) -> bool {
    let manifest: serde_json::Value = serde_json::from_str(manifest).unwrap_or_default();
    ["preinstall", "install", "postinstall"].iter().any(|script| manifest["scripts"][script].is_string())
}

/// The files that a Python package's `RECORD` lists, each with its size. They are named from `site`.
pub fn recorded<'a>(site: &'a Path, record: &'a str) -> impl Iterator<Item = (PathBuf, Option<u64>)> + 'a {
    record.lines().filter_map(move |line| {
        let mut fields = line.rsplitn(3, ',');
        let (size, _, name) = (fields.next()?, fields.next()?, fields.next()?);
        let quoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
        let name = quoted.map_or(name.to_owned(), |name| name.replace("\"\"", "\""));
        let mut file = site.to_owned();
        for part in Path::new(&name).components() {
            if part == Component::ParentDir {
                file.pop();
            } else {
                file.push(part);
            }
        }
        Some((file, size.parse().ok()))
    })
}

/// The scripts that a venv is made with, in one go. People add their own variables to them.
pub fn is_activation_script(file: &Path) -> bool {
    let name = file.to_string_lossy().to_lowercase();
    let ending = name.strip_prefix("bin/activate").or(name.strip_prefix("bin/deactivate"));
    ending.is_some_and(|ending| {
        ["", ".csh", ".fish", ".nu", ".ps1", ".bat", ".xsh", "_this.py"].contains(&ending)
    })
}

/// What else a venv is made with, named from its top.
pub fn is_venv_bookkeeping(file: &Path) -> bool {
    let name = file.to_string_lossy();
    // virtualenv gives these programs more names than their packages list, such as `pip-3.12`.
    let program = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    ["pyvenv.cfg", ".gitignore", "CACHEDIR.TAG", ".lock", "bin/pydoc.bat"].contains(&&*name)
        || ["bin/python", "bin/pip", "bin/wheel"].contains(&program)
        || ["/_virtualenv.py", "/_virtualenv.pth", ".virtualenv", ".pyc"]
            .iter()
            .any(|end| name.ends_with(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_belongs_to_the_packages_above_it() {
        for (file, expected) in [
            ("node_modules/notes.txt", &[][..]),
            ("node_modules/@acme/notes.txt", &[]),
            ("node_modules/a/lib/x.js", &["node_modules/a"]),
            ("node_modules/@acme/a/x.js", &["node_modules/@acme/a"]),
            ("node_modules/a/node_modules/b/x.js", &["node_modules/a/node_modules/b", "node_modules/a"]),
        ] {
            assert_eq!(
                packages(file.as_ref()).collect::<Vec<_>>(),
                expected.iter().map(Path::new).collect::<Vec<_>>()
            );
        }
    }

    #[test]
    fn an_installer_writes_before_its_stamp_and_with_the_manifest() {
        let hour = 3_600_000;
        for (stamp, builds, written, is_installed) in [
            (Some(500), false, 400, true),
            (Some(500), false, 501, false),
            (Some(500), true, 501, false),
            (Some(hour), false, hour - 1, false),
            (Some(hour), true, hour - 1, true),
            (None, false, 400, true),
            (None, false, 20_000, false),
            (None, true, 20_000, true),
            (None, true, hour, false),
        ] {
            let latest = latest_by_installer(stamp, 0, || builds, written);
            assert_eq!(written <= latest, is_installed, "{stamp:?} {builds} {written}");
        }
    }

    #[test]
    fn a_venv_is_made_with_few_files() {
        for (file, expected) in
            [("bin/python3.12", true), ("bin/pip-3.12", true), ("bin/pipeline", false), ("notes", false)]
        {
            assert_eq!(is_venv_bookkeeping(file.as_ref()), expected, "{file}");
        }
    }

    #[test]
    fn a_record_is_csv_with_paths_that_may_lead_upward() {
        let record = "a/x.py,sha256=0,12\r\n\"a/b,\"\"c\"\"\",sha256=0,3\r\n../../bin/a,,\r\n\r\n";
        let files: Vec<_> = recorded("v/lib/site".as_ref(), record).collect();
        let expected =
            [("v/lib/site/a/x.py", Some(12)), ("v/lib/site/a/b,\"c\"", Some(3)), ("v/bin/a", None)];
        assert_eq!(files, expected.map(|(file, size)| (PathBuf::from(file), size)));
    }
}
