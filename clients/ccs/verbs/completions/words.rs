//! Reading a command line that may be unfinished. Nothing in it is expanded or run.

#[derive(Debug, Default)]
pub struct Line {
    /// The words of each simple command, without their quotes and without redirections.
    pub commands: Vec<Vec<String>>,
    ends_in_word: bool,
    open_quote: Option<char>,
}

impl Line {
    pub fn read(text: &str) -> Self {
        let mut line = Self { commands: vec![Vec::new()], ..Self::default() };
        let mut characters = text.chars().peekable();
        while let Some(c) = characters.next() {
            match (line.open_quote, c) {
                (Some(quote), _) if c == quote => line.open_quote = None,
                (None, '\\') if characters.next_if_eq(&'\n').is_some() => {}
                (None, '\\') => line.word().extend(characters.next()),
                (Some('"'), '\\') => {
                    line.word().push(characters.next_if(|next| "\"\\$`".contains(*next)).unwrap_or(c));
                }
                (Some('"'), '$') | (None, '$' | '<') if characters.next_if_eq(&'(').is_some() => {
                    line.word();
                    line.begin_command();
                }
                (Some(_), _) => line.word().push(c),
                (None, '\'' | '"') => {
                    line.word();
                    line.open_quote = Some(c);
                }
                (None, '#') if !line.ends_in_word => break,
                (None, '|' | '&' | ';' | '(' | ')' | '<' | '>') => line.begin_command(),
                (None, ' ' | '\t' | '\n') => line.ends_in_word = false,
                (None, _) => line.word().push(c),
            }
        }
        line
    }

    fn begin_command(&mut self) {
        self.commands.push(Vec::new());
        (self.ends_in_word, self.open_quote) = (false, None);
    }

    /// The word that is being read, which begins here if there is none.
    fn word(&mut self) -> &mut String {
        let words = self.commands.last_mut().expect("there is always a command");
        if !std::mem::replace(&mut self.ends_in_word, true) {
            words.push(String::new());
        }
        words.last_mut().expect("a word has begun")
    }

    /// The last command's finished words, the word at the end of the line, and the quote that is open there.
    pub fn at_cursor(mut self) -> (Vec<String>, String, Option<char>) {
        let mut words = self.commands.pop().unwrap_or_default();
        let current = words.pop_if(|_| self.ends_in_word).unwrap_or_default();
        (words, current, self.open_quote)
    }
}

/// Text for bash to insert as it stands, inside the quote that is open.
pub fn escape(text: &str, quote: Option<char>) -> String {
    let escape = |c: char| match (quote, c) {
        (Some('\''), '\'') => r"'\''".into(),
        (Some('"'), '!') => r#""\!""#.into(),
        (Some('"'), '"' | '\\' | '$' | '`') => format!("\\{c}"),
        (None, _) if c.is_ascii() && !c.is_ascii_alphanumeric() && !"_-./:@+,=".contains(c) => {
            format!("\\{c}")
        }
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_word_at_the_cursor() {
        for (line, before, current, quote) in [
            ("ccs ", "ccs", "", None),
            ("ccs new api@fi", "ccs|new", "api@fi", None),
            (r"ccs new my\ re", "ccs|new", "my re", None),
            ("ccs send 'a b' \"c; d", "ccs|send|a b", "c; d", Some('"')),
            ("true && x=\"$(ccs kill '", "ccs|kill", "", Some('\'')),
            ("ccs \\\n  ls -", "ccs|ls", "-", None),
        ] {
            let found = Line::read(line).at_cursor();
            assert_eq!((found.0.join("|").as_str(), found.1.as_str(), found.2), (before, current, quote));
        }
    }

    #[test]
    fn escaped_text_reads_back_as_one_word() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet: Vec<_> = "a '\"\\$`!#;(&*~日".chars().collect();
        for _ in 0..2000 {
            let text: String = (0..random.usize(1..8)).map(|_| *random.choice(&alphabet).unwrap()).collect();
            for quote in ["", "'", "\""] {
                let line = format!("{quote}{}{quote}", escape(&text, quote.chars().next()));
                assert_eq!(Line::read(&line).commands, [[text.clone()]], "{line}");
            }
        }
    }
}
