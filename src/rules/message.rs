//! Turns a text into what must be typed for Claude Code to take it as the user's own words.

use unicode_normalization::UnicodeNormalization;

use crate::api::MAX_TEXT_BYTES;

/// Claude Code wraps a paste of over 800 UTF-16 units, and tells the model that it may not be the user's.
const PASTE_UNITS: usize = 700;
const EXIT_WORDS: [&str; 6] = ["exit", "quit", ":q", ":q!", ":wq", ":wq!"];
/// Commands that would end a new session or its conversation as it begins, or log every session out.
const ENDING_COMMANDS: [&str; 6] = ["/exit", "/quit", "/logout", "/clear", "/reset", "/new"];
const IMAGE_EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "gif", "webp"];
const SUBCOMMANDS: &str = "accept-program agents attach auth auto-mode bridge config daemon doctor gateway \
    import install kill logs mcp migrate-installer plugin plugins project purge rc remote remote-control \
    respawn rm setup-token stop sync ultrareview update upgrade";

/// Why a text cannot be sent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    Empty,
    TooLong,
    Binary,
    /// Claude Code would run this word, and nothing in front of it prevents that.
    LooksLikeCommand(String),
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Empty => write!(out, "the message is empty"),
            Self::TooLong => write!(out, "the message is longer than {MAX_TEXT_BYTES} bytes"),
            Self::Binary => write!(out, "the message holds a NUL byte, so it is not text"),
            Self::LooksLikeCommand(word) => write!(out, "Claude Code would run {word:?} as a command"),
        }
    }
}

/// A text that is safe to type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    /// The text as it should arrive.
    pub text: String,
    /// Whether Claude Code will run it, which the sender asked for.
    pub is_command: bool,
    /// How it differs from what the sender gave.
    pub warnings: Vec<String>,
}

/// One step of typing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Input {
    Paste(String),
    /// The key that starts a new line in the box.
    LineBreak,
    /// The key that submits it.
    Enter,
    /// Other keys, as a terminal sends them.
    Keys(String),
}

/// Checks a message and makes it harmless. With `command`, what Claude Code would run is left to run.
pub fn prepare(text: &str, command: bool) -> Result<Message, Refusal> {
    check_size(text)?;
    let mut warnings = Vec::new();
    let mut text = text.to_owned();
    // The box makes these changes by itself. Making them first means that the checks below see the text
    // that it will see, and that no escape sequence can end a paste early and go on as key presses.
    type Change = fn(&str) -> String;
    let changes: [(Change, &str); 4] = [
        (plain_line_ends, "line ends were changed to plain newlines"),
        (|text| text.replace('\t', "    "), "tabs became four spaces, since the input box takes no tabs"),
        (without_invisibles, "control or invisible characters were removed, since the input box takes none"),
        (|text| text.nfc().collect(), "the text was changed to Unicode's composed form (NFC)"),
    ];
    for (change, warning) in changes {
        let changed = change(&text);
        if changed.trim_end() != text.trim_end() {
            warnings.push(warning.to_owned());
        }
        text = changed;
    }
    text.truncate(text.trim_end().len());
    // The box may drop a joiner, so none may be all that hides a command.
    let bare: String = text.chars().filter(|c| !is_joiner(*c)).collect();
    if bare.trim().is_empty() {
        return Err(Refusal::Empty);
    }
    let word = command_word(bare.trim());
    let is_command = word.is_some() || text.starts_with('!');
    match word {
        Some(word) if !command => return Err(Refusal::LooksLikeCommand(word.to_owned())),
        None if is_command && !command => {
            text.insert(0, ' ');
            warnings
                .push("a space was put before the leading \"!\", so that it does not run in a shell".into());
        }
        _ => {}
    }
    Ok(Message { text, is_command: is_command && command, warnings })
}

/// Checks a prompt that claude gets as its argument after `--`, where most `/commands` are allowed.
pub fn first_message(text: &str) -> Result<String, Refusal> {
    check_size(text)?;
    if let Some(word) =
        command_word(text.trim()).filter(|w| !w.starts_with('/') || ENDING_COMMANDS.contains(w))
    {
        return Err(Refusal::LooksLikeCommand(word.to_owned()));
    }
    // Even after `--`, a prompt that is exactly the name of a subcommand runs that subcommand.
    let is_subcommand = SUBCOMMANDS.split_whitespace().any(|name| name == text);
    Ok(if is_subcommand { format!("{text} ") } else { text.to_owned() })
}

impl Message {
    /// Cuts the text into pastes that a pane of `rows` rows takes as typed text. Enter is not among them.
    pub fn inputs(&self, rows: usize) -> Vec<Input> {
        // A paste with more line breaks than this is wrapped, like a long one.
        let most_breaks = rows.saturating_sub(10).min(2);
        // The space keeps Enter from completing an emoji or a path, or from continuing after a backslash.
        // The box drops it again.
        let text = format!("{} ", self.text);
        let mut inputs = Vec::new();
        let (mut paste, mut units, mut breaks) = (String::new(), 0, 0);
        for (at, character) in text.char_indices() {
            let is_break = character == '\n';
            let full = units >= PASTE_UNITS || (is_break && breaks == most_breaks);
            if !paste.is_empty() && (full || starts_image_extension(&text, at)) {
                // A paste that ends like a terminal's focus report loses that end.
                if paste.ends_with("[I") || paste.ends_with("[O") {
                    let letter = paste.split_off(paste.len() - 1);
                    inputs.push(Input::Paste(std::mem::replace(&mut paste, letter)));
                }
                inputs.push(Input::Paste(std::mem::take(&mut paste)));
                (units, breaks) = (0, 0);
            }
            if is_break && most_breaks == 0 {
                inputs.push(Input::LineBreak);
                continue;
            }
            paste.push(character);
            units += character.len_utf16();
            breaks += usize::from(is_break);
        }
        inputs.push(Input::Paste(paste));
        inputs
    }

    /// Tells whether a prompt in the transcript is this message, whatever the box did to its spacing.
    pub fn arrived_as(&self, prompt: &str) -> bool {
        letters(prompt).contains(&letters(&self.text))
    }
}

/// What is left of a text however the box or the screen has spaced and marked it up.
pub fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

fn check_size(text: &str) -> Result<(), Refusal> {
    match text {
        _ if text.len() > MAX_TEXT_BYTES => Err(Refusal::TooLong),
        _ if text.contains('\0') => Err(Refusal::Binary),
        _ => Ok(()),
    }
}

/// The word that makes a trimmed text a slash command or an exit.
fn command_word(text: &str) -> Option<&str> {
    if EXIT_WORDS.contains(&text) {
        return Some(text);
    }
    let word = text.split_whitespace().next()?;
    let name = word.strip_prefix('/')?;
    // Users name their own commands, so any file name may be one, and so may `directory/below:skill`.
    let scoped = name.split(':').skip(1).any(|part| part.starts_with(|c: char| !c.is_ascii_digit()));
    let is_text = name.starts_with('*') || (name.contains('/') && !scoped);
    (!is_text).then_some(word)
}

/// A pasted line that ends in an image's name becomes an attachment, unless the name is cut in two.
fn starts_image_extension(text: &str, at: usize) -> bool {
    let starts = |extension: &&str| {
        text.get(at..at + extension.len()).is_some_and(|found| found.eq_ignore_ascii_case(extension))
    };
    IMAGE_EXTENSIONS.iter().any(starts) && text[..at].trim_end_matches('\\').ends_with('.')
}

fn plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace(['\r', '\x0b', '\x0c', '\u{85}', '\u{2028}', '\u{2029}'], "\n")
}

pub(super) fn without_invisibles(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let previous = kept.chars().next_back().unwrap_or(' ');
        let keep = match character {
            '\n' => true,
            // A colour code goes as a whole, so that a piped log stays readable.
            '\x1b' if characters.next_if_eq(&'[').is_some() => {
                while characters.next_if(|c| (' '..='?').contains(c)).is_some() {}
                characters.next_if(|c| ('@'..='~').contains(c));
                false
            }
            // Direction marks belong to right-to-left scripts, and tags to flags. Elsewhere the box
            // removes them and then waits for a second Enter.
            '\u{200e}' | '\u{200f}' | '\u{61c}' => ('\u{590}'..='\u{8ff}').contains(&previous),
            '\u{e0020}'..='\u{e007f}' => matches!(previous, '🏴' | '\u{e0020}'..='\u{e007e}'),
            '\u{fe0f}' if characters.peek() == Some(&'\u{20e3}') => matches!(previous, '0'..='9' | '#' | '*'),
            _ if is_joiner(character) => !previous.is_ascii() && !previous.is_whitespace(),
            '\u{ad}' | '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}' => false,
            '\u{3164}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}' | '\u{e0000}'..='\u{e0fff}' => false,
            '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' => false,
            _ => !character.is_control(),
        };
        if keep {
            kept.push(character);
        }
    }
    kept
}

/// Invisible characters that shape the one before them, in an emoji or in some scripts.
fn is_joiner(character: char) -> bool {
    matches!(character, '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
        | '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_that_arrive_unchanged() {
        let texts = "hello|-rf;|?|  indented|\n!ls| !ls|a\n/clear|/etc/hosts is odd|/src/a.rs:12 fails|// note|\
            /* note */|exit now|Exit|ends in \\|:smi|@file|日本語|👨‍👩‍👧 ❤️ 1️⃣|می\u{200c}خواهم|שלום\u{200f}";
        for text in texts.split('|') {
            let expected = Message { text: text.into(), is_command: false, warnings: vec![] };
            assert_eq!(prepare(&format!("{text}\r\n\t"), false), Ok(expected.clone()));
            assert_eq!(prepare(text, true), Ok(expected));
        }
    }

    #[test]
    fn texts_that_change_say_so() {
        for (text, arrives, warning) in [
            ("!ls", " !ls", "a space"),
            ("\u{feff}!ls", " !ls", "invisible"),
            ("\u{200d}!ls", " !ls", "invisible"),
            ("a\tb", "a    b", "tabs"),
            ("a\r\nb\rc", "a\nb\nc", "line ends"),
            ("\x1b[1;31mred\x1b[0m", "red", "control"),
            ("a\x1b[201~\x03b\x1b", "ab", "control"),
            ("a\u{202e}b\u{200e}", "ab", "invisible"),
            ("か\u{3099}", "が", "NFC"),
        ] {
            let message = prepare(text, false).unwrap();
            assert_eq!(message.text, arrives);
            assert!(message.warnings[0].contains(warning), "{message:?}");
        }
    }

    #[test]
    fn commands_are_refused_unless_meant() {
        let texts = "/clear| /clear|\n/model opus|/|/ a|/日本|/a.b|/apps/web:deploy|\u{200b}/clear|exit| quit \n|\
            e\u{200d}xit|ex\x1b[mit|:q|:wq!";
        for text in texts.split('|') {
            assert!(matches!(prepare(text, false), Err(Refusal::LooksLikeCommand(_))), "{text:?}");
            assert!(prepare(text, true).unwrap().is_command, "{text:?}");
        }
        assert_eq!(
            prepare("!ls", true),
            Ok(Message { text: "!ls".into(), is_command: true, warnings: vec![] })
        );
    }

    #[test]
    fn what_is_no_message_is_refused() {
        for text in ["", " \n\t\u{3000}", "\u{200b}\x1b[0m"] {
            assert_eq!(prepare(text, true), Err(Refusal::Empty));
        }
        assert_eq!(prepare("a\0", false), Err(Refusal::Binary));
        assert!(prepare(&"a".repeat(MAX_TEXT_BYTES), false).is_ok());
        assert_eq!(prepare(&"a".repeat(MAX_TEXT_BYTES + 1), false), Err(Refusal::TooLong));
    }

    #[test]
    fn first_messages() {
        for (text, argument) in
            [("agents", "agents "), ("hello", "hello"), ("/init", "/init"), ("!a\t", "!a\t")]
        {
            assert_eq!(first_message(text).as_deref(), Ok(argument));
        }
        for (text, word) in [(" exit\n", "exit"), ("/logout", "/logout"), ("/clear now", "/clear")] {
            assert_eq!(first_message(text), Err(Refusal::LooksLikeCommand(word.into())));
        }
        assert_eq!(first_message(&"a".repeat(MAX_TEXT_BYTES + 1)), Err(Refusal::TooLong));
    }

    #[test]
    fn pastes_are_whole_and_harmless() {
        let long = "😀".repeat(349);
        let pieces: Vec<&str> =
            "a| |\n|\r|\t|!|/|exit|\\|[I|[O|.png|.JPEG|\x1b|[201~|\x03|\u{200d}|\u{feff}|日本"
                .split('|')
                .chain([long.as_str()])
                .collect();
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..3000 {
            let text: String =
                (0..random.usize(1..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let Ok(message) = prepare(&text, false) else { continue };
            let rows = random.usize(8..14);
            let mut typed = String::new();
            for input in message.inputs(rows) {
                let Input::Paste(paste) = input else {
                    assert!(input == Input::LineBreak && rows <= 10);
                    typed.push('\n');
                    continue;
                };
                assert!((1..=800).contains(&paste.encode_utf16().count()), "{text:?}");
                assert!(paste.matches('\n').count() <= rows.saturating_sub(10).min(2), "{text:?}");
                assert!(!paste.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
                assert!(!paste.ends_with("[I") && !paste.ends_with("[O"), "{text:?}");
                assert!(!paste.contains(".png") && !paste.contains(".JPEG"), "{text:?}");
                typed += &paste;
            }
            assert_eq!(typed, format!("{} ", message.text));
            assert!(!typed.starts_with('!') && command_word(typed.trim()).is_none(), "{text:?}");
            assert!(message.arrived_as(&typed));
        }
    }
}
