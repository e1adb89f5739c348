use super::new::Launched;

method! {
    "promote" needs Tmux, Changes -> Launched;
    /// Makes a scratch session permanent: moves its directory, and resumes its conversation there.
    pub struct PromoteParams {
        /// The scratch session, such as `tmp-1a2b3c4d`.
        pub slug: String,
        /// Where its directory goes: a path that does not exist yet, on the same file system.
        pub directory: Option<String>,
        /// In place of a directory: it goes to `local/<user>/<name>` under ghq's root, as a git repository.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub name: Option<String>,
    }
}
