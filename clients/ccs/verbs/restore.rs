use std::io::IsTerminal;

use ccs::api::restore::*;
use ccs::api::{Code, Result, SessionId};
use ccs::rules::restore::picked;
use ccs::rules::text::{cut, harmless_line, shell_line};

use crate::client::{self, Client};
use crate::{arguments, machine, output};

/// Bring back sessions, each with its conversation
///
/// Without --yes it only shows what it would do. After a reboot, `ccs restore --last --yes` brings back
/// what was running.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs restore --last --yes
  ccs restore --since 2d --pick
  ccs restore api --list
  ccs restore api --yes")]
pub struct Args {
    /// Slugs or targets, taken whatever their age and even after `kill`; without any, ccs searches
    #[arg(value_name = "NAME", value_parser = arguments::dashed)]
    names: Vec<String>,
    /// Do it
    #[arg(short, long)]
    yes: bool,
    /// Take only what was running or asleep when the machine or tmux went down
    #[arg(long, conflicts_with_all = ["since", "names"])]
    last: bool,
    /// Take only what changed within this time, such as 30m, 12h or 2d
    #[arg(long, value_name = "DURATION", conflicts_with = "names", value_parser = arguments::duration_ms)]
    since: Option<u64>,
    /// Also take what is older than CCS_RESTORE_MAX_AGE, or was closed in the app
    #[arg(long)]
    all: bool,
    /// Bring them back asleep, so that each starts only when it is needed
    #[arg(long)]
    asleep: bool,
    /// Choose from a list; the chosen are restored, and the rest dismissed
    #[arg(long, conflicts_with_all = ["yes", "json"])]
    pick: bool,
    /// Only show each directory's conversations, newest first
    #[arg(long)]
    list: bool,
    /// The conversation to take for the one name
    #[arg(long, value_name = "UUID")]
    session_id: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let Args { names, yes, last, since: since_ms, all, asleep, pick, list, session_id, json } = args;
    let session_id = session_id.map(SessionId::new);
    if pick && !std::io::stdin().is_terminal() {
        let hint = "name the sessions, and add --yes";
        return Err(Code::Usage.error("without a terminal there is no list to pick from").hint(hint));
    }
    let mut client = Client::connect()?;
    if list {
        let places = client.call(RestoreListParams { names, all, last, since_ms, session_id })?.sessions;
        if json {
            output::json(&places)
        } else {
            show_list(places)
        }
        return Ok(0);
    }
    let filter = RestorePlanParams { names, all, last, since_ms, session_id };
    let mut plan = client.call(filter.clone())?;
    plan.ready.iter_mut().for_each(|item| item.asleep |= asleep);
    if !yes && (!pick || plan.ready.is_empty()) {
        if json {
            output::json(&plan)
        } else {
            show_plan(&plan, &filter, asleep)
        }
        return Ok(0);
    }

    let mut report =
        RestoreReport { applied: true, alive: plan.alive, skipped: plan.skipped, ..RestoreReport::default() };
    let mut chosen = RestoreApplyParams { items: plan.ready, dismiss: Vec::new() };
    if pick {
        // A person may take a long time, for which the server need not stay.
        drop(client);
        let Some(picked) = ask(chosen.items)? else { return Ok(0) };
        (chosen, client) = (picked, Client::connect()?);
    }
    let dismissed = chosen.dismiss.len();
    for part in parts(chosen) {
        let done = client.call(part)?;
        report.restored.extend(done.restored);
        report.failed.extend(done.failed);
        report.alive.extend(done.alive);
        report.skipped.extend(done.skipped);
    }
    for RestoreFailed { slug, reason, screen, .. } in &report.failed {
        let error = Code::Fail.error(format!("could not restore {slug}: {reason}"));
        output::error(&error.screen(screen.as_deref().unwrap_or_default()));
    }
    if json {
        output::json(&report)
    } else {
        show_report(&report, dismissed)
    }
    // What was asked for by name and has not come back is a failure too.
    let is_another = |alive: &RestoreAlive| {
        filter.session_id.as_ref().is_some_and(|id| !id.eq_ignore_ascii_case(&alive.session_id))
    };
    let missed =
        !filter.names.is_empty() && (!report.skipped.is_empty() || report.alive.iter().any(is_another));
    if missed {
        output::failure("not all that was named has been restored");
    }
    Ok(u8::from(missed || !report.failed.is_empty()))
}

/// Calls that each fit on a line. There is one even for no items, which finishes an apply that was cut off.
fn parts(RestoreApplyParams { items, dismiss }: RestoreApplyParams) -> Vec<RestoreApplyParams> {
    let untitled = |item| RestoreItem { title: String::new(), ..item };
    let chosen = items.into_iter().map(|item| (untitled(item), true));
    let all = chosen.chain(dismiss.into_iter().map(|item| (untitled(item), false)));
    let call = |part: Vec<(RestoreItem, bool)>| {
        let mut call = RestoreApplyParams::default();
        for (item, is_chosen) in part {
            if is_chosen { call.items.push(item) } else { call.dismiss.push(item) }
        }
        call
    };
    client::parts(all).into_iter().map(call).collect()
}

/// None if the user cancels.
fn ask(ready: Vec<RestoreItem>) -> Result<Option<RestoreApplyParams>> {
    let row = |(item, number): (&RestoreItem, usize)| {
        [
            format!("{number}) {}", item.slug),
            output::time(item.updated_at),
            title(&item.title),
            item.request.clone(),
        ]
    };
    output::prompt(&output::columns(ready.iter().zip(1..).map(row)));
    output::prompt(
        "Those that you leave out are dismissed. Enter alone cancels.\nRestore which (1 3, 1-3, all, none)? ",
    );
    let Some(answer) = arguments::answer() else { return Ok(None) };
    let numbers = picked(&answer, ready.len()).ok_or_else(|| {
        let hint =
            format!("nothing was changed; type numbers from 1 to {}, ranges, all or none", ready.len());
        Code::Usage.error(format!("\"{answer}\" is not in the list")).hint(hint)
    })?;
    let mut chosen = RestoreApplyParams::default();
    for (item, number) in ready.into_iter().zip(1..) {
        if numbers.contains(&number) { chosen.items.push(item) } else { chosen.dismiss.push(item) }
    }
    Ok(Some(chosen))
}

fn title(title: &str) -> String {
    if title.is_empty() { "-".into() } else { cut(title, 60) }
}

fn show_plan(plan: &RestorePlan, filter: &RestorePlanParams, asleep: bool) {
    let row = |item: &RestoreItem| {
        let marks = [(item.asleep, " (asleep)"), (item.cut_off, " (cut off mid-turn)")];
        let title =
            title(&item.title) + &marks.map(|(applies, mark)| if applies { mark } else { "" }).concat();
        [item.slug.to_string(), output::time(item.updated_at), item.session_id.to_string(), title]
    };
    if !plan.ready.is_empty() {
        output::table(["SLUG", "UPDATED", "SESSION ID", "TITLE"], plan.ready.iter().map(row));
    }
    show_untouched(&plan.alive, &plan.skipped);
    if let Some(count) = plan.last_count.filter(|count| *count != plan.ready.len()) {
        let command = machine::chosen().command_line("ccs restore --last --yes");
        output::line(format!("{count} went down with the machine or tmux; for those: {command}"));
    }
    match plan.ready.len() {
        0 => output::line("Nothing to restore."),
        count => output::line(format!("To restore {count}: {}", harmless_line(&command(filter, asleep)))),
    }
}

/// The command that applies a plan with the same filter.
fn command(
    RestorePlanParams { names, all, last, since_ms, session_id }: &RestorePlanParams,
    asleep: bool,
) -> String {
    let since = since_ms.map(arguments::duration_text);
    let is_dashed = names.iter().any(|name| name.starts_with('-'));
    let names = names.iter().map(String::as_str);
    let mut words = vec!["ccs", "restore"];
    words.extend(names.clone().filter(|_| !is_dashed));
    words.extend(all.then_some("--all").into_iter().chain(last.then_some("--last")));
    words.extend(since.iter().flat_map(|since| ["--since", since]));
    words.extend(session_id.iter().flat_map(|id| ["--session-id", id]));
    words.extend(asleep.then_some("--asleep").into_iter().chain(["--yes"]));
    words.extend(std::iter::once("--").chain(names).filter(|_| is_dashed));
    machine::chosen().command_line(&shell_line(&words))
}

fn show_untouched(alive: &[RestoreAlive], skipped: &[RestoreSkipped]) {
    let alive = alive.iter().map(|one| ["alive".into(), one.slug.to_string(), output::path(&one.path)]);
    let skipped =
        skipped.iter().map(|one| ["skipped".into(), one.slug.to_string(), output::shortened(&one.reason)]);
    output::raw(&output::columns(alive.chain(skipped)));
}

fn show_report(report: &RestoreReport, dismissed: usize) {
    let row = |one: &Restored| {
        [
            if one.asleep { "asleep" } else { "restored" }.into(),
            one.slug.to_string(),
            one.session_id.to_string(),
            if one.cut_off { "cut off mid-turn; a message makes it go on" } else { "" }.into(),
        ]
    };
    output::raw(&output::columns(report.restored.iter().map(row)));
    show_untouched(&report.alive, &report.skipped);
    let others = [(report.failed.len(), "failed"), (dismissed, "dismissed")];
    let others: String =
        others.iter().filter(|(count, _)| *count > 0).map(|(n, what)| format!(", {n} {what}")).collect();
    match report.restored.len() {
        0 if others.is_empty() => output::line("Nothing to restore."),
        count => output::line(format!("{count} restored{others}.")),
    }
}

fn show_list(places: Vec<RestorePlace>) {
    if places.is_empty() {
        output::line("No conversations.");
    }
    for RestorePlace { slug, path, conversations } in places {
        output::raw(&output::columns([[slug.into(), output::path(&path)]]));
        let row = |one: RestoreConversation| {
            [String::new(), output::time(Some(one.updated_at)), one.session_id.into(), title(&one.title)]
        };
        output::raw(&output::columns(conversations.into_iter().map(row)));
    }
}
