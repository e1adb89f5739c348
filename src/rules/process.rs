//! Reading what a kernel says about a process.

/// Whether a kernel's short name for a process is that of Claude Code.
///
/// macOS names a process after the file that its links lead to. The native installer calls that file by its
/// version, and npm calls it `claude.exe`.
pub fn is_claude_name(name: &str) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let release = name.split('-').next().unwrap_or(name);
    matches!(name, "claude" | "claude.exe")
        || (release.split('.').count() == 3 && release.split('.').all(is_number))
}

/// What macOS puts after the variables for its own loader begins with one of these.
const OF_THE_LOADER: [&[u8]; 5] =
    [b"pfz=", b"stack_guard=", b"malloc_entropy=", b"ptr_munge=", b"main_stack="];

/// The arguments and the variables in macOS's `KERN_PROCARGS2`, each with a NUL after it as in `/proc`.
///
/// The count of arguments, the program's path and some padding come before them.
pub fn arguments_and_environment(record: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let (count, rest) = record.split_first_chunk()?;
    let is_padding = |word: &&[u8]| *word == b"\0";
    let mut words = rest.split_inclusive(|byte| *byte == 0).skip(1).skip_while(is_padding);
    let arguments = words.by_ref().take(u32::from_ne_bytes(*count) as usize).collect::<Vec<_>>().concat();
    // A program that sets its title leaves zeroes where its arguments were.
    let variables = words
        .skip_while(is_padding)
        .take_while(|word| !is_padding(word) && !OF_THE_LOADER.iter().any(|name| word.starts_with(name)));
    Some((arguments, variables.collect::<Vec<_>>().concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn claudes_names() {
        for name in ["claude", "claude.exe", "2.1.358", "10.0.1-beta.2"] {
            assert!(is_claude_name(name), "{name}");
        }
        for name in ["", "node", "python3.11", "2.1", "1.2.3.4", "1..3", "claude-notify", "-2.1.3"] {
            assert!(!is_claude_name(name), "{name}");
        }
    }

    #[test]
    fn a_macs_record_of_a_start() {
        for (count, rest, arguments, variables) in [
            (2_u32, "/bin/a\0\0\0\0a\0-x\0A=1\0B=\0", "a\0-x\0", "A=1\0B=\0"),
            (3, "/bin/a\0a\0\0last\0A=1\0", "a\0\0last\0", "A=1\0"),
            (1, "/bin/a\0\0a\0A=1\0\0\0executable_file=0x1\0", "a\0", "A=1\0"),
            (1, "/bin/a\0\0a\0A=1\0ptr_munge=\0executable_file=0x1\0", "a\0", "A=1\0"),
            (2, "/bin/node\0\0claude\0\0\0\0\0A=1\0", "claude\0\0", "A=1\0"),
            // The variables of Apple's own programs are withheld.
            (1, "/bin/sh\0sh\0", "sh\0", ""),
        ] {
            let found = arguments_and_environment(&[&count.to_ne_bytes(), rest.as_bytes()].concat());
            assert_eq!(found, Some((arguments.into(), variables.into())), "{rest:?}");
        }
        assert_eq!(arguments_and_environment(b"\x01"), None);
    }
}
