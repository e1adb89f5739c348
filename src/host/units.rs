use super::context::Context;

pub fn reaper_timer_runs(_context: &Context) -> bool {
    false
}
