//! A quick look at git's index, which spares a dry run a second git process for each worktree.

const ASSUME_UNCHANGED: u16 = 0x8000;
/// Set for skip-worktree and intent-to-add entries.
const EXTENDED: u16 = 0x4000;
const SUBMODULE: u16 = 0o160000;

/// Whether the index plainly has no submodule, and no entry whose edits `git status` passes over.
/// False for any form that is not understood here, which git must then be asked about.
pub fn is_plain(index: &[u8], id_bytes: usize) -> bool {
    scan(index, id_bytes).is_some()
}

fn scan(index: &[u8], id_bytes: usize) -> Option<()> {
    let long = |at: usize| Some(u32::from_be_bytes(index.get(at..at + 4)?.try_into().ok()?) as usize);
    let short = |at: usize| Some(u16::from_be_bytes(index.get(at..at + 2)?.try_into().ok()?));
    (index.starts_with(b"DIRC") && matches!(long(4)?, 2 | 3)).then_some(())?;
    let mut at = 12;
    for _ in 0..long(8)? {
        let (mode, flags, name) = (short(at + 26)?, short(at + 40 + id_bytes)?, 42 + id_bytes);
        (flags & (ASSUME_UNCHANGED | EXTENDED) == 0 && mode != SUBMODULE).then_some(())?;
        at += (name + memchr::memchr(0, index.get(at + name..)?)? + 8) & !7;
    }
    // An extension in lower case changes what the entries mean, as a split index's does.
    while at + id_bytes < index.len() {
        index[at].is_ascii_uppercase().then_some(())?;
        at += 8 + long(at + 4)?;
    }
    (at + id_bytes == index.len()).then_some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn index(version: u8, mode: u16, flags: u16, extension: &[u8]) -> Vec<u8> {
        let header = [b"DIRC".as_slice(), &[0, 0, 0, version, 0, 0, 0, 1]].concat();
        let entry =
            [&[0; 26][..], &mode.to_be_bytes(), &[0; 32], &(flags | 1).to_be_bytes(), b"a\0"].concat();
        [&header, &entry, extension, &[0; 20]].concat()
    }

    #[test]
    fn only_a_plain_index_passes() {
        assert!(is_plain(&index(2, 0o100644, 0, b"TREE\0\0\0\x01x"), 20));
        assert!(!is_plain(&index(2, 0o100644, ASSUME_UNCHANGED, b""), 20));
        assert!(!is_plain(&index(3, 0o100644, EXTENDED, b""), 20));
        assert!(!is_plain(&index(2, SUBMODULE, 0, b""), 20));
        assert!(!is_plain(&index(2, 0o100644, 0, b"link\0\0\0\0"), 20));
        assert!(!is_plain(&index(4, 0o100644, 0, b""), 20));
    }

    #[test]
    fn no_cut_index_passes_and_no_damage_panics() {
        let (whole, mut random) = (index(2, 0o100644, 0, b""), fastrand::Rng::with_seed(1));
        assert!((0..whole.len()).all(|length| !is_plain(&whole[..length], 20)));
        for _ in 0..5000 {
            let mut damaged = whole.clone();
            damaged[random.usize(..whole.len())] = random.u8(..);
            is_plain(&damaged, 20);
        }
    }
}
