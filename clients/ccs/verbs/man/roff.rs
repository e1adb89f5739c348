//! One command as a man page.

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::Epilogue;

/// Such as `ccs-hub-up`.
pub fn name(command: &Command) -> String {
    command.get_bin_name().unwrap_or("ccs").replace(' ', "-")
}

pub fn page(command: &Command) -> String {
    let Epilogue { notes, examples } = Epilogue::of(command);
    // clap_mangen would run the examples together, and refer to a page for `help`.
    let mut body = command.clone().after_help(None).after_long_help(None);
    if body.find_subcommand("help").is_some() {
        body = body.mut_subcommand("help", |help| help.hide(true));
    }
    let mut page = Vec::new();
    Man::new(body)
        .title(name(command).to_uppercase())
        // An empty argument would be dropped, and the later ones would move up.
        .date("\"\"")
        .source(concat!("ccs ", env!("CARGO_PKG_VERSION")))
        .manual("ccs manual")
        .render(&mut page)
        .expect("memory takes every write");

    let mut rest = Roff::new();
    for (heading, lines) in [("NOTES", notes.lines().map(str::to_owned).collect()), ("EXAMPLES", examples)] {
        if !lines.is_empty() {
            rest.control("SH", [heading]).control("nf", []);
            for line in lines {
                rest.text([roman(line)]);
            }
            rest.control("fi", []);
        }
    }
    let parent = command.get_bin_name().and_then(|name| name.rsplit_once(' '));
    let related = parent.map(|(parent, _)| parent.replace(' ', "-")).into_iter();
    let related = related.chain(["tmux".to_owned()]);
    let related: Vec<_> = related.map(|page| format!("{page}(1)")).collect();
    rest.control("SH", ["SEE ALSO"]).text([roman(related.join(", "))]);
    String::from_utf8_lossy(&page).into_owned() + &rest.render()
}
