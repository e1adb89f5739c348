use std::path::PathBuf;

method! {
    "trust" needs Settings, Changes -> Trusted;
    /// Records the user's consent for Claude Code to work in a directory, and for a repository's scripts to run.
    pub struct TrustParams {
        /// A path, a ghq repository or `repo@branch`.
        pub target: String,
        /// Trust the directory alone, and approve no script.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub leave_scripts: bool,
    }
}

wire! {
    pub struct Trusted {
        pub path: PathBuf,
        /// False if it was trusted before the call.
        pub changed: bool,
        /// The repository's `.ccs/setup` and `.ccs/teardown`, where this call has approved them.
        #[serde(default)]
        pub approved: Vec<PathBuf>,
    }
}
