//! Another machine, through the user's own ssh. Nothing of this machine's environment is sent along.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::Connection;
use super::command::Carrier;
use crate::api::hello::HelloParams;
use crate::api::{Code, Error, Method, Result};
use crate::host::context::{Caller, Context};
use crate::host::socket;
use crate::rules::hosts::{DIRECTORY, Host, NAMING};
use crate::rules::settings::Key;
use crate::rules::slug;
use crate::rules::text::shell_line;

/// How long a login is kept for the next command, in seconds.
const SHARED_FOR: u32 = 60;

/// How long a person gets to answer ssh's questions.
const LOGIN_BY_HAND: Duration = Duration::from_secs(120);

/// A socket's path has at most 103 bytes on macOS. ssh makes 40 of `%C`, and adds 17 while it sets up.
const ROOM_FOR_CONTROL_PATH: usize = 103 - 38 - 17;

#[derive(Clone)]
pub struct Remote {
    pub host: Host,
    program: PathBuf,
    control_path: Option<String>,
    patience: Duration,
    is_agent: bool,
}

impl Remote {
    pub fn new(context: &Context, host: Host, is_agent: bool) -> Result<Self> {
        Ok(Self {
            program: context.program(Key::SshBin)?,
            control_path: control_path(context, &host),
            patience: context.settings.seconds(Key::SshTimeout).max(Duration::from_secs(1)),
            host,
            is_agent,
        })
    }

    /// How long the host may take to answer.
    pub fn patience(&self) -> Duration {
        self.patience
    }

    fn ssh(&self, flags: &[&str], line: &str) -> Command {
        let seconds = self.patience.as_secs().min(3600);
        let mut options = vec![
            format!("ConnectTimeout={seconds}"),
            format!("ServerAliveInterval={seconds}"),
            // What the user has set up for a login of their own has no place in a call.
            "ClearAllForwardings=yes".into(),
            "RemoteCommand=none".into(),
            "PermitLocalCommand=no".into(),
        ];
        let mut command = Command::new(&self.program);
        if let Some(path) = &self.control_path {
            options.extend(["ControlMaster=auto".into(), format!("ControlPersist={SHARED_FOR}")]);
            command.args(["-S", path]);
        }
        command.args(options.iter().flat_map(|option| ["-o", option]));
        command.args(flags).args(["--", self.host.as_str(), line]);
        command
    }

    /// The command that runs these words over there, at this terminal.
    pub fn at_terminal(&self, words: &[String]) -> Command {
        self.ssh(&["-t"], &shell_line(words))
    }

    /// Returns once the host has answered, so that a failure here means that nothing was done.
    /// With a person `at_hand`, ssh may ask for a password.
    pub fn connect(&self, caller: &Caller, at_hand: bool) -> Result<Connection> {
        let flags = if at_hand { &["-T"][..] } else { &["-T", "-o", "BatchMode=yes"] };
        let (stream, carrier) = Carrier::start(self.ssh(flags, "ccs rpc"))
            .map_err(|error| self.unreachable(format!("cannot run {}: {error}", self.program.display())))?;
        let mut connection = Connection::over(stream, Some((self.host.clone(), carrier)));
        connection.set_limit(Some(if at_hand { LOGIN_BY_HAND.max(self.patience) } else { self.patience }));
        let hello =
            json!({"keep": true, "agent": self.is_agent || caller.agent, "progress": caller.wants_progress});
        connection.queue(HelloParams::NAME, &hello);
        match connection.exchange(&mut drop) {
            // An earlier release refuses this `hello`, and has nothing that it keeps from agents.
            Err(error) if connection.was_unread(&error) => {}
            Err(error) => return Err(self.unreachable(connection.last_words().unwrap_or(error.message))),
            Ok(()) => {}
        }
        connection.set_limit(None);
        connection.ticks = caller.wants_progress;
        Ok(connection)
    }

    fn unreachable(&self, cause: String) -> Error {
        let host = &self.host;
        let hint = if cause.contains("not found") || cause.contains("Unknown command") {
            format!("install ccs on {host}, in a directory of the PATH that `ssh {host} printenv PATH` shows")
        } else {
            format!("`ssh {host} ccs version` must work, and print nothing but the version")
        };
        Code::Unreachable.error(format!("cannot reach {host}: {cause}")).hint(hint)
    }
}

/// Where logins to the host are shared. None if there is no safe place, and each is then made afresh.
fn control_path(context: &Context, host: &Host) -> Option<String> {
    let runtime = socket::runtime_directory(&context.caller);
    let directory = runtime.map_or_else(|| context.state_dir(), |runtime| runtime.join("ccs"));
    // `%C` alone is the same for two names that differ only in their ProxyCommand.
    let name = slug::hash(format!("{host} {}", context.settings.text(Key::SshBin)).as_bytes(), 4);
    let path = directory.join(name);
    socket::prepare_directory(&path).ok()?;
    // ssh expands both of these signs.
    let text = path.to_str().filter(|text| !text.contains(['%', '$']))?;
    Some(format!("{text}%C")).filter(|path| path.len() <= ROOM_FOR_CONTROL_PATH)
}

/// The parameters as the host itself would write them, with `slug` for `host:slug`.
pub fn unprefixed(host: &Host, mut params: Map<String, Value>) -> Map<String, Value> {
    for (_, value) in
        params.iter_mut().filter(|(name, _)| NAMING.contains(&name.as_str()) || *name == DIRECTORY)
    {
        let names =
            if let Value::Array(names) = value { names.as_mut_slice() } else { std::slice::from_mut(value) };
        for name in names {
            if let Some(own) = name.as_str().and_then(|name| host.strip(name)) {
                *name = own.into();
            }
        }
    }
    params
}
