//! The tmux command that shows a session.

use crate::api::attach::Attachment;
use crate::api::{Code, Result};
use crate::host::context::Context;
use crate::session::hold::Held;
use crate::session::observe::{Session, State};
use crate::session::wake;

pub fn to(context: &Context, session: &Session) -> Result<Attachment> {
    if session.state == State::Asleep {
        let held = Held::again(context, session)?;
        match (held.session.state == State::Asleep).then(|| wake::run(context, &held.hold, &held.session)) {
            // The pane shows what claude is waiting for, and a person is about to see it.
            Some(Err(error)) if error.code() == Code::NotRegistered => context.warn(error.message),
            woken => drop(woken.transpose()?),
        }
    }
    let verb = if context.variable("TMUX").is_some() { "switch-client" } else { "attach-session" };
    let program = context.tmux_program()?.to_string_lossy().into_owned();
    let command = vec![program, verb.to_owned(), "-t".to_owned(), format!("={}:", session.pane.session)];
    Ok(Attachment { slug: session.slug.clone(), command })
}
