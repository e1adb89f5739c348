use super::Done;

method! {
    "hub.status" needs Tmux -> Done;
    /// Not built yet.
    pub struct HubStatusParams {}
}

method! {
    "hub.up" needs Tmux -> Done;
    /// Not built yet.
    pub struct HubUpParams {}
}

method! {
    "hub.restart" needs Tmux -> Done;
    /// Not built yet.
    pub struct HubRestartParams {}
}

method! {
    "hub.down" needs Tmux -> Done;
    /// Not built yet.
    pub struct HubDownParams {}
}

method! {
    "hub.attach" needs Tmux -> Done;
    /// Not built yet.
    pub struct HubAttachParams {}
}
