use super::Done;

method! {
    "restore.plan" needs Tmux -> Done;
    /// Not built yet.
    pub struct RestorePlanParams {}
}

method! {
    "restore.apply" needs Tmux -> Done;
    /// Not built yet.
    pub struct RestoreApplyParams {}
}

method! {
    "restore.list" needs Tmux -> Done;
    /// Not built yet.
    pub struct RestoreListParams {}
}
