//! Locks as values. Whatever changes a session asks for one, so that forgetting it does not compile.

use std::path::{Path, PathBuf};

use super::observe::{Session, Sessions};
use crate::api::{Result, SessionId};
use crate::host::context::Context;
use crate::host::lock::Lock;

/// The right to start, end and type into the session of a canonical directory.
pub struct Hold {
    pub place: PathBuf,
    _lock: Lock,
}

/// The right to give a conversation to a process. It comes from a [`Hold`], which keeps the locks in order.
pub struct Claim {
    pub id: SessionId,
    lock: Option<Lock>,
}

impl Hold {
    pub fn take(context: &Context, place: &Path) -> Result<Self> {
        Ok(Self {
            _lock: Lock::named(context, &format!("directory {}", place.display()))?,
            place: place.to_owned(),
        })
    }

    pub fn claim(&self, context: &Context, id: &SessionId) -> Result<Claim> {
        Ok(Claim { lock: Some(Lock::named(context, &crate::host::records::claim_name(id))?), id: id.clone() })
    }

    /// A conversation that nobody else knows of yet.
    pub fn claim_new(&self) -> Claim {
        Claim { id: SessionId::random(), lock: None }
    }
}

impl Claim {
    pub fn is_new(&self) -> bool {
        self.lock.is_none()
    }
}

/// A session as it is while its place is held.
pub struct Held {
    pub session: Session,
    pub sessions: Sessions,
    pub hold: Hold,
}

impl Held {
    pub fn find(context: &Context, name: &str) -> Result<Self> {
        Self::again(context, Sessions::observe(context)?.named(context, name)?)
    }

    /// Holds a session that was seen earlier, and looks at it again.
    pub fn again(context: &Context, earlier: &Session) -> Result<Self> {
        let mut place = earlier.place.clone();
        loop {
            let hold = Hold::take(context, place.as_deref().unwrap_or(Path::new(earlier.slug.as_str())))?;
            let sessions = Sessions::observe(context)?;
            let session = sessions.find(&earlier.slug)?.clone();
            if session.place == place {
                return Ok(Self { session, sessions, hold });
            }
            place = session.place;
        }
    }
}
