use super::Slug;
use std::path::PathBuf;

method! {
    "resolve" needs Settings, Reads -> Resolved;
    /// Tells which slug and directory a target stands for, and creates nothing.
    pub struct ResolveParams {
        /// A path, a ghq repository or `repo@branch`.
        pub target: Option<String>,
        /// Draw a scratch directory in place of a target.
        #[serde(default)]
        pub tmp: bool,
    }
}

wire! {
    pub struct Resolved {
        pub slug: Slug,
        pub path: PathBuf,
    }
}
