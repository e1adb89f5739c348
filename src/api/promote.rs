use super::new::Launched;

method! {
    "promote" needs Tmux, Changes -> Launched;
    /// Makes a scratch session permanent: moves its directory, and resumes its conversation there.
    pub struct PromoteParams {
        /// The scratch session, such as `tmp-1a2b3c4d`.
        pub slug: String,
        /// Where its directory goes: a path that does not exist yet, on the same file system.
        pub directory: String,
    }
}
