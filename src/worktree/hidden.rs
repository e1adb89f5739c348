//! Edits that `git status` does not show: to a skip-worktree or assume-unchanged file, in the directory
//! of a submodule that is not checked out, or stripped by a clean filter, as a notebook's output is.

use std::fs;
use std::path::PathBuf;

use crate::api::Result;
use crate::host::context::Context;
use crate::host::files;
use crate::host::git::{Worktree, as_path, fields};

pub struct Edit {
    pub path: PathBuf,
    /// The option of `git update-index` that hides it.
    pub flag: Option<&'static str>,
    pub is_submodule: bool,
}

pub fn edits(context: &Context, worktree: &Worktree) -> Result<Vec<Edit>> {
    let git = |arguments: &[&str], input: Vec<u8>| -> Result<Vec<u8>> {
        Ok(worktree.ask(context, arguments)?.input(input).output()?.succeeded()?.stdout)
    };
    let edit = |name: &[u8], tag: &str, mode: &str| Edit {
        path: as_path(name).into(),
        flag: match tag {
            "S" | "s" => Some("--skip-worktree"),
            "h" => Some("--assume-unchanged"),
            _ => None,
        },
        is_submodule: mode == "160000",
    };
    let listing = git(&["ls-files", "-z", "-v", "--stage"], Vec::new())?;
    let (mut found, mut names, mut flagged) = (Vec::new(), Vec::new(), Vec::new());
    for entry in fields(&listing) {
        let (head, name) = entry.split_at(memchr::memchr(b'\t', entry).map_or(0, |tab| tab + 1));
        let mut words = std::str::from_utf8(head).unwrap_or("").split(' ');
        let [tag, mode, id] = [(); 3].map(|()| words.next().unwrap_or(""));
        names.extend(name);
        names.push(0);
        if tag == "H" && mode != "160000" {
            continue;
        }
        let file = worktree.path.join(as_path(name));
        let Ok(metadata) = file.symlink_metadata() else { continue };
        let is_edited = match mode {
            "160000" => !metadata.is_dir() || files::entries(&file).next().is_some(),
            "120000" => {
                file.read_link().ok().as_deref()
                    != Some(as_path(&git(&["cat-file", "blob", id], Vec::new())?))
            }
            _ if metadata.is_file() && !name.contains(&b'\n') => {
                flagged.push((name, tag, id));
                false
            }
            _ => true,
        };
        found.extend(is_edited.then(|| edit(name, tag, mode)));
    }
    if !flagged.is_empty() {
        let paths = flagged.iter().flat_map(|(name, ..)| [b"./", *name, b"\n"].concat()).collect();
        let hashes = git(&["hash-object", "--stdin-paths"], paths)?;
        let mut hashes = hashes.split(|byte| *byte == b'\n');
        let differing = flagged.iter().filter(|(.., id)| hashes.next() != Some(id.as_bytes()));
        found.extend(differing.map(|(name, tag, _)| edit(name, tag, "")));
    }
    let attributes = git(&["check-attr", "-z", "--stdin", "filter"], names)?;
    for triple in attributes.split(|byte| *byte == 0).collect::<Vec<_>>().chunks_exact(3) {
        // Git LFS keeps the whole file in the main checkout's git directory.
        if matches!(triple[2], b"unspecified" | b"unset" | b"lfs") {
            continue;
        }
        let (name, file) = (triple[0], worktree.path.join(as_path(triple[0])));
        if file.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            let checkout = worktree.ask(context, &["cat-file", "--filters"])?;
            let checkout = checkout.args([as_path(&[b":0:", name].concat())]).output()?.succeeded()?.stdout;
            found.extend((fs::read(file).ok() != Some(checkout)).then(|| edit(name, "", "")));
        }
    }
    Ok(found)
}
