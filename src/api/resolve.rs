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
        /// Also tell whether Claude Code would ask for trust there.
        #[serde(default)]
        pub trust: bool,
    }
}

wire! {
    pub struct Resolved {
        pub slug: Slug,
        pub path: PathBuf,
        /// With `trust`: the directory that needs the user's consent first, if one does.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub untrusted: Option<PathBuf>,
    }
}
