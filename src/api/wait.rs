use super::Done;

method! {
    "wait" needs Tmux -> Done;
    /// Not built yet.
    pub struct WaitParams {}
}
