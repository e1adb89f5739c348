use super::Done;

method! {
    "gc.plan" needs Tmux -> Done;
    /// Not built yet.
    pub struct GcPlanParams {}
}

method! {
    "gc.apply" needs Tmux -> Done;
    /// Not built yet.
    pub struct GcApplyParams {}
}
