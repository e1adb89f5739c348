//! The caller's tmux server. Panes are always named by id, since tmux matches names by prefix.

mod listing;
mod standby;

use std::path::Path;

pub use self::listing::{list_panes, panes_of};
use super::context::Context;
use super::git::linked;
use super::process::{self, Process};
use super::run::Run;
use super::shell;
use crate::api::{Code, Error, Labels, Result};
use crate::rules::launch::Handover;
use crate::rules::pane::Pane;
use crate::rules::record::{Seat, Server};
use crate::rules::settings::Environment;
use crate::rules::text::{ascii_json, shell_line, shell_path, tmux_argument};

const LABELS: &str = "@ccs_labels";

/// The session option that holds a [`Handover`], in tmux's memory and nowhere else.
pub const HANDOVER: &str = "@ccs_environment";
/// The longest labels that go on a command line, of which tmux takes about 16 kB.
const INLINE_BYTES: usize = 8000;

const SEAT_FORMAT: &str = "#{pane_id}\t#{pane_pid}\t#{pid}\t#{socket_path}";

fn failed(error: Error) -> Error {
    if error.code() == Code::Timeout { error } else { error.recode(Code::Tmux) }
}

/// Several commands as the arguments of one call, which tmux applies together.
fn arguments(commands: &[&[&str]]) -> Vec<String> {
    let mut arguments = vec!["-u".to_owned()];
    for (index, command) in commands.iter().enumerate() {
        arguments.extend((index > 0).then(|| ";".to_owned()));
        arguments.extend(command.iter().map(|word| tmux_argument(word).into_owned()));
    }
    arguments
}

fn client(context: &Context, name: impl Into<String>) -> Result<Run> {
    let program = context.tmux_program()?;
    let socket = context.variable("TMUX").and_then(|tmux| tmux.split(',').next());
    let server = format!("{} {:?}", program.display(), socket.or(context.variable("TMUX_TMPDIR")));
    Ok(Run::new(context, program, name).client_of(server))
}

pub fn command(context: &Context, commands: &[&[&str]]) -> Result<Run> {
    Ok(client(context, format!("tmux {}", commands[0][0]))?.args(arguments(commands)))
}

/// Runs the commands in one call, and returns what they printed.
pub fn run(context: &Context, commands: &[&[&str]]) -> Result<String> {
    command(context, commands)?.text().map_err(failed)
}

/// A command that does not exist, and so keeps tmux from running those after it.
const CHANGED: &str = "ccs-pane-has-changed";

/// A format that is 1 unless the pane is still the one that was seen.
fn has_changed(pane: &Pane) -> String {
    pane.pid.map_or("#{!=:#{pane_dead},1}".into(), |pid| format!("#{{!=:#{{pane_pid}},{pid}}}"))
}

fn explain(error: Error) -> Error {
    if !error.message.contains(CHANGED) {
        return error;
    }
    Code::Tmux.error("the session's pane was closed or replaced meanwhile").hint("run the command again")
}

/// Runs the commands only if the pane is still the one that was seen. Every change to a pane goes this
/// way, because a tmux server that has started since gives the same ids to other people's panes.
pub fn run_on(context: &Context, pane: &Pane, commands: &[&[&str]]) -> Result<String> {
    let guard = ["if-shell", "-F", "-t", &pane.id, &has_changed(pane), CHANGED];
    let name = format!("tmux {}", commands[0][0]);
    let arguments = arguments(&[&[guard.as_slice()], commands].concat());
    client(context, name)?.args(arguments).text().map_err(failed).map_err(explain)
}

/// Runs a script in tmux's own syntax. It has no size limit, and is not seen in the process list.
pub fn source(context: &Context, script: String) -> Result<String> {
    command(context, &[&["source-file", "-"]])?.input(script).text().map_err(failed)
}

/// Expands a format for one pane.
pub fn display(context: &Context, pane: &str, format: &str) -> Result<String> {
    // display-message alone falls back to another pane where its target is gone.
    let text = run(context, &[&["has-session", "-t", pane], &["display-message", "-p", "-t", pane, format]])?;
    Ok(text.trim_end_matches('\n').to_owned())
}

/// What a pane shows, without colours and with wrapped lines joined.
pub fn screen(context: &Context, pane: &str) -> Result<String> {
    run(context, &[&["capture-pane", "-p", "-J", "-t", pane]])
}

pub fn seat(context: &Context, pane: &Pane) -> Result<Seat> {
    let show = ["display-message", "-p", "-t", &pane.id, SEAT_FORMAT];
    parse_seat(&run_on(context, pane, &[&["has-session", "-t", &pane.id], &show])?)
}

fn parse_seat(printed: &str) -> Result<Seat> {
    let parse = || {
        // tmux may first print what is wrong with its configuration.
        let mut fields = printed.lines().find(|line| line.starts_with('%'))?.splitn(4, '\t');
        let (pane, pid) = (fields.next()?.to_owned(), fields.next()?.parse().ok()?);
        let server = Process::get(fields.next()?.parse().ok()?)?;
        let server = Server {
            socket: fields.next()?.to_owned(),
            pid: server.pid,
            start: server.start,
            boot: process::boot_id().to_owned(),
            started_at: server.started_ms(),
        };
        Some(Seat { pane, pid, start: Process::get(pid).map_or(0, |process| process.start), server })
    };
    parse().ok_or_else(|| Code::Tmux.error("the tmux server went away").hint("run the command again"))
}

pub fn set_labels(context: &Context, pane: &Pane, labels: &Labels) -> Result<()> {
    let (id, changed) = (&pane.id, has_changed(pane));
    let guard = format!("if-shell -F -t {id} '{changed}' {CHANGED}");
    source(context, format!("{guard} ; {}", setting(id, LABELS, labels))).map(drop).map_err(explain)
}

/// A line of a script that sets one of a session's options to JSON.
fn setting(target: &str, option: &str, value: &impl serde::Serialize) -> String {
    // Within single quotes, tmux reads everything as it stands.
    let json = ascii_json(value).replace('\'', "\\u0027");
    format!("set-option -t '{}' {option} '{json}'\n", target.replace('\'', r"'\''"))
}

/// The variables of the server itself. None if no server runs.
pub fn environment(context: &Context) -> Environment {
    let server = run(context, &[&["show-environment", "-g"]]).unwrap_or_default();
    let pairs = server
        .lines()
        .filter_map(|line| line.split_once('='))
        .filter(|(name, _)| crate::rules::environment::is_name(name));
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// What a pane was handed at its start. None if it has been moved to another session since.
pub fn handover(context: &Context, pane: &Pane) -> Option<Handover> {
    let held: Handover =
        serde_json::from_str(&run(context, &[&["show-options", "-qv", "-t", &pane.id, HANDOVER]]).ok()?)
            .ok()?;
    pane.launch.as_ref().is_some_and(|(_, id)| *id == held.id).then_some(held)
}

/// The screen, with its colours, of the pane in which a process runs, on whichever server that is.
pub fn capture_above(context: &Context, process: &Process) -> Option<String> {
    let env = process.environment();
    let (server, pane) = (env.get("TMUX")?, env.get("TMUX_PANE")?);
    let commands = [
        &["display-message", "-p", "-t", pane, "#{pane_pid}"],
        &["capture-pane", "-p", "-e", "-t", pane][..],
    ];
    let printed = command(context, &commands).ok()?.env("TMUX", server).text().ok()?;
    let (pid, screen) = printed.split_once('\n')?;
    process.lineage_in_pane().any(|above| pid.parse() == Ok(above.pid)).then(|| screen.to_owned())
}

/// What a pane is started with.
pub struct Program<'a> {
    pub command: &'a [&'a str],
    pub handover: &'a Handover,
}

/// Creates a detached session with its labels. Without `server_runs`, it may be what starts the server.
pub fn new_session(
    context: &Context,
    name: &str,
    place: &Path,
    program: &Program,
    labels: &Labels,
    server_runs: bool,
) -> Result<Seat> {
    // tmux would run a `#(…)` in `-s` or `-c`, so the name is escaped and the directory is inherited.
    let (escaped, target, json) = (name.replace('#', "##"), format!("={name}:"), ascii_json(labels));
    // tmux reads a window's name as a format, once here and again in the status line.
    let window =
        linked::worktree(context, place).map_or("claude".into(), |tree| tree.branch.replace('#', "-"));
    let create =
        [&["new-session", "-d", "-P", "-F", SEAT_FORMAT, "-n", &window, "-s", &escaped], program.command]
            .concat();
    let keep = ["set-option", "-t", &target, "destroy-unattached", "off"];
    let label = ["set-option", "-t", &target, LABELS, &json];
    let (mut commands, mut script) =
        (vec![&create, keep.as_slice()], setting(&target, HANDOVER, program.handover));
    // A server that ccs starts has no client, so with this option from the user's file it would exit at once.
    commands.extend((!server_runs).then_some(["set-option", "-s", "exit-unattached", "off"].as_slice()));
    match json.len() {
        _ if labels.is_empty() => {}
        ..=INLINE_BYTES => commands.push(&label),
        _ => script += &setting(&target, LABELS, labels),
    }
    commands.push(&["source-file", "-"]);

    // A server keeps the variables of the client that starts it, and one may have exited since it was seen.
    let env = match server_runs {
        true => crate::rules::environment::of_no_project(&context.caller.env),
        false => shell::of_no_project(context)?,
    };
    if !server_runs {
        super::gui::start_tmux_server(context);
    }
    let scoped = if server_runs { None } else { in_own_scope(context, &commands, &script, &env, place) };
    parse_seat(&match scoped {
        Some(printed) => printed,
        None => command(context, &commands)?
            .environment(&env)
            .directory(place)
            .input(script)
            .text()
            .map_err(failed)?,
    })
}

/// Under systemd, runs the commands in a scope, so that a tmux server which they start is no part of
/// the service and outlives it. None if that could not be done.
fn in_own_scope(
    context: &Context,
    commands: &[&[&str]],
    input: &str,
    env: &Environment,
    place: &Path,
) -> Option<String> {
    std::env::var_os("INVOCATION_ID")?;
    // The command goes to a shell's stdin, since systemd-run expands `$` in its arguments.
    let script = format!(
        "printf %s {} | {} {}\n",
        crate::rules::text::shell_word(input),
        shell_path(context.tmux_program().ok()?),
        shell_line(&arguments(commands))
    );
    let mut run = Run::new(context, &context.which("systemd-run")?, "systemd-run").environment(env);
    if let Some(runtime) =
        std::env::var_os("XDG_RUNTIME_DIR").filter(|_| context.variable("XDG_RUNTIME_DIR").is_none())
    {
        run = run.env("XDG_RUNTIME_DIR", runtime);
    }
    let run = run.args([
        "--user",
        "--scope",
        "--quiet",
        "--collect",
        "--description=tmux, started by ccs",
        "/bin/sh",
    ]);
    let script = format!("unset INVOCATION_ID\n{script}");
    run.input(script)
        .directory(place)
        .text()
        .inspect_err(|error| tracing::warn!(%error, "no scope for tmux"))
        .ok()
}

/// Replaces whatever runs in a pane. The caller has made sure that it is nothing of the user's.
pub fn respawn(context: &Context, pane: &Pane, program: &Program) -> Result<Seat> {
    let guard = ["if-shell", "-F", "-t", &pane.id, &has_changed(pane), CHANGED];
    let respawn = [&["respawn-pane", "-k", "-t", &pane.id], program.command].concat();
    // Other clients get their turn while the script is read, so the pane is looked at on both sides of that.
    let commands = [
        &guard[..],
        &["source-file", "-"],
        &guard,
        &respawn,
        &["display-message", "-p", "-t", &pane.id, SEAT_FORMAT],
    ];
    let run = client(context, "tmux respawn-pane")?.args(arguments(&commands));
    parse_seat(
        &run.input(setting(&pane.id, HANDOVER, program.handover)).text().map_err(failed).map_err(explain)?,
    )
}
