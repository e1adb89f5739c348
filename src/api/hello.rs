use std::collections::BTreeMap;
use std::path::PathBuf;

method! {
    "hello" needs Nothing, Reads -> Greeting;
    /// Makes the connection's later requests run as this caller would have run them.
    #[derive(Default)]
    pub struct HelloParams {
        /// The absolute directory that relative paths start from.
        pub cwd: Option<PathBuf>,
        /// The caller's whole environment. One without `HOME` is laid over the server's own.
        pub env: Option<BTreeMap<String, String>>,
        /// The caller's version of ccs. The server warns if its own differs.
        pub version: Option<String>,
        /// Send `progress` notifications during long calls.
        #[serde(default)]
        pub progress: bool,
        /// A model makes the calls, so `new` gives it no more than it gives a session. It cannot be taken back.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub agent: bool,
        /// The caller's umask, which new sessions get. On Linux, the server finds it by itself.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub umask: Option<u32>,
        /// Keep the directory, environment and umask of the connection's earlier `hello`, such as that of `ccs rpc`.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub keep: bool,
    }
}

wire! {
    pub struct Greeting {
        /// The server's version.
        pub version: String,
        /// The server's process id.
        pub pid: u32,
    }

    /// The parameters of a `progress` notification.
    pub struct Progress {
        /// What the server is doing, for a person to read.
        pub message: String,
    }
}
