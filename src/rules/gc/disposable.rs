//! Which ignored files a tool makes again by itself.

use std::path::Path;

/// Names that only one tool uses. People also keep their own files in `build`, `dist`, `out` and `target`.
const BUILD_DIRECTORIES: &[&str] = &[
    "__pycache__",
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

/// What tools keep for themselves directly in a `node_modules`.
const NODE_CACHES: &[&str] = &[
    ".cache",
    ".vite",
    ".vite-temp",
    ".vitest",
    ".tmp",
    ".prisma",
    ".astro",
    ".nitro",
    ".nx",
    ".mocha-cache",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Built {
    /// Nobody keeps anything of their own in it.
    Cache,
    /// An installer fills these two, and people patch what they find there.
    NodeModules,
    Venv,
}

/// What kind of build output a directory is. `read` gives the start of a regular file in it.
pub fn kind(directory: &Path, read: impl Fn(&str) -> Option<Vec<u8>>) -> Option<Built> {
    let name = directory.file_name()?.to_str()?;
    let is_node_cache = NODE_CACHES.contains(&name) && directory.parent()?.ends_with("node_modules");
    if name == "node_modules" {
        Some(Built::NodeModules)
    } else if BUILD_DIRECTORIES.contains(&name) || is_node_cache {
        Some(Built::Cache)
    } else if read("pyvenv.cfg").is_some() {
        // This comes before the tag, which uv and virtualenv put in every environment.
        Some(Built::Venv)
    } else {
        read("CACHEDIR.TAG").filter(|tag| tag.starts_with(CACHE_SIGNATURE)).map(|_| Built::Cache)
    }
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
            ("node_modules", "", &b""[..], Some(Built::NodeModules)),
            ("node_modules.bak", "", b"", None),
            ("node_modules/.cache", "", b"", Some(Built::Cache)),
            ("data/.cache", "", b"", None),
            ("target", "", b"", None),
            ("target", "CACHEDIR.TAG", CACHE_SIGNATURE, Some(Built::Cache)),
            ("target", "CACHEDIR.TAG", b"notes on tags", None),
            (".venv", "", b"", None),
            ("env", "pyvenv.cfg", b"home = /usr", Some(Built::Venv)),
        ] {
            let read = |asked: &str| (asked == file).then(|| content.to_vec());
            assert_eq!(kind(name.as_ref(), read), expected, "{name}/{file}");
        }
    }
}
