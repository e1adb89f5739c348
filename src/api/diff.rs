use std::path::PathBuf;

method! {
    "diff" needs Tmux, Reads -> Diff;
    /// Shows all that a checkout has done since its branch left its base: commits, edits and new files.
    #[derive(Default)]
    pub struct DiffParams {
        /// A slug, a path or `repo@branch`. It need not have a session.
        pub name: String,
        /// Give git's summary in place of the patch.
        #[serde(default)]
        pub stat: bool,
        /// Colour the text as git would at a terminal.
        #[serde(default)]
        pub colour: bool,
        /// The width of the summary; 80 by default.
        pub columns: Option<u16>,
    }
}

wire! {
    pub struct Diff {
        /// The top of the checkout.
        pub path: PathBuf,
        pub branch: Option<String>,
        /// The branch or commit that it is compared with.
        pub base: String,
        pub files: Vec<DiffFile>,
        /// The patch, or the summary. A byte that is not UTF-8 becomes U+FFFD.
        pub text: String,
    }

    pub struct DiffFile {
        /// From the top of the checkout.
        pub path: String,
        /// Its old path, if it was renamed.
        pub from: Option<String>,
        /// Lines; null for a binary file.
        pub added: Option<u64>,
        pub deleted: Option<u64>,
    }
}
