//! Moving a conversation from a claude outside ccs into a session.

use std::path::Path;
use std::time::Duration;

use crate::api::adopt::AdoptParams;
use crate::api::new::Launched;
use crate::api::{Code, Result, Slug};
use crate::host::claude::registry::{Claude, Entry};
use crate::host::claude::transcript;
use crate::host::context::Context;
use crate::host::process::Tree;
use crate::host::{clock, failpoint, files, records};
use crate::rules::pane::Start;
use crate::rules::record::{Fate, Record};
use crate::rules::settings::Key;
use crate::rules::stake::ADOPT;
use crate::rules::target;
use crate::rules::text::shell_path;
use crate::rules::turn::FLUSH_MS;
use crate::session::family::Family;
use crate::session::hold::Hold;
use crate::session::launch::{self, Launch};
use crate::session::observe::{Session, Sessions};
use crate::session::spec::{self, Recipe};
use crate::session::stake;
use crate::session::target::{Kind, Target, reserved_for_hub};
use crate::session::{ready, restorable, trust};

pub fn run(context: &Context, params: AdoptParams) -> Result<Launched> {
    let Target { place, slug, kind } = &Target::resolve(context, &params.target)?;
    if *kind == Kind::Scratch {
        let hint = "give the path that `ccs agents` shows";
        return Err(Code::Usage.error("a new scratch directory has no claude to adopt").hint(hint));
    }
    if *place == context.place(Key::HubHome) {
        return Err(reserved_for_hub(&place.to_string_lossy()));
    }
    // Both locks are held from before the signal until the new claude is registered. In between nothing
    // shows that the conversation is taken, and a `restore` would start it too.
    let hold = Hold::take(context, place)?;
    let sessions = Sessions::observe(context)?;
    if let Some(session) = sessions.at(place) {
        return existing(context, session, &params);
    }
    let claude = match choose(&sessions, place, params.pid) {
        Err(error) if error.code() == Code::NotFound => {
            return finish_earlier(context, &hold, slug, &sessions, params.pid)?.ok_or(error);
        }
        chosen => chosen?,
    };
    let id = &target::session_id(&claude.entry.session_id)?;
    let claim = hold.claim(context, id)?;

    // Whatever can be refused is refused before the signal.
    let accepts = ADOPT.or_forced(params.force);
    stake::ensure_none_outside(context, &sessions, claude, accepts)?;
    ensure_resumable(context, &claude.entry)?;
    let options = records::find(context, id)?.map(|record| record.options).unwrap_or_default();
    let mut recipe = Recipe::of_process(context, claude, options)?;
    recipe.program(context)?;
    trust::settle(context, &claude.account, place)?;
    let sessions = Sessions::observe(context)?;
    ensure_sole_holder(&sessions, claude)?;
    let family = Family::of_process(&Tree::read(), &sessions, &claude.process);

    // With this record, `restore` finds the conversation even if the server dies after the signal.
    recipe.note_environment(context, slug, place)?;
    crate::host::claude::account::note(context, &claude.account)?;
    let options = recipe.store(context, id)?;
    context.or_warn(records::put(context, id, place, |record| {
        (record.fate, record.seat) = (record.fate.and(Some(Fate::Left)), None);
        record.adopting = Some(claude.entry.pid);
        (record.options, record.projects) = (options, claude.account.for_record(context));
    }));
    failpoint::reach("adopt-recorded");
    if let Some(now) = claude.again() {
        stake::ensure_none_outside(context, &sessions, &now, accepts)?;
        if now.entry.session_id != claude.entry.session_id {
            let message = format!("claude (pid {}) has just changed its conversation", now.entry.pid);
            return Err(Code::Changed.error(message).hint("run the command again"));
        }
    }

    let resume = format!("`ccs restore {} --session-id {id} --yes`", shell_path(place));
    context.progress(format!("waiting for claude (pid {}) to end", claude.entry.pid));
    family.end(context.settings.seconds(Key::AdoptTimeout)).map_err(|error| {
        error.hint(format!(
            "nothing was launched, and ccs never forces it; leave it by hand, and run {resume}"
        ))
    })?;
    failpoint::reach("adopt-ended");
    let start = || {
        let sessions = Sessions::observe(context)?;
        launch::ensure_unheld(&sessions, id, None)?;
        // Its last mode was written as it ended.
        recipe.take_in(transcript::find(context, place, id).as_deref());
        Launch::new(&hold, &claim, slug, Start::Resumed, recipe).run(context, &sessions)
    };
    start().inspect_err(|_| context.warn(format!("the outside claude has ended; {resume} resumes it")))
}

/// Resumes the conversation of a claude that an earlier `adopt` ended, and got no further.
fn finish_earlier(
    context: &Context,
    hold: &Hold,
    slug: &Slug,
    sessions: &Sessions,
    pid: Option<u32>,
) -> Result<Option<Launched>> {
    let is_meant = |record: &Record| record.adopting.is_some_and(|ended| pid.is_none_or(|pid| pid == ended));
    let Some(Record { id, .. }) = records::at(context, &hold.place)?.into_iter().rfind(is_meant) else {
        return Ok(None);
    };
    let claim = hold.claim(context, &id)?;
    let recipe = Recipe::again(context, &id, &hold.place, None)?;
    Launch::new(hold, &claim, slug, Start::Resumed, recipe).run(context, sessions).map(Some)
}

/// The answer where the directory has a session already.
fn existing(context: &Context, session: &Session, params: &AdoptParams) -> Result<Launched> {
    let slug = &session.slug;
    if !session.is_running() {
        let message = format!("the directory has the session {slug}, which is {}", session.status());
        return Err(Code::StalePane
            .error(message)
            .hint(format!("end it with `ccs kill {slug}`, and adopt again")));
    }
    let claude = ready::of(context, session)?;
    if let Some(pid) = params.pid.filter(|pid| *pid != claude.entry.pid) {
        context.warn(format!("{slug} is running in that directory, so pid {pid} was left alone"));
    }
    Ok(launch::found(context, slug, &claude))
}

fn choose<'a>(sessions: &'a Sessions, place: &Path, pid: Option<u32>) -> Result<&'a Claude> {
    let is_meant = |Claude { entry, .. }: &&Claude| {
        pid.is_none_or(|pid| pid == entry.pid) && files::canonical_or_same(&entry.cwd) == place
    };
    let (headless, interactive): (Vec<_>, Vec<_>) =
        sessions.outside.iter().filter(is_meant).partition(|claude| claude.entry.is_headless());
    match (&interactive[..], headless.first()) {
        ([only], _) => Ok(only),
        ([], Some(Claude { entry, .. })) => Err(Code::NotAdoptable
            .error(format!("claude (pid {}) is a `claude -p` run or a background job", entry.pid))
            .hint("let it finish; ccs never adopts those")),
        ([], None) => {
            let which = pid.map(|pid| format!(" with pid {pid}")).unwrap_or_default();
            let hint = "`ccs agents` shows those that run, and `ccs restore` resumes one that has ended";
            Err(Code::NotFound
                .error(format!("no claude{which} runs outside ccs in {}", place.display()))
                .hint(hint))
        }
        (several, _) => {
            let line = |Claude { entry, .. }: &&Claude| {
                format!("\n  --pid {}  {}", entry.pid, entry.name.as_deref().unwrap_or("-"))
            };
            let lines: String = several.iter().map(line).collect();
            Err(Code::Ambiguous
                .error(format!("several claudes run in {}:{lines}", place.display()))
                .hint("name one"))
        }
    }
}

fn ensure_resumable(context: &Context, entry: &Entry) -> Result<()> {
    let Entry { pid, cwd, session_id, .. } = entry;
    // A first turn can be over before any of it is written down.
    let written_by =
        entry.status_updated_at.filter(|_| entry.prompted_at.is_some()).map_or(0, |at| at + FLUSH_MS);
    let patience = Duration::from_millis(written_by.saturating_sub(clock::now_ms()).min(FLUSH_MS));
    let begun = || {
        transcript::find(context, cwd, session_id)
            .filter(|file| transcript::has_begun(context, session_id, file))
    };
    let Some(file) = clock::poll(patience, begun) else {
        let message = format!("claude (pid {pid}) has no transcript, so there is nothing to resume");
        return Err(Code::NoTranscript.error(message).hint("send it a message first, or use `ccs new`"));
    };
    let record = records::find(context, session_id)?;
    if let Some(reason) = restorable::obstacle(context, cwd, Some(&file), record.as_ref()) {
        let message = format!("claude (pid {pid}) cannot be adopted: {reason}");
        return Err(Code::NotAdoptable.error(message).hint("it was left running"));
    }
    spec::start_for(context, cwd, session_id, true).map(drop)
}

/// Fails if the conversation would still be open elsewhere once this claude has ended.
fn ensure_sole_holder(sessions: &Sessions, claude: &Claude) -> Result<()> {
    let mut others = sessions.clone();
    others.outside.retain(|other| other.entry.pid != claude.entry.pid);
    launch::ensure_unheld(&others, &claude.entry.session_id, None)
        .map_err(|error| error.hint("end one of the two, and adopt the other"))
}
