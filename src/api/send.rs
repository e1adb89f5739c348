use super::Done;

method! {
    "send" needs Tmux -> Done;
    /// Not built yet.
    pub struct SendParams {}
}
