//! A captured screen as rows of cells, with the two attributes that tell a draft from a placeholder.

#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub character: char,
    pub dim: bool,
    pub reverse: bool,
}

pub type Row = Vec<Cell>;

pub fn text(row: &[Cell]) -> String {
    row.iter().map(|cell| cell.character).collect()
}

/// Splits a capture into cells. Attributes carry over from one row to the next, as tmux writes them.
pub fn rows(screen: &str) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut pen = Cell::default();
    for line in screen.lines() {
        let mut row = Row::new();
        let mut characters = line.chars();
        let reverse_before = pen.reverse;
        while let Some(character) = characters.next() {
            match character {
                '\x1b' => match characters.next() {
                    Some('[') => {
                        let codes: String =
                            characters.by_ref().take_while(|c| !c.is_ascii_alphabetic()).collect();
                        set_attributes(&mut pen, &codes);
                    }
                    // A hyperlink runs up to the next ESC, whose backslash is dropped with it.
                    Some(']') => {
                        let end = characters.find(|c| matches!(c, '\x1b' | '\x07'));
                        if end == Some('\x1b') {
                            characters.next();
                        }
                    }
                    _ => {}
                },
                _ if character.is_control() => {}
                _ => row.push(Cell { character, ..pen }),
            }
        }
        // tmux drops blanks at the end of a row, the drawn cursor among them, but keeps their attributes.
        if pen.reverse && !row.last().map_or(reverse_before, |cell| cell.reverse) {
            row.push(Cell { character: ' ', ..pen });
        }
        rows.push(row);
    }
    rows
}

fn set_attributes(pen: &mut Cell, codes: &str) {
    let mut codes = codes.split(';');
    while let Some(code) = codes.next() {
        match code {
            "" | "0" => *pen = Cell::default(),
            "2" => pen.dim = true,
            "22" => pen.dim = false,
            "7" => pen.reverse = true,
            "27" => pen.reverse = false,
            // The numbers of a colour are not attributes.
            "38" | "48" | "58" => {
                let numbers = if codes.next() == Some("2") { 3 } else { 1 };
                codes.nth(numbers - 1);
            }
            _ => {}
        }
    }
}
