//! The recipe of a session that ccs has not started before: from the caller's options, or from a process.

use std::path::{Path, PathBuf};

use super::{Recipe, Values};
use crate::api::{Code, Result};
use crate::host::claude::registry::Claude;
use crate::host::claude::{chosen, plugin, transcript};
use crate::host::context::Context;
use crate::host::files;
use crate::rules::chosen::{EFFORTS, MODES};
use crate::rules::environment::{self, ACCOUNT};
use crate::rules::flags::{self, Flag};
use crate::rules::profile::{self, Profile};
use crate::rules::record::Options;
use crate::rules::settings::{self, Key};
use crate::rules::spec::{Given, Spec};
use crate::rules::target::check_argument;
use crate::rules::text::cut;
use crate::session::agent;

/// The most that arguments and variables may take together. The system's own limit is 1 MiB or more.
const MAX_OPTION_BYTES: usize = 256 << 10;

fn read_profile(context: &Context, name: &str) -> Result<Profile> {
    profile::check_name(name)?;
    let directory = context.absolute(settings::config_home(&context.caller.env)).join("ccs/profiles");
    let file = directory.join(name);
    if !file.is_file() {
        let mut names: Vec<_> =
            files::entries(&directory).filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        let hint = if names.is_empty() {
            format!("write {}", file.display())
        } else {
            format!("there are: {}", names.join(", "))
        };
        return Err(Code::UnknownProfile
            .error(format!("there is no profile {name} in {}", directory.display()))
            .hint(hint));
    }
    let text = files::read_lines(&file).map_err(|error| error.recode(Code::BadProfile))?;
    Profile::parse(&context.caller.env, &file.to_string_lossy(), &text)
}

fn check(given: &Given) -> Result<()> {
    for (what, word, words) in [("mode", &given.permission_mode, MODES), ("effort", &given.effort, EFFORTS)] {
        if let Some(word) = word.as_deref().filter(|word| !words.contains(word)) {
            return Err(Code::Usage
                .error(format!("there is no {what} \"{}\"", cut(word, 60)))
                .hint(format!("give one of {}", words.join(", "))));
        }
    }
    if !given.env.keys().all(|name| environment::is_name(name)) {
        return Err(Code::Usage
            .error("--env has a name that no variable can have")
            .hint("use letters, digits and _, as in --env API_URL=…"));
    }
    let texts = || given.args.iter().chain(given.env.values());
    if texts().map(String::len).sum::<usize>() > MAX_OPTION_BYTES {
        return Err(Code::Usage
            .error(format!("--arg and --env take more than {MAX_OPTION_BYTES} bytes"))
            .hint("put long text in a file"));
    }
    texts().try_for_each(|text| check_argument("argument or variable", text))
}

impl Recipe {
    /// What a session gets when no option is given.
    pub fn usual(context: &Context) -> Result<Self> {
        Self::of_config(context, Profile::default(), "")
    }

    fn of_config(context: &Context, profile: Profile, source: &str) -> Result<Self> {
        let name = profile.program.as_deref().unwrap_or(context.settings.text(Key::ClaudeBin));
        let program_name = if name.contains('/') {
            context.absolute(name).to_string_lossy().into_owned()
        } else {
            name.to_owned()
        };
        let mut spec = Spec {
            program: context.which(&program_name).unwrap_or_default(),
            program_name,
            variables: profile.variables,
            umask: context.caller.umask(),
            ..Spec::default()
        };
        let key = Key::ClaudeArgs.name();
        for (text, source) in [
            (context.settings.text(Key::ClaudeArgs), key),
            (&profile.arguments, &format!("{key} in {source}")),
        ] {
            let words = flags::split(text, source, |word| settings::expand_home(&context.caller.env, word))?;
            spec.add(flags::checked(&words, source)?);
        }
        Ok(Self { options: Options::default(), spec, values: Values::Caller, account: None })
    }

    /// A new session's. Whatever is wrong with the options is found here, before anything is made.
    pub fn first(context: &Context, given: &Given, options: Options) -> Result<Self> {
        check(given)?;
        let profile =
            given.profile.as_deref().map(|name| read_profile(context, name)).transpose()?.unwrap_or_default();
        agent::check(context, given, profile.is_for_agents)?;
        let source = format!("the profile {}", given.profile.as_deref().unwrap_or_default());
        let mut recipe = Self { options, ..Self::of_config(context, profile, &source)? };
        let expanded = |word: &String| match word.split_once("=~/").filter(|(name, _)| name.starts_with("--"))
        {
            Some((name, rest)) => format!("{name}={}", context.home().join(rest).display()),
            None => settings::expand_home(&context.caller.env, word),
        };
        recipe.spec.add(flags::checked(&Vec::from_iter(given.args.iter().map(expanded)), "--arg")?);
        recipe.spec.variables.extend(given.env.clone());
        if let Some(directory) =
            recipe.spec.variables.get_mut(ACCOUNT).filter(|directory| !directory.is_empty())
        {
            *directory = context
                .absolute(settings::expand_home(&context.caller.env, directory))
                .to_string_lossy()
                .into_owned();
        }
        recipe.spec.given = given.clone();
        recipe.choose(given, recipe.options.model.clone());
        Ok(recipe)
    }

    /// Lays the choices among a caller's options over those that it has.
    pub fn choose(&mut self, given: &Given, model: Option<String>) {
        let choices =
            [("--model", &model), ("--effort", &given.effort), ("--permission-mode", &given.permission_mode)];
        self.spec.add(choices.into_iter().filter_map(|(name, value)| Some(Flag::new(name, value.as_ref()?))));
        let own = &mut self.spec.given;
        own.effort = given.effort.clone().or(own.effort.take());
        own.permission_mode = given.permission_mode.clone().or(own.permission_mode.take());
        self.options.model = model.or(self.options.model.take());
    }

    /// The recipe that a running claude was started by.
    pub fn of_process(
        context: &Context,
        Claude { entry, process, account }: &Claude,
        options: Options,
    ) -> Result<Self> {
        let refuse = |cause: String| {
            let hint = "it was left running; end it yourself, and start it with `ccs new --session-id` and its options";
            Err(Code::NotAdoptable.error(format!("claude (pid {}) {cause}", entry.pid)).hint(hint))
        };
        let (words, env) = (process.exact_arguments(), process.environment());
        if words.is_empty() || env.is_empty() {
            return refuse("does not show its arguments and environment".into());
        }
        // Under node, the interpreter's own flags and the script come first.
        let is_script =
            |word: &String| [".js", ".mjs", "/claude"].iter().any(|ending| word.ends_with(ending));
        let is_interpreted = ["node", "bun"].contains(&crate::rules::slug::base_name(Path::new(&words[0])));
        let own = words.iter().position(is_script).filter(|_| is_interpreted).unwrap_or(0) + 1;
        let is_ours =
            |flag: &Flag| flag.values.iter().any(|value| Path::new(value).starts_with(plugin::root(context)));
        let mut flags = flags::parse(&words[own..]).0;
        flags.retain(|flag| flag.breaks().is_none() && !is_ours(flag));
        let is_pipe = |value: &String| {
            ["/dev/fd/", "/proc/", "/dev/stdin"].iter().any(|start| value.starts_with(start))
        };
        if let Some(flag) = flags.iter().find(|flag| flag.takes_paths() && flag.values.iter().any(is_pipe)) {
            return refuse(format!("read its {} from a pipe, which cannot be read again", flag.name));
        }

        let mut recipe = Self::usual(context)?;
        // Its own choices count, and not those that the config would have made.
        recipe.spec.chosen = Default::default();
        recipe.spec.forbid_bypass();
        recipe.spec.add(flags);
        recipe.spec.umask = process.umask().or(recipe.spec.umask);
        recipe.spec.began_in =
            env.get("PWD").map(PathBuf::from).filter(|path| path.is_dir()).unwrap_or(entry.cwd.clone());
        recipe.spec.began_in = files::canonical_or_same(&recipe.spec.began_in);
        if let Some(file) = transcript::find(context, &entry.cwd, &entry.session_id) {
            // What was changed in an earlier run ended with that.
            let began = entry.started_at.unwrap_or_else(|| process.started_ms());
            let (changes, read_to) = chosen::since(&file, chosen::offset_at(&file, began));
            recipe.spec.chosen.apply(changes);
            recipe.spec.read_to = read_to;
        }
        Ok(Self {
            options,
            values: Values::Process(environment::inherited(&env)),
            account: Some(account.clone()),
            ..recipe
        })
    }
}
