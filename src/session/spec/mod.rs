//! The one answer to "how does it start again": its options, its spec, its environment and its account.

mod again;
mod bearer;
mod changed;
mod first;
mod forked;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::again::start_for;
use super::environment;
use crate::api::{Code, Result, SessionId, Slug};
use crate::host::claude::account::Account;
use crate::host::claude::login::Whose;
use crate::host::claude::trust;
use crate::host::context::Context;
use crate::host::specs;
use crate::rules::environment::{ACCOUNT, PORT};
use crate::rules::record::Options;
use crate::rules::settings::{Environment, Key, variable};
use crate::rules::spec::Spec;
use crate::rules::text::shell_path;

/// Where the values of the inherited variables come from.
#[derive(Clone)]
enum Values {
    Caller,
    /// A process that had them, and whose variables the spec has yet to note.
    Process(Environment),
    /// The session's tmux session, which holds them in memory.
    Tmux(Environment),
    /// They went with the tmux session.
    Gone,
}

/// All that a launch needs to know besides the conversation and its place.
#[derive(Clone)]
pub struct Recipe {
    /// The part that is kept in the launch record.
    pub options: Options,
    pub spec: Spec,
    values: Values,
    /// The account that it was seen to run under, which a wrapper may have chosen.
    account: Option<Arc<Account>>,
}

/// A recipe that has been worked out for a place.
pub struct Prepared {
    pub env: Environment,
    pub account: Arc<Account>,
}

impl Recipe {
    /// Gathers the environment, and completes the spec with what that says. The place must exist.
    pub fn prepare(&mut self, context: &Context, slug: &Slug, place: &Path) -> Result<Prepared> {
        let (mut env, is_noted) = match &self.values {
            Values::Caller => (environment::of_caller(context, place)?.0, false),
            Values::Process(env) => (env.clone(), false),
            Values::Tmux(env) => (env.clone(), true),
            Values::Gone => (environment::rebuild(context, &self.spec, slug, place)?, true),
        };
        crate::host::claude::plugin::unname(context, &mut env);
        if !matches!(self.values, Values::Caller) {
            env.extend(environment::of_the_login(context, &env, place)?);
        }
        env.extend(self.spec.variables.clone());
        if !is_noted {
            environment::note(context, &mut self.spec, &env)?;
            self.spec.account = match &self.account {
                Some(account) => account.config_dir.as_ref().map(|path| path.to_string_lossy().into_owned()),
                None => variable(&env, ACCOUNT).map(str::to_owned),
            };
        }
        if !self.spec.variables.contains_key(PORT) {
            env.remove(PORT);
            env.extend(
                crate::worktree::ports::of(context, place).map(|port| (PORT.to_owned(), port.to_string())),
            );
        }
        env.remove(ACCOUNT);
        env.extend(self.spec.account.clone().map(|directory| (ACCOUNT.to_owned(), directory)));
        if self.spec.began_in == Path::new("") {
            self.spec.began_in = place.to_owned();
        }
        // The directory's own PATH may have another claude than the caller's.
        if matches!(self.values, Values::Caller) {
            self.spec.program = self.on_path(context, &env).unwrap_or_else(|| self.spec.program.clone());
        }
        let account = self.account.clone().unwrap_or_else(|| {
            Account::at(context, self.spec.account.as_ref().map(|directory| place.join(directory)).as_deref())
        });
        (self.values, self.account) = (Values::Tmux(env.clone()), Some(account.clone()));
        Ok(Prepared { env, account })
    }

    /// Notes what a process shows of the environment, for when that process has gone.
    pub fn note_environment(&mut self, context: &Context, slug: &Slug, place: &Path) -> Result<()> {
        matches!(self.values, Values::Process(_))
            .then(|| self.prepare(context, slug, place))
            .transpose()
            .map(drop)
    }

    /// Its account, as far as that can be told before [`Self::prepare`].
    pub fn account(&self, context: &Context) -> Arc<Account> {
        let named = || Some(Account::at(context, Some(Path::new(variable(&self.spec.variables, ACCOUNT)?))));
        self.account.clone().or_else(named).unwrap_or_else(|| Account::of_caller(context))
    }

    /// Keeps it under an account, whichever the environment names.
    pub fn under(self, account: Arc<Account>) -> Self {
        Self { account: Some(account), ..self }
    }

    /// Whose login it would use, as far as that can be told without running direnv.
    pub fn login(&self, context: &Context) -> Option<Whose> {
        let mut env = match &self.values {
            Values::Tmux(env) | Values::Process(env) => env.clone(),
            Values::Caller | Values::Gone => environment::as_it_is(context),
        };
        env.extend(self.spec.variables.clone());
        Some(Whose { program: self.program(context).ok()?, env, account: self.account(context) })
    }

    fn on_path(&self, context: &Context, env: &Environment) -> Option<PathBuf> {
        let name = Some(&self.spec.program_name).filter(|name| !name.contains('/'))?;
        let candidates = variable(env, "PATH")?.split(':').map(|directory| Path::new(directory).join(name));
        candidates.filter(|path| path.is_absolute()).find_map(|path| context.which(path.to_str()?))
    }

    /// The program that it had. One that was named without a path is looked for again if it has moved.
    pub fn program(&self, context: &Context) -> Result<PathBuf> {
        let Spec { program, program_name, .. } = &self.spec;
        let own = if let Values::Tmux(env) | Values::Process(env) = &self.values { Some(env) } else { None };
        let moved = || own.and_then(|env| self.on_path(context, env)).or_else(|| context.which(program_name));
        let found = context.which(&program.to_string_lossy()).or_else(|| {
            moved().inspect(|now| {
                if program != Path::new("") {
                    context.warn(format!(
                        "{} is gone, so {} runs in its place",
                        program.display(),
                        now.display()
                    ));
                }
            })
        });
        found.ok_or_else(|| {
            let hint =
                format!("install it there; for a new session, {} can name another", Key::ClaudeBin.name());
            Code::ProgramMissing.error(format!("cannot find the program {program_name}")).hint(hint)
        })
    }

    /// claude's arguments in a place. What `is_again` cannot have is left out, and named.
    pub fn arguments(
        &self,
        context: &Context,
        account: &Account,
        place: &Path,
        is_again: bool,
    ) -> Vec<String> {
        let locate = |path: &Path| {
            let first = self.spec.began_in.join(path);
            if self.spec.began_in != place && path != Path::new("") && first.exists() {
                first
            } else {
                path.to_owned()
            }
        };
        let can_return = |directory: &PathBuf| {
            let path = crate::host::files::canonical_or_same(&place.join(directory));
            let fault = match () {
                () if !path.is_dir() => "is gone".to_owned(),
                // Claude Code would stop to ask again, and ccs answers no dialog.
                () if !trust::covers(account, &path).unwrap_or(false) => {
                    format!(
                        "was trusted for one run only; `{}ccs trust {}` keeps it",
                        account.prefix(context),
                        shell_path(&path)
                    )
                }
                () => return true,
            };
            context.warn(format!("the added directory {} is left out, since it {fault}", path.display()));
            false
        };
        let directories = self.spec.chosen.directories.iter().map(|directory| locate(directory));
        self.spec.arguments(&Vec::from_iter(directories.filter(|path| !is_again || can_return(path))), locate)
    }

    /// Keeps the spec for a conversation, and returns what its record is to hold.
    pub fn store(&self, context: &Context, id: &SessionId) -> Result<Options> {
        if !matches!(self.values, Values::Caller | Values::Process(_)) {
            specs::write(context, id, &self.spec)?;
        }
        let Spec { flags, chosen, variables, program_name, .. } = &self.spec;
        let is_plain =
            flags.is_empty() && variables.is_empty() && chosen.mode.is_none() && program_name == "claude";
        let needs_spec = !is_plain && specs::file(context, id).exists();
        Ok(Options { needs_spec, ..self.options.clone() })
    }
}
