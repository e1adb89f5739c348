//! The messages that this server has been given and has not delivered yet, in the order of their arrival.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use super::context::{Context, Slot};

/// Whom each message is for. None until the name that its sender gave has been looked up.
static WAITING: Mutex<BTreeMap<u64, Option<String>>> = Mutex::new(BTreeMap::new());
static MOVED: Condvar = Condvar::new();
static NEXT: AtomicU64 = AtomicU64::new(0);

/// A message's place in the queue, which it leaves when this is dropped.
pub struct Ticket(u64);

impl Ticket {
    pub fn draw() -> Self {
        let mut waiting = WAITING.lock().unwrap();
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        waiting.insert(number, None);
        Self(number)
    }

    /// Leaves it for the request's handler.
    pub fn give(self, context: &Context) {
        *Self::slot(context).lock().unwrap() = Some(self);
    }

    /// The one that was drawn when the request came in.
    pub fn of(context: &Context) -> Self {
        Self::slot(context).lock().unwrap().take().unwrap_or_else(Self::draw)
    }

    fn slot(context: &Context) -> &Mutex<Option<Self>> {
        context.kept(Slot::Ticket, Mutex::default)
    }

    pub fn address(&self, recipient: String) {
        WAITING.lock().unwrap().insert(self.0, Some(recipient));
        MOVED.notify_all();
    }

    /// Waits for at most `limit` until no earlier message may be for the same recipient, and tells whether.
    pub fn is_first_within(&self, limit: Duration) -> bool {
        let is_behind = |waiting: &mut BTreeMap<u64, Option<String>>| {
            waiting.range(..self.0).any(|(_, other)| other.is_none() || *other == waiting[&self.0])
        };
        let (mut waiting, _) = MOVED.wait_timeout_while(WAITING.lock().unwrap(), limit, is_behind).unwrap();
        !is_behind(&mut waiting)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        WAITING.lock().unwrap().remove(&self.0);
        MOVED.notify_all();
    }
}

/// Whether a message is on its way that may be for this recipient.
pub fn has_message_for(recipient: &str) -> bool {
    WAITING.lock().unwrap().values().any(|other| other.as_deref().is_none_or(|other| other == recipient))
}
