use super::new::Launched;

method! {
    "adopt" needs Tmux, Destroys -> Launched;
    /// Ends a claude that runs outside ccs, and resumes its conversation in a session.
    #[derive(Default)]
    pub struct AdoptParams {
        /// Where it runs: a path, a ghq repository or `repo@branch`.
        pub target: String,
        /// Which one, if several run there.
        pub pid: Option<u32>,
        /// Take it even while it is working, which cuts its turn short.
        #[serde(default)]
        pub force: bool,
    }
}
