//! Fuzzes the parsers that ccs has of its own. An input's first line names the parser that gets the rest.

#![no_main]

mod asks;
mod json;
mod lines;
mod options;
mod past;
mod remote;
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
        b"listings" => lines::listings(bytes),
        b"screen" => screen::readers(text),
        b"keys" => screen::keys(text),
        b"arguments" => options::arguments(text),
        b"spec" => options::spec(text),
        b"profile" => options::profile(text),
        b"variables" => options::variables(bytes),
        b"alias" => options::alias(text),
        b"choices" => past::choices(text),
        b"search" => past::search(text),
        b"tokens" => past::tokens(text),
        b"rewound" => past::rewound(text),
        b"blocks" => past::blocks(bytes),
        b"request" => asks::request(text),
        b"follow" => asks::follow(text),
        b"host" => remote::host(text),
        b"result" => remote::result(text),
        _ => return Corpus::Reject,
    }
    Corpus::Keep
});
