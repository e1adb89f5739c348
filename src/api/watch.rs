use super::Done;

method! {
    "watch" needs Tmux -> Done;
    /// Not built yet.
    pub struct WatchParams {}
}

method! {
    "unwatch" needs Tmux -> Done;
    /// Not built yet.
    pub struct UnwatchParams {}
}

wire! {
    pub struct WatchEvent {}
}
