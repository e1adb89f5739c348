//! Letting callers who ask the same thing at the same time share one answer.
//!
//! Nobody gets an answer that was begun before they asked. While one is being worked out, those who
//! arrive gather for the next, and the first of them works it out for all. The others need no thread.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::SetOnce;

use crate::api::envelope::{Answer, Request};
use crate::host::context::Caller;

/// How long to wait for the round before. One that hangs must not hold up the others.
const PATIENCE: Duration = Duration::from_millis(200);

struct Round {
    method: String,
    params: Option<String>,
    caller: Arc<Caller>,
    answer: SetOnce<Answer>,
}

impl Round {
    fn asks_the_same(&self, other: &Self) -> bool {
        (&self.method, &self.params, &self.caller.cwd) == (&other.method, &other.params, &other.caller.cwd)
            && self.caller.has_environment_of(&other.caller)
    }
}

#[derive(Default)]
struct Rounds(Mutex<Vec<Arc<Round>>>);

impl Rounds {
    fn like(&self, round: &Round) -> Option<Arc<Round>> {
        self.0.lock().unwrap().iter().rfind(|other| other.asks_the_same(round)).cloned()
    }

    fn add(&self, round: &Arc<Round>) {
        self.0.lock().unwrap().push(round.clone());
    }

    fn remove(&self, round: &Arc<Round>) {
        self.0.lock().unwrap().retain(|other| !Arc::ptr_eq(other, round));
    }
}

#[derive(Default)]
pub struct Shared {
    gathering: Rounds,
    running: Rounds,
}

impl Shared {
    /// `work` must do nothing until it is awaited.
    pub async fn answer(
        &self,
        request: &Request,
        caller: Arc<Caller>,
        work: impl Future<Output = Answer>,
    ) -> Answer {
        let (method, params) = (request.method.clone(), request.params().map(str::to_owned));
        let round = Arc::new(Round { method, params, caller, answer: SetOnce::new() });
        if let Some(gathering) = self.gathering.like(&round) {
            return gathering.answer.wait().await.clone();
        }
        if let Some(before) = self.running.like(&round) {
            self.gathering.add(&round);
            let _ = tokio::time::timeout(PATIENCE, before.answer.wait()).await;
            self.gathering.remove(&round);
        }
        self.running.add(&round);
        let answer = work.await;
        self.running.remove(&round);
        let _ = round.answer.set(answer.clone());
        answer
    }
}
