//! Reading what `git diff --numstat -z` prints.

use crate::api::diff::DiffFile;

/// The files at the start of the output, and whatever other format follows them.
pub fn split(mut printed: &[u8]) -> (Vec<DiffFile>, &[u8]) {
    let mut files = Vec::new();
    while let Some((file, rest)) = first(printed) {
        files.push(file);
        printed = rest;
    }
    (files, printed.strip_prefix(b"\0").unwrap_or(printed))
}

fn first(mut printed: &[u8]) -> Option<(DiffFile, &[u8])> {
    printed.first().filter(|byte| byte.is_ascii_digit() || **byte == b'-')?;
    let mut up_to = |end: u8| {
        let (field, rest) = printed.split_at(memchr::memchr(end, printed)?);
        printed = &rest[1..];
        Some(String::from_utf8_lossy(field).into_owned())
    };
    let (added, deleted) = (up_to(b'\t')?.parse().ok(), up_to(b'\t')?.parse().ok());
    let (from, path) = match up_to(0)? {
        renamed if renamed.is_empty() => (Some(up_to(0)?), up_to(0)?),
        path => (None, path),
    };
    Some((DiffFile { path, from, added, deleted }, printed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_come_before_the_patch() {
        let (files, rest) = split(b"1\t2\ta\tb\0-\t-\t3.png\x000\t0\t\0old\0new\0\0diff --git\n1\t2\tx\0");
        let files: Vec<_> =
            files.iter().map(|file| (&*file.path, file.from.as_deref(), file.added, file.deleted)).collect();
        assert_eq!(
            files,
            [
                ("a\tb", None, Some(1), Some(2)),
                ("3.png", None, None, None),
                ("new", Some("old"), Some(0), Some(0))
            ]
        );
        assert_eq!(rest, b"diff --git\n1\t2\tx\0");
        assert_eq!(split(b"1\t0\ta\0 a | 1 +\n").1, b" a | 1 +\n");
    }
}
