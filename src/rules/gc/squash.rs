//! Reading git's history and diffs, to find a branch's changes in a commit that has other parents.

use std::collections::{HashMap, HashSet};

use sha2::{Digest, Sha256};

/// Commits with their parents, from `git rev-list --parents`.
pub struct Graph<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> Graph<'a> {
    pub fn parse(listing: &'a str) -> Self {
        let commit = |line: &'a str| {
            let mut ids = line.split(' ');
            Some((ids.next()?, ids.collect()))
        };
        Self(listing.lines().filter_map(commit).collect())
    }

    pub fn holds(&self, commit: &str) -> bool {
        self.0.contains_key(commit)
    }

    /// The commits that have one parent, as a squash has.
    pub fn plain_commits(&self) -> Vec<&'a str> {
        self.0.iter().filter(|(_, parents)| parents.len() == 1).map(|(commit, _)| *commit).collect()
    }

    /// A commit and its ancestors, as far as the first ones outside the graph.
    pub fn ancestors(&self, commit: &'a str) -> HashSet<&'a str> {
        let (mut seen, mut pending) = (HashSet::new(), vec![commit]);
        while let Some(commit) = pending.pop() {
            if seen.insert(commit) {
                pending.extend(self.0.get(commit).into_iter().flatten());
            }
        }
        seen
    }
}

/// Each changed path, with the mode and object that it has afterwards.
pub type Changes = HashMap<Vec<u8>, Vec<u8>>;

/// One for each line that `git diff-tree --stdin --always --raw -z` was given.
pub fn changes(raw: &[u8]) -> Vec<Changes> {
    let mut all: Vec<Changes> = Vec::new();
    let mut fields = raw.split(|byte| *byte == 0).filter(|field| !field.is_empty());
    while let Some(field) = fields.next() {
        if !field.starts_with(b":") {
            all.push(Changes::new());
        } else if let (Some(changes), Some(path)) = (all.last_mut(), fields.next()) {
            let after = field.split(|byte| *byte == b' ').skip(1).step_by(2).flatten();
            changes.insert(path.to_vec(), after.copied().collect());
        }
    }
    all
}

/// One hunk of a patch without context, or all that the patch says of a file as a whole.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    /// The lines that a hunk replaces, as in `-7,2`.
    pub lines: Option<Vec<u8>>,
    /// Of the file's name and the change itself. Unlike `git patch-id`, it heeds white space.
    pub digest: Vec<u8>,
}

/// One set for each line that `git diff-tree --stdin --always --patch --unified=0 --full-index` was given.
pub fn edits(text: &[u8]) -> Vec<HashSet<Edit>> {
    let mut all: Vec<Vec<(_, Sha256)>> = Vec::new();
    let (mut file, mut objects) = (&b""[..], &b""[..]);
    for line in text.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
        if line.len() >= 40 && line.iter().all(u8::is_ascii_hexdigit) {
            all.push(Vec::new());
        }
        let Some(edits) = all.last_mut() else { continue };
        if line.starts_with(b"diff --git ") {
            file = line;
            edits.push((None, Sha256::new_with_prefix(file)));
        } else if line.starts_with(b"@@ ") {
            edits.push((line.split(|byte| *byte == b' ').nth(1), Sha256::new_with_prefix(file)));
        } else if line.starts_with(b"index ") {
            objects = line;
        } else if let Some((_, digest)) = edits.last_mut() {
            digest.update(b"\n");
            digest.update(if line.starts_with(b"Binary files ") { objects } else { line });
        }
    }
    let finish = |(lines, digest): (Option<&[u8]>, Sha256)| Edit {
        lines: lines.map(<[u8]>::to_vec),
        digest: digest.finalize().to_vec(),
    };
    all.into_iter().map(|edits| edits.into_iter().map(finish).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patch(body: &str) -> HashSet<Edit> {
        edits(format!("{}\ndiff --git a/f b/f\n{body}\n", "a".repeat(40)).as_bytes()).remove(0)
    }

    #[test]
    fn a_patch_holds_another_only_with_the_same_edit_in_the_same_place() {
        let ours = patch("index 1..2\n@@ -5 +5 @@ f\n-a\n+b");
        for (theirs, holds) in [
            ("index 1..3\n@@ -0,0 +1 @@\n+top\n@@ -5 +6 @@ g\n-a\n+b", true),
            ("index 1..3\n@@ -9 +9 @@ f\n-a\n+b", false),
            ("index 1..3\n@@ -5 +5 @@ f\n-a\n+ b", false),
            ("index 1..3\n@@ -5 +5,2 @@ f\n-a\n+b\n+c", false),
            ("index 1..3\n@@ -5 +5 @@ f\n-a\n+b\n\\ No newline at end of file", false),
        ] {
            assert_eq!(ours.is_subset(&patch(theirs)), holds, "{theirs}");
        }
        assert_ne!(patch("index 1..2\nBinary files differ"), patch("index 1..3\nBinary files differ"));
        assert!(!patch("new mode 100755\n@@ -5 +5 @@\n-a\n+b").is_subset(&ours));
    }

    #[test]
    fn a_path_is_never_taken_for_a_header() {
        let all = changes(b"c1\0:000000 100644 0 b A\0:odd\0c2\0c3\0:100644 000000 b 0 D\0c4\0");
        assert_eq!(all.iter().map(Changes::len).collect::<Vec<_>>(), [1, 0, 1]);
        assert_eq!(all[0][&b":odd"[..]], b"100644b");
    }

    #[test]
    fn ancestors_end_just_outside_the_graph() {
        let graph = Graph::parse("c b x\nb a\nother a\n");
        assert_eq!(graph.ancestors("c"), HashSet::from(["c", "b", "a", "x"]));
    }
}
