//! Which ignored files a tool makes again by itself.

/// Names that only one tool uses. People also keep their own files in `build`, `dist`, `out` and `target`.
const BUILD_DIRECTORIES: &[&str] = &[
    "node_modules",
    "__pycache__",
    ".venv",
    ".tox",
    ".nox",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".gradle",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
    ".parcel-cache",
    ".dart_tool",
    ".zig-cache",
];

/// How a `CACHEDIR.TAG` must begin, by the Cache Directory Tagging Specification.
const CACHE_SIGNATURE: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55";

/// `read` gives the start of a regular file in the directory.
pub fn is_build_directory(name: &str, read: impl Fn(&str) -> Option<Vec<u8>>) -> bool {
    BUILD_DIRECTORIES.contains(&name)
        || read("CACHEDIR.TAG").is_some_and(|tag| tag.starts_with(CACHE_SIGNATURE))
        || (name == "venv" && read("pyvenv.cfg").is_some())
}

pub fn is_litter(name: &str) -> bool {
    matches!(name, ".DS_Store" | ".eslintcache") || name.ends_with(".tsbuildinfo")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn look_alikes_are_not_build_output() {
        for (name, file, content, expected) in [
            ("node_modules", "", &b""[..], true),
            ("node_modules.bak", "", b"", false),
            ("target", "", b"", false),
            ("target", "CACHEDIR.TAG", CACHE_SIGNATURE, true),
            ("target", "CACHEDIR.TAG", b"notes on tags", false),
            ("venv", "", b"", false),
            ("venv", "pyvenv.cfg", b"home = /usr", true),
            ("experiment", "pyvenv.cfg", b"home = /usr", false),
        ] {
            let read = |asked: &str| (asked == file).then(|| content.to_vec());
            assert_eq!(is_build_directory(name, read), expected, "{name}/{file}");
        }
    }
}
