//! Showing a request so that nothing in it can hide or pass for something else.

use serde_json::Value;
use unicode_normalization::char::is_combining_mark;
use unicode_width::UnicodeWidthChar;

use super::Request;
use crate::api::answer::{Asks, Question};
use crate::rules::text::harmless_line;

/// Stands for a line break, which `\n` would not: a command may hold those two characters.
const BREAK: char = '⏎';

/// One line in which every character of the text shows.
pub fn visible(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        let is_blank = (c.width() == Some(0) && !is_combining_mark(c)) || (c.is_whitespace() && c != ' ');
        match c {
            '\n' => line.extend([' ', BREAK, ' ']),
            _ if is_blank || c == BREAK => line.extend(c.escape_default()),
            _ => line.push(c),
        }
    }
    harmless_line(&line).into_owned()
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub(super) fn summary(request: &Request, questions: Option<&[Question]>) -> String {
    let (tool, input) = (&request.tool_name, &request.tool_input);
    let subject = ["command", "file_path", "notebook_path", "url"].iter().find_map(|key| input.get(key));
    visible(&match questions {
        Some(questions) => questions.iter().map(|one| one.question.as_str()).collect::<Vec<_>>().join(" "),
        None if request.is_plan() => {
            let title = input["plan"].as_str().and_then(|plan| plan.trim().lines().next());
            format!("Plan: {}", title.unwrap_or("leave plan mode").trim_start_matches(['#', ' ']))
        }
        // The names of another server's arguments say nothing of which ones matter.
        None if tool.starts_with("mcp__") => format!("{tool}: {input}"),
        None if input["dangerouslyDisableSandbox"] == true => {
            format!("{tool}, outside the sandbox: {}", plain(subject.unwrap_or(input)))
        }
        None => format!("{tool}: {}", plain(subject.unwrap_or(input))),
    })
}

/// Changes to the permissions, in words. None if there are none.
pub(super) fn grants(updates: &[Value]) -> Option<String> {
    let rule = |rule: &Value| match rule["ruleContent"].as_str() {
        Some(content) => format!("{}({content})", plain(&rule["toolName"])),
        None => plain(&rule["toolName"]),
    };
    let grant = |update: &Value| {
        let list = |key: &str, name: &dyn Fn(&Value) -> String| {
            update[key].as_array().into_iter().flatten().map(name).collect::<Vec<_>>().join(", ")
        };
        let what = match update["type"].as_str() {
            Some("addRules") => format!("{} {}", plain(&update["behavior"]), list("rules", &rule)),
            Some("addDirectories") => format!("allow access to {}", list("directories", &plain)),
            Some("setMode") => format!("switch to the mode {}", plain(&update["mode"])),
            _ => return update.to_string(),
        };
        match update["destination"].as_str() {
            Some("session") => format!("{what} for this session"),
            _ => format!("{what} in {}", plain(&update["destination"])),
        }
    };
    (!updates.is_empty()).then(|| visible(&updates.iter().map(grant).collect::<Vec<_>>().join("; ")))
}

/// The whole request, in lines that are safe to print. No text of the model's begins a line.
pub fn quote(asks: &Asks) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(questions) = &asks.questions {
        for question in questions {
            let several = if question.multi_select { " (one or more)" } else { "" };
            lines.push(format!("Question{several}: {}", visible(&question.question)));
            lines.extend(question.options.iter().zip(1..).map(|(option, number)| {
                let line = format!("  {number}. {}: {}", option.label, option.description);
                visible(line.trim_end_matches([':', ' ']))
            }));
        }
        return lines;
    }
    let (Some(tool), Some(input)) = (&asks.tool, &asks.input) else { return vec![visible(&asks.summary)] };
    lines.push(format!("Tool: {}", visible(tool)));
    let Some(fields) = input.as_object() else {
        return [lines, vec![visible(&format!("  {input}"))]].concat();
    };
    for (name, value) in fields {
        let (name, text) = (visible(name), plain(value));
        match text.split('\n').count() {
            1 => lines.push(format!("  {name}: {}", visible(&text))),
            count => {
                lines.push(format!("  {name}, {count} lines:"));
                lines.extend(text.split('\n').map(|line| format!("  | {}", visible(line))));
            }
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::tests::request;
    use super::*;

    #[test]
    fn summaries() {
        for (tool, input, summary) in [
            ("Bash", json!({"command": "a\nb\\n⏎", "description": "safe"}), r"Bash: a ⏎ b\n\u{23ce}"),
            (
                "Bash",
                json!({"command": "rm x\r\x1b[2Kls\u{202e}\u{200b}"}),
                r"Bash: rm x\r\u{1b}[2Kls\u{202e}\u{200b}",
            ),
            ("Bash", json!({"command": "ls\u{a0}#\u{e0041}; rm"}), r"Bash: ls\u{a0}#\u{e0041}; rm"),
            (
                "Bash",
                json!({"command": "ls", "dangerouslyDisableSandbox": true}),
                "Bash, outside the sandbox: ls",
            ),
            ("Write", json!({"file_path": "/हिंदी", "content": "x"}), "Write: /हिंदी"),
            ("mcp__db__run", json!({"url": "a", "sql": "drop"}), r#"mcp__db__run: {"url":"a","sql":"drop"}"#),
            ("ExitPlanMode", json!({"plan": "\n# Fix it\n\nSteps"}), "Plan: Fix it"),
            ("ExitPlanMode", json!({}), "Plan: leave plan mode"),
        ] {
            assert_eq!(request(tool, input).asks(String::new(), true).summary, summary);
        }
    }

    #[test]
    fn every_plain_character_of_a_command_is_shown_and_nothing_steers() {
        let mut random = fastrand::Rng::with_seed(13);
        let alphabet: Vec<char> =
            "ZZ \n\r\x08\x1b\u{9b}\u{85}\u{2028}\u{202e}\u{2066}\u{feff}".chars().collect();
        for _ in 0..500 {
            let command: String =
                (0..random.usize(..400)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            let asks = request("Bash", json!({"command": command})).asks(String::new(), true);
            for shown in [asks.summary.replace(BREAK, ""), quote(&asks).concat()] {
                assert_eq!(shown.matches('Z').count(), command.matches('Z').count());
                assert!(shown.chars().all(|c| matches!(c, ' '..='~')), "{shown:?}");
            }
        }
    }
}
