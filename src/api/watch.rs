use super::ls::{Row, listing_method};

/// The method of the notifications that a subscription sends.
pub const NOTIFICATION: &str = "watch.event";

listing_method! {
    "watch" -> Subscribed;
    /// Subscribes to what `ls` shows. A `watch.event` notification with a snapshot follows, and then one for each
    /// change, until `unwatch` or until the caller stops writing.
    WatchParams
}

method! {
    "unwatch" needs Nothing, Reads -> super::Done;
    /// Ends a subscription of this connection.
    pub struct UnwatchParams {
        pub subscription: u64,
    }
}

wire! {
    pub struct Subscribed {
        pub subscription: u64,
    }

    /// The parameters of a `watch.event` notification.
    pub struct WatchEvent {
        pub subscription: u64,
        pub event: WatchEventKind,
        /// With `snapshot`: every session.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub sessions: Option<Vec<Row>>,
        /// With `added`, `changed` and `removed`: the session as it is now, or as it last was.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub session: Option<Row>,
        /// With `removed`: true if the session is gone, and false if it has only lost the labels that were asked for.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub ended: Option<bool>,
        /// With `error`: why the sessions cannot be listed. A snapshot follows once they can.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub message: Option<String>,
    }

    #[derive(Copy)]
    pub enum WatchEventKind {
        Snapshot,
        Added,
        Changed,
        Removed,
        Error,
    }
}
