use super::Done;

method! {
    "adopt" needs Tmux -> Done;
    /// Not built yet.
    pub struct AdoptParams {}
}
