//! The syntax of the config file: `KEY=VALUE` lines, never executed.

#[derive(Debug, PartialEq)]
pub enum Line<'a> {
    Blank,
    Pair { key: String, value: &'a str },
    Malformed,
}

/// Where a `#` outside quotes starts a comment.
#[derive(Clone, Copy, PartialEq)]
pub enum Comments {
    Anywhere,
    /// As in a shell, so that a password or a URL stays whole.
    BetweenWords,
}

pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    lines_with(text, Comments::Anywhere)
}

pub fn lines_with(text: &str, comments: Comments) -> impl Iterator<Item = Line<'_>> {
    text.trim_start_matches('\u{feff}')
        .lines()
        .flat_map(|line| line.trim_end_matches('\r').split('\r'))
        .map(move |text| line(text, comments))
}

fn line(text: &str, comments: Comments) -> Line<'_> {
    let text = without_comment(text, comments).trim();
    match text.split_once('=') {
        Some((key, value)) => {
            let key = key.strip_prefix("export ").unwrap_or(key);
            Line::Pair { key: key.trim().to_owned(), value: unquoted(value.trim()) }
        }
        None if text.is_empty() => Line::Blank,
        None => Line::Malformed,
    }
}

fn without_comment(line: &str, comments: Comments) -> &str {
    let mut from = 0;
    while let Some(found) = line[from..].find(['#', '"', '\'']) {
        let at = from + found;
        let mark = char::from(line.as_bytes()[at]);
        if mark == '#' {
            if comments == Comments::Anywhere || !line[..at].ends_with(|c: char| !c.is_whitespace()) {
                return &line[..at];
            }
            from = at + 1;
            continue;
        }
        // The apostrophe in "don't" opens nothing, and neither does a quote that is never closed.
        let inside_word = line[..at].ends_with(char::is_alphanumeric);
        let length = line[at + 1..].find(mark).filter(|_| !inside_word);
        from = at + 1 + length.map_or(0, |length| length + 1);
    }
    line
}

fn unquoted(value: &str) -> &str {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs() {
        for (text, value) in [
            ("K=v", "v"),
            ("\u{feff}  K = v \r\n", "v"),
            ("export K=v", "v"),
            ("K=v # note", "v"),
            ("K=v#note", "v"),
            ("K=\"a # b\" # note", "a # b"),
            ("K='\"a\"'", "\"a\""),
            ("K=don't # it's a note", "don't"),
            ("K=\"open # note", "\"open"),
            ("K=a=b", "a=b"),
            ("K=", ""),
        ] {
            assert_eq!(lines(text).collect::<Vec<_>>(), [Line::Pair { key: "K".into(), value }], "{text:?}");
        }
    }

    #[test]
    fn other_lines() {
        assert_eq!(lines("\n# K=v\rwords").collect::<Vec<_>>(), [Line::Blank, Line::Blank, Line::Malformed]);
    }

    #[test]
    fn any_quoted_value_survives_and_no_text_panics() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet: Vec<char> = "a=#'\" \t\\日😀\r\n\u{feff}".chars().collect();
        for _ in 0..20_000 {
            let text: String =
                (0..random.usize(..12)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            assert!(lines(&text).count() <= text.len());
            let value = text.replace(['"', '\r', '\n'], "");
            for comments in [Comments::Anywhere, Comments::BetweenWords] {
                assert_eq!(
                    line(&format!("K=\"{value}\" # note"), comments),
                    Line::Pair { key: "K".into(), value: &value }
                );
            }
        }
    }
}
