//! Fuzzes the parsers that ccs has of its own. An input's first line names the parser that gets the rest.

#![no_main]

mod json;
mod lines;
mod screen;
mod transcript;

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|input: &[u8]| -> Corpus {
    let Some(end) = input.iter().position(|byte| *byte == b'\n') else { return Corpus::Reject };
    let bytes = &input[end + 1..];
    let text = &String::from_utf8_lossy(bytes);
    match &input[..end] {
        b"config" => lines::config(text),
        b"panes" => lines::panes(text),
        b"record" => lines::record(text),
        b"target" => lines::target(text),
        b"edit" => json::edit(text),
        b"envelope" => json::envelope(bytes),
        b"box" => screen::input(text),
        b"backward" => transcript::backward(bytes),
        b"transcript" => transcript::readers(text),
        b"said" => transcript::said(text),
        _ => return Corpus::Reject,
    }
    Corpus::Keep
});
