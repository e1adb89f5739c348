//! The recipe of a conversation that is started again with other options.

use super::Recipe;
use crate::api::Result;
use crate::host::context::Context;
use crate::rules::environment::ACCOUNT;
use crate::rules::record::Options;
use crate::rules::settings::variable;
use crate::rules::spec::Given;

impl Recipe {
    /// Takes the profile, arguments and variables of `asked`, a new session's recipe. Whatever that was not given stays.
    pub fn change_to(&mut self, context: &Context, asked: &Self) -> Result<()> {
        let (given, differing) = (&asked.spec.given, asked.spec.given.differences(&self.spec.given));
        // The mode and the effort are chosen apart from these.
        let shaping = Given { permission_mode: None, effort: None, ..given.clone() }.over(&self.spec.given);
        if differing.contains(&"--arg") || differing.contains(&"--profile") {
            let unchosen = Given { permission_mode: None, effort: None, ..shaping.clone() };
            let (new, usual) =
                (Self::first(context, &unchosen, Options::default())?.spec, Self::usual(context)?.spec);
            let gone = self.spec.flags.iter().filter(|flag| !new.flags.contains(flag));
            let gone = Vec::from_iter(gone.map(|flag| flag.name.as_str()));
            if !gone.is_empty() {
                context.warn(format!("the conversation goes on without its earlier {}", gone.join(", ")));
            }
            // What the new options choose wins. Otherwise the session keeps what it had come to.
            let (own, chosen) = (&mut self.spec.chosen, &asked.spec.chosen);
            for (own, chosen, usual) in [
                (&mut own.mode, &chosen.mode, &usual.chosen.mode),
                (&mut own.effort, &chosen.effort, &usual.chosen.effort),
                (&mut own.model, &chosen.model, &usual.chosen.model),
            ] {
                *own = chosen.clone().filter(|_| chosen != usual).or(own.take());
            }
            own.directories.retain(|directory| !new.chosen.directories.contains(directory));
            own.directories.extend(new.chosen.directories);
            let spec = &mut self.spec;
            (spec.flags, spec.variables) = (new.flags, new.variables);
            (spec.program, spec.program_name) = (new.program, new.program_name);
        }
        self.spec.variables.extend(given.env.clone());
        self.spec.given = shaping;
        let account = variable(&asked.spec.variables, ACCOUNT);
        if account.is_some() && account != self.spec.account.as_deref() {
            context.warn(format!("the conversation stays under its own account, whatever {ACCOUNT} says"));
        }
        Ok(())
    }
}
