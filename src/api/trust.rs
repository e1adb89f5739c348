use std::path::PathBuf;

method! {
    "trust" needs Settings, Changes -> Trusted;
    /// Records the user's consent for Claude Code to work in a directory.
    pub struct TrustParams {
        /// A path, a ghq repository or `repo@branch`.
        pub target: String,
    }
}

wire! {
    pub struct Trusted {
        pub path: PathBuf,
        /// False if it was trusted before the call.
        pub changed: bool,
    }
}
