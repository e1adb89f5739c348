use std::path::PathBuf;

method! {
    "scripts.list" needs Settings, Reads -> Scripts;
    /// Shows a repository's `.ccs/setup` and `.ccs/teardown`, and whether each may run.
    pub struct ScriptsListParams {
        /// A path, a ghq repository or `repo@branch`.
        pub target: Option<String>,
        /// A session in the repository, in place of a target.
        pub slug: Option<String>,
    }
}

method! {
    "scripts.approve" needs Settings, Changes -> Scripts;
    /// Lets scripts run that the user has read. An agent is refused.
    pub struct ScriptsApproveParams {
        /// The repository.
        pub repo: PathBuf,
        /// The `digest` of each. If one has changed since, none is approved.
        pub digests: Vec<String>,
    }
}

wire! {
    pub struct Scripts {
        pub repo: PathBuf,
        pub scripts: Vec<Script>,
    }

    /// An executable script in a repository's main checkout.
    pub struct Script {
        pub path: PathBuf,
        pub text: String,
        /// It stands for this name with this text.
        pub digest: String,
        pub approved: bool,
    }
}
