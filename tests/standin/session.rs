//! The input box and the turns. Messages mean what they mean to tests/rig/mock_api.py.

use std::collections::VecDeque;
use std::path::Path;
use std::process::Child;
use std::time::Duration;

use serde_json::{Value, json};

use crate::hooks::{Hooks, shell};
use crate::options::Options;
use crate::registry::Entry;
use crate::terminal::{ESCAPE, Event, Terminal};
use crate::transcript::{Transcript, timestamp};
use crate::{VERSION, append_line, config_dir, control, cwd, merged, new_id, now_ms};

/// Claude Code says `idle` a moment before a first message starts, and before a turn is on disk.
const LAG: Duration = Duration::from_millis(20);

enum State {
    Idle,
    Thinking {
        text: String,
        until: i64,
    },
    Asking {
        command: String,
        hooks: Vec<Child>,
    },
    Running(Child),
    /// The offer to resume a long conversation from a summary.
    Offering,
}

pub struct Session {
    options: Options,
    terminal: Terminal,
    transcript: Transcript,
    hooks: Hooks,
    entry: Entry,
    state: State,
    draft: String,
    queue: VecDeque<String>,
    /// The id of the latest tool call.
    call: String,
    last_reply: String,
    started_at: i64,
    turn_started_at: i64,
    awaits_bridge: bool,
}

impl Session {
    pub fn run(options: Options, terminal: Terminal, transcript: Transcript, hooks: Hooks) -> ! {
        let started_at = now_ms();
        let mut session = Self {
            entry: Entry::register(&transcript.id, &options, started_at),
            awaits_bridge: options.remote_control,
            options,
            terminal,
            transcript,
            hooks,
            state: State::Idle,
            draft: String::new(),
            queue: VecDeque::new(),
            call: String::new(),
            last_reply: String::new(),
            started_at,
            turn_started_at: started_at,
        };
        session.start();
        loop {
            session.connect_bridge();
            while session.advance() {}
            if session.options.print && matches!(session.state, State::Idle) {
                println!("{}", session.last_reply);
                session.end("other");
            }
            if !session.terminal.has_input() {
                session.draw();
            }
            let is_working = !matches!(session.state, State::Idle);
            let event = session.terminal.next(is_working || session.awaits_bridge);
            session.handle(event);
        }
    }

    fn start(&mut self) {
        let source = match self.options.resume {
            Some(_) if self.options.fork => "fork",
            Some(_) => "resume",
            None => "startup",
        };
        self.hooks.session_start(&self.transcript, source);
        if self.options.resume.is_some() && self.options.prompt.is_none() && control::is_on("resume_dialog") {
            self.state = State::Offering;
            self.draw();
            return self.entry.set_status("waiting", Some("dialog open"));
        }
        self.draw();
        self.entry.set_status("idle", None);
        if let Some(prompt) = self.options.prompt.take() {
            std::thread::sleep(LAG);
            self.submit(prompt);
        }
    }

    fn end(&mut self, reason: &str) -> ! {
        if let State::Running(child) = &mut self.state {
            let _ = child.kill();
        }
        self.entry.remove();
        self.terminal.close();
        self.hooks.session_end(&self.transcript, reason);
        if self.transcript.path.exists() {
            self.transcript.note(json!({"type": "cost-state"}));
        }
        control::log("exit", json!({"reason": reason}));
        std::process::exit(0)
    }

    fn connect_bridge(&mut self) {
        if !self.awaits_bridge {
            return;
        }
        let is_due = match control::get("remote_control") {
            Value::Bool(true) => true,
            Value::Number(delay) => Some(now_ms() - self.started_at) >= delay.as_i64(),
            Value::String(file) if file != "never" => Path::new(&file).exists(),
            _ => return self.awaits_bridge = false,
        };
        if is_due {
            self.awaits_bridge = false;
            self.entry.update(json!({"bridgeSessionId": format!("session_{}", &new_id()[..8])}));
        }
    }

    fn draw(&self) {
        let rule = if control::is_on("other_box") { "~".repeat(20) } else { self.terminal.rule() };
        let bottom = match &self.state {
            State::Asking { command, .. } => {
                format!(" Bash command\n\n   {command}\n\n Do you want to proceed?\n ❯ 1. Yes\n   2. No")
            }
            State::Offering => " ❯ 1. Resume from summary\n   2. Resume full session as-is".into(),
            state => {
                let hint = if matches!(state, State::Idle) { "? for shortcuts" } else { "esc to interrupt" };
                let mode = match self.options.mode.as_deref() {
                    Some("plan") => "plan mode",
                    Some("acceptEdits") => "accept edits",
                    _ => "manual mode",
                };
                // Like the real box, this shows only the end of a draft that would fill the screen.
                let from = self.draft.char_indices().nth_back(200).map_or(0, |(at, _)| at);
                let rows: Vec<_> = self.draft[from..].split('\n').collect();
                let draft = rows[rows.len().saturating_sub(6)..].join("\n  ");
                format!("❯\u{a0}{draft}\x1b[7m \x1b[0m\n{rule}\n  ⏸ {mode} on · {hint}")
            }
        };
        let reply: String = self.last_reply.chars().take(400).collect();
        self.terminal.draw(&format!("Claude Code v{VERSION}\n\n● {reply}\n\n{rule}\n{bottom}"));
    }

    fn handle(&mut self, event: Event) {
        match (event, &self.state) {
            (Event::End, _) => self.end("other"),
            (Event::Key('\r' | '1'), State::Asking { command, .. }) => self.approve(&command.clone()),
            (Event::Key(ESCAPE), State::Asking { .. } | State::Thinking { .. }) => {
                if matches!(self.state, State::Asking { .. }) {
                    self.transcript
                        .note(json!({"type": "declined-call", "call": {"id": self.call, "at": timestamp()}}));
                }
                let block = json!({"type": "text", "text": "[Request interrupted by user]"});
                self.transcript.user(json!([block]), json!({}));
                self.become_idle();
            }
            (Event::Key('\r'), State::Offering) => self.become_idle(),
            (Event::Key(_) | Event::Paste(_), State::Asking { .. } | State::Offering) => {
                control::log("dialog-input", json!({}))
            }
            (Event::Paste(_), _) if control::is_on("ignore_paste") => {}
            (Event::Paste(text), _) => self.draft += &pasted(&text),
            (Event::Key('\r'), _) => self.enter(),
            (Event::Key('\n'), _) => self.draft.push('\n'),
            (Event::Key('\x7f'), _) => drop(self.draft.pop()),
            (Event::Key('\x03' | '\x15'), _) => self.draft.clear(),
            (Event::Key(key), _) if !key.is_control() => self.draft.push(key),
            _ => {}
        }
    }

    fn approve(&mut self, command: &str) {
        control::log("approved", json!({"command": command}));
        self.transcript
            .note(json!({"type": "call-started", "toolUseId": self.call, "timestamp": timestamp()}));
        self.state = State::Running(shell(command, &self.transcript.id).spawn().expect("sh starts"));
        self.entry.set_status("busy", None);
    }

    fn end_call(&mut self, result: &Value) {
        let block = json!({"tool_use_id": self.call, "type": "tool_result", "content": result});
        self.transcript.user(json!([block]), json!({}));
        self.end_turn("done", None);
    }

    fn enter(&mut self) {
        if self.draft.ends_with('\\') {
            self.draft.pop();
            return self.draft.push('\n');
        }
        let draft = std::mem::take(&mut self.draft);
        let text = if draft.ends_with("\">\n") { &draft } else { draft.trim_end() };
        if text.is_empty() {
            return;
        }
        let line = json!({
            "display": text, "pastedContents": {}, "timestamp": now_ms(), "project": cwd(),
            "sessionId": self.transcript.id,
        });
        append_line(&config_dir().join("history.jsonl"), &line);
        match text.strip_prefix('!') {
            Some(command) => {
                control::log("command", json!({"text": text}));
                self.draw();
                let _ = shell(command, &self.transcript.id).status();
            }
            None => self.submit(text.to_owned()),
        }
    }

    fn submit(&mut self, text: String) {
        let trimmed = text.trim();
        let (word, argument) = trimmed.split_once(char::is_whitespace).unwrap_or((trimmed, ""));
        if matches!(trimmed, "exit" | "quit") || word.rfind('/') == Some(0) {
            control::log("command", json!({"text": text}));
            self.command(word.trim_start_matches('/'), argument);
        } else if matches!(self.state, State::Idle) {
            self.begin_turn(text, "typed");
        } else {
            self.transcript.queue(json!({"operation": "enqueue", "content": text}));
            self.queue.push_back(text);
        }
    }

    fn command(&mut self, name: &str, argument: &str) {
        match name {
            "exit" | "quit" => self.end("prompt_input_exit"),
            "logout" => self.end("logout"),
            "clear" => {
                self.switch_to(Transcript::here(new_id()), "clear");
                let content = json!("<command-name>/clear</command-name>");
                self.transcript.user(content, json!({"rowSource": "local"}));
                let output = "<local-command-stdout></local-command-stdout>";
                self.transcript.system("local_command", json!({"content": output, "level": "info"}));
            }
            "resume" => {
                if let Some(transcript) = Transcript::find(argument) {
                    self.switch_to(transcript, "resume");
                }
            }
            "rename" => {
                self.transcript.note(json!({"type": "custom-title", "customTitle": argument}));
                self.entry.update(json!({"name": argument, "nameSource": "user", "nameSince": now_ms()}));
            }
            _ => self.last_reply = format!("Unknown command: /{name}"),
        }
    }

    fn switch_to(&mut self, transcript: Transcript, why: &str) {
        self.hooks.session_end(&self.transcript, why);
        self.transcript = transcript;
        self.hooks.session_start(&self.transcript, why);
        self.entry.update(json!({"sessionId": self.transcript.id, "sessionSince": now_ms()}));
        self.become_idle();
    }

    fn begin_turn(&mut self, text: String, source: &str) {
        self.turn_started_at = now_ms();
        self.entry.update(json!({"promptedAt": self.turn_started_at}));
        self.entry.set_status("busy", None);
        let mut history = self.transcript.requests();
        if history.is_empty() {
            self.transcript.note(match &self.options.name {
                Some(name) => json!({"type": "custom-title", "customTitle": name}),
                None => json!({"type": "ai-title", "aiTitle": "Mock title"}),
            });
        }
        history.push(json!(text));
        control::log("prompt", json!({"text": text, "history": history, "sessionId": self.transcript.id}));
        let fields = json!({"promptId": new_id(), "origin": {"kind": "human"}, "promptSource": source});
        self.transcript.user(json!(text), fields);
        let seconds = word_after("SLEEP ", &text).and_then(|word| word.parse::<f64>().ok());
        let until = self.turn_started_at + (seconds.unwrap_or(0.0) * 1000.0) as i64;
        self.state = State::Thinking { text, until };
    }

    /// Takes the turn one step further, and says whether it could.
    fn advance(&mut self) -> bool {
        match &mut self.state {
            State::Idle => {
                let Some(text) = self.queue.pop_front() else { return false };
                self.transcript.queue(json!({"operation": "dequeue"}));
                self.begin_turn(text, "queued");
            }
            State::Thinking { text, until } => {
                let is_held = word_after("HOLD ", text).is_some_and(|file| !Path::new(file).exists());
                if is_held || now_ms() < *until {
                    return false;
                }
                let text = std::mem::take(text);
                self.answer(&text);
            }
            State::Asking { command, hooks } => {
                let ended = hooks.extract_if(.., |hook| !matches!(hook.try_wait(), Ok(None))).next();
                let printed = ended.and_then(|hook| serde_json::from_reader::<_, Value>(hook.stdout?).ok());
                let Some(decision) = printed.map(|mut all| all["hookSpecificOutput"]["decision"].take())
                else {
                    return false;
                };
                let command = command.clone();
                let decided = json!({"type": "hook_permission_decision", "decision": decision["behavior"], "toolUseID": self.call});
                self.transcript.note(json!({"type": "attachment", "attachment": decided}));
                match decision["behavior"] == "allow" {
                    true => self.approve(&command),
                    false => self.end_call(&decision["message"]),
                }
            }
            State::Offering => return false,
            State::Running(child) => {
                if matches!(child.try_wait(), Ok(None)) {
                    return false;
                }
                self.end_call(&json!(""));
            }
        }
        true
    }

    fn answer(&mut self, text: &str) {
        if control::is_on("logged_out") {
            self.end_turn("Not logged in · Please run /login", Some("authentication_failed"));
        } else if text.contains("AUTHERROR") {
            self.end_turn("Invalid API key · Fix external API key", Some("authentication_failed"));
        } else if text.contains("APIERROR") {
            self.end_turn("API Error: 400 mock failure", Some("unknown"));
        } else if let Some(command) = text.split_once("RUN ").and_then(|(_, rest)| rest.lines().next()) {
            self.call = format!("toolu_{}", new_id());
            let tool = json!({"type": "tool_use", "id": self.call, "name": "Bash"});
            self.transcript.assistant(
                merged(tool, json!({"input": {"command": command}})),
                "tool_use",
                json!({}),
            );
            let hooks = self.hooks.permission_request(&self.transcript, command);
            self.state = State::Asking { command: command.to_owned(), hooks };
            self.draw();
            self.entry.set_status("waiting", Some("permission prompt"));
        } else {
            self.end_turn(&format!("echo: {text}"), None);
        }
    }

    fn end_turn(&mut self, reply: &str, error: Option<&str>) {
        self.last_reply = reply.to_owned();
        self.become_idle();
        std::thread::sleep(LAG);
        let block = json!({"type": "text", "text": reply});
        if error.is_some() {
            let fields = json!({"error": error, "isApiErrorMessage": true});
            return self.transcript.assistant(block, "stop_sequence", fields);
        }
        self.transcript.assistant(block, "end_turn", json!({}));
        self.hooks.stop(&self.transcript);
        self.transcript.system("turn_duration", json!({"durationMs": now_ms() - self.turn_started_at}));
    }

    fn become_idle(&mut self) {
        self.state = State::Idle;
        self.draw();
        self.entry.set_status("idle", None);
    }
}

fn word_after<'a>(keyword: &str, text: &'a str) -> Option<&'a str> {
    text.split_once(keyword)?.1.split_whitespace().next()
}

/// What the input box makes of one paste.
fn pasted(text: &str) -> String {
    let text = text.replace('\t', "    ");
    if text.encode_utf16().count() <= 800 && text.matches('\n').count() < 3 {
        return text;
    }
    format!("\n\n<pasted_content id=\"244f\">\n{text}\n</pasted_content id=\"244f\">\n")
}
