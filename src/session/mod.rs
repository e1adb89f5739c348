//! What every verb shares about a session: seeing it, holding it, starting it, typing into it and ending it.

pub mod agent;
pub mod attach;
pub mod delivery;
mod environment;
pub mod family;
pub mod finishing;
pub mod follow;
pub mod hold;
pub mod hub;
pub mod input;
pub mod launch;
pub mod listing;
pub mod observe;
pub mod occupancy;
pub mod past;
pub mod ready;
pub mod remember;
pub mod restorable;
pub mod slots;
pub mod spec;
pub mod stake;
pub mod stop;
pub mod target;
pub mod trust;
pub mod unlisted;
pub mod vacancy;
pub mod wake;
