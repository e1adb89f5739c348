//! Letting callers who ask the same thing at the same time share one answer.
//!
//! Nobody gets an answer that was begun before they asked. While one is being worked out, those who
//! arrive gather for the next, and the first of them works it out for all.

use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::Duration;

use crate::api::Result;
use crate::host::context::{Caller, Context};
use crate::rules::settings::Settings;

/// How long to wait for the round before. One that hangs must not hold up the others.
const PATIENCE: Duration = Duration::from_millis(200);

/// Variables that differ from one shell to the next and change no answer.
const INCIDENTAL: &[&str] = &["_", "OLDPWD", "PWD", "SHLVL", "TMUX_PANE"];

struct Round<Q, A> {
    question: Q,
    caller: Arc<Caller>,
    settings: Settings,
    /// With the warnings that came with it.
    answer: OnceLock<(Result<A>, Vec<String>)>,
}

impl<Q: PartialEq, A> Round<Q, A> {
    fn serves(&self, context: &Context, question: &Q) -> bool {
        fn env(caller: &Caller) -> impl Iterator<Item = (&String, &String)> {
            caller.env.iter().filter(|(name, _)| !INCIDENTAL.contains(&name.as_str()))
        }
        let same_caller = self.caller.cwd == context.caller.cwd && env(&self.caller).eq(env(&context.caller));
        self.question == *question && same_caller && self.settings == context.settings
    }
}

struct Rounds<Q, A> {
    gathering: Vec<Arc<Round<Q, A>>>,
    running: Vec<Arc<Round<Q, A>>>,
}

pub struct Shared<Q, A> {
    rounds: Mutex<Rounds<Q, A>>,
    finished: Condvar,
}

impl<Q: PartialEq, A: Clone> Shared<Q, A> {
    pub const fn new() -> Self {
        Self {
            rounds: Mutex::new(Rounds { gathering: Vec::new(), running: Vec::new() }),
            finished: Condvar::new(),
        }
    }

    pub fn get(&self, context: &Context, question: Q, work: impl FnOnce() -> Result<A>) -> Result<A> {
        let round = {
            let mut rounds = self.rounds.lock().unwrap();
            rounds.gathering.iter().find(|round| round.serves(context, &question)).cloned().unwrap_or_else(
                || {
                    let (caller, settings) = (context.caller.clone(), context.settings.clone());
                    let round = Arc::new(Round { question, caller, settings, answer: OnceLock::new() });
                    rounds.gathering.push(round.clone());
                    round
                },
            )
        };
        let (answer, warnings) = round.answer.get_or_init(|| {
            let _turn = self.take_turn(context, &round);
            (work(), context.take_warnings())
        });
        warnings.iter().for_each(|warning| context.warn(warning));
        let answer = (Arc::strong_count(&round) > 1).then(|| answer.clone());
        answer.unwrap_or_else(|| {
            Arc::into_inner(round).and_then(|round| round.answer.into_inner()).expect("sole owner").0
        })
    }

    /// Waits for the round before, and then closes this one to newcomers.
    fn take_turn<'a>(&'a self, context: &Context, round: &'a Arc<Round<Q, A>>) -> Turn<'a, Q, A> {
        let is_busy = |rounds: &mut Rounds<Q, A>| {
            rounds.running.iter().any(|other| other.serves(context, &round.question))
        };
        let (mut rounds, _) =
            self.finished.wait_timeout_while(self.rounds.lock().unwrap(), PATIENCE, is_busy).unwrap();
        rounds.gathering.retain(|other| !Arc::ptr_eq(other, round));
        rounds.running.push(round.clone());
        Turn(self, round)
    }
}

struct Turn<'a, Q, A>(&'a Shared<Q, A>, &'a Arc<Round<Q, A>>);

impl<Q, A> Drop for Turn<'_, Q, A> {
    fn drop(&mut self) {
        self.0.rounds.lock().unwrap().running.retain(|other| !Arc::ptr_eq(other, self.1));
        self.0.finished.notify_all();
    }
}
