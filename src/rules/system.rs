//! Where Linux and macOS differ.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::api::Error;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum System {
    Linux,
    Mac,
}

impl System {
    /// How Claude Code would spell a path, where that differs.
    ///
    /// Finder writes an accent as a character of its own, and Claude Code on a Mac joins it to its letter.
    /// A Mac also shows its data volume twice, through links that are no symlinks.
    pub fn usual_spelling(self, path: &Path) -> Option<PathBuf> {
        let text = path.to_str().filter(|_| self == Self::Mac)?;
        let short = text.strip_prefix("/System/Volumes/Data").filter(|rest| rest.starts_with('/'));
        let usual: String = short.unwrap_or(text).nfc().collect();
        (usual != text).then(|| usual.into())
    }

    /// Where an organisation puts its settings for Claude Code.
    pub fn managed_settings(self) -> &'static str {
        match self {
            Self::Linux => "/etc/claude-code",
            Self::Mac => "/Library/Application Support/ClaudeCode",
        }
    }

    /// The next step for a caller that may not connect to a Unix socket at all.
    pub fn sandbox_hint(self, socket: &str) -> String {
        let setting = match self {
            Self::Mac => format!("add \"{socket}\" to sandbox.network.allowUnixSockets"),
            // There the sandbox filters the system call, and so cannot tell one path from another.
            Self::Linux => "add \"ccs *\" to sandbox.excludedCommands".to_owned(),
        };
        format!("a sandbox forbids it; if that is Claude Code's, {setting} in its settings")
    }

    /// Adds what the failure itself does not say: macOS keeps `~/Documents`, `~/Desktop`, `~/Downloads` and
    /// other volumes from a program that no terminal window vouches for, whatever the files' modes.
    pub fn explain(self, mut error: Error) -> Error {
        let is_denial = |text: &String| text.contains("Operation not permitted") || text.contains("EPERM");
        if self == Self::Mac && error.data.screen.iter().chain([&error.message]).any(is_denial) {
            let privacy = "if macOS keeps the folder from them, give tmux and ccsd Full Disk Access in System \
                           Settings > Privacy & Security, and start tmux again";
            error.data.hint =
                Some(error.data.hint.map_or(privacy.to_owned(), |hint| format!("{privacy}; else {hint}")));
        }
        error
    }
}

#[cfg(test)]
mod tests {
    use super::System::{Linux, Mac};
    use crate::api::Code;

    #[test]
    fn spellings() {
        for (system, path, usual) in [
            (Mac, "/Users/a/cafe\u{301}/\u{304b}\u{3099}", Some("/Users/a/caf\u{e9}/\u{304c}")),
            (Mac, "/System/Volumes/Data/Users/a", Some("/Users/a")),
            (Mac, "/System/Volumes/Database/a", None),
            (Mac, "/Users/a/caf\u{e9}", None),
            (Linux, "/home/a/cafe\u{301}", None),
        ] {
            assert_eq!(system.usual_spelling(path.as_ref()), usual.map(Into::into), "{path}");
        }
    }

    #[test]
    fn a_denial_is_explained_on_a_mac_alone() {
        for (system, message, screen, is_explained) in [
            (Mac, "cannot open ~/Documents/a: Operation not permitted (os error 1)", "", true),
            (Mac, "claude in a exited at start", "Error: EPERM: operation not permitted, uv_cwd", true),
            (Mac, "cannot open /root: Permission denied (os error 13)", "", false),
            (Linux, "cannot open a: Operation not permitted (os error 1)", "", false),
        ] {
            let hint = system.explain(Code::Fail.error(message).screen(screen).hint("try again")).data.hint;
            let hint = hint.unwrap();
            assert_eq!(
                (hint.contains("Full Disk Access"), hint.ends_with("try again")),
                (is_explained, true)
            );
        }
    }

    #[test]
    fn each_system_has_its_own_way_out_of_the_sandbox() {
        assert!(Mac.sandbox_hint("/s").contains("\"/s\" to sandbox.network.allowUnixSockets"));
        assert!(Linux.sandbox_hint("/s").contains("sandbox.excludedCommands"));
    }
}
