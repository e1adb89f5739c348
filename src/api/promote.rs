use super::Done;

method! {
    "promote" needs Tmux -> Done;
    /// Not built yet.
    pub struct PromoteParams {}
}
