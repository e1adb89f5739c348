//! Pure decisions and parsers. Nothing here reads a file, a clock or a process.

pub mod chosen;
pub mod config;
pub mod environment;
pub mod flags;
pub mod gc;
pub mod hooks;
pub mod hosts;
pub mod hub;
pub mod input_box;
pub mod json_edit;
pub mod launch;
pub mod message;
pub mod pane;
pub mod profile;
pub mod reap;
pub mod record;
pub mod restore;
pub mod settings;
pub mod slug;
pub mod spec;
pub mod stake;
pub mod target;
pub mod text;
pub mod transcript;
pub mod turn;
pub mod units;
