//! The manual, made from the parser so that it cannot differ from it.

mod markdown;
mod roff;

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use ccs::api::{Code, Result};
use clap::Command;

use crate::{cli, output};

/// Show a man page, or write them all to a directory
///
/// At a terminal it opens the page with `man`. Otherwise it prints the page's roff source.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ccs man new
  ccs man --dir ~/.local/share/man/man1")]
pub struct Args {
    /// The verb, such as `new` or `hub up`; without it, the page of ccs itself
    verb: Vec<String>,
    /// Write every page into this directory, which is made if it is missing
    #[arg(long, conflicts_with = "verb")]
    dir: Option<PathBuf>,
    /// Print the reference of all verbs as Markdown
    #[arg(long, conflicts_with_all = ["verb", "dir"])]
    markdown: bool,
}

pub fn run(Args { verb, dir, markdown }: Args) -> Result<u8> {
    let root = cli::command();
    if markdown {
        output::raw(&markdown::reference(&root));
    } else if let Some(directory) = dir {
        let commands = cli::family(&root);
        write_all(&commands, &directory).map_err(|error| {
            Code::Fail
                .error(format!("cannot write the pages to {}: {error}", directory.display()))
                .hint("name a directory that you may write to")
        })?;
        output::line(format!("Wrote {} pages to {}.", commands.len(), output::path(&directory)));
    } else {
        let find = |command, name| cli::verbs(command).find(|verb| verb.get_name() == name);
        let command = verb.iter().try_fold(&root, find).ok_or_else(|| {
            Code::Usage
                .error(format!("there is no verb \"{}\"", verb.join(" ")))
                .hint("`ccs help` lists them")
        })?;
        return show(command);
    }
    Ok(0)
}

fn write_all(commands: &[&Command], directory: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(directory)?;
    let write = |command: &&Command| {
        std::fs::write(directory.join(format!("{}.1", roff::name(command))), roff::page(command))
    };
    commands.iter().try_for_each(write)
}

fn show(command: &Command) -> Result<u8> {
    let page = roff::page(command);
    if !std::io::stdout().is_terminal() {
        output::raw(&page);
        return Ok(0);
    }
    // Every `man` opens a path, but not every one reads its stdin.
    let open = || {
        let mut file = tempfile::Builder::new().prefix("ccs-").suffix(".1").tempfile()?;
        file.write_all(page.as_bytes())?;
        std::process::Command::new("man").arg(file.path()).status()
    };
    let status = open().map_err(|error| {
        Code::Fail.error(format!("cannot run man: {error}")).hint("`ccs help <verb>` has the same text")
    })?;
    Ok(u8::from(!status.success()))
}

/// What a command's help says after its options.
pub struct Epilogue {
    pub notes: String,
    pub examples: Vec<String>,
}

impl Epilogue {
    pub fn of(command: &Command) -> Self {
        let text = command.get_after_long_help().or(command.get_after_help());
        let text = text.map(ToString::to_string).unwrap_or_default();
        let (before, rest) = text.split_once("Examples:\n").unwrap_or((&text, ""));
        let (examples, after) = rest.split_once("\n\n").unwrap_or((rest, ""));
        let examples = examples.lines().map(|line| line.strip_prefix("  ").unwrap_or(line).to_owned());
        Self { notes: format!("{before}{after}").trim().to_owned(), examples: examples.collect() }
    }
}
