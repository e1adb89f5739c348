//! The kinds of argument that several verbs take.

use std::convert::Infallible;
use std::ffi::OsString;
use std::io::Read;
use std::path::Path;

use ccs::api::{Code, Labels, MAX_TEXT_BYTES, Result};

/// Put before a word to keep the parser from reading it as short flags. No real argument can hold it.
pub const NO_FLAG: char = '\0';

/// Marks the words that begin with a dash but are not flags, as is the slug for `.dotfiles`.
pub fn mark_dashed(words: &mut [OsString], short_flags: &str) {
    let mut is_value = false;
    for word in words.iter_mut().take_while(|word| *word != "--") {
        if std::mem::replace(
            &mut is_value,
            ["--file", "--prompt-file", "--message", "-m"].iter().any(|flag| word == *flag),
        ) {
            continue;
        }
        let Some(letters) = word.to_str().and_then(|word| word.strip_prefix('-')) else { continue };
        // As in `-mtext`.
        let has_value = short_flags.contains('m') && letters.starts_with('m') && !letters.contains("--");
        if letters.len() > 1
            && !has_value
            && !letters.starts_with('-')
            && !letters.chars().all(|c| short_flags.contains(c))
        {
            *word = format!("{NO_FLAG}-{letters}").into();
        }
    }
}

/// An operand that [`mark_dashed`] may have marked.
pub fn dashed(text: &str) -> Result<String, Infallible> {
    Ok(text.trim_start_matches(NO_FLAG).to_owned())
}

pub fn label(text: &str) -> Result<(String, String), String> {
    let (key, value) =
        text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("a label is key=value")?;
    Ok((key.to_owned(), value.to_owned()))
}

/// The `--label` filter of the listings.
#[derive(clap::Args)]
pub struct LabelFilter {
    /// Keep only the sessions with this label; repeat it to ask for several
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = label)]
    labels: Vec<(String, String)>,
}

impl LabelFilter {
    pub fn labels(self) -> Labels {
        self.labels.into_iter().collect()
    }
}

/// What `ls` and `watch` are to show.
#[derive(clap::Args)]
pub struct Shown {
    /// Show memory, age and the last request
    #[arg(short, long)]
    pub long: bool,
    /// Show which MCP servers failed
    #[arg(long, conflicts_with = "long")]
    pub mcp: bool,
    #[command(flatten)]
    pub filter: LabelFilter,
}

/// The line that the user types at a picker. None if it is empty, which cancels.
pub fn answer() -> Option<String> {
    let line = std::io::stdin().lines().next()?.ok()?;
    Some(line.trim().to_owned()).filter(|answer| !answer.is_empty())
}

/// Whether the user answers a question with yes.
pub fn agrees() -> bool {
    answer().is_some_and(|answer| ["y", "yes"].contains(&answer.to_lowercase().as_str()))
}

const UNITS: [(&str, u64); 5] = [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];

/// Milliseconds in the form that [`duration_ms`] reads.
pub fn duration_text(milliseconds: u64) -> String {
    let (unit, scale) =
        UNITS.into_iter().find(|(_, scale)| milliseconds.is_multiple_of(*scale)).unwrap_or(("ms", 1));
    format!("{}{unit}", milliseconds / scale)
}

/// A duration such as `500ms`, `90s`, `10m`, `2h` or `7d`, in milliseconds.
pub fn duration_ms(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let scale =
        UNITS.iter().find(|(name, _)| *name == unit).map(|(_, scale)| *scale).or((text == "0").then_some(0));
    let milliseconds = number.parse::<u32>().ok().zip(scale).map(|(number, scale)| u64::from(number) * scale);
    milliseconds.ok_or("a duration is a whole number and a unit: 500ms, 90s, 10m, 2h or 7d".into())
}

/// A prompt or message from a file, or from stdin for `-`, as an editor on any system saves it.
pub fn text_file(path: &Path) -> Result<String> {
    let refuse = |cause: String| Code::PromptFile.error(format!("cannot read {}: {cause}", path.display()));
    let read = || {
        let source: Box<dyn Read> =
            if path == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
        let mut bytes = Vec::new();
        // Twice the limit leaves room for CRLF, and is enough to see that a text is over it.
        source.take(2 * MAX_TEXT_BYTES as u64 + 16).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = read().map_err(|error| refuse(error.to_string()).hint("give the path of a text file"))?;
    if bytes.len() > 2 * MAX_TEXT_BYTES + 8 {
        let message = format!("{} is longer than the limit of {MAX_TEXT_BYTES} bytes", path.display());
        return Err(Code::Usage.error(message).hint("name the file in a short message instead"));
    }
    let text =
        String::from_utf8(bytes).map_err(|_| refuse("it is not UTF-8".into()).hint("save it as UTF-8"))?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    Ok(text.trim_end_matches('\n').to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn durations() {
        for (text, milliseconds) in
            [("0", 0), ("5ms", 5), ("90s", 90_000), ("2h", 7_200_000), ("1d", 86_400_000)]
        {
            assert_eq!(super::duration_ms(text), Ok(milliseconds));
        }
        for bad in ["", "5", "m", "-1s", "1.5h", "1w", "99999999999d"] {
            assert!(super::duration_ms(bad).is_err(), "{bad}");
        }
    }
}
