//! Starting tmux in the macOS login session, where its sessions can reach the keychain.

use super::context::Context;

pub fn start_tmux_server(_context: &Context) {}
