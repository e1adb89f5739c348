use super::Done;

method! {
    "read" needs Tmux -> Done;
    /// Not built yet.
    pub struct ReadParams {}
}
