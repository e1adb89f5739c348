//! Holding a session, so that nobody else changes it meanwhile.

use super::observe::{Session, Sessions};
use crate::api::Result;
use crate::host::context::Context;
use crate::host::lock::Lock;

/// A session as it is under the lock of its place.
pub struct Locked {
    pub session: Session,
    pub sessions: Sessions,
    pub lock: Lock,
}

impl Locked {
    pub fn find(context: &Context, slug: &str) -> Result<Self> {
        Self::again(context, Sessions::observe(context)?.find(slug)?)
    }

    /// Locks a session that was seen earlier, and looks at it again.
    pub fn again(context: &Context, earlier: &Session) -> Result<Self> {
        let mut place = earlier.place.clone();
        loop {
            let lock = Lock::place(context, place.as_deref().unwrap_or(earlier.slug.as_ref()))?;
            let sessions = Sessions::observe(context)?;
            let session = sessions.find(&earlier.slug)?.clone();
            if session.place == place {
                return Ok(Self { session, sessions, lock });
            }
            place = session.place;
        }
    }
}
