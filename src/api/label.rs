use super::{Labels, Slug};

method! {
    "label" needs Tmux, Changes -> Labelled;
    /// Sets and removes labels of a session in any state, and leaves its others. It wakes nothing.
    pub struct LabelParams {
        /// The session: its slug, its directory or `repo@branch`.
        pub slug: String,
        /// The labels to set.
        #[serde(default)]
        pub labels: Labels,
        /// The keys to remove.
        #[serde(default)]
        pub remove: Vec<String>,
    }
}

wire! {
    pub struct Labelled {
        pub slug: Slug,
        /// All that the session now has.
        pub labels: Labels,
    }
}
