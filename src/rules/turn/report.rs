//! A turn's reply as hooks report it, which is a tenth of a second before the transcript has it.

use serde_json::Value;

use crate::rules::message::letters;

/// Where the reports go, below ccs's state directory.
pub const DIRECTORY: &str = "turns";

/// The events that are reported.
pub const EVENTS: [&str; 3] = ["UserPromptSubmit", "Stop", "StopFailure"];

/// Another hook may have the model go on after a stop, and that may be interrupted without a further report.
/// So a stop counts only if claude became idle within this many milliseconds.
const AFTER_STOP_MS: u64 = 100;

/// The hooks' command. It keeps nothing unless a sender has made the file.
pub fn command() -> String {
    format!(
        "file=\"$HOME/.local/state/ccs/{DIRECTORY}/${{CLAUDE_PID:-$PPID}}\"; \
         [ -f \"$file\" ] || file=/dev/null; cat 2>/dev/null >>\"$file\" || true"
    )
}

/// The reply, if the reports are of just this message and of one plain end. All else is for the transcript.
pub fn reply(
    reports: &[u8],
    stopped_at: u64,
    idle_since: u64,
    is_message: impl Fn(&str) -> bool,
) -> Option<String> {
    let reports = serde_json::Deserializer::from_slice(reports).into_iter::<Value>();
    let [prompt, stop] = <[Value; 2]>::try_from(reports.collect::<Result<Vec<_>, _>>().ok()?).ok()?;
    let is_plain = is_message(prompt["prompt"].as_str()?)
        && stop["hook_event_name"] == "Stop"
        && stop["prompt_id"].as_str()? == prompt["prompt_id"]
        && stop["background_tasks"].as_array()?.is_empty()
        && (stopped_at..=stopped_at + AFTER_STOP_MS).contains(&idle_since);
    Some(stop["last_assistant_message"].as_str().filter(|_| is_plain)?.to_owned())
}

/// The hooks are told only the last of several texts that make one reply. The screen shows whether the latest
/// prompt has just this one.
pub fn is_whole(conversation: &str, reply: &str) -> bool {
    let Some((_, turn)) = conversation.rsplit_once("\n❯ ") else { return false };
    let mut texts = turn.split('\n').filter(|line| line.starts_with(['●', '⏺']));
    let drawn = turn.find(['●', '⏺']).map(|at| letters(&turn[at..]));
    texts.next().is_some()
        && texts.next().is_none()
        && drawn.is_some_and(|drawn| drawn.starts_with(&letters(reply)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_screen_vouches_for_a_single_text() {
        for (screen, expected) in [
            ("\n❯ earlier\n● no\n❯ hi\n  Ran 1 shell command\n● All\n  done.\n✻ Worked", true),
            ("\n❯ hi\n● First\n● All done.", false),
            ("\n❯ hi\n● First", false),
            ("\n❯ hi\n✻ Working", false),
            ("● All done.", false),
        ] {
            assert_eq!(is_whole(screen, "All **done**."), expected, "{screen}");
        }
    }

    #[test]
    fn only_a_plain_turn_is_believed() {
        let prompt = |text| json!({"hook_event_name": "UserPromptSubmit", "prompt_id": "1", "prompt": text});
        let stop = |event, id, tasks| json!({"hook_event_name": event, "prompt_id": id, "background_tasks": tasks, "last_assistant_message": "hi"});
        let (ours, plain) = (prompt("ours"), stop("Stop", "1", json!([])));
        for (why, reports, idle_since, expected) in [
            ("plain", format!("{ours}\n{plain}\n"), 1010, Some("hi")),
            ("idle from before", format!("{ours}{plain}"), 990, None),
            ("it went on, and was interrupted", format!("{ours}{plain}"), 2000, None),
            ("it went on", format!("{ours}{plain}{plain}"), 1010, None),
            ("it failed", format!("{ours}{}", stop("StopFailure", "1", json!([]))), 1010, None),
            ("an agent has yet to report", format!("{ours}{}", stop("Stop", "1", json!([{}]))), 1010, None),
            ("another turn ended", format!("{ours}{}", stop("Stop", "2", json!([]))), 1010, None),
            ("another message", format!("{}{plain}", prompt("theirs")), 1010, None),
            ("torn", format!("{ours}{plain}{{"), 1010, None),
        ] {
            assert_eq!(
                reply(reports.as_bytes(), 1000, idle_since, |text| text == "ours").as_deref(),
                expected,
                "{why}"
            );
        }
    }
}
