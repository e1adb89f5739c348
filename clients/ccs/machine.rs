//! Which machine a command is for: this one, or the one that `--host` or `host:slug` names.

use std::ffi::OsString;
use std::process::Command;
use std::sync::OnceLock;

use ccs::api::answer::AnswerParams;
use ccs::api::{Code, Needs, Result};
use ccs::client::{Connection, Remote};
use ccs::host::context::{Caller, Context};
use ccs::rules::hosts::{self, Host};
use ccs::rules::settings::Key;
use ccs::session::agent::is_agent;
use ccs::session::asks::consent;
use clap::{Arg, ArgMatches};

static CHOSEN: OnceLock<Machine> = OnceLock::new();

#[derive(Clone, Default)]
pub struct Machine(Option<Remote>);

pub fn chosen() -> &'static Machine {
    CHOSEN.get_or_init(Machine::default)
}

/// The `--host` that every verb takes.
pub fn argument() -> Arg {
    Arg::new("host")
        .long("host")
        .value_name("HOST")
        .global(true)
        .display_order(900)
        .help("Do it on another machine, through ssh")
}

/// Leaves `--host` out of the help of a command that would refuse it.
pub fn with_host_where_taken(command: clap::Command) -> clap::Command {
    let verb = command.get_bin_name().unwrap_or_default().trim_start_matches("ccs ");
    let is_refused = command.has_subcommands() || hosts::is_for_own_machine(verb);
    let hide = |argument: Arg| {
        if is_refused && argument.get_id() == "host" { argument.hide(true) } else { argument }
    };
    command.mut_args(hide).mut_subcommands(with_host_where_taken)
}

/// Settles the machine from the command line, as it was parsed and as it was typed.
pub fn choose(mut arguments: &ArgMatches, words: &[OsString]) -> Result<()> {
    let mut verb = Vec::new();
    while let Some((name, below)) = arguments.subcommand() {
        verb.push(name);
        arguments = below;
    }
    // A permission rule such as `Bash(ccs kill:*)` goes by the first words.
    if !words[1..].iter().take(verb.len()).eq(verb.iter().copied()) {
        let hint = format!("write `ccs {} --host HOST`", verb.join(" "));
        return Err(Code::Usage.error("--host goes after the verb").hint(hint));
    }
    let verb = &verb.join(" ");
    let given = arguments.get_one::<String>("host").map(|name| Host::new(name)).transpose()?;
    let values = |id: &&str| arguments.try_get_raw(id).ok().flatten();
    let names: Vec<_> =
        hosts::NAMING.iter().filter_map(values).flatten().filter_map(|name| name.to_str()).collect();
    let directory = values(&hosts::DIRECTORY).and_then(|mut given| given.next()?.to_str());
    // Most commands are for this machine, and need not read the config file to tell.
    if given.is_none() && !names.iter().chain(&directory).any(|name| name.contains(':')) {
        return Ok(());
    }
    let context = Context::local();
    let Some(host) = hosts::choose(given.as_ref(), &known(&context)?, &names, directory)? else {
        return Ok(());
    };
    if hosts::is_for_own_machine(verb) {
        return Err(Code::Usage
            .error(format!("`ccs {verb}` works only on the machine where it runs"))
            .hint(format!("run `ssh {host} ccs {verb}`")));
    }
    let _ = CHOSEN.set(Machine::other(&context, host)?);
    Ok(())
}

pub fn known(context: &Context) -> Result<Vec<Host>> {
    let invalid = |error: ccs::api::Error| {
        let message = format!("{}: {}", Key::Hosts.name(), error.message);
        ccs::api::Error { message, ..error.recode(Code::InvalidSetting) }
    };
    Host::list(context.settings.text(Key::Hosts)).map_err(invalid)
}

/// The `--all-hosts` of the verbs that look at every session.
#[derive(clap::Args)]
pub struct Scope {
    /// Also take the machines in CCS_HOSTS, whose sessions are named host:slug
    #[arg(long, conflicts_with = "host")]
    pub all_hosts: bool,
}

impl Scope {
    /// This machine comes first.
    pub fn machines(&self) -> Result<Vec<Machine>> {
        if !self.all_hosts {
            return Ok(vec![chosen().clone()]);
        }
        let context = Context::local();
        context.check(Needs::Settings)?;
        let hosts = known(&context)?;
        if hosts.is_empty() {
            let hint =
                format!("add a line such as CCS_HOSTS=devbox,nas to {}", context.config_file.display());
            return Err(Code::Usage.error("no other machine is set up").hint(hint));
        }
        let remote = |host| Machine::other(&context, host);
        std::iter::once(Ok(Machine::default())).chain(hosts.into_iter().map(remote)).collect()
    }
}

impl Machine {
    pub fn other(context: &Context, host: Host) -> Result<Self> {
        Ok(Self(Some(Remote::new(context, host, is_agent(context))?)))
    }

    pub fn remote(&self) -> Option<&Remote> {
        self.0.as_ref()
    }

    /// None for this machine.
    pub fn host(&self) -> Option<&Host> {
        self.remote().map(|remote| &remote.host)
    }

    /// With a person `at_hand`, ssh may ask for a password.
    pub fn connect(&self, caller: Caller, at_hand: bool) -> Result<Connection> {
        match self.remote() {
            Some(remote) => remote.connect(&caller, at_hand),
            None => Connection::local(caller),
        }
    }

    /// Fails unless the caller may give this answer there. This machine's own server sees to that by itself.
    pub fn allow_answer(&self, params: &AnswerParams) -> Result<()> {
        self.remote().map_or(Ok(()), |_| consent::check_for_other_machine(&Context::local(), params))
    }

    /// A session's name among those of all machines.
    pub fn name(&self, slug: &str) -> String {
        self.host().map_or(slug.to_owned(), |host| format!("{host}:{slug}"))
    }

    /// Text with commands in backquotes, made right for someone who types them here.
    pub fn advice(&self, text: &str) -> String {
        self.host().map_or(text.to_owned(), |host| host.advice(text))
    }

    /// A command line of that machine, as it is typed here.
    pub fn command_line(&self, line: &str) -> String {
        self.host().map_or(line.to_owned(), |host| host.any_command(line))
    }

    /// Runs a command that the machine's server gave. What another machine says is never run on this one.
    pub fn at_terminal(&self, words: &[String]) -> Command {
        self.remote().map(|remote| remote.at_terminal(words)).unwrap_or_else(|| {
            let mut command = Command::new(&words[0]);
            command.args(&words[1..]);
            command
        })
    }
}
