//! The steps of the live check, in the order of a session's life.

use std::path::PathBuf;
use std::time::Duration;

use rustix::process::Signal;
use serde::de::IgnoredAny;

use super::stage::Stage;
use crate::api::new::Launched;
use crate::api::{Code, Error, Result, SessionId};
use crate::host::changes::Changes;
use crate::host::claude::registry::Claude;
use crate::host::claude::typing;
use crate::host::context::{Context, PRIVATE_STATE};
use crate::host::process::{self, Process};
use crate::host::{clock, files, interruption, records, system, tmux};
use crate::ops::doctor::habits;
use crate::ops::doctor::tools::misfit;
use crate::rules::input_box::{InputBox, Shown};
use crate::rules::keys::Keymap;
use crate::rules::message::Input;
use crate::rules::pane::Pane;
use crate::rules::settings::Key;
use crate::rules::text::shell_word;
use crate::session::observe::{Session, Sessions, State};

const TYPED: &str = "ccs doctor ✓";

/// What a step has seen, or why it failed.
type Outcome = Result<String>;

type Step = fn(&mut Trial) -> Outcome;

/// Each step, and whether those after it depend on it.
pub const STEPS: [(&str, Step, bool); 11] = [
    ("start", Trial::start, true),
    ("registry", Trial::registry, true),
    ("process", Trial::process, false),
    ("input-box", Trial::input_box, true),
    ("typing", Trial::typing, true),
    ("clear", Trial::clear, true),
    ("hooks", Trial::hooks, false),
    ("file-events", Trial::file_events, false),
    ("end", Trial::end, true),
    ("restart", Trial::restart, true),
    ("hang-up", Trial::hang_up, false),
];

fn fault(message: impl Into<String>) -> Error {
    Code::Fail.error(message)
}

pub struct Trial {
    pub stage: Stage,
    changes: Changes,
    /// As it was last seen.
    claude: Option<(Claude, Pane)>,
}

impl Trial {
    pub fn new(stage: Stage) -> Self {
        Self { stage, changes: Changes::default(), claude: None }
    }

    fn context(&self) -> &Context {
        &self.stage.context
    }

    fn seen(&self) -> &(Claude, Pane) {
        self.claude.as_ref().expect("the steps that come after `registry` depend on it")
    }

    fn until(&self, mut holds: impl FnMut() -> bool) -> bool {
        clock::until(self.context().settings.seconds(Key::CommandTimeout), || {
            interruption::has_come() || holds()
        })
    }

    fn session(&self) -> Result<Session> {
        let sessions = Sessions::observe(self.context())?;
        sessions.managed.into_iter().next().ok_or_else(|| fault("the session's pane is gone"))
    }

    fn launch(&self) -> Result<()> {
        let launched: Launched = self.stage.ccs(&["new", &self.stage.place.to_string_lossy()])?;
        self.stage.note_conversation(&launched.session_id);
        Ok(())
    }

    fn shows(&self, pane: &Pane, wanted: impl Fn(&Shown) -> bool, otherwise: &str) -> Result<()> {
        if self.until(|| typing::view(self.context(), pane).is_ok_and(|view| wanted(&view.shown))) {
            return Ok(());
        }
        Err(fault(otherwise).screen(tmux::screen(self.context(), &pane.id)?))
    }

    fn start(&mut self) -> Outcome {
        let Err(error) = self.launch() else { return Ok("claude started in a private tmux server".into()) };
        let has_box = |session: Session| {
            typing::box_of(self.context(), &session.pane).is_ok_and(|shown| shown != InputBox::Absent)
        };
        if self.session().is_ok_and(has_box) {
            return Ok("claude shows its input box".into());
        }
        // Started by hand, claude shows what it lacks or asks.
        Err(error.hint(shell_word(self.context().settings.text(Key::ClaudeBin))))
    }

    fn registry(&mut self) -> Outcome {
        let session = self.session()?;
        let State::Live(claude) = session.state else {
            return Err(fault(format!(
                "claude has no usable entry in {}",
                session.account.sessions.display()
            )));
        };
        let entry = &claude.entry;
        let flaws = [
            (entry.status.is_none(), "has no status"),
            (entry.cwd != self.stage.place, "names another directory"),
            (
                session.pane.launch.as_ref().is_none_or(|(_, id)| *id != entry.session_id),
                "names another conversation",
            ),
        ];
        let flaw = flaws.into_iter().find(|(is_there, _)| *is_there).map(|(_, flaw)| flaw.to_owned());
        if let Some(flaw) = flaw.or_else(|| misfit(&entry_file(&claude), claude.process.pid)) {
            return Err(fault(format!("claude's entry {flaw}")));
        }
        self.claude = Some((claude, session.pane));
        Ok("its entry has the conversation, the directory and a status".into())
    }

    fn process(&mut self) -> Outcome {
        let (Claude { process, entry, .. }, pane) = self.seen();
        let facts = [
            ("directory", process.cwd().as_ref() == Some(&self.stage.place)),
            (
                "arguments",
                pane.pid.and_then(Process::get).is_some_and(|pane| pane.mentions(&entry.session_id)),
            ),
            ("variables", process.environment().contains_key(PRIVATE_STATE)),
            ("start", clock::now_ms().abs_diff(process.started_ms()) < 600_000),
            ("memory", process.rss_kib > 0),
            ("tmux server", process.lineage().any(|ancestor| ancestor.is_tmux_server())),
            ("boot", !process::boot_id().is_empty()),
        ];
        match facts.iter().find(|(_, is_right)| !is_right) {
            Some((fact, _)) => Err(fault(format!("ccs misreads the {fact} of claude's process"))),
            None => Ok(format!(
                "pid {}, named {}, is known by its start, directory and pane",
                process.pid, process.name
            )),
        }
    }

    fn input_box(&mut self) -> Outcome {
        let is_empty = |shown: &Shown| shown.state == InputBox::Empty;
        self.shows(&self.seen().1, is_empty, "ccs does not recognise an empty input box")?;
        Ok("recognised as empty".into())
    }

    fn typing(&mut self) -> Outcome {
        let (context, pane) = (self.context(), &self.seen().1);
        let view = typing::view(context, pane)?;
        typing::type_into(context, pane, &view, &Keymap::parse(""), &[Input::Paste(TYPED.into())], None)?;
        let has_text = |shown: &Shown| shown.state == InputBox::Draft && shown.inside.contains(TYPED);
        self.shows(pane, has_text, "pasted text does not show as a draft")?;
        let count = TYPED.chars().count().to_string();
        tmux::run_on(context, pane, &[&["send-keys", "-t", &pane.id, "-N", &count, "BSpace"]])?;
        self.shows(pane, |shown| shown.state == InputBox::Empty, "the draft cannot be erased")?;
        Ok("a draft was typed, seen and erased".into())
    }

    fn clear(&mut self) -> Outcome {
        let (before, pane) = self.seen().clone();
        self.changes.watch(&before.account.sessions);
        let (slug, mut after) = (self.session()?.slug, None);
        self.stage.ccs::<IgnoredAny>(&["send", &slug, "--command", "/clear"])?;
        self.until(|| {
            after = before.again().filter(|now| now.entry.session_id != before.entry.session_id);
            after.is_some()
        });
        let after = after.ok_or_else(|| fault("the registry shows no new conversation after /clear"))?;
        self.stage.note_conversation(&after.entry.session_id);
        if !self.until(|| after.predicted_transcript().exists()) {
            return Err(fault(format!(
                "there is no transcript at {}",
                after.predicted_transcript().display()
            )));
        }
        self.claude = Some((after, pane));
        Ok("/clear was sent, and the registry and the transcript followed".into())
    }

    fn hooks(&mut self) -> Outcome {
        let (context, id) = (self.context(), self.conversation());
        let is_recorded = || records::find(context, id).is_ok_and(|record| record.is_some());
        match habits::why_hooks_are_off(context) {
            Some((cause, remedy)) if !is_recorded() => {
                Err(fault(format!("ccs's hooks are off, through {cause}")).hint(remedy))
            }
            _ if self.until(is_recorded) => Ok("ccs's hook reported the /clear".into()),
            _ => Err(fault("ccs's hook did not report the /clear").hint("claude /hooks")),
        }
    }

    fn conversation(&self) -> &SessionId {
        &self.seen().0.entry.session_id
    }

    fn file_events(&mut self) -> Outcome {
        let (file, mut changes) = (entry_file(&self.seen().0), std::mem::take(&mut self.changes));
        if self.until(|| changes.wait(Duration::from_millis(50)).contains(&file)) {
            return Ok("the system told of the registry's change".into());
        }
        let error = fault(format!("the system did not tell of a change to {}", file.display()));
        Err(if system::is_mac() {
            error
        } else {
            error.hint("sudo sysctl fs.inotify.max_user_instances=1024")
        })
    }

    /// Waits for claude to go, with its entry and all that it started.
    fn ends_by(&self, what: &str, act: impl FnOnce() -> Result<()>) -> Outcome {
        let claude = &self.seen().0;
        let started = self.stage.note_descendants(&claude.process);
        act()?;
        if !self.until(|| !claude.process.is_running()) {
            return Err(fault(format!("claude is still running after {what}")).hint("claude doctor"));
        }
        if entry_file(claude).exists() {
            return Err(fault(format!("claude left its entry in the registry after {what}")));
        }
        self.until(|| !started.iter().any(Process::is_running));
        match started.iter().find(|process| process.is_running()) {
            Some(left) => {
                Err(fault(format!("{}, which claude started, outlives it after {what}", left.name))
                    .hint("claude mcp list"))
            }
            None => Ok(format!("claude left nothing after {what}")),
        }
    }

    fn end(&mut self) -> Outcome {
        self.ends_by("SIGTERM", || {
            self.seen().0.process.signal(Signal::TERM);
            Ok(())
        })
    }

    fn restart(&mut self) -> Outcome {
        self.until(|| self.session().is_ok_and(|session| !session.is_running()));
        self.stage.ccs::<IgnoredAny>(&["kill", "--force", &self.session()?.slug])?;
        self.launch()?;
        self.registry().map(|_| "the session was removed, and a second one started".into())
    }

    fn hang_up(&mut self) -> Outcome {
        let pane = &self.seen().1;
        self.ends_by("its pane closed", || {
            tmux::run_on(self.context(), pane, &[&["kill-pane", "-t", &pane.id]]).map(drop)
        })
    }
}

fn entry_file(claude: &Claude) -> PathBuf {
    files::canonical_or_same(&claude.account.sessions).join(format!("{}.json", claude.process.pid))
}
